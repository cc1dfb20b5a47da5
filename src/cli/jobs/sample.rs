//! `heatbath sample`.

use super::quadratic_model::ModelFile;
use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, Run, local_rule};
use crate::files::{Outputs, Request};
use crate::quadratic::sample::{Job, LISTED_VARIABLES, Report};
use crate::{Ladder, Result, Rule, Schedule};
use std::path::PathBuf;

/// Draw from a quadratic model's Boltzmann distribution
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath sample model.coo --temperature 0.5 --samples 10000 --output draws.npy
  heatbath sample rbm.npz --clamp visible.csv --json")]
pub struct Options {
    #[command(flatten)]
    model: ModelFile,
    /// How a variable is updated [default: gibbs]
    #[arg(long, value_parser = local_rule())]
    rule: Option<Rule>,
    /// States to draw [default: 1000]
    #[arg(long, value_name = "N")]
    samples: Option<u64>,
    /// In the objective's units [default: 1]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Leave log Z out
    #[arg(long)]
    no_log_z: bool,
    #[command(flatten)]
    run: Run,
    /// A constant schedule, in place of --temperature
    #[arg(long, value_name = "SPEC", conflicts_with = "temperature")]
    schedule: Option<Schedule>,
    /// Sweeps before sampling begins [default: measured]
    #[arg(long, value_name = "N")]
    burn_in: Option<u64>,
    /// Sweeps between a chain's samples [default: measured]
    #[arg(long, value_name = "N")]
    thin: Option<u64>,
    /// Parallel tempering: auto, none, always, or rising temperatures above the wanted one
    #[arg(long, value_name = "LIST", default_value = "auto")]
    ladder: Ladder,
    /// The most sweeps for a trial of mixing [default: some tens of seconds' worth, or a part of --time-limit]
    #[arg(long, value_name = "N")]
    trial_sweeps: Option<u64>,
    /// Repeat a trial's random numbers: `settings.trial_run` from its --json
    #[arg(long, value_name = "K")]
    trial_run: Option<u32>,
    /// Sweeps of the annealing that estimates log Z [default: lengthened until it suffices]
    #[arg(long, value_name = "N")]
    log_z_sweeps: Option<u64>,
    /// The samples: int8, samples x variables in rising order of id
    #[arg(long, value_name = "FILE.npy|csv", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The running mean energy
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// A picture of the marginals
    #[arg(long, value_name = "FILE.svg|png", help_heading = "Output")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        let job = Job {
            run: self.run.options(),
            temperature: self.temperature,
            schedule: self.schedule,
            samples: self.samples,
            burn_in: self.burn_in,
            thin: self.thin,
            ladder: self.ladder,
            rule: self.rule,
            scan: self.model.scan,
            no_log_z: self.no_log_z,
            log_z_sweeps: self.log_z_sweeps,
            trial_sweeps: self.trial_sweeps,
            trial_run: self.trial_run,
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
    fn hint(report: &Report, _outputs: &Outputs) -> Option<&'static str> {
        let has_unlisted = report.variables.len() > LISTED_VARIABLES;
        has_unlisted.then_some("  --json gives every variable's mean.")
    }
}
