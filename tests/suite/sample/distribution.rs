//! Samples, marginals and log Z against exact answers.

use super::models::*;
use crate::support::*;
use heatbath::quadratic::sample::Job;
use heatbath::quadratic::{Clamp, Domain, Model};
use heatbath::{Context, Estimate, Job as _, Ladder, Rule, Scan};

fn assert_exact_by_every_rule(model: &Model, temperature: f64) {
    for (rule, scan) in [
        (Rule::Gibbs, Scan::Systematic),
        (Rule::Metropolis, Scan::Systematic),
        (Rule::Gibbs, Scan::Random),
    ] {
        let mut job = job(temperature, 60_000);
        job.rule = Some(rule);
        job.scan = scan;
        let report = sample(model, &job, &CPU);
        assert_exact(model, &report, &format!("{rule:?}, {scan:?}"));
    }
    let on_gpu = sample(model, &job(temperature, 10_000), &GPU);
    assert_exact(model, &on_gpu, "GPU");
}

#[test]
fn whole_weights_match_enumeration() {
    assert_exact_by_every_rule(&small_glass(), 2.5);
}

#[test]
fn real_weights_match_enumeration() {
    let model = random_model(Domain::Binary, 9, 30, 2, |weight| weight);
    assert_exact_by_every_rule(&model, 0.7);
}

#[test]
fn a_clamped_and_maximised_model_matches_enumeration() {
    let mut model = random_model(Domain::Spin, 11, 25, 3, |weight| weight);
    model.restrictions.clamps = vec![Clamp::from((2, true)), Clamp::from((7, false))];
    model.maximize = true;
    assert_exact_by_every_rule(&model, 1.3);
}

#[test]
fn groups_match_enumeration() {
    let mut model = random_model(Domain::Spin, 14, 40, 4, |weight| weight);
    model.restrictions.clamps = vec![Clamp::from((13, false))];
    model.restrictions.one_hot = vec![vec![0, 12, 10, 13]];
    model.restrictions.permutations = vec![(1..10).collect()];
    assert_exact_by_every_rule(&model, 2.0);
}

#[test]
fn a_clamped_permutation_matches_enumeration() {
    let mut model = random_model(Domain::Binary, 18, 60, 6, |weight| weight);
    model.restrictions.clamps = vec![Clamp::from((6, true))];
    model.restrictions.permutations = vec![(0..16).collect()];
    assert_exact_by_every_rule(&model, 1.0);
}

#[test]
fn huge_penalties_match_enumeration() {
    let weight = |weight| if weight > 0.7 { 1e12 } else { weight };
    assert_exact_by_every_rule(&random_model(Domain::Binary, 9, 30, 5, weight), 1.0);
}

#[test]
fn plain_chains_that_are_stuck_in_two_wells_have_no_errors() {
    let mut job = job(1.0, 500);
    job.ladder = Ladder::None;
    job.run.time_limit = Some(0.3);
    let stuck = job.run(&two_wells(), &timed_context()).unwrap();
    assert!(has_warning(&stuck, "not seen to mix"));
    assert!(stuck.marginals.iter().all(|mean| mean.error.is_none()));
}

#[test]
fn two_wells_are_weighed_right_by_tempering() {
    let model = two_wells();
    for (engine, samples) in [(&*CPU, 20_000), (&*GPU, 2_000)] {
        let report = sample(&model, &job(1.0, samples), engine);
        assert_exact(&model, &report, "two wells");
        let rates = report.tempering.as_ref().unwrap();
        assert!(rates.round_trip_rate > 0.0, "{rates:?}");
        assert!(rates.swap_rates.iter().all(|&rate| rate > 0.2), "{rates:?}");
    }
}

#[test]
fn a_ladder_is_built_on_request_though_plain_chains_would_mix() {
    let model = small_glass();
    let mut job = job(2.5, 20_000);
    assert_eq!(sample(&model, &job, &CPU).settings.ladder, Ladder::None);
    job.ladder = Ladder::Always;
    let report = sample(&model, &job, &CPU);
    assert!(report.tempering.is_some());
    assert_exact(&model, &report, "always tempered");
}

