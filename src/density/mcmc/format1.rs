//! Checkpoints of format 1.

use super::options::Job;
use super::state::{Snapshot, State};
use crate::density::model::Model;
use crate::run::{Cursor, Format1Run, format_1_digest};
use crate::{Result, Saved};

/// The digest by which such a checkpoint knows its job.
pub(super) fn digest(job: &Job, model: &Model) -> Result<u64> {
    let choices = (
        job.rule_for(model),
        job.scan,
        job.burn_in,
        job.thin,
        job.samples,
        job.ladder.tempers(),
    );
    let options = Format1Run {
        run: &job.run,
        schedule: None,
        target: None,
    };
    format_1_digest(&("mcmc", model.format_1_digest, choices), options)
}

pub(super) fn snapshot(saved: &Saved) -> Result<Snapshot<State>> {
    let (cursor, state): (Cursor, State) = saved.decode()?;
    Ok(Snapshot { cursor, state })
}
