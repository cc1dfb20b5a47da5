//! `heatbath resume`: the request that a checkpoint holds, from where it stood.

use super::format1::upgrade_checkpoint;
use super::invocation::{Invocation, Printed};
use super::options::Hardware;
use super::terminal::{Style, Terminal};
use crate::files::{Changes, Request};
use crate::{Checkpoint, Error, Job, Result, Stop};
use std::path::PathBuf;

/// Go on with a run from its checkpoint, on any backend
#[derive(clap::Args)]
#[command(after_help = "Example:\n  heatbath resume run.ckpt --backend gpu --json")]
pub struct Options {
    /// A file that --checkpoint wrote. The run goes on saving to it
    file: PathBuf,
    /// Save to this file instead
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Time between saves [default: as before]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    checkpoint_every: Option<f64>,
    /// Wall time for the whole run, what it has had included [default: as before]
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    time_limit: Option<f64>,
    /// Write the result here instead
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the trace here instead
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write the plot here instead
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write the snapshot here instead
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Print one JSON object, as a run that began with --json does anyway
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hardware: Hardware,
}

pub fn run(options: Options, terminal: &Terminal) -> anyhow::Result<Stop> {
    let mut checkpoint = Checkpoint::read(&options.file)?;
    upgrade_checkpoint(&mut checkpoint).map_err(|error| error.blaming(&options.file))?;
    let invocation = match checkpoint.job() {
        crate::lattice::Job::NAME => options.invocation::<crate::lattice::Job>(checkpoint),
        crate::lattice::ground::Job::NAME => {
            options.invocation::<crate::lattice::ground::Job>(checkpoint)
        }
        crate::lattice::scan::Job::NAME => {
            options.invocation::<crate::lattice::scan::Job>(checkpoint)
        }
        crate::tsp::Job::NAME => options.invocation::<crate::tsp::Job>(checkpoint),
        crate::quadratic::solve::Job::NAME => {
            options.invocation::<crate::quadratic::solve::Job>(checkpoint)
        }
        crate::quadratic::sample::Job::NAME => {
            options.invocation::<crate::quadratic::sample::Job>(checkpoint)
        }
        crate::density::mcmc::Job::NAME => {
            options.invocation::<crate::density::mcmc::Job>(checkpoint)
        }
        crate::density::minimize::Job::NAME => {
            options.invocation::<crate::density::minimize::Job>(checkpoint)
        }
        crate::game::learn::Job::NAME => options.invocation::<crate::game::learn::Job>(checkpoint),
        _ => Err(Error::in_file(
            &options.file,
            "is not of a job that can be resumed",
        )),
    };
    invocation?.run(terminal)
}

impl Options {
    fn invocation<J: Printed>(self, checkpoint: Checkpoint) -> Result<Invocation> {
        let changes = Changes {
            checkpoint: self.checkpoint,
            checkpoint_every: self.checkpoint_every,
            time_limit: self.time_limit,
            output: self.output,
            trace: self.trace,
            plot: self.plot,
            snapshot: self.snapshot,
        };
        let request = Request::<J>::resume(&self.file, checkpoint, changes)?;
        Ok(Invocation::with_engine(
            request,
            self.hardware.options(),
            Style::of_flag(self.json),
        ))
    }
}
