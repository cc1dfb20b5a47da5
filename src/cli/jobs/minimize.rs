//! `heatbath minimize`.

use super::formula::FormulaFile;
use super::options::{Hardware, Run, Saving};
use super::report::{counted, table};
use super::session::Session;
use crate::Stop;
use crate::density::minimize::{self, Job, Report};
use std::path::PathBuf;

/// Anneal a cost that you write
#[derive(clap::Args)]
#[command(after_help = "Example:
  heatbath minimize model.toml --time-limit 5

with model.toml:
  cost = \"sum(x^2 - 10*cos(2*pi*x) + 10)\"
  [variables]
  x = { size = 10, min = -5.12, max = 5.12 }")]
pub struct Options {
    #[command(flatten)]
    model: FormulaFile,
    #[command(flatten)]
    run: Run,
    /// A constant temperature [default: rounds that cool at the pace that the costs allow]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// The best point
    #[arg(long, value_name = "FILE.csv|npy", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The best and median cost over time
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// A picture of the trace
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
        output,
        trace,
        plot,
        ..
    } = options;
    let job = Job {
        run: options.run.options(options.temperature)?,
        rule: model.rule,
        scan: model.scan,
        output,
        trace,
        plot,
    };
    let report = minimize::run(
        &model.read(session)?,
        &job,
        &session.engine(options.hardware.options())?,
        &session.control_for(options.saving)?,
    )?;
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
    let rounds = counted(report.rounds.into(), "round");
    let mut lines = vec![
        format!(
            "{rounds} in {seconds:.2} s on {}, seed {}",
            report.device.name, report.settings.seed
        ),
        format!(
            "Least cost: {:?}, reached in {} of them\n",
            report.value, report.hits
        ),
    ];
    lines.extend(table(&Vec::from_iter(
        report
            .point
            .iter()
            .map(|(name, value)| vec![name.clone(), format!("{value:?}")]),
    )));
    lines
}
