//! How a checkpoint of format 1 knows a sampling job. Its state has the present shape.

use super::options::Job;
use crate::Result;
use crate::quadratic::Model;
use crate::run::{Format1Run, format_1_digest};

pub(super) fn digest(job: &Job, model: &Model) -> Result<u64> {
    let identity = (
        "sample",
        model.format_1_identity(),
        job.rule(),
        job.scan,
        job.samples(),
        job.burn_in,
        job.thin,
        job.ladder.temperatures(),
    );
    let schedule = job.given_schedule()?;
    let options = Format1Run {
        run: &job.run,
        schedule: schedule.as_ref(),
        target: None,
    };
    format_1_digest(&identity, options)
}
