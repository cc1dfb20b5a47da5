//! Searches for ground states through the library.

use crate::support::*;
use heatbath::files::Request;
use heatbath::files::lattice::{Sides, Source};
use heatbath::lattice::ground::Job;
use heatbath::lattice::{Geometry, Lattice, Model};
use heatbath::{Context, Job as _, Rule};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

/// A context whose time passes with the batches. Adaptive batches would grow without bound on it.
fn timed_context() -> Context {
    ticking(&cpu_in_batches(16), 1e-4)
}

/// A spin glass in which each chain has a sample of its own.
fn glass(size: &str) -> Model {
    let mut model = Model::new(size.parse().unwrap());
    model.disorder.bonds = Some("gaussian".parse().unwrap());
    model.disorder.seed = Some(5);
    model.disorder.replicas = Some(1);
    model
}

fn job(samples: u32) -> Job {
    let mut job = Job::default();
    job.run = seeded(1);
    job.run.chains = Some(samples);
    job
}

/// The energy of a state of a periodic triangular lattice, by the manual's layout of the weights.
fn triangular_energy(model: &Model, weights: &[f64], spins: &[i8]) -> f64 {
    let width = model.size.width;
    let height = model.size.height;
    let sites = width * height;
    let mut energy = 0.0;
    for site in 0..sites {
        let mut field = weights[3 * sites + site];
        for (direction, [right, down]) in [[1, 0], [0, 1], [1, 1]].into_iter().enumerate() {
            let x = (site % width + right) % width;
            let y = (site / width + down) % height;
            field += weights[direction * sites + site] * f64::from(spins[y * width + x]);
        }
        energy -= field * f64::from(spins[site]);
    }
    energy
}

#[test]
fn ground_states_are_those_of_enumeration() {
    const SITES: usize = 12;
    let mut model = glass("4x3");
    model.geometry = Geometry::Triangular;
    model.disorder.fields = Some("gaussian:sd=0.5".parse().unwrap());
    let report = job(6).run(&model, &Context::new(&CPU)).unwrap();
    let states = report.states.as_ref().unwrap();
    assert_eq!(report.ground_energies.len(), 6);
    assert_eq!(states.shape(), [6, 3, 4]);

    for (sample, state) in states.values().chunks(SITES).enumerate() {
        let weights = model.weights(sample as u32).unwrap();
        let mut least = f64::INFINITY;
        for index in 0..1 << SITES {
            let spins: [i8; SITES] = std::array::from_fn(|site| 2 * (index >> site & 1) as i8 - 1);
            least = least.min(triangular_energy(&model, &weights, &spins));
        }
        assert!((SITES as f64 * report.ground_energies[sample] - least).abs() < 1e-9);
        assert!((triangular_energy(&model, &weights, state) - least).abs() < 1e-9);
    }
}

#[test]
fn the_states_have_their_energies_in_the_chains_of_a_lattice() {
    let model = glass("6x4x4");
    let mut job = job(3);
    job.run.first_chain = 7;
    let report = job.run(&model, &Context::new(&CPU)).unwrap();

    let mut lattice = Lattice::new(&model, Rule::Gibbs, 7..10, 1, &CPU).unwrap();
    let states = report.states.as_ref().unwrap();
    lattice.set_spins(states.values()).unwrap();
    for (measured, energy) in lattice
        .measure()
        .unwrap()
        .iter()
        .zip(&report.ground_energies)
    {
        // The lattice's kernels round their weights.
        assert!((measured.energy - energy).abs() < 1e-4, "{energy}");
    }
}

prop_compose! {
    fn jobs()(
        seed in 0..1000u64,
        samples in 1..4u32,
        first_chain in 0..3u32,
        sweeps in option::of(1..60u64),
        time_limit in option::of(select(vec![1e-4, 0.02, 0.1])),
        schedule in option::weighted(0.3, select(vec!["linear:from=2,to=0.2", "constant:at=0.5"])),
        target in option::weighted(0.3, -1.4..-1.0),
    ) -> Job {
        let mut job = job(samples);
        job.run.seed = Some(seed);
        job.run.first_chain = first_chain;
        job.run.sweeps = sweeps;
        job.run.time_limit = time_limit;
        job.schedule = schedule.map(|text| text.parse().unwrap());
        job.target = target;
        job
    }
}

#[test]
fn settings_repeat_every_run() {
    // The small one is solved exactly, and the large one seldom in so few sweeps.
    let models = [glass("4"), glass("14")];
    check_property(40, (0..models.len(), jobs()), |(model, job)| {
        let model = &models[model];
        let report = assert_repeats(&job, model, &timed_context());
        let repeated = report.settings.run(model, &Context::new(&CPU)).unwrap();
        prop_assert_eq!(&repeated.states, &report.states);
        Ok(())
    });
}

#[test]
fn the_samples_share_a_time_limit() {
    const LIMIT: f64 = 0.4;
    let mut job = job(4);
    job.run.time_limit = Some(LIMIT);
    let report = job.run(&glass("12"), &timed_context()).unwrap();
    assert!(
        (0.9 * LIMIT..=LIMIT).contains(&report.seconds),
        "{}",
        report.seconds
    );
    assert_eq!(report.ground_energies.len(), 4);
    assert_eq!(report.settings.plans.as_ref().unwrap().len(), 4);
}

#[test]
fn an_interrupted_search_resumes() {
    let folder = Folder::new();
    let output = folder.path("states.npy");
    let snapshot = folder.path("first.png");
    let mut source = Source::default();
    source.size = Some(Sides::One(10));
    source.bonds = Some("gaussian".parse().unwrap());
    source.disorder_samples = Some(6);
    let mut job = Job::default();
    job.run = seeded(1);
    job.run.sweeps = Some(100);

    let mut request = Request::new(source, job);
    request.outputs.output = Some(output.clone());
    request.outputs.snapshot = Some(snapshot.clone());
    assert_resumes(request, &[&output, &snapshot], &GPU);
}
