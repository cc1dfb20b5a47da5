//! A report's settings repeat its search, as values and as flags.

use super::common::*;
use crate::support::*;
use heatbath::tsp::{Id, Instance, Job};
use heatbath::{Context, Input, Job as _};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

/// One of each kind of schedule that a time limit treats differently.
const SCHEDULES: [&str; 4] = [
    "geometric:from=0.03,to=0.003",
    "constant:at=0.01",
    "inverse:from=0.05,alpha=1",
    "list:0.03,0.02,0.01,0.005",
];

prop_compose! {
    fn jobs()(
        seed in 0..1000u64,
        chains in option::of(1..6u32),
        first_chain in 0..3u32,
        sweeps in option::weighted(0.7, 1..300u64),
        schedule in option::of(select(&SCHEDULES[..])),
        time_limit in option::of(0.001..0.3),
        target in option::weighted(0.3, 5.0..9.0),
        no_merge: bool,
        open: bool,
        from in option::of(0..3i64),
        to in option::weighted(0.3, 3..6i64),
    ) -> Job {
        let mut job = Job::default();
        job.run = seeded(seed);
        job.run.chains = chains;
        job.run.first_chain = first_chain;
        job.run.sweeps = sweeps;
        job.run.time_limit = time_limit;
        job.schedule = schedule.map(|text| text.parse().unwrap());
        job.target = target;
        job.no_merge = no_merge;
        job.open = open;
        job.from = from.map(Id::Number);
        job.to = to.map(Id::Number);
        job
    }
}

#[test]
fn settings_repeat_any_search() {
    let instances = [points(7), points(40), points(90), random_matrix(20, 1)];
    let engine = cpu_in_batches(9);
    check_property(120, (jobs(), 0..instances.len()), |(job, index)| {
        let instance = &instances[index];
        let report = assert_repeats(&job, instance, &ticking(&engine, 1e-3));
        assert_is_tour(instance, &report);
        Ok(())
    });
}

#[track_caller]
fn assert_same_tour(instance: &Instance, job: &Job, expected: &[usize]) {
    assert_eq!(solve(instance, job, &CPU).order, expected, "{job:?}");
}

#[test]
fn an_unmerged_search_is_repeated_with_or_without_its_plan() {
    let instance = points(300);
    let mut job = search();
    job.no_merge = true;
    job.run.time_limit = Some(0.2);
    job.start = Some(Input::new(instance.ids().to_vec()));
    let context = ticking(&cpu_in_batches(9), 1e-3);
    let report = job.run(&instance, &context).unwrap();
    let mut settings = report.settings.clone();
    assert!(
        settings
            .schedule
            .as_ref()
            .unwrap()
            .to_string()
            .contains("@pace=")
    );
    assert_same_tour(&instance, &settings, &report.order);
    settings.plan = None;
    assert_same_tour(&instance, &settings, &report.order);
}

#[test]
fn a_search_on_the_real_clock_is_repeated() {
    for (cities, no_merge) in [(900, false), (900, true), (9_000, false), (20_000, true)] {
        let mut job = search();
        job.no_merge = no_merge;
        job.run.time_limit = Some(0.4);
        assert_repeats(&job, &points(cities), &Context::new(&CPU));
    }
}

#[test]
fn settings_are_taken_back_as_flags() {
    let folder = Folder::new();
    let rows: String = random_points(120, 1)
        .iter()
        .map(|[x, y]| format!("{x} {y}\n"))
        .collect();
    let ids: String = (1..=120).map(|id| format!("{id}\n")).collect();
    folder.write("cities.txt", rows);
    folder.write("tour.txt", ids);
    folder.write("cooling.txt", "0.03\n0.01\n0.003\n");
    for options in [
        "--time-limit 0.1",
        "--time-limit 0.1 --no-merge",
        "--time-limit 0.1 --no-merge --temperature 0.01 --chains 2 --to 5",
        "--time-limit 0.1 --no-merge --schedule file:cooling.txt --sweeps 90000000",
        "--chains 4 --schedule file:cooling.txt --start tour.txt --from 1 --open",
        "--no-merge --first-chain 2 --target 9.5",
        "--evaluate tour.txt",
    ] {
        let first = run_json(&folder, &format!("tsp cities.txt {options}"));
        let mut again = command(&folder, "tsp cities.txt --json");
        let repeated = json(&again.args(flags_of(&first["settings"])).output().unwrap());
        assert_eq!(repeatable(&repeated), repeatable(&first), "{options}");
    }
}
