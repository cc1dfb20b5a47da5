//! Scans, their critical temperatures and their data sets.

mod critical;
mod dataset;
mod format1;
mod options;
mod parts;
mod planner;
mod points;
mod resume;

use crate::support::*;
use heatbath::lattice::Model;
use heatbath::lattice::scan::{Job, Report};
use heatbath::{Context, Job as _, WarningKind};

/// Onsager's critical temperature of the square lattice.
const ONSAGER: f64 = 2.269_185_314_213_022;

/// A scan of these sizes and temperatures, with the seed 1.
fn job(sizes: &[&str], temperatures: &[f64]) -> Job {
    let mut job = Job::default();
    job.sizes = sizes.iter().map(|size| size.parse().unwrap()).collect();
    job.temperatures = temperatures.into();
    job.run = seeded(1);
    job
}

fn precise_job(sizes: &[&str], temperatures: &[f64], precision: f64) -> Job {
    let mut job = job(sizes, temperatures);
    job.precision = Some(precision);
    job
}

/// The plain ferromagnet in the job's number of dimensions.
fn ferromagnet(job: &Job) -> Model {
    Model::new(job.sizes[0])
}

fn scanned(job: &Job, model: &Model) -> Report {
    job.run(model, &Context::new(&CPU)).unwrap()
}

fn warning_kinds(report: &Report) -> Vec<WarningKind> {
    report.warnings.iter().map(|warning| warning.kind).collect()
}
