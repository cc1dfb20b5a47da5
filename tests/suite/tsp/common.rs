//! Instances and jobs that the tests of tours share.

use crate::support::*;
use heatbath::files::Request;
use heatbath::files::tsp::{ReadOptions, Source};
use heatbath::tsp::{Id, Instance, Job, Report};
use heatbath::{Array, Context, Engine, Job as _, Result};
use rand::RngExt;
use std::path::PathBuf;

/// Points in the unit square.
pub fn random_points(cities: usize, seed: u64) -> Vec<[f64; 2]> {
    let mut rng = rng(seed);
    (0..cities).map(|_| rng.random()).collect()
}

pub fn points(cities: usize) -> Instance {
    Instance::from_points(&random_points(cities, 1)).unwrap()
}

/// The source of [`points`].
pub fn point_source(cities: usize) -> Source {
    let coordinates = random_points(cities, 1).into_flattened();
    array_source(&[cities, 2], coordinates, ReadOptions::default())
}

pub fn array_source(shape: &[usize], values: Vec<f64>, options: ReadOptions) -> Source {
    let array = Array::new(shape.into(), values).unwrap();
    Source::Array { array, options }
}

pub fn file_source(path: PathBuf) -> Source {
    let options = ReadOptions::default();
    Source::File { path, options }
}

/// Asymmetric distances, of which some are negative.
pub fn random_matrix(cities: usize, seed: u64) -> Instance {
    let mut rng = rng(seed);
    matrix_of(cities, |_, _| rng.random_range(-1.0..9.0))
}

pub fn matrix_of(cities: usize, mut distance: impl FnMut(usize, usize) -> f64) -> Instance {
    let entries = (0..cities * cities).map(|index| distance(index / cities, index % cities));
    Instance::from_matrix(cities, entries.collect()).unwrap()
}

/// All distances, row by row.
pub fn distances(instance: &Instance) -> Vec<f64> {
    let cities = instance.cities();
    (0..cities * cities)
        .map(|index| instance.distance(index / cities, index % cities))
        .collect()
}

/// The ids, with bars between them.
pub fn joined(ids: &[Id]) -> String {
    let texts: Vec<String> = ids.iter().map(Id::to_string).collect();
    texts.join("|")
}

/// Reads a file that has these contents.
pub fn read(contents: impl AsRef<[u8]>) -> Result<Instance> {
    let folder = Folder::new();
    Instance::read(
        &folder.write("input.csv", contents),
        &ReadOptions::default(),
    )
}

/// The default search, with a seed.
pub fn search() -> Job {
    let mut job = Job::default();
    job.run = seeded(1);
    job
}

/// Annealing alone.
pub fn unmerged(chains: u32, sweeps: u64) -> Job {
    let mut job = Job::default();
    job.run = run_options(1, chains, sweeps);
    job.no_merge = true;
    job
}

/// A search whose steps are given as JSON.
pub fn planned(plan: &str) -> Job {
    let mut job = search();
    job.plan = Some(serde_json::from_str(plan).unwrap());
    job
}

/// Runs a job, and checks that the result visits each city once and is as long as it says.
#[track_caller]
pub fn solve(instance: &Instance, job: &Job, engine: &Engine) -> Report {
    let report = job.run(instance, &Context::new(engine)).unwrap();
    assert_is_tour(instance, &report);
    report
}

#[track_caller]
pub fn assert_is_tour(instance: &Instance, report: &Report) {
    let mut cities = report.order.clone();
    cities.sort_unstable();
    assert!(cities.into_iter().eq(0..instance.cities()));
    let length = instance.length(&report.order, report.settings.open);
    assert_eq!(report.length, length);
}

/// Runs a job that writes its tour to `output`.
#[track_caller]
pub fn solve_to(source: Source, job: Job, output: PathBuf) -> Report {
    let mut request = Request::new(source, job);
    request.outputs.output = Some(output);
    request.run(&Context::new(&CPU)).unwrap().report
}
