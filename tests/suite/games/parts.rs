//! Jobs that are split by their runs, and merged.

use super::examples::*;
use crate::support::*;
use heatbath::game::Game;
use heatbath::game::learn::{Diagnosis, Job, Outcome, Report};
use heatbath::{Estimate, Split};

#[track_caller]
fn assert_same_mean(merged: Estimate, whole: Estimate) {
    let difference = (merged.mean - whole.mean).abs();
    assert!(
        difference <= 1e-9 * whole.mean,
        "{merged:?} against {whole:?}"
    );
}

#[track_caller]
fn assert_same_averages(merged: &Outcome, whole: &Outcome) {
    assert_same_mean(merged.welfare, whole.welfare);
    assert_same_mean(merged.content, whole.content);
    assert_eq!(merged.profiles.len(), whole.profiles.len());
    for profile in &whole.profiles {
        let mut listed = merged.profiles.iter();
        let found = listed.find(|found| found.actions == profile.actions);
        assert_same_mean(found.unwrap().share, profile.share);
    }
    for (merged, whole) in [
        (&merged.best, &whole.best),
        (&merged.best_settled, &whole.best_settled),
    ] {
        let merged = merged.as_ref().unwrap();
        let whole = whole.as_ref().unwrap();
        assert_eq!(merged.reached_by, whole.reached_by);
        assert!((merged.welfare - whole.welfare).abs() < 1e-9);
        assert_same_mean(merged.time, whole.time);
    }
}

#[test]
fn parts_merge_to_the_averages_and_errors_of_one_run() {
    let job = job(&[0.3, 0.05], 2.0, run_options(1, 192, 20_000));
    let whole = learn(&job, &dilemma());
    let merged = run_in_parts(&job, &dilemma(), 3);
    assert!(merged.warnings.is_empty(), "{merged}");
    assert_eq!(timeless(&merged)["settings"], timeless(&whole)["settings"]);
    assert!(merged.to_string().contains("cooperate, cooperate"));

    for (merged, whole) in merged.outcomes().zip(whole.outcomes()) {
        assert_same_averages(merged, whole);
        let estimates = |outcome: &Outcome| {
            let wait = outcome.best.as_ref().unwrap().time;
            [outcome.welfare, outcome.profiles[0].share, wait]
        };
        for (merged, whole) in estimates(merged).into_iter().zip(estimates(whole)) {
            // An error from 64 sets of runs is itself uncertain by a tenth.
            let ratio = merged.error.unwrap() / whole.error.unwrap();
            assert!((0.6..1.6).contains(&ratio), "{merged:?} against {whole:?}");
        }
    }
}

#[test]
fn profiles_and_records_that_only_some_parts_have_seen_are_weighed_over_all() {
    let game = random_game(&[9, 9, 9], 1);
    let job = job(&[0.3], 3.0, run_options(1, 12, 40));
    let parts = run_parts(&job, &game, 4);
    let record = |part: &Report| part.outcome.best.as_ref().unwrap().welfare;
    assert!(parts.iter().any(|part| record(part) != record(&parts[0])));

    let merged = run_in_parts(&job, &game, 4);
    assert_same_averages(&merged.outcome, &learn(&job, &game).outcome);
    assert_eq!(merged.outcome.diagnosis, Some(Diagnosis::UnsoundPart));
}

fn run_parts(job: &Job, game: &Game, count: usize) -> Vec<Report> {
    let jobs = job.split(game, count).unwrap();
    jobs.iter().map(|job| learn(job, game)).collect()
}

fn two_parts() -> Vec<Report> {
    run_parts(&job(&[0.3], 2.0, run_options(1, 64, 20_000)), &dilemma(), 2)
}

#[test]
fn parts_that_disagree_give_no_errors() {
    let mut parts = two_parts();
    parts[1].outcome.welfare.mean += 0.1;
    let merged = Job::merge(parts).unwrap();
    assert_eq!(merged.outcome.diagnosis, Some(Diagnosis::PartsDisagree));
    assert!(merged.outcome.profiles[0].share.error.is_none());
    assert!(merged.warnings[0].text.contains("the parts disagree"));
}

#[test]
fn parts_of_other_jobs_are_refused() {
    let parts = two_parts();
    let assert_refused = |job: &Job, game: &Game, cause: &str| {
        let error = Job::merge(vec![parts[0].clone(), learn(job, game)]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    };
    let second = &parts[1].settings;
    let other_payoffs = DILEMMA.replace("1/3 1/3", "1/3 1/4").parse().unwrap();
    assert_refused(second, &other_payoffs, "different inputs");

    let mut overlapping = second.clone();
    overlapping.run.first_chain -= 1;
    assert_refused(&overlapping, &dilemma(), "the same chains");

    let mut noisier = second.clone();
    noisier.epsilon = Some(vec![0.4]);
    assert_refused(&noisier, &dilemma(), "`epsilon`");

    let error = Job::default().split(&dilemma(), 2).unwrap_err();
    assert!(error.to_string().contains("give `chains`"), "{error}");
}
