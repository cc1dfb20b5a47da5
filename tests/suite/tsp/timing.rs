//! The planner and the time limit, on a clock that only the job's own steps move.

use super::common::*;
use crate::support::*;
use heatbath::tsp::{Instance, Job, Report, Step};
use heatbath::{Job as _, Stop, Trace, WarningKind};

/// The seconds that pass each time that the clock is read.
const TICK: f64 = 1e-3;
/// A step of work reads the clock a few times, and the last may end this long after its deadline.
const SLACK: f64 = 20.0 * TICK;

/// Runs a job that must end within this limit, and whose settings must repeat it.
#[track_caller]
fn timed(instance: &Instance, mut job: Job, limit: f64) -> Report {
    job.run.time_limit = Some(limit);
    let report = assert_repeats(&job, instance, &ticking(&cpu_in_batches(20), TICK));
    assert_is_tour(instance, &report);
    assert_eq!(report.stop, Stop::Done);
    assert!(report.seconds <= limit + SLACK, "{}", report.seconds);
    report
}

fn steps(report: &Report) -> &[Step] {
    report.settings.plan.as_ref().unwrap()
}

/// The tours that each round merged.
fn populations(report: &Report) -> Vec<u32> {
    let merged = |step: &Step| match step {
        Step::Round { merged, .. } => Some(*merged),
        _ => None,
    };
    steps(report).iter().filter_map(merged).collect()
}

#[test]
fn untimed_rounds_grow_until_they_gain_nothing() {
    assert_eq!(populations(&solve(&points(30), &search(), &CPU)), [24, 96]);
    assert_eq!(
        populations(&solve(&points(201), &search(), &CPU)),
        [24, 96, 384]
    );

    let mut one_round = search();
    one_round.run.chains = Some(400);
    assert_eq!(populations(&solve(&points(30), &one_round, &CPU)), [384]);
}

#[test]
fn with_time_to_spare_three_of_the_largest_rounds_end_the_search() {
    let report = timed(&points(30), search(), 1000.0);
    assert_eq!(populations(&report), [24, 96, 384, 1536, 1536, 1536]);
    assert!(report.seconds < 10.0);
}

#[test]
fn the_last_round_takes_what_time_is_left() {
    let report = timed(&points(30), search(), 0.5);
    let populations = populations(&report);
    assert_eq!(populations[0], 24);
    assert!((25..384).contains(&populations[1]), "{populations:?}");
    assert_ne!(populations[1], 96);
}

#[test]
fn given_chains_are_repeated_while_there_is_time() {
    let mut job = search();
    job.run.chains = Some(5);
    let report = timed(&points(30), job, 1.0);
    let populations = populations(&report);
    assert!(populations.len() >= 3 && populations.iter().all(|&merged| merged == 5));
    assert!(report.seconds > 0.7, "{}", report.seconds);
}

#[test]
fn a_large_instance_gets_pieces_and_then_windows_until_the_time_is_up() {
    let report = timed(&points(2600), search(), 1.0);
    let [
        Step::Pieces { cities: 325, .. },
        Step::Windows {
            cities: 500, count, ..
        },
    ] = *steps(&report)
    else {
        panic!("{:?}", steps(&report));
    };
    assert!((1..8).contains(&count), "{count} of the 8 windows");
    // A window that would have to be hurried is given up, which leaves some time unused.
    assert!(report.seconds > 0.7, "{}", report.seconds);
}

#[test]
fn annealing_alone_fills_the_time_and_ends_cold() {
    let mut job = search();
    job.no_merge = true;
    job.schedule = Some("linear:from=0.1,to=0.001".parse().unwrap());
    for limit in [0.5, 2.0] {
        job.run.time_limit = Some(limit);
        let mut trace = Trace::default();
        let context = ticking(&cpu_in_batches(20), TICK);
        let report = job.run_observed(&points(50), &context, &mut trace).unwrap();
        assert!(
            (report.seconds - limit).abs() <= 2.0 * SLACK,
            "{}",
            report.seconds
        );
        assert_eq!(trace.column("temperature").unwrap().last(), Some(&0.001));
    }
}

#[test]
fn with_no_time_at_all_there_is_a_tour_and_a_warning() {
    let instance = points(100);
    let mut job = search();
    job.run.time_limit = Some(1e-6);
    let report = assert_repeats(&job, &instance, &ticking(&CPU, 0.1));
    assert_is_tour(&instance, &report);
    assert!(matches!(
        steps(&report),
        [Step::Round { generations: 0, .. }]
    ));
    assert_eq!(report.warnings[0].kind, WarningKind::Overrun);
}
