//! A run that is stopped at any moment goes on, on either backend, to the same end.

use super::models::*;
use crate::support::*;
use heatbath::Ladder;
use heatbath::files::Request;
use heatbath::lattice::{Job, Start, Values};

/// Asserts that a request resumes with its trace, plot, movie, correlations and domains.
fn assert_resumes_with_files(mut request: Request<Job>) {
    let folder = Folder::new();
    let [trace, plot, movie, correlation, domains] =
        ["a.csv", "a.svg", "a.gif", "b.csv", "c.csv"].map(|name| folder.path(name));
    request.outputs.trace = Some(trace.clone());
    request.outputs.plot = Some(plot.clone());
    request.outputs.movie = Some(movie.clone());
    request.outputs.movie_every = Some(50);
    request.outputs.correlation = Some(correlation.clone());
    request.outputs.domains = Some(domains.clone());
    assert_resumes(
        request,
        &[&trace, &plot, &movie, &correlation, &domains],
        &GPU,
    );
}

fn job() -> Job {
    job_at(3.0, run_options(1, 20, 600))
}

#[test]
fn a_plain_lattice_resumes() {
    assert_resumes_with_files(request("70x66", job()));
}

#[test]
fn tempered_samples_of_disorder_resume() {
    let mut request = request("6x4x4", job());
    request.source.bonds = Some("pm".parse().unwrap());
    request.source.replicas = Some(2);
    request.job.ladder = Ladder::above(vec![3.5, 4.0]);
    assert_resumes_with_files(request);
}

#[test]
fn arrays_in_memory_travel_in_the_checkpoint() {
    let mut request = request("9x5", job());
    let fields = (0..45).map(|site| f64::from(site).sin()).collect();
    request.source.bonds = Some("gaussian".parse().unwrap());
    request.source.fields = Some(Values::given(vec![5, 9], fields).unwrap());
    request.job.start = Start::given(vec![5, 9], &irregular_spins(45)).unwrap();
    request.outputs.view.crop = Some("1,1,6,4".parse().unwrap());
    assert_resumes_with_files(request);
}
