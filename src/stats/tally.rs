//! Means of many quantities over independent chains, with errors from the chains' disagreement.
//!
//! However correlated a chain's own samples are, different chains' sums are independent. So no
//! history is kept, only one sum of each quantity for each set of chains.

use super::estimate::{ErrorBars, Estimate, MIN_TERMS};
use crate::{Result, memory};
use serde::{Deserialize, Serialize};

/// Chains are pooled into at most this many sets.
const MAX_SETS: usize = 128;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// The sums of the samples, by set and then by quantity.
    sums: Vec<Vec<f64>>,
    /// The number of samples in each set.
    counts: Vec<f64>,
    /// For each quantity, the sum of its squared samples over all sets.
    squares: Vec<f64>,
}

impl Tally {
    pub fn new(quantities: usize, chains: usize) -> Result<Self> {
        let sets = chains.min(MAX_SETS);
        let bytes = size_of::<f64>() as u128 * (sets * quantities) as u128;
        memory::ensure_fits(bytes, "the averages")?;
        Ok(Self {
            sums: vec![vec![0.0; quantities]; sets],
            counts: vec![0.0; sets],
            squares: vec![0.0; quantities],
        })
    }

    /// Adds one sample of every quantity from one chain.
    pub fn add(&mut self, chain: usize, values: impl IntoIterator<Item = f64>) {
        let set = chain % MAX_SETS;
        self.counts[set] += 1.0;
        let totals = self.sums[set].iter_mut().zip(&mut self.squares);
        for ((sum, square), value) in totals.zip(values) {
            *sum += value;
            *square += value * value;
        }
    }

    /// Whether this tally, read from a checkpoint, can take the place of `other`.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.sets() == other.sets()
            && self.counts.len() == other.counts.len()
            && self.quantities() == other.quantities()
            && self.sums.iter().all(|sums| sums.len() == self.quantities())
    }

    /// The samples taken of all chains together.
    pub fn samples(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// The mean of a quantity. Its error presumes that the chains have forgotten their start.
    pub fn estimate(&self, quantity: usize, error_bars: ErrorBars) -> Estimate {
        let mean = self.mean(quantity);
        let variance = self.variance_of_mean(quantity, mean);
        let has_error =
            error_bars.are_reported() && self.sets() >= MIN_TERMS && variance.is_finite();
        Estimate {
            mean,
            error: has_error.then(|| variance.sqrt()),
        }
    }

    /// How many samples are worth one independent sample, for the slowest quantity.
    ///
    /// Chains that are stuck apart give their whole length. A quantity's variance counts as at
    /// least `min_variance`, so that a few rare events are not mistaken for stuck chains.
    pub fn inefficiency(&self, min_variance: f64) -> f64 {
        let samples = self.samples();
        let mut slowest: f64 = 0.0;
        for (quantity, squares) in self.squares.iter().enumerate() {
            let mean = self.mean(quantity);
            let variance = (squares / samples - mean * mean).max(min_variance);
            let inefficiency = self.variance_of_mean(quantity, mean) * samples / variance;
            slowest = slowest.max(inefficiency);
        }
        slowest
    }

    fn sets(&self) -> usize {
        self.sums.len()
    }

    fn quantities(&self) -> usize {
        self.squares.len()
    }

    fn mean(&self, quantity: usize) -> f64 {
        let total: f64 = self.sums.iter().map(|sums| sums[quantity]).sum();
        total / self.samples()
    }

    /// The variance of a quantity's `mean`, from the scatter of the sets about it.
    fn variance_of_mean(&self, quantity: usize, mean: f64) -> f64 {
        let samples = self.samples();
        let sets = self.sets() as f64;
        let scatter: f64 = self
            .sums
            .iter()
            .zip(&self.counts)
            .map(|(sums, count)| (sums[quantity] - count * mean).powi(2))
            .sum();
        scatter * sets / (sets - 1.0) / (samples * samples)
    }
}
