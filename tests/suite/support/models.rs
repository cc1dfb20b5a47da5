//! Models that the tests of several jobs share.

use super::rng;
use heatbath::quadratic::{Domain, Model};
use rand::RngExt;

/// Makes terms between random pairs of variables. `weight` turns uniform numbers
/// from -1 to 1 into weights.
pub fn random_model(
    domain: Domain,
    variables: usize,
    terms: usize,
    seed: u64,
    weight: fn(f64) -> f64,
) -> Model {
    let mut rng = rng(seed);
    let terms = (0..terms).map(|_| {
        let i = rng.random_range(0..variables);
        let j = rng.random_range(0..variables);
        (i, j, weight(rng.random_range(-1.0..1.0)))
    });
    Model::new(domain, (0..variables as i64).collect(), 0.25, terms).unwrap()
}
