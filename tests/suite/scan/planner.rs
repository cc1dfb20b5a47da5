//! How long a scan runs, and that its settings repeat it.

use super::{ferromagnet, job, precise_job, scanned, warning_kinds};
use crate::support::*;
use heatbath::lattice::Model;
use heatbath::lattice::scan::{DeviceKind, Job};
use heatbath::{Context, Job as _, Ladder, Rule, WarningKind};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

/// The seconds by which the test's clock moves at each reading.
const TICK: f64 = 0.01;

/// A scan whose slices of work are as short as a software adapter's.
fn quick_job(sizes: &[&str], temperatures: &[f64]) -> Job {
    let mut job = job(sizes, temperatures);
    job.tuned_for = Some(DeviceKind::Software);
    job
}

fn timed_job(seconds: f64) -> Job {
    let mut job = quick_job(&["8"], &[2.0, 2.6]);
    job.run.time_limit = Some(seconds);
    job
}

fn turns_of(job: &Job) -> u64 {
    let report = assert_repeats(job, &ferromagnet(job), &ticking(&CPU, TICK));
    assert!(report.seconds <= job.run.time_limit.unwrap());
    report.settings.turns.unwrap()
}

#[test]
fn a_timed_scan_uses_its_time_and_no_more() {
    let job = timed_job(1.0);
    let report = job.run(&ferromagnet(&job), &ticking(&CPU, TICK)).unwrap();
    assert!((0.9..=1.0).contains(&report.seconds), "{}", report.seconds);
    assert!(turns_of(&timed_job(2.0)) >= 2 * turns_of(&job));
}

#[test]
fn a_data_set_is_left_half_the_time() {
    let mut with_dataset = timed_job(2.0);
    with_dataset.precision = Some(0.0);
    with_dataset.samples = Some(3);
    assert_eq!(turns_of(&with_dataset), turns_of(&timed_job(1.0)));
}

#[test]
fn a_scan_with_no_time_still_takes_a_turn() {
    let job = timed_job(1e-6);
    let report = assert_repeats(&job, &ferromagnet(&job), &ticking(&CPU, TICK));
    assert_eq!(report.settings.turns, Some(1));
    assert!(report.points.iter().all(|point| point.sweeps > 0));
    assert!(warning_kinds(&report).contains(&WarningKind::Overrun));
}

#[test]
fn a_scan_that_is_cut_short_of_its_precision_says_so() {
    let mut job = precise_job(&["8"], &[2.3], 1e-4);
    job.turns = Some(2);
    let report = scanned(&job, &ferromagnet(&job));
    assert!(warning_kinds(&report).contains(&WarningKind::Imprecise));
}

#[test]
fn a_timed_scan_is_repeated_on_other_threads_and_on_the_other_backend() {
    let mut job = job(&["4", "6"], &[2.0, 2.6]);
    job.run.time_limit = Some(0.15);
    let model = ferromagnet(&job);
    let first = job.run(&model, &ticking(&GPU, TICK)).unwrap();
    let (_, engine) = &cpu_engines()[1];
    let repeated = first.settings.run(&model, &Context::new(engine)).unwrap();
    assert_eq!(repeatable(&repeated), repeatable(&first));
}

#[test]
fn a_scan_that_gives_up_on_a_point_reports_no_turns() {
    // Far below its freezing point, a glass without tempering never reaches equilibrium.
    let mut job = quick_job(&["128"], &[0.2]);
    job.precision = Some(0.1);
    job.run.chains = Some(32);
    job.measure_every = Some(100);
    let mut model = ferromagnet(&job);
    model.disorder.bonds = "pm".parse().ok();
    model.disorder.replicas = Some(32);
    let report = scanned(&job, &model);
    assert!(warning_kinds(&report).contains(&WarningKind::NotEquilibrated));
    // Given its turns, a scan would begin another stage, and report that stage's burn-in.
    assert_eq!(report.settings.turns, None);
    assert_eq!(report.settings.precision, job.precision);
}

/// What ends a scan.
#[derive(Clone, Copy, Debug)]
enum End {
    Precision,
    Sweeps,
    Turns,
    Time,
    TimeOrSweeps,
}

prop_compose! {
    fn any_job()(
        sizes in select(vec![&["4"][..], &["6", "4"], &["4x4x4"]]),
        temperatures in select(vec![&[2.4][..], &[3.0, 1.8], &[1.8, 2.3, 3.0]]),
        end in select(vec![End::Precision, End::Sweeps, End::Turns, End::Time, End::TimeOrSweeps]),
        rule in option::of(select(vec![Rule::Gibbs, Rule::Metropolis, Rule::Cluster])),
        ladder in select(vec![Ladder::Auto, Ladder::None, Ladder::Always]),
        refine in any::<bool>(),
        chains in option::of(Just(32)),
        samples in option::of(1..5u64),
    ) -> Job {
        let mut job = quick_job(sizes, temperatures);
        job.rule = rule;
        job.ladder = ladder;
        job.refine = refine;
        job.run.chains = chains;
        job.samples = samples.filter(|_| sizes.len() == 1);
        match end {
            End::Precision => job.precision = Some(0.5),
            End::Sweeps => job.run.sweeps = Some(200),
            End::Turns => job.turns = Some(5),
            End::Time => job.run.time_limit = Some(0.4),
            End::TimeOrSweeps => {
                job.run.time_limit = Some(0.4);
                job.run.sweeps = Some(2000);
            }
        }
        job
    }
}

#[test]
fn settings_repeat_any_scan() {
    let bonds = option::of(select(vec!["pm:p=0.9", "diluted:p=0.9"]));
    check_property(40, (any_job(), bonds), |(job, bonds)| {
        let mut model = Model::new(job.sizes[0]);
        model.disorder.bonds = bonds.map(|text| text.parse().unwrap());
        assert_repeats(&job, &model, &ticking(&CPU, TICK));
        Ok(())
    });
}
