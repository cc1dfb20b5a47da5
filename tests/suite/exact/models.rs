//! The models, chains and comparison that the tests share.

use crate::support::*;
use heatbath::exact::Chain;
use heatbath::quadratic::{Domain, Model};
use rand::RngExt;

#[track_caller]
pub fn assert_near(found: f64, exact: f64) {
    let tolerance = 1e-9 * exact.abs().max(1e-3);
    assert!(
        (found - exact).abs() <= tolerance,
        "{found} against {exact}"
    );
}

/// Spins on a ring, each of which would be unlike its neighbours.
pub fn ring(spins: usize) -> Model {
    let terms = (0..spins).map(|spin| (spin, (spin + 1) % spins, 1.0));
    Model::new(Domain::Spin, (0..spins as i64).collect(), 0.0, terms).unwrap()
}

/// A model with terms between random variables. `weight` is given a number between -1 and 1.
pub fn random_model(
    domain: Domain,
    variables: usize,
    term_count: usize,
    seed: u64,
    weight: fn(f64) -> f64,
) -> Model {
    let mut rng = rng(seed);
    let mut terms = Vec::new();
    for _ in 0..term_count {
        let i = rng.random_range(0..variables);
        let j = rng.random_range(0..variables);
        terms.push((i, j, weight(rng.random_range(-1.0..1.0))));
    }
    Model::new(domain, (0..variables as i64).collect(), 0.25, terms).unwrap()
}

/// A walk round a circle of states, which steps forward with this chance and otherwise back.
pub fn circular_walk(size: usize, forward: f64) -> Chain {
    let mut chances = vec![0.0; size * size];
    for from in 0..size {
        chances[from * size + (from + 1) % size] += forward;
        chances[from * size + (from + size - 1) % size] += 1.0 - forward;
    }
    Chain::new(&chances).unwrap()
}
