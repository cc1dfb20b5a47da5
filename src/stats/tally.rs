//! Means of many quantities over independent chains, with errors from the chains' disagreement.
//!
//! However correlated a chain's own samples are, different chains' sums are independent.

use super::{Estimate, MIN_TERMS};
use crate::{Result, memory};

/// Chains are pooled into at most this many sets.
const MAX_SETS: usize = 128;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Tally {
    /// By set and quantity.
    sums: Vec<Vec<f64>>,
    counts: Vec<f64>,
    squares: Vec<f64>,
}

impl Tally {
    pub fn new(quantities: usize, chains: usize) -> Result<Self> {
        let sets = chains.min(MAX_SETS);
        memory::reserve(8 * (sets * quantities) as u128, "the averages")?;
        Ok(Self {
            sums: vec![vec![0.0; quantities]; sets],
            counts: vec![0.0; sets],
            squares: vec![0.0; quantities],
        })
    }

    /// One sample of every quantity from one chain.
    pub fn add(&mut self, chain: usize, values: impl IntoIterator<Item = f64>) {
        self.counts[chain % MAX_SETS] += 1.0;
        for ((sum, square), value) in self.sums[chain % MAX_SETS]
            .iter_mut()
            .zip(&mut self.squares)
            .zip(values)
        {
            *sum += value;
            *square += value * value;
        }
    }

    /// Whether a saved tally is for as many quantities and chains as this one.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |of: &Self| (of.sums.len(), of.counts.len(), of.squares.len());
        shape(self) == shape(other)
            && self
                .sums
                .iter()
                .all(|sums| sums.len() == self.squares.len())
    }

    pub fn samples(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// The mean and its variance.
    fn moments(&self, quantity: usize) -> (f64, f64) {
        let (samples, sets) = (self.samples(), self.sums.len() as f64);
        let mean = self.sums.iter().map(|sums| sums[quantity]).sum::<f64>() / samples;
        let scatter: f64 = self
            .sums
            .iter()
            .zip(&self.counts)
            .map(|(sums, count)| (sums[quantity] - count * mean).powi(2))
            .sum();
        (mean, scatter * sets / (sets - 1.0) / (samples * samples))
    }

    /// With an error if the caller `trusts` the chains to have forgotten their start.
    pub fn estimate(&self, quantity: usize, trusts: bool) -> Estimate {
        let (mean, variance) = self.moments(quantity);
        Estimate {
            mean,
            error: (trusts && self.sums.len() >= MIN_TERMS && variance.is_finite())
                .then(|| variance.sqrt()),
        }
    }

    /// How many samples are worth one independent sample, for the slowest quantity. Chains that are
    /// stuck apart give their whole length. Variances count as at least `floor`, so that a few rare
    /// events are not mistaken for that.
    pub fn inefficiency(&self, floor: f64) -> f64 {
        let samples = self.samples();
        let of = |quantity: usize| {
            let (mean, variance) = self.moments(quantity);
            variance * samples / (self.squares[quantity] / samples - mean * mean).max(floor)
        };
        (0..self.squares.len()).map(of).fold(0.0, f64::max)
    }
}
