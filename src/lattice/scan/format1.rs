//! The digest by which a checkpoint of format 1 knows a scan. Its state reads as the present one.

use crate::Result;
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::options::Job;
use crate::run::{Format1Run, format_1_digest};

/// The order and the nesting of the tuples make the digest. The sizes and temperatures are resolved.
pub(super) fn digest(
    job: &Job,
    model: &Model,
    sizes: &[Size],
    temperatures: &[f64],
) -> Result<u64> {
    let chooses_rule = job.rule.is_none();
    let choices = (
        chooses_rule,
        job.precision,
        job.burn_in,
        job.measure_every,
        job.ladder.tempers(),
        job.refine,
        job.turns,
    );
    let identity = (
        "scan",
        model.format_1_identity(job.rule.unwrap_or_default()),
        sizes,
        temperatures,
        job.start.to_string(),
        choices,
    );
    let options = Format1Run {
        run: &job.run,
        schedule: None,
        target: None,
    };
    format_1_digest(&identity, options)
}
