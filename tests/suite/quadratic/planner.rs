//! The default schedule, the growth of rounds, and time limits on a clock that only ticks.

use super::models::{glass, seeded_job, solve};
use crate::support::{CPU, cpu_in_batches, run_options, ticking};
use heatbath::quadratic::solve::{Job, Report, Round};
use heatbath::quadratic::{Domain, Model};
use heatbath::{Job as _, Schedule, Stop};

/// The clock moves by this many seconds whenever it is read, which is a few times in each batch.
const TICK: f64 = 1e-4;

fn rounds(report: &Report) -> &[Round] {
    report.settings.plan.as_deref().unwrap()
}

fn timed(job: &Job, time_limit: f64) -> Report {
    let mut job = job.clone();
    job.run.time_limit = Some(time_limit);
    let context = ticking(&cpu_in_batches(4), TICK);
    job.run(&glass(60, 1), &context).unwrap()
}

/// Each round after the first doubles either the chains or the sweeps of the one before.
#[track_caller]
fn assert_doubling(rounds: &[Round]) {
    assert_eq!(rounds[0].chains, 32);
    assert_eq!(rounds[0].annealing.sweeps, 40);
    let work = |round: &Round| u64::from(round.chains) * round.annealing.sweeps;
    for pair in rounds.windows(2) {
        assert_eq!(work(&pair[1]), 2 * work(&pair[0]), "{rounds:?}");
    }
}

/// The default schedule of a 20 x 20 torus with one spare variable and some more terms.
fn torus_schedule(more_terms: impl IntoIterator<Item = (usize, usize, f64)>) -> Schedule {
    let mut terms = Vec::new();
    for site in 0..400 {
        terms.push((site, (site + 1) % 400, 1.0));
        terms.push((site, (site + 20) % 400, -1.0));
    }
    terms.extend(more_terms);
    let model = Model::new(Domain::Spin, (0..401).collect(), 0.0, terms).unwrap();
    let mut job = Job::default();
    job.run = run_options(1, 1, 1);
    let report = solve(&model, &job, &CPU);
    rounds(&report)[0].annealing.schedule.clone()
}

#[test]
fn one_hub_or_one_tiny_weight_leaves_the_schedule_alone() {
    let plain = torus_schedule([]);
    assert_eq!(torus_schedule([(0, 7, 1e-9)]), plain);
    let spokes = (0..10).map(|site| (400, 30 * site, 500.0));
    assert_eq!(torus_schedule(spokes), plain);
}

#[test]
fn an_untimed_search_doubles_its_rounds_until_the_best_value_stands() {
    let report = solve(&glass(60, 1), &seeded_job(), &CPU);
    assert_doubling(rounds(&report));
    assert!((5..10).contains(&rounds(&report).len()), "{report:?}");
    assert!(report.hits >= 12);
}

#[test]
fn a_timed_search_ends_with_one_long_round_at_its_limit() {
    for time_limit in [0.1, 0.5] {
        let report = timed(&seeded_job(), time_limit);
        assert_eq!(report.stop, Stop::Done);
        assert_eq!(report.warnings, []);
        let used = report.seconds / time_limit;
        assert!((0.95..=1.01).contains(&used), "{used} of the time");

        let (last, earlier) = rounds(&report).split_last().unwrap();
        assert_doubling(earlier);
        let earlier_sweeps: u64 = earlier.iter().map(|round| round.annealing.sweeps).sum();
        assert!(last.annealing.sweeps > earlier_sweeps, "{report:?}");
        let planned = earlier[0].annealing.schedule.temperatures(40).last();
        let reached = last.annealing.schedule.temperatures(last.annealing.sweeps);
        assert_eq!(reached.last(), planned);
    }
}

#[test]
fn rounds_of_given_sweeps_repeat_while_there_is_time() {
    let mut job = seeded_job();
    job.run.sweeps = Some(20);
    assert_eq!(rounds(&solve(&glass(60, 1), &job, &CPU)).len(), 1);

    let short = timed(&job, 0.2);
    let long = timed(&job, 0.4);
    assert!(short.seconds <= 0.2 && long.seconds <= 0.4);
    let growth = rounds(&long).len() as f64 / rounds(&short).len() as f64;
    assert!((1.8..2.3).contains(&growth), "{growth}");
    for round in rounds(&long) {
        assert!(round.chains == 128 && !round.selects);
        assert!(round.annealing.sweeps <= 20);
    }
}

#[test]
fn a_limit_that_is_too_short_gives_a_state_and_a_warning() {
    let model = glass(60, 1);
    let mut job = seeded_job();
    job.run.time_limit = Some(1e-6);
    let report = job.run(&model, &ticking(&CPU, 0.01)).unwrap();
    assert_eq!(report.value, model.value(&report.assignment));
    assert_eq!(rounds(&report).len(), 1);
    assert_eq!(report.warnings[0].kind, heatbath::WarningKind::Overrun);
}
