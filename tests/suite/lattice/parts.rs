//! Jobs that are split by their chains, and merged again.

use super::models::*;
use crate::support::*;
use heatbath::files::ReadPart;
use heatbath::lattice::{Job, Model, Report, Start, Values};
use heatbath::{Context, Job as _, Ladder, Split, Wants};

/// The reports of a job's parts, which have not been through JSON.
fn reports_of_parts(job: &Job, model: &Model, parts: usize) -> Vec<Report> {
    let jobs = job.split(model, parts).unwrap();
    jobs.iter().map(|part| run(part, model)).collect()
}

#[track_caller]
fn assert_is_whole(merged: &Report, job: &Job, model: &Model) {
    let whole = run(job, model);
    assert_eq!(merged.observables, whole.observables);
    assert_eq!(merged.lowest, whole.lowest);
    assert_eq!(merged.warnings, whole.warnings);
    assert_eq!(merged.input_hash, whole.input_hash);
    assert_eq!(timeless(&merged.settings), timeless(&whole.settings));
    assert!(merged.states == whole.states);
}

#[test]
fn parts_merge_to_the_bits_of_one_run() {
    let mut many_samples = glass("4x4", "gaussian");
    many_samples.disorder.replicas = Some(2);
    let mut one_sample = many_samples.clone();
    one_sample.disorder.replicas = Some(16);
    for (model, chains) in [
        (plain("8"), 64),
        (glass("4x4", "pm"), 10),
        // An odd number of chains has no overlaps, although some of its parts do.
        (glass("4x4", "pm"), 7),
        (many_samples, 26),
        (one_sample, 16),
    ] {
        let job = job_at(2.5, run_options(1, chains, 4000));
        assert_is_whole(&run_in_parts(&job, &model, 3), &job, &model);
    }
}

#[test]
fn many_chains_merge_to_rounding() {
    let model = plain("8");
    let job = job_at(2.5, run_options(1, 200, 2000));
    let merged = run_in_parts(&job, &model, 4).observables.energy;
    let whole = run(&job, &model).observables.energy;
    assert!((merged.mean - whole.mean).abs() < 1e-12);
    assert!((merged.error.unwrap() - whole.error.unwrap()).abs() < 1e-12);
}

#[test]
fn tempered_parts_merge_with_the_rates_of_all_chains() {
    let model = glass("4x4", "pm");
    let mut job = job_at(1.0, run_options(1, 10, 1000));
    job.ladder = Ladder::above(vec![1.5, 2.5]);
    let merged = run_in_parts(&job, &model, 2);
    assert_is_whole(&merged, &job, &model);
    assert!(
        merged
            .to_string()
            .starts_with("2 parts of lattice\n4x4 lattice")
    );

    let found = merged.results.tempering.unwrap();
    let expected = run(&job, &model).results.tempering.unwrap();
    assert!((found.swap_rates[1] - expected.swap_rates[1]).abs() < 1e-12);
    assert!((found.round_trip_rate - expected.round_trip_rate).abs() < 1e-12);
}

#[test]
fn a_start_for_each_chain_is_split_and_stacked_again() {
    let model = plain("5x3");
    let mut job = job_at(1.0, run_options(1, 5, 3));
    job.start = Start::given(vec![5, 3, 5], &irregular_spins(75)).unwrap();
    let merged = Job::merge(reports_of_parts(&job, &model, 3)).unwrap();
    assert_is_whole(&merged, &job, &model);
    assert_eq!(merged.settings.start, job.start);
}

#[test]
fn merged_warnings_describe_all_chains_together() {
    let model = glass("4x4", "pm");
    let job = job_at(2.5, run_options(1, 2, 4000));
    let mut parts = Vec::new();
    for first_chain in 0..2 {
        let mut part = job.clone();
        part.run.first_chain = first_chain;
        part.run.chains = Some(1);
        parts.push(run(&part, &model));
    }
    // One chain of a glass cannot be trusted, but two can be compared.
    assert!(parts.iter().all(|part| part.warnings.len() == 1));
    assert!(Job::merge(parts).unwrap().warnings.is_empty());
}

