//! `heatbath mcmc`.

use super::formula::FormulaFile;
use super::host::Numbers;
use super::options::{Chains, Hardware, Saving};
use super::report::{counted, table};
use super::session::Session;
use crate::Stop;
use crate::density::mcmc::{self, Job, Report, Summary};
use std::path::PathBuf;

/// Draw from a density that you write
#[derive(clap::Args)]
#[command(after_help = "Example:
  heatbath mcmc model.toml --output draws.csv --plot draws.png

with model.toml:
  log_density = \"-x*y\"
  [variables]
  x = { min = 0, max = 5 }
  y = { min = 0, max = 5 }")]
pub struct Options {
    #[command(flatten)]
    model: FormulaFile,
    #[command(flatten)]
    run: Chains,
    /// Sweeps in which the proposals adapt [default: until the chains mix, or half of --sweeps]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Sweeps between draws [default: from the autocorrelation]
    #[arg(long, value_name = "N")]
    thin: Option<u64>,
    /// Draws to keep, of all chains together [default: 102400]
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
    /// Whether to temper [default: when plain chains do not mix]
    #[arg(long, value_name = "true|false")]
    tempering: Option<bool>,
    /// The draws: a row each, or an array of chains x draws x variables
    #[arg(long, value_name = "FILE.csv|npy", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The means over the chains at each draw
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// Histograms, traces and pairs
    #[arg(long, value_name = "FILE.svg|png", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options {
        model,
        burn_in,
        thin,
        samples,
        tempering,
        output,
        trace,
        plot,
        ..
    } = options;
    let job = Job {
        run: options.run.options(),
        rule: model.rule,
        scan: model.scan,
        burn_in,
        thin,
        samples,
        tempering,
        output,
        trace,
        plot,
    };
    let mut report = mcmc::run(
        &model.read(session)?,
        &job,
        &session.engine(options.hardware.options())?,
        &session.control_for(options.saving)?,
    )?;
    session.hand_over(
        "draws",
        report.draws.shape.into(),
        Numbers::Reals(std::mem::take(&mut report.draws.values)),
    );
    session.deliver(
        options.json,
        report.settings.seed,
        &report,
        &report.warnings,
        || summary(&report, session.control.seconds()),
    )?;
    Ok(report.stop)
}

fn summary(report: &Report, seconds: f64) -> Vec<String> {
    let settings = &report.settings;
    let row = |(name, of): (&String, &Summary)| {
        // Three digits of the spread, in every column.
        let digits = (2.0 - of.sd.log10().floor()).clamp(0.0, 15.0) as usize;
        let shown = |value: f64, digits: usize| match value {
            _ if value.is_nan() => "-".into(),
            _ if of.sd > 0.0 && !(1e-8..1e12).contains(&of.sd) && digits > 3 => {
                format!("{value:.5e}")
            }
            _ => format!("{value:.digits$}"),
        };
        let mean = if of.error.is_some() || of.mean.is_nan() {
            shown(of.mean, digits + 1)
        } else {
            format!("({})", shown(of.mean, digits))
        };
        let spread = [of.sd, of.quantiles[0], of.quantiles[2], of.quantiles[4]]
            .map(|value| shown(value, digits));
        let error = of.error.map_or("-".into(), |error| format!("{error:.1e}"));
        [name.clone(), mean, error]
            .into_iter()
            .chain(spread)
            .chain([shown(of.ess, 0), shown(of.r_hat, 3)])
            .collect()
    };
    let header = [
        "", "mean", "error", "sd", "2.5%", "median", "97.5%", "ESS", "R-hat",
    ]
    .map(String::from)
    .into();
    let tempered = report.tempering.as_ref().map_or(String::new(), |rates| {
        format!(", tempered on {} rungs", rates.swap_rates.len() + 1)
    });
    let heading = format!(
        "{} of {}{tempered} in {seconds:.2} s on {}, seed {}\n",
        counted(settings.sweeps, "sweep"),
        counted(settings.chains.into(), "chain"),
        report.device.name,
        settings.seed
    );
    [heading]
        .into_iter()
        .chain(table(&Vec::from_iter(
            [header].into_iter().chain(report.variables.iter().map(row)),
        )))
        .collect()
}
