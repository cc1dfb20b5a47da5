//! A job in parts, and the merging of their reports.

use super::models::*;
use crate::support::*;
use heatbath::quadratic::sample::{Job, Report};
use heatbath::quadratic::{Clamp, Domain, Model};
use heatbath::{Estimate, Split};

fn part(model: &Model, first_chain: u32, change: impl FnOnce(&mut Job)) -> Report {
    let mut job = job(2.5, 3200);
    job.run.chains = Some(32);
    job.run.first_chain = first_chain;
    change(&mut job);
    sample(model, &job, &CPU)
}

fn sorted_states(report: &Report) -> Vec<&[i8]> {
    let mut sorted: Vec<&[i8]> = states(report).chunks(report.variables.len()).collect();
    sorted.sort();
    sorted
}

fn assert_close(merged: Estimate, whole: Estimate) {
    assert!((merged.mean - whole.mean).abs() < 1e-12);
    // The parts' errors leave out the scatter between the parts, which has 3 of 127 degrees of freedom.
    let difference = merged.error.unwrap() - whole.error.unwrap();
    assert!(difference.abs() <= 0.1 * whole.error.unwrap());
}

#[test]
fn parts_give_the_samples_and_averages_of_one_run() {
    let mut clamped = small_glass();
    clamped.restrictions.clamps = vec![Clamp::from((4, false))];
    for (model, temperature) in [(clamped, 2.5), (two_wells(), 1.0)] {
        let mut job = job(temperature, 12_800);
        job.run.chains = Some(128);
        let whole = sample(&model, &job, &CPU);
        let merged = run_in_parts(&job, &model, 4);

        assert_eq!(timeless(&merged.settings), timeless(&whole.settings));
        assert_eq!(sorted_states(&merged), sorted_states(&whole));
        assert_eq!(merged.log_z, whole.log_z);
        assert_close(merged.energy, whole.energy);
        for (&of_parts, &of_whole) in merged.marginals.iter().zip(&whole.marginals) {
            assert_close(of_parts, of_whole);
        }
        if let Some(rates) = &whole.tempering {
            let merged_rates = merged.tempering.as_ref().unwrap();
            assert!((merged_rates.swap_rates[0] - rates.swap_rates[0]).abs() < 1e-12);
        }
        assert_exact(&model, &merged, "merged parts");
        assert!(merged.to_string().contains("12800 samples from 128 chains"));
    }
}

#[test]
fn no_part_is_too_small_for_errors() {
    let mut job = job(2.5, 1000);
    job.run.chains = Some(67);
    let parts = job.split(&small_glass(), 8).unwrap();
    let chains: Vec<u32> = parts.iter().map(|part| part.run.chains.unwrap()).collect();
    assert_eq!(chains, [32, 35]);
    let samples: u64 = parts.iter().map(|part| part.samples.unwrap()).sum();
    assert_eq!(samples, 1000);
}

#[test]
fn averages_on_which_the_parts_disagree_have_no_errors() {
    let model = small_glass();
    let first = part(&model, 0, |_| {});
    let mut second = part(&model, 32, |_| {});
    second.marginals[3].mean += 0.5;
    let merged = Job::merge(vec![first, second]).unwrap();
    assert_eq!(merged.marginals[3].error, None);
    assert!(merged.marginals[2].error.is_some());
    assert!(has_warning(&merged, "the parts disagree on 1 of"));
}

#[test]
fn log_z_is_pooled_only_over_other_seeds() {
    let model = small_glass();
    let first = part(&model, 0, |_| {});
    let same_seed = part(&model, 32, |_| {});
    let other_seed = part(&model, 0, |job| job.run.seed = Some(2));
    let alone = first.log_z.unwrap();

    let merged = Job::merge(vec![first.clone(), same_seed.clone()]).unwrap();
    assert_eq!(merged.log_z, Some(alone));
    let merged = Job::merge(vec![first, same_seed, other_seed]).unwrap();
    // Two like estimates have 0.71 of the error of one.
    let max_error = 0.8 * alone.error.unwrap();
    let exact = Exact::of(&model, 2.5).log_z;
    assert_agrees(merged.log_z.unwrap(), exact, max_error, "pooled log Z");
}

#[test]
fn parts_that_overlap_or_differ_are_refused() {
    let model = small_glass();
    let first = part(&model, 0, |_| {});
    let assert_not_merged = |second: Report, cause: &str| {
        let error = Job::merge(vec![first.clone(), second]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    };
    assert_not_merged(part(&model, 31, |_| {}), "the same chains");
    let warmer = part(&model, 32, |job| job.temperature = Some(3.0));
    assert_not_merged(warmer, "`temperature`");
    let same_size = random_model(Domain::Spin, 9, 16, 2, f64::signum);
    assert_not_merged(part(&same_size, 32, |_| {}), "different inputs");
    let mut damaged = part(&model, 32, |_| {});
    damaged.marginals.pop();
    assert_not_merged(damaged, "damaged");
}
