//! The options: what is refused, what a time limit does, and that reported settings repeat a run.

use super::examples::*;
use crate::support::*;
use heatbath::game::learn::{Job, Length};
use heatbath::{Context, Error, Job as _, Stop, Trace};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

const SCHEDULES: [&str; 6] = [
    "constant:at=0.2",
    "geometric:from=0.5,to=0.05",
    "linear:from=0.4,to=0.1",
    "geometric:from=0.5,alpha=1.01",
    "inverse:from=0.5,alpha=1",
    "list:0.5,0.3,0.2,0.1",
];

/// Jobs with a list of epsilons or a schedule, and nothing else.
fn noises() -> impl Strategy<Value = Job> {
    let listed = prop::collection::vec(0.02..0.6, 0..4).prop_map(|epsilons| {
        let mut job = Job::default();
        job.epsilon = Some(epsilons);
        job
    });
    let scheduled = select(&SCHEDULES).prop_map(|schedule| {
        let mut job = Job::default();
        job.schedule = Some(schedule.parse().unwrap());
        job
    });
    prop_oneof![listed, scheduled]
}

prop_compose! {
    /// Jobs that are timed, or of a given length, or both.
    fn bounded_jobs()(
        mut job in noises(),
        seed in any::<u64>(),
        chains in 1..20u32,
        first_chain in 0..100u32,
        steps in option::of(1..3000u64),
        burn_in in option::of(0..3000u64),
        measure_every in option::of(1..50u32),
        time_limit in option::of(0.001..0.3),
    ) -> Job {
        job.run = seeded(seed);
        job.run.chains = Some(chains);
        job.run.first_chain = first_chain;
        job.run.time_limit = time_limit;
        let is_open_ended = time_limit.is_none() && job.schedule.as_ref().is_none_or(|schedule| schedule.as_constant().is_some());
        job.steps = if is_open_ended { steps.or(Some(500)) } else { steps };
        job.burn_in = burn_in.map(|burn_in| burn_in % job.steps.unwrap_or(u64::MAX));
        job.measure_every = measure_every;
        job
    }
}

#[test]
fn settings_repeat_every_run() {
    let game = dilemma();
    check_property(300, bounded_jobs(), |job| {
        assert_repeats(&job, &game, &ticking(&cpu_in_batches(3), 2e-4));
        Ok(())
    });
}

#[test]
fn epsilons_that_took_different_lengths_to_be_precise_are_repeated_by_a_plan() {
    let job = job(&[0.1, 1e-4], 2.0, seeded(1));
    let report = assert_repeats(&job, &dilemma(), &Context::new(&CPU));
    assert_eq!(report.settings.steps, None);
    let lengths = report
        .outcomes()
        .map(|outcome| Length::new(outcome.steps, outcome.steps / 2));
    assert_eq!(report.settings.plan, Some(lengths.collect()));
}

#[test]
fn a_time_limit_is_shared_among_the_epsilons_and_half_of_each_is_kept() {
    let mut job = job(&[0.3, 0.2, 0.1], 2.0, seeded(1));
    job.run.chains = Some(4);
    job.run.time_limit = Some(3.0);
    job.measure_every = Some(8);
    let report = assert_repeats(&job, &dilemma(), &ticking(&cpu_in_batches(1), 1e-4));
    assert_eq!(report.stop, Stop::Done);
    assert!((2.95..=3.0).contains(&report.seconds), "{}", report.seconds);
    for outcome in report.outcomes() {
        let steps = outcome.steps as f64;
        assert!((steps / report.outcome.steps as f64 - 1.0).abs() < 0.02);
        assert!((outcome.burn_in as f64 / steps - 0.5).abs() < 0.02);
    }
}

#[test]
fn a_timed_schedule_reaches_its_end() {
    let mut job = job(&[], 2.0, run_options(1, 4, 1 << 40));
    job.schedule = Some("linear:from=0.5,to=0.125".parse().unwrap());
    job.run.time_limit = Some(1.0);
    let mut trace = Trace::default();
    let context = ticking(&cpu_in_batches(1), 1e-4);
    let report = job.run_observed(&dilemma(), &context, &mut trace).unwrap();
    assert!((0.95..=1.0).contains(&report.seconds), "{}", report.seconds);
    assert_eq!(trace.columns(), ["step", "epsilon", "welfare", "content"]);
    let last_row = trace.rows().last().unwrap();
    assert_eq!(last_row[..2], [report.outcome.steps as f64, 0.125]);
}

#[track_caller]
fn assert_blames(option: &str, change: impl FnOnce(&mut Job)) {
    let mut job = job(&[0.1], 2.0, seeded(1));
    job.steps = Some(100);
    change(&mut job);
    match job.run(&dilemma(), &Context::new(&CPU)) {
        Err(Error::Option(error)) => assert_eq!(error.option, option),
        other => panic!("{option}: {other:?}"),
    }
}

#[test]
fn bad_options_are_named() {
    assert_blames("steps", |job| job.steps = Some(0));
    assert_blames("steps", |job| job.run.sweeps = Some(100));
    assert_blames("burn_in", |job| job.burn_in = Some(100));
    assert_blames("measure_every", |job| job.measure_every = Some(0));
    assert_blames("c", |job| job.c = Some(1.5));
    assert_blames("epsilon", |job| job.epsilon = Some(vec![0.1, 1.0]));
    assert_blames("epsilon", |job| {
        job.schedule = "constant:at=0.1".parse().ok()
    });
    for plan in [
        vec![],
        vec![Length::new(100, 100)],
        vec![Length::new(99, 0)],
    ] {
        assert_blames("plan", |job| job.plan = Some(plan));
    }
    for schedule in [
        "constant:at=1",
        "linear:from=0.5,to=2",
        "linear:from=0.5,to=0.1@pace=4:50,9:100",
    ] {
        assert_blames("schedule", |job| {
            job.epsilon = None;
            job.schedule = schedule.parse().ok();
        });
    }
}
