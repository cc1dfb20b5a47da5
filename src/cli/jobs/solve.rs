//! `heatbath solve`.

use super::model::ModelFile;
use super::options::{Hardware, RULES, Run, Saving, one_of};
use super::report::counted;
use super::session::Session;
use crate::quadratic::solve::{self, Job, Report, Round};
use crate::{Rule, Stop};
use std::path::PathBuf;

/// The summary lists a state of at most this many variables.
const LISTED_VARIABLES: usize = 100;

/// Find the best state of an Ising model, QUBO or Max-Cut
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath solve G22 --time-limit 5 --output cut.csv
  heatbath solve bqp250.txt --problem 3 --json")]
pub struct Options {
    #[command(flatten)]
    model: ModelFile,
    /// How a variable is updated
    #[arg(long, default_value = "metropolis", value_parser = one_of(RULES))]
    rule: Rule,
    #[command(flatten)]
    run: Run,
    /// A constant temperature [default: cooling, on the model's own scale]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Repeat a search: `settings.plan` from its --json
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Vec<Round>>(text))]
    plan: Option<std::vec::Vec<Round>>,
    /// The best state
    #[arg(long, value_name = "FILE.csv|npy", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The best and mean value over time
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
        rule,
        plan,
        output,
        trace,
        plot,
        ..
    } = options;
    let job = Job {
        run: options.run.options(options.temperature)?,
        rule: Some(rule),
        scan: model.scan,
        plan,
        output,
        trace,
        plot,
    };
    let engine = session.engine(options.hardware.options())?;
    let report = solve::run(
        &model.read(session)?,
        &job,
        &engine,
        &session.control_for(options.saving)?,
    )?;
    session.deliver(
        options.json,
        report.settings.seed,
        &report,
        &report.warnings,
        || summary(&job, &report, session.control.seconds()),
    )?;
    Ok(report.stop)
}

fn summary(job: &Job, report: &Report, seconds: f64) -> Vec<String> {
    let (settings, variables) = (&report.settings, report.variables.len());
    let chains = settings
        .plan
        .iter()
        .map(|round| u64::from(round.chains))
        .sum();
    let rounds = counted(settings.plan.len() as u64, "round");
    let mut lines = vec![
        format!(
            "{}, {}",
            report.input,
            counted(variables as u64, "variable")
        ),
        format!(
            "{rounds} in {seconds:.2} s: {:.2} updates/ns on {}, seed {}",
            report.updates_per_ns, report.device.name, settings.seed
        ),
        format!(
            "Best value: {}, reached by {} of {}",
            report.value,
            report.hits,
            counted(chains, "chain")
        ),
    ];
    if variables <= LISTED_VARIABLES {
        let on = report
            .variables
            .iter()
            .zip(&report.assignment)
            .filter(|variable| *variable.1 == 1);
        lines.push(format!(
            "Variables at 1: {}",
            on.map(|variable| variable.0.to_string())
                .collect::<Vec<_>>()
                .join(", ")
        ));
    } else if job.output.is_none() {
        lines.push("--output or --json gives the state.".into());
    }
    lines
}