fn with_fields(value: f64) -> Model {
    let mut model = plain("4");
    model.disorder.fields = Some(Values::given(vec![4, 4], vec![value; 16]).unwrap());
    model
}

#[test]
fn arrays_in_memory_must_be_given_again_to_parts_in_json() {
    let model = with_fields(0.5);
    let job = job_at(2.5, run_options(1, 4, 100));
    let mut parts: Vec<Report> = reports_of_parts(&job, &model, 2)
        .iter()
        .map(|part| Job::from_document(serde_json::to_value(part).unwrap()).unwrap())
        .collect();
    let error = Job::merge(parts.clone()).unwrap_err();
    assert_eq!(error.to_string(), "`fields`: (in memory) has not been read");

    for part in &mut parts {
        part.model_settings.disorder.fields = model.disorder.fields.clone();
    }
    assert_eq!(
        Job::merge(parts).unwrap().observables,
        run(&job, &model).observables
    );
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let model = with_fields(0.5);
    let jobs = job_at(2.5, run_options(1, 4, 100))
        .split(&model, 2)
        .unwrap();
    let first = run(&jobs[0], &model);
    let refusal = |second: Report| {
        Job::merge(vec![first.clone(), second])
            .unwrap_err()
            .to_string()
    };

    assert!(refusal(first.clone()).contains("the same chains"));
    assert!(refusal(run(&jobs[1], &with_fields(0.25))).contains("different inputs"));

    let mut longer = jobs[1].clone();
    longer.run.sweeps = Some(101);
    assert!(refusal(run(&longer, &model)).starts_with("`sweeps`"));

    let bare = jobs[1].run_observed(&model, &Context::new(&CPU), &mut Wants::default());
    assert!(refusal(bare.unwrap()).ends_with("give `first_chain`"));

    let mut with_other_sums = run(&jobs[1], &model);
    with_other_sums.part = first.part.clone();
    assert!(refusal(with_other_sums).contains("damaged"));
}

#[test]
fn a_part_of_an_average_over_disorder_needs_two_samples() {
    let mut model = glass("4", "pm");
    model.disorder.replicas = Some(2);
    let mut job = job_at(2.5, run_options(1, 2, 100));
    let first = run(&job, &model);
    job.run.first_chain = 2;
    let error = Job::merge(vec![first, run(&job, &model)]).unwrap_err();
    assert!(
        error.to_string().contains("at least two samples"),
        "{error}"
    );
}

#[test]
fn a_split_needs_chains_and_sweeps() {
    let refusal = |job: &Job| job.split(&plain("4"), 2).unwrap_err().to_string();
    let mut job = job_at(2.5, seeded(1));
    assert!(refusal(&job).ends_with("give `chains`"));
    job.run.chains = Some(4);
    assert!(refusal(&job).ends_with("give `sweeps`"));
    job.run.time_limit = Some(1.0);
    assert!(refusal(&job).starts_with("`time_limit`"));
}

#[test]
fn the_command_combines_parts_that_read_a_file() {
    let folder = Folder::new();
    folder.write("a.npy", npy_matrix());
    let arguments = "lattice --bonds a.npy --temperature 1 --sweeps 500 --seed 1";
    for first in [0, 2] {
        let part = run_json(
            &folder,
            &format!("{arguments} --chains 2 --first-chain {first}"),
        );
        folder.write(&format!("{first}.json"), part.to_string());
    }
    let merged = run_json(&folder, "combine 2.json 0.json");
    let whole = run_json(&folder, &format!("{arguments} --chains 4"));
    for key in [
        "settings", "energy", "binder", "overlap", "lowest", "warnings",
    ] {
        assert_eq!(merged[key], whole[key], "{key}");
    }
    folder.write("whole.json", whole.to_string());
    assert_refused(&folder, "combine whole.json", "give --first-chain");
}
