//! The digest by which a checkpoint of format 1 identifies its search for ground states.

use super::options::Job;
use crate::Result;
use crate::lattice::model::Model;
use crate::run::{Format1Run, format_1_digest};

pub(super) fn digest(job: &Job, model: &Model) -> Result<u64> {
    let rule = job.rule.unwrap_or_default();
    let identity = ("ground state", model.format_1_identity(rule));
    let options = Format1Run {
        run: &job.run,
        schedule: job.schedule.as_ref(),
        target: job.target,
    };
    format_1_digest(&identity, options)
}
