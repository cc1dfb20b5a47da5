//! The same chains on every backend, thread count and instruction set.

use super::models::{grouped, seeded_job};
use crate::support::{CPU, GPU, cpu_engines, gpu, random_model, run_options};
use heatbath::gpu::GpuOptions;
use heatbath::quadratic::solve::{Job, Round};
use heatbath::quadratic::{Domain, Model};
use heatbath::{Annealing, Context, Control, Engine, Error, Job as _, Rule, Scan, Schedule, Trace};

/// All of a search that does not depend on the clock.
#[derive(PartialEq)]
struct History {
    bits: u32,
    assignment: Vec<i8>,
    /// The trace's rows without their seconds.
    rows: Vec<Vec<f64>>,
    mean_values: Vec<f64>,
}

fn history(model: &Model, job: &Job, engine: &Engine) -> History {
    let mut trace = Trace::default();
    let report = job
        .run_observed(model, &Context::new(engine), &mut trace)
        .unwrap();
    History {
        bits: report.bits,
        assignment: report.results.assignment,
        rows: trace.rows().map(|row| row[1..].to_vec()).collect(),
        mean_values: trace.column("mean_value").unwrap(),
    }
}

/// Sparse, dense and grouped models, each with the bits in which its fields are summed.
fn models_of_every_width() -> [(u32, Model); 5] {
    let sparse = random_model(Domain::Spin, 2500, 9000, 1, f64::signum);
    let real = random_model(Domain::Binary, 300, 3000, 2, |weight| weight);
    let dense = random_model(Domain::Spin, 170, 40_000, 3, |weight| {
        (1e4 * weight).round()
    });
    let widely_spread = random_model(Domain::Spin, 300, 3000, 4, |weight| weight.powi(31));
    let with_groups = grouped(random_model(Domain::Binary, 200, 2000, 5, |weight| weight));
    [
        (16, sparse),
        (32, real),
        (32, dense),
        (64, widely_spread),
        (64, with_groups),
    ]
}

#[test]
fn every_backend_gives_the_same_chains() {
    let mut with_checks = GpuOptions::default();
    with_checks.shader_checks = true;
    let mut engines = cpu_engines();
    engines.push(("GPU".into(), GPU.clone()));
    engines.push(("GPU with checks".into(), gpu(with_checks, Some(7))));

    let mut metropolis = Job::default();
    metropolis.run = run_options(1 << 40, 50, 22);
    metropolis.run.first_chain = 50;
    let mut gibbs = metropolis.clone();
    gibbs.rule = Some(Rule::Gibbs);
    gibbs.scan = Scan::Random;
    gibbs.schedule = Some(Schedule::geometric(1e14, 1e-3).unwrap());

    for (bits, model) in models_of_every_width() {
        for job in [&metropolis, &gibbs] {
            let expected = history(&model, job, &CPU);
            assert_eq!(expected.bits, bits);
            for (name, engine) in &engines {
                let is_same = history(&model, job, engine) == expected;
                assert!(is_same, "{name}, {bits} bits, {:?}", job.rule);
            }
        }
    }
}

#[test]
fn selection_is_the_same_everywhere_and_lowers_the_mean() {
    let mut round = Round::new(256, Annealing::new(60, Schedule::linear(8.0, 0.5).unwrap()));
    let mut independent = seeded_job();
    independent.plan = Some(vec![round.clone()]);
    round.selects = true;
    let mut selecting = seeded_job();
    selecting.plan = Some(vec![round]);

    let sparse = random_model(Domain::Spin, 600, 3000, 1, f64::signum);
    let dense = random_model(Domain::Spin, 150, 20_000, 1, f64::signum);
    for model in [sparse, dense] {
        let selected = history(&model, &selecting, &CPU).mean_values;
        assert_eq!(selected, history(&model, &selecting, &GPU).mean_values);
        assert!(selected.last() < history(&model, &independent, &CPU).mean_values.last());
    }
}

#[test]
fn a_lost_device_is_an_error() {
    let engine = gpu(GpuOptions::default(), Some(5));
    let saboteur = engine.clone();
    let control = Control::new().on_progress(move |_| saboteur.destroy_device());
    let model = random_model(Domain::Spin, 50, 500, 1, f64::signum);
    let outcome = seeded_job().run(&model, &Context::with_control(&engine, control));
    assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
}
