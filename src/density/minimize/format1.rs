//! Checkpoints of format 1.

use super::annealer::State;
use super::options::Job;
use super::tasks::{Phase, Snapshot};
use crate::density::model::Model;
use crate::run::{Cursor, Format1Run, format_1_digest};
use crate::{Result, Saved};
use serde::de::IgnoredAny;

/// The digest by which such a checkpoint knows its job.
pub(super) fn digest(job: &Job, model: &Model) -> Result<u64> {
    let rule = job.rule_for(model);
    let options = Format1Run {
        run: &job.run,
        schedule: job.schedule.as_ref(),
        target: job.target,
    };
    format_1_digest(
        &("minimize", model.format_1_digest, rule, job.scan),
        options,
    )
}

/// The state is followed by the trace, which the observer takes. None was saved in the last polish.
pub(super) fn snapshot(saved: &Saved, job: &Job) -> Result<Snapshot<State>> {
    let (cursor, state, _trace): (Cursor, State, IgnoredAny) = saved.decode()?;
    let phase = if job.schedule.is_some() {
        Phase::Scheduled(cursor)
    } else {
        Phase::Rounds { done: cursor.done }
    };
    Ok(Snapshot { phase, state })
}
