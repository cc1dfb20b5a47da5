//! The history of K quantities over any number of chains and samples, in bounded memory.
//!
//! Consecutive samples are summed into blocks, which double in length whenever there are too many.
//! Chains are summed into sets: chain c belongs to set c modulo the number of sets. Errors come
//! from the autocorrelation of each set's blocks.

use super::correlation::Autocorrelation;
use super::derived::{Derived, Slope};
use super::diagnosis::{Diagnosis, MIN_BLOCKS, diagnose};
use super::estimate::{ErrorBars, Estimate};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::slice::ChunksExact;

/// Chains are pooled into at most this many sets, which stay independent of each other.
const MAX_SETS: usize = 64;
/// Neighbouring blocks merge when there are this many.
const MAX_BLOCKS: usize = 512;
/// The same limit for an unpooled series, which needs only to tell the quarters of a run apart.
const MAX_UNPOOLED_BLOCKS: usize = 16;
/// A test for drift holds the means of the whole run, of its start and of its end.
const COPIES_OF_MEANS: usize = 3;
/// A saved series that claims more chains than this is not joined.
const MAX_JOINED_CHAINS: usize = 1 << 31;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Series<const K: usize> {
    chains: usize,
    max_blocks: usize,
    /// The samples taken of each chain.
    samples: u64,
    /// The samples of each chain that a full block holds.
    block_samples: u64,
    /// The sums of the full blocks, by block and then by set.
    #[serde(with = "crate::bytes")]
    blocks: Vec<[f64; K]>,
    /// The sums of the block that is being filled, by set.
    #[serde(with = "crate::bytes")]
    open_block: Vec<[f64; K]>,
}

impl<const K: usize> Series<K> {
    pub fn new(chains: usize) -> Self {
        Self::empty(chains, chains.min(MAX_SETS), MAX_BLOCKS)
    }

    /// A series that keeps every chain apart, in few blocks. It serves [`Self::chain_means`] alone.
    pub fn unpooled(chains: usize) -> Self {
        Self::empty(chains, chains, MAX_UNPOOLED_BLOCKS)
    }

    fn empty(chains: usize, sets: usize, max_blocks: usize) -> Self {
        Self {
            chains,
            max_blocks,
            samples: 0,
            block_samples: 1,
            blocks: Vec::new(),
            open_block: vec![[0.0; K]; sets],
        }
    }

    /// The most memory that [`Self::new`] comes to take, with at most so many samples of each chain.
    pub fn most_bytes(chains: usize, samples: Option<u64>) -> u128 {
        // The blocks' vector doubles as it grows.
        let samples = samples.unwrap_or(u64::MAX).min(MAX_BLOCKS as u64);
        Self::bytes_of(
            chains.min(MAX_SETS),
            samples.next_power_of_two() as usize + 1,
        )
    }

    /// The most memory that [`Self::unpooled`] comes to take, with some copies of its chains' means.
    pub fn most_unpooled_bytes(chains: usize) -> u128 {
        Self::bytes_of(chains, MAX_UNPOOLED_BLOCKS + 1 + COPIES_OF_MEANS)
    }

    /// The memory that its sums take now.
    pub fn bytes(&self) -> u128 {
        Self::bytes_of(self.sets(), self.full_blocks().len() + 1)
    }

    fn bytes_of(sets: usize, blocks: usize) -> u128 {
        sets as u128 * blocks as u128 * size_of::<[f64; K]>() as u128
    }

