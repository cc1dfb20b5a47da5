//! `heatbath mcmc`.

use super::formula_model::FormulaFile;
use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, Run};
use crate::density::mcmc::Job;
use crate::files::{Outputs, Request};
use crate::{Ladder, Result};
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
    run: Run,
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
    /// The same choice by name: auto, none or always
    #[arg(long, value_name = "WORD", default_value = "auto")]
    ladder: Ladder,
    /// The draws: a row each, or an array of chains x draws x variables
    #[arg(long, value_name = "FILE.csv|npy", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The means over the chains at each draw
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    trace: Option<PathBuf>,
    /// Histograms, traces and pairs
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
            burn_in: self.burn_in,
            thin: self.thin,
            samples: self.samples,
            ladder: self.ladder.with_tempering(self.tempering)?,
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
