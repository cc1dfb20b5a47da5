//! Scans that are interrupted and resumed.

use super::job;
use crate::support::*;
use heatbath::files::Request;
use heatbath::files::lattice::Source;
use heatbath::lattice::scan::{DeviceKind, Job};

/// A scan that takes this many turns, each as short as a software adapter's.
fn job_of_turns(sizes: &[&str], temperatures: &[f64], turns: u64) -> Job {
    let mut job = job(sizes, temperatures);
    job.precision = Some(0.0);
    job.turns = Some(turns);
    job.tuned_for = Some(DeviceKind::Software);
    job
}

#[test]
fn a_scan_resumes_while_it_adds_temperatures() {
    let folder = Folder::new();
    let table = folder.path("a.csv");
    let job = job_of_turns(&["4", "6"], &[2.0, 2.6], 60);
    let mut request = Request::new(Source::default(), job);
    request.outputs.output = Some(table.clone());
    assert_resumes(request, &[&table], &CPU);
    assert!(csv_rows(&table).len() > 4, "no temperature was added");
}

#[test]
fn a_tempered_glass_resumes_on_the_other_backend() {
    let mut source = Source::default();
    source.bonds = "pm".parse().ok();
    let job = job_of_turns(&["8"], &[1.5, 2.0], 12);
    assert_resumes(Request::new(source, job), &[], &GPU);
}

#[test]
fn a_scan_resumes_before_and_within_its_data_set() {
    let folder = Folder::new();
    let dataset = folder.path("a.npz");
    // The four steps of the drawing come so late that only the last interruption falls among them.
    let mut job = job_of_turns(&["6"], &[2.0, 2.6], 26);
    job.run.chains = Some(4);
    job.samples = Some(6);
    let mut request = Request::new(Source::default(), job);
    request.outputs.dataset = Some(dataset.clone());
    assert_resumes(request, &[&dataset], &CPU);
}
