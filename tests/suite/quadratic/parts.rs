//! A search in parts.

use super::models::{glass, least_energy, seeded_job, solve};
use crate::support::{CPU, run_in_parts, run_options};
use heatbath::quadratic::Model;
use heatbath::quadratic::solve::{Job, Report};
use heatbath::{Rule, Split};

fn job_of(chains: u32, sweeps: u64) -> Job {
    let mut job = Job::default();
    job.run = run_options(1, chains, sweeps);
    job
}

#[test]
fn parts_have_the_chains_and_so_the_hits_of_one_search() {
    for maximize in [false, true] {
        let mut model = glass(16, 1);
        model.maximize = maximize;
        let job = job_of(100, 60);
        let whole = solve(&model, &job, &CPU);
        let merged = run_in_parts(&job, &model, 3);
        assert_eq!(merged.value.abs(), least_energy(&model).abs());
        assert_eq!(merged.assignment, whole.assignment);
        assert_eq!(merged.hits, whole.hits);
        assert_eq!(merged.chains_run, 100);

        let summary = merged.labelled_summary(|index| index.to_string());
        assert_eq!(summary, merged.to_string());
        assert!(summary.starts_with("3 parts of solve\n"), "{summary}");
        assert!(summary.contains("of 100 chains"), "{summary}");
    }
}

#[test]
fn the_best_part_gives_the_state_the_hits_and_the_settings() {
    for maximize in [false, true] {
        let mut model = glass(400, 1);
        model.maximize = maximize;
        let jobs = job_of(128, 5).split(&model, 4).unwrap();
        let mut parts: Vec<Report> = jobs.iter().map(|job| solve(&model, job, &CPU)).collect();
        let merged = Job::merge(parts.clone()).unwrap();

        parts.sort_by(|a, b| a.value.total_cmp(&b.value));
        let best = if maximize { &parts[3] } else { &parts[0] };
        assert_eq!(merged.value, best.value);
        assert_eq!(merged.hits, best.hits);
        let repeated = solve(&model, &merged.settings, &CPU);
        assert_eq!(repeated.assignment, merged.assignment);
    }
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let model = glass(30, 1);
    let first = solve(&model, &job_of(64, 5), &CPU);
    let assert_refused = |model: &Model, job: &Job, cause: &str| {
        let parts = vec![first.clone(), solve(model, job, &CPU)];
        let error = Job::merge(parts).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    };

    let mut second = job_of(64, 5);
    second.run.first_chain = 63;
    assert_refused(&model, &second, "the same chains");
    second.run.first_chain = 64;
    assert_refused(&glass(30, 2), &second, "different inputs");

    let mut changed = model.clone();
    changed.restrictions.one_hot.push(vec![0, 1]);
    assert_refused(&changed, &second, "different inputs");
    changed.maximize = true;
    assert_refused(&changed, &second, "`maximize`");
    second.rule = Some(Rule::Gibbs);
    assert_refused(&model, &second, "`rule`");

    let unsplit = seeded_job().split(&model, 2).unwrap_err().to_string();
    assert!(unsplit.contains("give `chains`"), "{unsplit}");
    assert!(first.settings.split(&model, 2).is_err());
}