    /// The samples taken of each chain.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    fn sets(&self) -> usize {
        self.open_block.len()
    }

    /// The samples taken of all chains together.
    fn total_samples(&self) -> f64 {
        self.samples as f64 * self.chains as f64
    }

    /// The full blocks, oldest first, each with its sums by set.
    fn full_blocks(&self) -> ChunksExact<'_, [f64; K]> {
        self.blocks.chunks_exact(self.sets())
    }

    /// Whether this series, read from a checkpoint, can take the place of `other`.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.chains == other.chains
            && self.max_blocks == other.max_blocks
            && self.sets() == other.sets()
            && self.block_samples > 0
    }

    /// The series of this one's chains followed by those of `later`, if their blocks line up.
    pub fn joined(&self, later: &Self) -> Option<Self> {
        if !self.can_join(later) {
            return None;
        }
        let chains = self.chains + later.chains;
        let is_pooled = self.max_blocks == MAX_BLOCKS;
        let mut joined = if is_pooled {
            Self::new(chains)
        } else {
            Self::unpooled(chains)
        };
        joined.samples = self.samples;
        joined.block_samples = self.block_samples;
        joined.blocks = vec![[0.0; K]; self.full_blocks().len() * joined.sets()];
        joined.add_part(self, 0);
        joined.add_part(later, self.chains);
        Some(joined)
    }

    /// Both series may come from files, so nothing about them is taken for granted.
    fn can_join(&self, other: &Self) -> bool {
        self.sets() > 0
            && other.sets() > 0
            && self.samples == other.samples
            && self.block_samples == other.block_samples
            && self.max_blocks == other.max_blocks
            && self.full_blocks().len() == other.full_blocks().len()
            && self.chains.max(other.chains) <= MAX_JOINED_CHAINS
    }

    /// Adds the sums of a series whose chains are those from `first_chain` on in this one.
    fn add_part(&mut self, part: &Self, first_chain: usize) {
        let sets = self.sets();
        let add_block = |block: &mut [[f64; K]], part_block: &[[f64; K]]| {
            for (set, sums) in part_block.iter().enumerate() {
                add(&mut block[(first_chain + set) % sets], sums);
            }
        };
        for (block, part_block) in self.blocks.chunks_mut(sets).zip(part.full_blocks()) {
            add_block(block, part_block);
        }
        add_block(&mut self.open_block, &part.open_block);
    }

    /// Adds one sample of every chain.
    pub fn push(&mut self, mut chains: impl Iterator<Item = [f64; K]>) {
        // Each pass deals one chain to every set.
        for _ in 0..self.chains.div_ceil(self.sets()) {
            for (sums, values) in self.open_block.iter_mut().zip(&mut chains) {
                add(sums, &values);
            }
        }
        self.samples += 1;
        if self.samples.is_multiple_of(self.block_samples) {
            self.close_block();
        }
    }

    fn close_block(&mut self) {
        self.blocks.extend(&self.open_block);
        self.open_block.fill([0.0; K]);
        if self.full_blocks().len() == self.max_blocks {
            self.merge_neighbouring_blocks();
        }
    }

    /// Halves the number of blocks in place, and doubles their length.
    fn merge_neighbouring_blocks(&mut self) {
        let sets = self.sets();
        let merged_len = self.blocks.len() / 2;
        for index in 0..merged_len {
            let block = index / sets;
            let set = index % sets;
            let earlier = 2 * block * sets + set;
            let mut sums = self.blocks[earlier];
            add(&mut sums, &self.blocks[earlier + sets]);
            self.blocks[index] = sums;
        }
        self.blocks.truncate(merged_len);
        self.block_samples *= 2;
    }

    /// The mean of each quantity over all chains and samples.
    pub fn means(&self) -> [f64; K] {
        let mut total = [0.0; K];
        for sums in &self.blocks {
            add(&mut total, sums);
        }
        for sums in &self.open_block {
            add(&mut total, sums);
        }
        total.map(|sum| sum / self.total_samples())
    }

    /// Each chain's means over a range of the run's four quarters. The series must be unpooled.
    pub fn chain_means(&self, quarters: Range<usize>) -> Vec<[f64; K]> {
        let block_count = self.full_blocks().len();
        let blocks = quarters.start * block_count / 4..quarters.end * block_count / 4;
        let mut totals = vec![[0.0; K]; self.chains];
        for block in self.full_blocks().take(blocks.end).skip(blocks.start) {
            for (total, sums) in totals.iter_mut().zip(block) {
                add(total, sums);
            }
        }
        let samples = (blocks.len() as u64 * self.block_samples) as f64;
        totals
            .into_iter()
            .map(|total| total.map(|sum| sum / samples))
            .collect()
    }

    /// How many samples of a chain are worth one independent sample of a quantity that has this
    /// variance. It is NaN where there is no error to tell it from.
    pub fn inefficiency(&self, quantity: usize, variance: f64) -> f64 {
        let error = self
            .standard_error(&self.plain(quantity))
            .unwrap_or(f64::NAN);
        error * error * self.samples as f64 * self.chains as f64 / variance
    }

    /// The mean of one of the K quantities, as a function of the means.
    pub fn plain(&self, quantity: usize) -> Derived<K> {
        let slope = Slope {
            index: quantity,
            derivative: 1.0,
        };
        Derived::new(self.means()[quantity], [slope])
    }

    /// Estimates a function of the means. [`Self::diagnose`] helps to decide on its error bars.
    pub fn estimate(&self, derived: &Derived<K>, error_bars: ErrorBars) -> Estimate {
        let error = if error_bars.are_reported() {
            self.standard_error(derived)
        } else {
            None
        };
        Estimate {
            mean: derived.value,
            error,
        }
    }

    fn standard_error(&self, derived: &Derived<K>) -> Option<f64> {
        if self.blocks.is_empty() {
            return None;
        }
        let block_variance = Autocorrelation::of(&self.deviations(derived)).long_run_variance;
        // The open block counts as the fraction of a block that it is.
        let blocks = self.samples as f64 / self.block_samples as f64;
        let variance_of_total = block_variance * self.sets() as f64 * blocks;
        let error = variance_of_total.sqrt() / self.total_samples();
        error.is_finite().then_some(error)
    }

    /// Says why this quantity's history does not look like equilibrium, if it does not.
    pub fn diagnose(&self, quantity: usize) -> Option<Diagnosis> {
        if self.full_blocks().len() < MIN_BLOCKS {
            return Some(Diagnosis::TooShort);
        }
        diagnose(&self.deviations(&self.plain(quantity)))
    }

    /// Each full block's contribution to the first-order error of a function of the means, by set
    /// and then by block.
    fn deviations(&self, derived: &Derived<K>) -> Vec<Vec<f64>> {
        let means = self.means();
        let mut deviations = Vec::with_capacity(self.sets());
        for set in 0..self.sets() {
            let chains_in_set = (self.chains - set).div_ceil(MAX_SETS);
            let samples = (chains_in_set as u64 * self.block_samples) as f64;
            let deviation = |sums: &[f64; K]| {
                let excess = std::array::from_fn(|k| sums[k] - samples * means[k]);
                derived.along(&excess)
            };
            deviations.push(
                self.full_blocks()
                    .map(|block| deviation(&block[set]))
                    .collect(),
            );
        }
        deviations
    }
}

