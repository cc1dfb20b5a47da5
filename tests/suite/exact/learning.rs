//! The chain of the learning rule against the theory.

use crate::games::examples::{dilemma, random_game};
use crate::support::*;
use heatbath::exact::{self, Learning};
use heatbath::game::{Game, Interdependence};

#[test]
fn prisoners_cooperate_more_as_epsilon_falls() {
    for (epsilon, share) in [(0.1, 0.3819), (0.01, 0.8392), (0.001, 0.9741), (1e-6, 1.0)] {
        let found = exact::game(&dilemma(), epsilon, Some(2.0), &CPU).unwrap();
        let tolerance = if share < 1.0 { 5e-5 } else { 1e-3 };
        assert!(
            (found.profiles[0].share - share).abs() < tolerance,
            "{epsilon}"
        );
        assert_eq!(found.stable_profiles, [[0, 0]]);
    }
}

/// The profiles of greatest welfare, in the order in which the first agent's action changes fastest.
fn best_profiles(found: &Learning) -> Vec<Vec<u8>> {
    let profiles = found.profiles.iter();
    let most = profiles
        .clone()
        .map(|profile| profile.welfare)
        .fold(0.0, f64::max);
    let mut best: Vec<Vec<u8>> = profiles
        .filter(|profile| profile.welfare > most - 1e-9)
        .map(|profile| profile.actions.clone())
        .collect();
    best.sort_by(|a, b| a.iter().rev().cmp(b.iter().rev()));
    best
}

/// The paper's potentials: c for each other profile, and the way in from discontent.
fn assert_potentials(found: &Learning, game: &Game) {
    let ways_out = found.c * (found.profiles.len() - 1) as f64;
    for class in &found.classes {
        let profile: Option<Vec<u8>> = class.actions.iter().copied().collect();
        let way_in = match profile {
            Some(profile) => game.agents().len() as f64 - game.welfare(&profile),
            None => found.c,
        };
        assert!(
            (class.potential - ways_out - way_in).abs() < 1e-9,
            "{class:?}"
        );
    }
}

#[test]
fn the_stable_classes_are_the_profiles_of_greatest_welfare() {
    const SHAPES: [&[usize]; 4] = [&[2, 2], &[3, 4], &[2, 3, 2], &[2, 2, 2, 2]];
    let mut tried = 0;
    for seed in 0..80 {
        let game = random_game(SHAPES[seed as usize % SHAPES.len()], seed);
        let found = exact::game(&game, 0.1, None, &CPU).unwrap();
        if found.interdependence == Interdependence::Holds {
            assert_eq!(found.stable_profiles, best_profiles(&found));
            assert_potentials(&found, &game);
            tried += 1;
        }
    }
    assert!(tried > 40);
}

#[test]
fn too_many_states_are_refused() {
    let error = exact::game(&random_game(&[2; 7], 1), 0.1, None, &CPU).unwrap_err();
    assert!(error.to_string().contains("at most 4096"));
}
