//! Learning against its exact chain.

use super::examples::*;
use crate::support::*;
use heatbath::game::Game;
use heatbath::game::learn::Diagnosis;
use heatbath::{Context, Engine, Job as _, Remedy, exact};

/// A run of no given length goes on until the greatest shares have errors below this.
const TARGET_ERROR: f64 = 5e-4;

#[test]
fn prisoners_cooperate_as_often_as_they_should() {
    let game = dilemma();
    for epsilon in [0.1, 0.01, 0.001, 1e-6] {
        let exact = exact::game(&game, epsilon, Some(2.0), &CPU).unwrap();
        let report = learn(&job(&[epsilon], 2.0, seeded(1)), &game);
        assert!(report.warnings.is_empty(), "{report:?}");

        let most_played = &report.outcome.profiles[0];
        assert_eq!(most_played.actions, [0, 0]);
        let share = exact.profiles[0].share;
        assert_agrees(most_played.share, share, TARGET_ERROR, "cooperation");
        // The welfare of any two profiles differs by less than 1.
        let welfare = report.outcome.welfare;
        assert_agrees(welfare, exact.welfare, 2.0 * TARGET_ERROR, "welfare");
    }
}

const SHAPES: [&[usize]; 4] = [&[3, 2], &[2, 1, 4], &[5], &[2, 2, 2, 2]];

#[test]
fn random_games_are_played_as_their_chains_say() {
    // Each of 256 runs gives a sample in each of the 98 stretches that it keeps.
    const SAMPLES: f64 = 256.0 * 98.0;
    for (seed, action_counts) in SHAPES.into_iter().enumerate() {
        let game = random_game(action_counts, seed as u64);
        let c = action_counts.len() as f64;
        let exact = exact::game(&game, 0.3, Some(c), &CPU).unwrap();
        let report = learn(&job(&[0.3], c, run_options(1, 256, 50_000)), &game);
        for profile in &exact.profiles {
            let mut listed = report.outcome.profiles.iter();
            let found = listed.find(|found| found.actions == profile.actions);
            let binomial_error = (profile.share * (1.0 - profile.share) / SAMPLES).sqrt();
            let what = format!("{:?} of {action_counts:?}", profile.actions);
            assert_agrees(
                found.unwrap().share,
                profile.share,
                2.0 * binomial_error,
                &what,
            );
        }
    }
}

#[test]
fn every_engine_gives_the_same_bits() {
    for (seed, action_counts) in SHAPES.into_iter().enumerate() {
        let game = random_game(action_counts, seed as u64);
        let c = action_counts.len() as f64 + 1.0;
        let mut job = job(&[0.3, 0.02], c, run_options(1 << 40, 70, 7001));
        job.run.first_chain = 5;
        job.measure_every = Some(3000);
        let run_on = |engine: &Engine| timeless(&job.run(&game, &Context::new(engine)).unwrap());
        let on_gpu = run_on(&GPU);
        for (name, engine) in cpu_engines() {
            assert!(run_on(&engine) == on_gpu, "{name}");
        }
    }
}

#[test]
fn the_wait_counts_the_steps_that_are_jumped_over() {
    const RUNS: u32 = 20_000;
    // One agent. It tries each action evenly, and is content with the poor one with the chance epsilon^(1/2).
    let game: Game = "NFG 1 R \"\" { \"A\" } { 2 } 0.5 0.9".parse().unwrap();
    let epsilon = 0.01f64;
    let settles = epsilon.sqrt();
    let holding = epsilon.powi(-2);
    let exact = (1.0 + 0.5 * settles * holding) / (1.0 - 0.5 * (1.0 - settles));
    // Nearly all of a wait is the spell of `holding` steps, which this share of the runs have.
    let held = settles / (1.0 + settles);
    let error = holding * (held * (1.0 - held) / f64::from(RUNS)).sqrt();

    let report = learn(&job(&[epsilon], 2.0, run_options(1, RUNS, 200)), &game);
    let best = report.outcome.best.as_ref().unwrap();
    assert_agrees(best.time, exact, 2.0 * error, "the wait");
}

#[test]
fn shares_that_unseen_contentment_would_overturn_get_no_errors() {
    let report = learn(&job(&[1e-30], 9.0, run_options(1, 16, 200)), &wifi());
    assert!(report.outcome.welfare.error.is_none());
    assert!(matches!(
        report.outcome.diagnosis,
        Some(Diagnosis::FewVisits(_))
    ));
    let warning = report.warnings.last().unwrap();
    assert!(warning.text.contains("content only"));
    assert!(warning.remedies.contains(&Remedy::Raise("steps")));
}
