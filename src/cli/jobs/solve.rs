//! `heatbath solve`.

use super::quadratic_model::ModelFile;
use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, Cooling, Run, local_rule};
use crate::files::{Outputs, Request};
use crate::quadratic::solve::{Job, LISTED_VARIABLES, Report, Round};
use crate::{Result, Rule, Schedule};
use std::path::PathBuf;

/// Under its own name, clap would take a `Vec` for a flag that is given once for each element.
type Plan = Vec<Round>;

/// Find the best state of an Ising model, QUBO or Max-Cut
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath solve G22 --time-limit 5 --output cut.csv
  heatbath solve bqp250.txt --problem 3 --json")]
pub struct Options {
    #[command(flatten)]
    model: ModelFile,
    /// How a variable is updated [default: metropolis]
    #[arg(long, value_parser = local_rule())]
    rule: Option<Rule>,
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    cooling: Cooling,
    /// A constant temperature [default: cooling, on the model's own scale]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Repeat a search: `settings.plan` from its --json
    #[arg(long, value_name = "JSON", value_parser = parse_plan)]
    plan: Option<Plan>,
    /// The best state
    #[arg(long, value_name = "FILE.csv|npy", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The best and mean value over time
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// A picture of the trace
    #[arg(long, value_name = "FILE.svg|png", help_heading = "Output")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

fn parse_plan(text: &str) -> serde_json::Result<Plan> {
    serde_json::from_str(text)
}

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        let job = Job {
            run: self.run.options(),
            schedule: Schedule::from_options(self.temperature, self.cooling.schedule)?,
            rule: self.rule,
            scan: self.model.scan,
            target: self.cooling.target,
            plan: self.plan,
        };
        let mut request = Request::new(self.model.source(), job);
        request.outputs = Outputs {
            output: self.output,
            trace: self.trace,
            plot: self.plot,
        };
        request.keep.part = self.run.is_part();
        Ok(Invocation::new(request, self.common))
    }
}

impl Printed for Job {
    fn hint(report: &Report, outputs: &Outputs) -> Option<&'static str> {
        let is_unseen = report.variables.len() > LISTED_VARIABLES && outputs.output.is_none();
        is_unseen.then_some("--output or --json gives the state.")
    }
}
