//! Models, jobs and chains for the tests to start from.

use crate::support::*;
use heatbath::files::Request;
use heatbath::files::lattice::Source;
use heatbath::lattice::{Geometry, Job, Lattice, Measurement, Model, Report, Size, Start};
use heatbath::{Context, Engine, Job as _, Rule, RunOptions, Schedule};
use std::ops::Range;

pub const LOCAL_RULES: [Rule; 2] = [Rule::Gibbs, Rule::Metropolis];
pub const RULES: [Rule; 3] = [Rule::Gibbs, Rule::Metropolis, Rule::Cluster];
/// The seed of stepped chains. It has bits in both of its words.
pub const SEED: u64 = 0xFEDC_BA98_7654_3210;

/// The periodic ferromagnet.
pub fn plain(size: &str) -> Model {
    Model::new(size.parse().unwrap())
}

/// A lattice with these bonds and fields. Empty text stands for none.
pub fn disordered(size: &str, geometry: Geometry, bonds: &str, fields: &str) -> Model {
    let values = |text: &str| (!text.is_empty()).then(|| text.parse().unwrap());
    let mut model = plain(size);
    model.geometry = geometry;
    model.disorder.bonds = values(bonds);
    model.disorder.fields = values(fields);
    model.disorder.seed = Some(5);
    model
}

/// A square or cubic lattice with these bonds.
pub fn glass(size: &str, bonds: &str) -> Model {
    disordered(size, Geometry::Square, bonds, "")
}

pub fn job_at(temperature: f64, run: RunOptions) -> Job {
    let mut job = Job::default();
    job.run = run;
    job.schedule = Some(Schedule::constant(temperature).unwrap());
    job
}

pub fn job_along(schedule: &str, run: RunOptions) -> Job {
    let mut job = Job::default();
    job.run = run;
    job.schedule = Some(schedule.parse().unwrap());
    job
}

pub fn run_on(engine: &Engine, job: &Job, model: &Model) -> Report {
    job.run(model, &Context::new(engine)).unwrap()
}

pub fn run(job: &Job, model: &Model) -> Report {
    run_on(&CPU, job, model)
}

/// A request for the periodic ferromagnet.
pub fn request(size: &str, job: Job) -> Request<Job> {
    let mut source = Source::default();
    source.size = Some(size.parse().unwrap());
    Request::new(source, job)
}

/// Chains in random states.
pub fn started(model: &Model, rule: Rule, chains: Range<u32>, engine: &Engine) -> Lattice {
    let mut lattice = Lattice::new(model, rule, chains, SEED, engine).unwrap();
    lattice.restart(&Start::Random, 0.0).unwrap();
    lattice
}

/// All that can be read of some chains.
#[derive(PartialEq)]
pub struct Reading {
    pub spins: Vec<i8>,
    pub measurements: Vec<Measurement>,
}

/// Reads the chains after a sweep at each temperature.
pub fn swept(mut lattice: Lattice, temperatures: &[f64]) -> Reading {
    lattice.sweep(temperatures.iter().copied()).unwrap();
    Reading {
        spins: lattice.spins().unwrap(),
        measurements: lattice.measure().unwrap(),
    }
}

/// The x, y and z of a site.
pub fn position(size: Size, site: usize) -> [usize; 3] {
    let row = site / size.width;
    [site % size.width, row % size.height, row / size.height]
}

/// The parity of x + y + z.
pub fn colour(size: Size, site: usize) -> usize {
    position(size, site).iter().sum::<usize>() % 2
}

/// Spins with no pattern that a wrong order of the axes would keep.
pub fn irregular_spins(count: usize) -> Vec<i8> {
    let spin = |site: usize| if site * site % 7 < 2 { 1 } else { -1 };
    (0..count).map(spin).collect()
}
