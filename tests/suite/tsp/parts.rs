//! A search that is split by its chains, and merged again.

use super::common::*;
use crate::support::*;
use heatbath::Split;
use heatbath::tsp::{Instance, Job, Report};

fn part(instance: &Instance, mut job: Job, first_chain: u32) -> Report {
    job.run.first_chain = first_chain;
    solve(instance, &job, &CPU)
}

#[track_caller]
fn assert_not_merged(parts: [Report; 2], cause: &str) {
    let message = Job::merge(parts.into()).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn unmerged_chains_find_apart_what_they_find_together() {
    let instance = points(200);
    let job = unmerged(12, 300);
    let whole = solve(&instance, &job, &CPU);
    let first = part(&instance, unmerged(5, 300), 0);
    let second = part(&instance, unmerged(7, 300), 5);
    assert_ne!(first.length, second.length);
    assert_eq!(first.length.min(second.length), whole.length);

    // Reported settings have a plan, and are split as well as the job itself.
    for job in [&job, &whole.settings] {
        let merged = run_in_parts(job, &instance, 3);
        assert_eq!(merged.order, whole.order);
        assert_eq!(timeless(&merged.settings), timeless(&whole.settings));
        assert!(merged.to_string().starts_with("3 parts of tsp\n200 cities"));
    }
}

#[test]
fn the_settings_of_merged_searches_find_the_shortest_tour_again() {
    let instance = points(200);
    let mut job = search();
    job.run = run_options(1, 8, 20);
    let merged = run_in_parts(&job, &instance, 4);
    for part in job.split(&instance, 4).unwrap() {
        assert!(merged.length <= solve(&instance, &part, &CPU).length);
    }
    assert_eq!(solve(&instance, &merged.settings, &CPU).order, merged.order);
}

#[test]
fn only_given_chains_are_split() {
    let instance = points(20);
    let message = |job: &Job| job.split(&instance, 2).unwrap_err().to_string();
    assert!(message(&search()).ends_with("give `chains`"));
    let settings = solve(&instance, &search(), &CPU).settings;
    assert!(message(&settings).starts_with("`plan`"));
}

#[test]
fn parts_of_other_instances_of_the_same_size_are_refused() {
    let job = unmerged(2, 10);
    let one = random_matrix(20, 1);
    // These two agree on every edge between consecutive cities.
    let other = matrix_of(20, |from, to| {
        let detour = if [from, to] == [3, 11] { 1.0 } else { 0.0 };
        one.distance(from, to) + detour
    });
    let tsplib = |edges: &str| {
        let cities = "1 0 0\n2 0 5\n3 5 5\n4 5 0\n5 9 9";
        let heading = "EDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION";
        read(format!(
            "{heading}\n{cities}\nFIXED_EDGES_SECTION\n{edges}\n-1"
        ))
        .unwrap()
    };
    let named = |first: &str| read(format!("id,x,y\n{first},0,0\n2,0,5\n3,5,5\n4,5,0")).unwrap();
    for [one, other] in [
        [one, other],
        [tsplib("1 2"), tsplib("1 3")],
        [named("1"), named("9")],
        [named("a"), named("b")],
    ] {
        let parts = [part(&one, job.clone(), 0), part(&other, job.clone(), 2)];
        assert_not_merged(parts, "different inputs");
    }
}

#[test]
fn parts_that_overlap_or_differ_in_a_setting_are_refused() {
    let instance = points(30);
    let first = || part(&instance, unmerged(4, 10), 0);
    assert_not_merged(
        [first(), part(&instance, unmerged(4, 10), 3)],
        "same chains",
    );

    let mut path = unmerged(4, 10);
    path.open = true;
    assert_not_merged([first(), part(&instance, path, 4)], "`open`");

    // The default search has no chains among its settings, but its second round has 96.
    let searches = [part(&instance, search(), 0), part(&instance, search(), 95)];
    assert_not_merged(searches, "same chains");
}
