//! The sums over all states of a model.

use super::models::*;
use crate::support::*;
use heatbath::exact;
use heatbath::quadratic::{Clamp, Domain, Model};
use std::convert::identity;

const TEMPERATURE: f64 = 0.7;

#[test]
fn a_long_ring_matches_its_transfer_matrix() {
    let found = exact::enumerate(&ring(23), 2.0, &CPU).unwrap();
    // The ratio of the transfer matrix's eigenvalues.
    let t = -0.5f64.tanh();
    assert_near(
        found.log_z,
        23.0 * (2.0 * 0.5f64.cosh()).ln() + t.powi(23).ln_1p(),
    );
    assert_near(found.energy, 23.0 * (t + t.powi(22)) / (1.0 + t.powi(23)));
    assert_eq!(found.ground_energy, -21.0);
    assert_eq!(found.degeneracy, 46);
    assert_eq!(found.ground_states.len(), 46);
}

#[test]
fn too_many_variables_are_refused() {
    let error = exact::enumerate(&ring(31), 1.0, &CPU).unwrap_err();
    assert!(error.to_string().contains("at most 30"));
}

/// Bit k of the index is variable k.
fn index_of(state: &[i8]) -> usize {
    let on = (0..state.len()).filter(|&variable| state[variable] == 1);
    on.map(|variable| 1 << variable).sum()
}

/// The mean of a quantity over the states that are possible.
fn mean(chances: &[f64], quantity: impl Fn(usize) -> f64) -> f64 {
    let possible = (0..chances.len()).filter(|&state| chances[state] > 0.0);
    possible.map(|state| chances[state] * quantity(state)).sum()
}

#[track_caller]
fn assert_matches_list_of_states(model: &Model) {
    let found = exact::enumerate(model, TEMPERATURE, &CPU).unwrap();
    let energies = exact::energies(model).unwrap();
    let chances = exact::probabilities(&energies, TEMPERATURE);
    assert_near(found.energy, mean(&chances, |state| energies[state]));

    let off = if model.domain() == Domain::Spin {
        -1.0
    } else {
        0.0
    };
    for (bit, &marginal) in found.marginals.iter().enumerate() {
        let value = |state: usize| if state >> bit & 1 == 1 { 1.0 } else { off };
        assert_near(marginal, mean(&chances, value));
    }

    let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
    let ground: Vec<usize> = (0..energies.len())
        .filter(|&state| energies[state] == least)
        .collect();
    let listed: Vec<usize> = found
        .ground_states
        .iter()
        .map(|state| index_of(state))
        .collect();
    assert_eq!(listed, ground);
    assert_near(found.log_z, -least / TEMPERATURE - chances[ground[0]].ln());
}

#[test]
fn sums_match_the_list_of_states() {
    assert_matches_list_of_states(&random_model(Domain::Binary, 2, 8, 1, identity));
    for variables in [1, 15] {
        let mut model = random_model(Domain::Spin, variables, 4 * variables, 1, identity);
        model.maximize = true;
        assert_matches_list_of_states(&model);
    }
}

#[test]
fn huge_weights_spare_the_small_ones() {
    let weight = |number: f64| {
        if number > 0.9 {
            1e12
        } else {
            (4.0 * number).round()
        }
    };
    assert_matches_list_of_states(&random_model(Domain::Binary, 15, 60, 1, weight));
}

#[test]
fn sums_obey_clamps_and_groups() {
    let mut model = random_model(Domain::Binary, 17, 68, 1, identity);
    model.restrictions.clamps = vec![Clamp {
        variable: 13,
        is_on: false,
    }];
    model.restrictions.one_hot = vec![vec![0, 12, 10, 13]];
    model.restrictions.permutations = vec![(1..10).collect()];
    assert_matches_list_of_states(&model);
}

#[test]
fn every_engine_gives_the_same_bits() {
    let model = random_model(Domain::Spin, 22, 90, 1, identity);
    let expected = timeless(&exact::enumerate(&model, TEMPERATURE, &CPU).unwrap());
    for (name, engine) in cpu_engines() {
        let found = exact::enumerate(&model, TEMPERATURE, &engine).unwrap();
        assert_eq!(timeless(&found), expected, "{name}");
    }
}