#[test]
fn a_well_that_random_starts_miss_is_found_or_flagged() {
    const SAMPLES: u64 = 200;
    for visible in [5, 14] {
        let mut terms = Vec::new();
        for unit in 1..=visible {
            terms.push((unit, unit, 8.0));
            terms.push((0, unit, -108.0));
        }
        terms.push((0, 0, 100.0 * visible as f64 - 5.0));
        let model = Model::new(Domain::Binary, (0..=visible as i64).collect(), 0.0, terms).unwrap();
        let mut job = job(1.0, SAMPLES);
        job.run.time_limit = Some(1.0);
        let report = sample(&model, &job, &CPU);

        let hidden = report.marginals[0];
        if hidden.error.is_some() {
            let odds = 5f64.exp() / (1.0 + (-8f64).exp()).powi(visible as i32);
            // No error is below one over the number of measurements, which is at least 64.
            assert_agrees(hidden, odds / (1.0 + odds), 2.0 / 64.0, "the hidden unit");
        } else {
            assert!(!report.warnings.is_empty());
            assert_eq!(report.log_z.unwrap().error, None);
        }
    }
}

#[test]
fn a_frozen_pair_has_its_best_state() {
    let pair = Model::new(Domain::Spin, vec![0, 1], 0.0, [(0, 1, -1.0), (0, 0, 0.1)]).unwrap();
    for temperature in [1e-2, 1e-6] {
        let mut job = job(temperature, 100);
        job.no_log_z = true;
        let marginal = sample(&pair, &job, &CPU).marginals[0];
        // A spin that never moves has an error of 2 over its 128 measurements.
        assert_agrees(marginal, -1.0, 4.0 / 128.0, "a cold pair");
    }
}

#[test]
fn weights_that_64_bits_lose_are_flagged() {
    let terms = [(0, 0, 1e20), (1, 1, -1.0)];
    let blurred = Model::new(Domain::Binary, vec![0, 1], 0.0, terms).unwrap();
    let mut job = job(1.0, 100);
    job.no_log_z = true;
    let report = sample(&blurred, &job, &CPU);
    assert_eq!(report.marginals[1].error, None);
    assert!(has_warning(&report, "64 bits"));
}

#[test]
fn error_bars_cover_the_truth_as_often_as_they_claim() {
    const SEEDS: u64 = 300;
    const ONE_SIGMA: f64 = 0.6827;
    // One spin in a field, tied to a second: <s> = -tanh(h), and Z = 4 cosh(h) cosh(J).
    let model = Model::new(Domain::Spin, vec![0, 1], 0.0, [(0, 0, 0.4), (0, 1, -1.2)]).unwrap();
    let exact_marginal = -0.4f64.tanh();
    let exact_log_z = (4.0 * 0.4f64.cosh() * 1.2f64.cosh()).ln();
    let covers =
        |estimate: Estimate, exact: f64| (estimate.mean - exact).abs() <= estimate.error.unwrap();

    let mut marginals_covered = 0;
    let mut log_z_covered = 0;
    for seed in 0..SEEDS {
        let mut job = Job::default();
        job.run = seeded(seed);
        let report = sample(&model, &job, &CPU);
        marginals_covered += u32::from(covers(report.marginals[0], exact_marginal));
        log_z_covered += u32::from(covers(report.log_z.unwrap(), exact_log_z));
    }
    let spread = (ONE_SIGMA * (1.0 - ONE_SIGMA) / SEEDS as f64).sqrt();
    for covered in [marginals_covered, log_z_covered] {
        let share = f64::from(covered) / SEEDS as f64;
        assert!((share - ONE_SIGMA).abs() < SIGMAS * spread, "{share}");
    }
}

#[test]
fn sampling_refuses_to_anneal_and_takes_an_empty_model() {
    let empty = Model::new(Domain::Binary, Vec::new(), 3.0, []).unwrap();
    let report = sample(&empty, &job(2.0, 5), &CPU);
    assert_eq!(report.log_z.unwrap().mean, -1.5);

    let mut cooling = Job::default();
    cooling.schedule = "linear:from=2,to=1".parse().ok();
    let error = cooling.run(&empty, &Context::new(&CPU)).unwrap_err();
    assert!(error.is_bad_input());
}
