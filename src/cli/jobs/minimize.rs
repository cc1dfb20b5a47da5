//! `heatbath minimize`.

use super::formula_model::FormulaFile;
use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, Cooling, Run};
use crate::density::minimize::Job;
use crate::files::{Outputs, Request};
use crate::{Result, Schedule};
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
    #[command(flatten)]
    cooling: Cooling,
    /// A constant temperature [default: rounds that cool as fast as the costs allow]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// The most sweeps of the polish that follows the run [default: until the cost stands]
    #[arg(long, value_name = "N")]
    polish_sweeps: Option<u64>,
    /// The best point
    #[arg(long, value_name = "FILE.csv|npy", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The best and median cost over time
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// A picture of the trace
    #[arg(long, value_name = "FILE.svg|png", help_heading = "Output")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        let job = Job {
            run: self.run.options(),
            rule: self.model.rule,
            scan: self.model.scan,
            schedule: Schedule::from_options(self.temperature, self.cooling.schedule)?,
            target: self.cooling.target,
            polish_sweeps: self.polish_sweeps,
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

impl Printed for Job {}
