//! Comparisons of random results with exact answers.

use heatbath::Estimate;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Standard errors that an estimate may lie from the truth. Chance exceeds this once in 150,000.
pub const SIGMAS: f64 = 4.5;
/// Pearson's statistic is close to its limit where every cell is expected this often.
const LEAST_EXPECTED_COUNT: f64 = 5.0;

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    SeedableRng::seed_from_u64(seed)
}

/// Asserts that an estimate lies within [`SIGMAS`] errors of the truth, and that its error is at most `max_error`.
/// Without that bound, any estimate would pass by inflating its error.
#[track_caller]
pub fn assert_agrees(estimate: Estimate, exact: f64, max_error: f64, what: &str) {
    let Some(error) = estimate.error else {
        panic!("{what} has no error bar");
    };
    assert!(
        error <= max_error,
        "{what}: the error {error} exceeds {max_error}"
    );
    assert!(
        (estimate.mean - exact).abs() <= SIGMAS * error,
        "{what}: {estimate:?} against {exact}"
    );
}

/// The mean of independent numbers, with its standard error.
pub fn mean_of(numbers: &[f64]) -> Estimate {
    let count = numbers.len() as f64;
    let mean = numbers.iter().sum::<f64>() / count;
    let squares: f64 = numbers.iter().map(|number| (number - mean).powi(2)).sum();
    Estimate {
        mean,
        error: Some((squares / (count * (count - 1.0))).sqrt()),
    }
}

/// Pearson's test of counts against probabilities, over the cells that are expected often enough.
#[track_caller]
pub fn assert_histogram(counts: &[f64], probabilities: impl Iterator<Item = f64>, what: &str) {
    let total: f64 = counts.iter().sum();
    let mut terms = Vec::new();
    for (&seen, probability) in counts.iter().zip(probabilities) {
        let expected = probability * total;
        assert!(
            expected > 0.0 || seen == 0.0,
            "{what}: an impossible state was drawn"
        );
        if expected >= LEAST_EXPECTED_COUNT {
            terms.push((seen - expected).powi(2) / expected);
        }
    }
    // Wilson and Hilferty: the cube root of the mean term is close to normal.
    let cells = terms.len() as f64;
    let mean_term = terms.iter().sum::<f64>() / cells;
    let variance = 2.0 / (9.0 * cells);
    let deviation = mean_term.cbrt() - (1.0 - variance);
    assert!(
        deviation.abs() < SIGMAS * variance.sqrt(),
        "{what}: mean term {mean_term} in {cells} cells"
    );
}
