//! Defaults, time limits, and settings that repeat a run.

use super::models::*;
use crate::support::*;
use heatbath::lattice::{Geometry, Job, Model, Start};
use heatbath::{Context, Job as _, Ladder, Observer, Stop, Wants};
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::select;

/// The seconds by which the test's clock moves at each reading.
const TICK: f64 = 1e-3;

fn any_model() -> impl Strategy<Value = Model> {
    let mut unseeded = glass("4x4", "pm");
    unseeded.disorder.seed = None;
    let mut many_samples = glass("3x3", "gaussian");
    many_samples.disorder.replicas = Some(2);
    let triangular = disordered("5x4", Geometry::Triangular, "", "gaussian");
    select(vec![
        plain("8"),
        plain("4x2x6"),
        unseeded,
        many_samples,
        triangular,
    ])
}

prop_compose! {
    fn any_job()(
        seed in any::<u64>(),
        chains in maybe(select(vec![2, 4, 18])),
        first_chain in select(vec![0, 6]),
        sweeps in 41..300u64,
        time_limit in maybe(select(vec![1e-4, 0.02, 0.3])),
        is_only_timed in any::<bool>(),
        schedule in select(vec![
            "constant:at=1.5",
            "constant:at=3",
            "linear:from=3,to=0",
            "geometric:from=4,alpha=1.01",
        ]),
        rule in maybe(select(RULES.to_vec())),
        start in select(vec![Start::Auto, Start::Random, Start::Up]),
        burn_in in maybe(0..40u64),
        measure_every in maybe(1..4u64),
        has_ladder in any::<bool>(),
        target in maybe(-2.0..0.0),
    ) -> Job {
        let mut job = job_along(schedule, seeded(seed));
        job.run.chains = chains;
        job.run.first_chain = first_chain;
        job.run.time_limit = time_limit;
        if time_limit.is_none() || !is_only_timed {
            job.run.sweeps = Some(sweeps);
        }
        if has_ladder && schedule.starts_with("constant") {
            job.ladder = Ladder::above(vec![3.5, 4.0]);
        }
        job.rule = rule;
        job.start = start;
        job.burn_in = burn_in;
        job.measure_every = measure_every;
        job.target = target;
        job
    }
}

#[test]
fn settings_repeat_every_run() {
    // Batches that adapt to this clock would grow to thousands of sweeps.
    let engine = cpu_in_batches(7);
    check_property(600, (any_job(), any_model()), |(job, model)| {
        let report = assert_repeats(&job, &model, &ticking(&engine, TICK));
        let on_reported_model = run(&report.settings, &report.model_settings);
        prop_assert_eq!(repeatable(&on_reported_model), repeatable(&report));
        Ok(())
    });
}

#[test]
fn defaults_follow_the_model() {
    let mut job = Job::default();
    job.run = seeded(1);
    let model = plain("4");
    let settings = run(&job, &model).settings;
    assert_eq!(settings.run, run_options(1, 1, 50_000));
    assert_eq!(settings.burn_in, Some(10_000));
    assert_eq!(settings.measure_every, Some(1));
    assert_eq!(
        settings.schedule.unwrap().as_constant(),
        model.critical_temperature()
    );

    let mut model = glass("4", "pm");
    model.disorder.seed = None;
    let error = job.run(&model, &Context::new(&CPU)).unwrap_err();
    assert!(error.to_string().ends_with("give `temperature`"), "{error}");
    let report = run(&job_at(2.0, seeded(3)), &model);
    assert_eq!(report.settings.run.chains, Some(8));
    assert_eq!(report.settings.measure_every, Some(8));
    assert_eq!(report.model_settings.disorder.seed, Some(3));
}

fn timed(schedule: &str, seconds: f64) -> Job {
    let mut job = job_along(schedule, seeded(1));
    job.run.time_limit = Some(seconds);
    job
}

#[test]
fn a_timed_run_uses_its_time_and_a_fifth_of_it_for_burn_in() {
    let context = ticking(&cpu_in_batches(10), TICK);
    let report = assert_repeats(&timed("constant:at=3", 2.0), &plain("8"), &context);
    assert!((1.9..=2.1).contains(&report.seconds), "{}", report.seconds);
    let share = report.settings.burn_in.unwrap() as f64 / report.sweeps_done as f64;
    assert!((share - 0.2).abs() < 0.05, "{share}");
}

#[test]
fn a_timed_schedule_ends_cold() {
    for (schedule, sweeps) in [
        ("linear:from=4,to=0", None),
        ("geometric:from=4,alpha=1.000001", Some(1 << 30)),
    ] {
        let mut job = timed(schedule, 2.0);
        job.run.sweeps = sweeps;
        let context = ticking(&cpu_in_batches(10), TICK);
        let report = assert_repeats(&job, &plain("8"), &context);
        let fitted = report.settings.schedule.as_ref().unwrap();
        let last = fitted.temperatures(report.sweeps_done).last().unwrap();
        assert!(last < 1e-9, "{schedule} was cut off hot");
        assert!(report.seconds < 2.1, "{}", report.seconds);
    }
}

struct SlowToClose;

impl Observer<Job> for SlowToClose {
    fn wants(&self) -> Wants {
        Wants::default()
    }

    fn closing_seconds(&self) -> f64 {
        1.0
    }
}

#[test]
fn a_time_limit_leaves_the_observer_its_time() {
    let context = ticking(&cpu_in_batches(10), TICK);
    let job = timed("constant:at=3", 2.0);
    let report = job
        .run_observed(&plain("8"), &context, &mut SlowToClose)
        .unwrap();
    assert!((0.9..=1.1).contains(&report.seconds), "{}", report.seconds);
}

#[test]
fn a_ladder_that_is_cut_off_within_its_burn_in_repeats() {
    let mut job = timed("constant:at=3", 0.3);
    job.ladder = Ladder::above(vec![3.01, 3.02]);
    job.run.chains = Some(16);
    job.burn_in = Some(1 << 30);
    job.measure_every = Some(1);
    for (target, stop) in [(None, Stop::Done), (Some(0.0), Stop::Target)] {
        job.target = target;
        let context = ticking(&cpu_in_batches(100), TICK);
        assert_eq!(assert_repeats(&job, &plain("8"), &context).stop, stop);
    }
}
