//! The same settings give the same tour, wherever and however they run.

use super::common::*;
use crate::support::*;
use heatbath::gpu::GpuOptions;
use heatbath::tsp::{Instance, Job};
use heatbath::{Context, Control, Engine, Error, Job as _, Schedule, Trace};

/// What a search did. The trace has the mean of all chains, which one wrong move in any would change.
#[derive(PartialEq)]
struct History {
    order: Vec<usize>,
    /// The bits of the trace's numbers, without the seconds.
    trace: Vec<u64>,
}

fn history(instance: &Instance, job: &Job, engine: &Engine) -> History {
    let mut trace = Trace::default();
    let context = Context::new(engine);
    let report = job.run_observed(instance, &context, &mut trace).unwrap();
    assert_is_tour(instance, &report);
    assert!(trace.rows().len() > 0);
    let numbers = trace.rows().flat_map(|row| &row[1..]);
    History {
        order: report.results.order,
        trace: numbers.map(|number| number.to_bits()).collect(),
    }
}

/// So hot that every proposal passes, and reverses a long section.
fn hot(mut job: Job) -> Job {
    job.schedule = Some(Schedule::constant(1e9).unwrap());
    job
}

fn open(mut job: Job) -> Job {
    job.open = true;
    job
}

#[test]
fn every_backend_gives_the_same_chains() {
    let mut engines = cpu_engines();
    engines.push(("GPU".into(), GPU.clone()));
    let mut small = GpuOptions::default();
    small.binding_bytes = Some(140_000);
    small.workgroup_bytes = Some(1024);
    small.shader_checks = true;
    engines.push(("small GPU, with checks".into(), gpu(small, Some(9))));

    let coordinates = random_points(1800, 2).into_flattened();
    let cube = Instance::from_points::<3>(bytemuck::cast_slice(&coordinates)).unwrap();
    let annealing = |chains: u32| {
        let mut job = unmerged(chains, 45);
        job.run.seed = Some(1 << 40);
        job.run.first_chain = 3;
        job
    };
    for (instance, job) in [
        (points(10), annealing(40)),
        (points(40), annealing(1)),
        (points(65), open(annealing(7))),
        (points(150), hot(annealing(3))),
        (points(1301), open(annealing(10))),
        (cube, annealing(2)),
        (random_matrix(50, 1), annealing(5)),
        (random_matrix(21, 1), open(annealing(5))),
    ] {
        let expected = history(&instance, &job, &CPU);
        for (name, engine) in &engines {
            let is_same = history(&instance, &job, engine) == expected;
            assert!(is_same, "{name}, {} cities", instance.cities());
        }
    }
}

#[test]
fn a_batch_longer_than_one_dispatch_is_finished() {
    let instance = points(3000);
    let job = hot(unmerged(2, 8));
    let in_one_batch = gpu(GpuOptions::default(), Some(8));
    assert!(history(&instance, &job, &in_one_batch) == history(&instance, &job, &CPU));
}

#[test]
fn pieces_merges_and_windows_are_the_same_everywhere() {
    let job = open(planned(
        r#"[{"pieces": {"cities": 200, "cut_every": 7,
                "annealing": {"sweeps": 30, "schedule": "linear:from=0.01,to=0"}}},
            {"windows": {"cities": 200, "chains": 6, "count": 5}},
            {"round": {"chains": 12, "merged": 10, "generations": 999,
                "annealing": {"sweeps": 20, "schedule": "linear:from=0.005,to=0"}}}]"#,
    ));
    let instance = points(1200);
    let expected = history(&instance, &job, &GPU);
    for (name, engine) in cpu_engines() {
        assert!(history(&instance, &job, &engine) == expected, "{name}");
    }
}

#[test]
fn the_default_search_does_not_depend_on_threads() {
    let instance = points(400);
    let expected = history(&instance, &search(), &CPU);
    for (name, engine) in cpu_engines() {
        assert!(history(&instance, &search(), &engine) == expected, "{name}");
    }
}

#[test]
fn a_lost_device_is_an_error() {
    let engine = gpu(GpuOptions::default(), Some(5));
    let saboteur = engine.clone();
    let control = Control::new().on_progress(move |_| saboteur.destroy_device());
    let outcome = search().run(&points(50), &Context::with_control(&engine, control));
    assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
}
