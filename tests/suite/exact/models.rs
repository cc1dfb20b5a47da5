//! The models, chains and comparison that the tests share.

use heatbath::exact::Chain;
use heatbath::quadratic::{Domain, Model};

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

/// A walk round a circle of states, which steps forward with this chance and otherwise back.
pub fn circular_walk(size: usize, forward: f64) -> Chain {
    let mut chances = vec![0.0; size * size];
    for from in 0..size {
        chances[from * size + (from + 1) % size] += forward;
        chances[from * size + (from + size - 1) % size] += 1.0 - forward;
    }
    Chain::new(&chances).unwrap()
}
