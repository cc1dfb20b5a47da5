//! What `mcmc` and `minimize` do alike with their chains and their time limit.

use super::population::MAX_CHAINS;
use crate::error::require_option;
use crate::run::{Deadline, Session, even_ranges};
use crate::{Error, Job, Report, Result, RunOptions};

/// Finishing and writing the results may take at most this share of a time limit from the work.
const MAX_CLOSING_SHARE: f64 = 0.5;

pub(super) fn validate_chains(run: &RunOptions) -> Result<()> {
    let chains = run.chains.unwrap_or(1) as usize;
    require_option!(chains <= MAX_CHAINS, "chains", "at most {MAX_CHAINS}");
    Ok(())
}

/// When the work must end, if the job needs `closing_seconds` after it.
pub(super) fn work_deadline(
    session: &Session,
    run: &RunOptions,
    closing_seconds: f64,
) -> Option<Deadline> {
    let wanted = session.deadline(run, closing_seconds)?;
    let earliest = (1.0 - MAX_CLOSING_SHARE) * run.time_limit?;
    Some(Deadline {
        seconds: wanted.seconds.max(earliest),
    })
}

/// The options of at most `parts` parts, which share the chains and have one seed.
pub(super) fn split_chains(run: &RunOptions, parts: usize) -> Result<Vec<RunOptions>> {
    run.validate()?;
    let Some(chains) = run.chains else {
        return Err(Error::missing("chains", "a job is split by its chains"));
    };
    let seed = run.seed_or_drawn();
    let ranges = even_ranges(chains, parts, 1).into_iter();
    Ok(ranges.map(|range| run.for_part(seed, range)).collect())
}

/// The chains of all parts together, if each part states its own.
pub(super) fn total_chains<J: Job>(parts: &[Report<J>]) -> Option<u32> {
    let mut total: u32 = 0;
    for part in parts {
        total = total.saturating_add(part.settings.run_options()?.chains?);
    }
    Some(total)
}
