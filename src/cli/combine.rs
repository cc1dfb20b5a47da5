//! `heatbath combine`: the report of one job, from the JSON of its parts.

use super::terminal::{Style, Terminal};
use crate::files::{ReadPart, command_of, merge_documents, read_document};
use crate::text::excerpt;
use crate::{Error, Job, Result, Stop};
use serde_json::Value;
use std::path::PathBuf;

/// Join the --json of runs that had other chains, or of scans that had other temperatures
#[derive(clap::Args)]
#[command(after_help = "Example:
  heatbath lattice --size 64 --sweeps 100000 --seed 1 --chains 8 --first-chain $((8 * TASK)) --json > part-$TASK.json
  heatbath combine part-*.json")]
pub struct Options {
    /// Each holds what one run printed with --json
    #[arg(required = true)]
    parts: Vec<PathBuf>,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, terminal: &Terminal) -> anyhow::Result<Stop> {
    let documents: Vec<Value> = options
        .parts
        .iter()
        .map(|path| read_document(path))
        .collect::<Result<_>>()?;
    let combine = match command_of(&documents[0]) {
        crate::lattice::Job::COMMAND => combine::<crate::lattice::Job>,
        crate::lattice::scan::Job::COMMAND => combine::<crate::lattice::scan::Job>,
        crate::tsp::Job::COMMAND => combine::<crate::tsp::Job>,
        crate::quadratic::solve::Job::COMMAND => combine::<crate::quadratic::solve::Job>,
        crate::quadratic::sample::Job::COMMAND => combine::<crate::quadratic::sample::Job>,
        crate::density::mcmc::Job::COMMAND => combine::<crate::density::mcmc::Job>,
        crate::density::minimize::Job::COMMAND => combine::<crate::density::minimize::Job>,
        crate::game::learn::Job::COMMAND => combine::<crate::game::learn::Job>,
        other => {
            return Err(Error::Invalid(format!(
                "results of {} cannot be combined",
                excerpt(other)
            ))
            .into());
        }
    };
    combine(documents, Style::of_flag(options.json), terminal)?;
    Ok(Stop::Done)
}

fn combine<J: ReadPart>(
    documents: Vec<Value>,
    style: Style,
    terminal: &Terminal,
) -> anyhow::Result<()> {
    terminal.print_report(&merge_documents::<J>(documents)?, None, style)
}