#[inline]
fn add<const K: usize>(sums: &mut [f64; K], values: &[f64; K]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::HostRng;
    use rand::{RngExt, SeedableRng};

    /// Autoregressive chains of unit variance.
    #[derive(Clone, Copy)]
    struct Process {
        chains: usize,
        samples: usize,
        /// The correlation of consecutive samples.
        rho: f64,
    }

    impl Process {
        fn series(self) -> Series<1> {
            self.shifted_series(|_, _| 0.0)
        }

        /// Records the chains with `shift(chain, sample)` added to each value.
        fn shifted_series(self, shift: impl Fn(usize, usize) -> f64) -> Series<1> {
            let mut rng = HostRng::seed_from_u64(1);
            let mut unit_noise = move || rng.random_range(-1.0..1.0) * 3f64.sqrt();
            let noise_scale = (1.0 - self.rho * self.rho).sqrt();

            let mut state: Vec<f64> = (0..self.chains).map(|_| unit_noise()).collect();
            let mut series = Series::new(self.chains);
            for sample in 0..self.samples {
                for x in &mut state {
                    *x = self.rho * *x + noise_scale * unit_noise();
                }
                series.push((0..self.chains).map(|chain| [state[chain] + shift(chain, sample)]));
            }
            series
        }

        fn exact_error(self) -> f64 {
            let inefficiency = (1.0 + self.rho) / (1.0 - self.rho);
            (inefficiency / (self.chains * self.samples) as f64).sqrt()
        }
    }

    #[test]
    fn errors_match_the_closed_form() {
        let processes = [
            Process {
                chains: 1,
                samples: 100_000,
                rho: 0.9,
            },
            Process {
                chains: 100,
                samples: 3_000,
                rho: 0.95,
            },
            Process {
                chains: 70,
                samples: 300,
                rho: 0.0,
            },
        ];
        for process in processes {
            let series = process.series();
            assert_eq!(series.diagnose(0), None);
            let estimate = series.estimate(&series.plain(0), ErrorBars::Reported);
            let ratio = estimate.error.unwrap() / process.exact_error();
            // With 390 blocks and a window of a few, the error's own relative error is about 0.07.
            assert!(
                (ratio - 1.0).abs() < 0.25,
                "{} chains: {ratio}",
                process.chains
            );
        }
    }

    #[test]
    fn a_slow_chain_is_too_short() {
        let process = Process {
            chains: 1,
            samples: 500,
            rho: 0.99,
        };
        assert_eq!(process.series().diagnose(0), Some(Diagnosis::TooShort));
    }

    #[test]
    fn one_shifted_chain_disagrees() {
        let process = Process {
            chains: 8,
            samples: 5_000,
            rho: 0.5,
        };
        let series = process.shifted_series(|chain, _| if chain == 3 { 1.0 } else { 0.0 });
        assert_eq!(series.diagnose(0), Some(Diagnosis::ChainsDisagree));
    }

    #[test]
    fn a_transient_drifts() {
        let process = Process {
            chains: 64,
            samples: 500,
            rho: 0.0,
        };
        let series = process.shifted_series(|_, sample| 0.3 * (-(sample as f64) / 50.0).exp());
        assert_eq!(series.diagnose(0), Some(Diagnosis::Drifting));
    }

    #[test]
    fn constant_chains_are_frozen() {
        let process = Process {
            chains: 2,
            samples: 5_000,
            rho: 1.0,
        };
        assert_eq!(process.series().diagnose(0), Some(Diagnosis::Frozen));
    }
}
