//! What a checkpoint of format 1 has in another form: its digest, and the sizes of domains.

use crate::lattice::averages::correlation::DomainSize;
use crate::lattice::job::options::Job;
use crate::lattice::model::Model;
use crate::run::{Format1Run, format_1_digest};
use crate::{Result, Saved};
use serde::Deserialize;

pub(super) fn digest(job: &Job, model: &Model) -> Result<u64> {
    let identity = (
        "lattice",
        model.format_1_identity(job.rule()),
        job.start.to_string(),
        job.burn_in,
        job.measure_every,
        job.hotter_rungs(),
    );
    let options = Format1Run {
        run: &job.run,
        schedule: job.schedule.as_ref(),
        target: job.target,
    };
    format_1_digest(&identity, options)
}

#[derive(Deserialize)]
struct State {
    domains: Option<DomainTrace>,
}

/// The trace of a file. It is too short to have been thinned, so it has kept every row.
#[derive(Deserialize)]
struct DomainTrace {
    #[serde(with = "crate::bytes")]
    kept: Vec<[f64; 2]>,
}

pub(super) fn domain_sizes(saved: &Saved) -> Result<Option<Vec<DomainSize>>> {
    let Some(trace) = saved.decode::<State>()?.domains else {
        return Ok(None);
    };
    let sizes = trace.kept.iter().map(|&[sweep, domain_size]| DomainSize {
        sweep: sweep as u64,
        domain_size,
    });
    Ok(Some(sizes.collect()))
}
