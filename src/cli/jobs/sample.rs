//! `heatbath sample`.

use super::host::Numbers;
use super::model::ModelFile;
use super::options::{Hardware, RULES, Run, Saving, numbers, one_of};
use super::report::counted;
use super::session::Session;
use crate::quadratic::sample::{self, Job, Ladder, Report};
use crate::{Rule, Stop};
use std::path::PathBuf;

/// The summary lists this many marginals.
const LISTED_VARIABLES: usize = 20;

/// Draw from a quadratic model's Boltzmann distribution
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath sample model.coo --temperature 0.5 --samples 10000 --output draws.npy
  heatbath sample rbm.npz --clamp visible.csv --json")]
pub struct Options {
    #[command(flatten)]
    model: ModelFile,
    /// How a variable is updated
    #[arg(long, default_value = "gibbs", value_parser = one_of(RULES))]
    rule: Rule,
    /// States to draw
    #[arg(long, value_name = "N", default_value_t = Job::default().samples)]
    samples: u64,
    /// In the objective's units [default: 1]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Leave log Z out
    #[arg(long)]
    no_log_z: bool,
    #[command(flatten)]
    run: Run,
    /// Sweeps before sampling begins [default: measured]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Sweeps between a chain's samples [default: measured]
    #[arg(long, value_name = "N")]
    thin: Option<u64>,
    /// Parallel tempering: auto, none, or rising temperatures above the wanted one
    #[arg(long, value_name = "LIST", default_value = "auto", value_parser = ladder)]
    ladder: Ladder,
    /// The samples: int8, samples x variables in rising order of id
    #[arg(long, value_name = "FILE.npy|csv", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The running mean energy
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// A picture of the marginals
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

fn ladder(text: &str) -> Result<Ladder, String> {
    if text == "auto" {
        Ok(Ladder::Auto)
    } else {
        numbers(text).map(Ladder::Given)
    }
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options {
        model,
        rule,
        samples,
        burn_in,
        thin,
        ladder,
        output,
        trace,
        plot,
        ..
    } = options;
    let (run, log_z) = (options.run.options(options.temperature)?, !options.no_log_z);
    let job = Job {
        run,
        samples,
        burn_in,
        thin,
        ladder,
        rule,
        scan: model.scan,
        log_z,
        keep_states: session.is_hosted(),
        output,
        trace,
        plot,
    };
    let engine = session.engine(options.hardware.options())?;
    let mut report = sample::run(
        &model.read(session)?,
        &job,
        &engine,
        &session.control_for(options.saving)?,
    )?;
    session.hand_over(
        "samples",
        vec![report.settings.samples as usize, report.variables.len()],
        Numbers::Bytes(std::mem::take(&mut report.states)),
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
    let (samples, chains) = (
        counted(settings.samples, "sample"),
        counted(settings.chains.into(), "chain"),
    );
    let mut lines = vec![
        format!(
            "{}, {}, T = {}",
            report.input,
            counted(report.variables.len() as u64, "variable"),
            settings.temperature
        ),
        format!(
            "{samples} from {chains} in {seconds:.2} s on {}, seed {}",
            report.device.name, settings.seed
        ),
        format!(
            "Burn-in {} sweeps, then a sample every {}",
            settings.burn_in, settings.thin
        ),
    ];
    if let Some(rates) = &report.tempering {
        let least = rates.swap_rates.iter().copied().fold(1.0, f64::min);
        let rungs = settings.ladder.len() + 1;
        lines.push(format!(
            "Tempered over {rungs} rungs: swap rates from {least:.2}, {:.4} round trips an exchange",
            rates.round_trip_rate
        ));
    }
    lines.push(
        if report.energy.error.is_some() {
            "\nEquilibrium means:"
        } else {
            "\nSeen, not known to be at equilibrium:"
        }
        .into(),
    );
    lines.push(format!("  {:12}{:12}", "energy", report.energy));
    lines.extend(
        report
            .log_z
            .map(|log_z| format!("  {:12}{log_z:12}", "log Z")),
    );
    let marginals = report
        .variables
        .iter()
        .zip(&report.marginals)
        .take(LISTED_VARIABLES);
    lines.extend(marginals.map(|(id, &marginal)| format!("  {id:<12}{marginal:12}")));
    lines.extend(
        (report.variables.len() > LISTED_VARIABLES)
            .then(|| "  --json gives every variable's mean.".into()),
    );
    lines
}
