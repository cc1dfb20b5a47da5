//! Block sums of K quantities over any number of chains and samples, in bounded memory.

use super::correlation::spread;
use super::{Diagnosis, Estimate};

/// Chains are pooled into at most this many sets, which stay independent of each other.
const MAX_SETS: usize = 64;
/// Neighbouring blocks merge when there are this many.
const MAX_BLOCKS: usize = 512;
const MIN_BLOCKS: usize = 32;
/// Independent samples needed in all. With 50, an error bar is itself good to about a fifth.
const MIN_EFFECTIVE: f64 = 50.0;
/// Independent samples needed in each chain, so that the default burn-in spans five correlation times.
const MIN_EFFECTIVE_PER_CHAIN: f64 = 10.0;
/// Rare events make skewed averages; at least this many blocks must differ from the one before.
const MIN_CHANGES: usize = 40;
/// Standard errors by which the start of the run may differ from the rest. Chance exceeds this in
/// about one run of a thousand, given the noise of the standard error itself.
const MAX_DRIFT: f64 = 4.5;

/// A function of the means: its value, and its gradient for the propagation of errors.
pub(crate) struct Derived<const K: usize> {
    pub value: f64,
    pub gradient: [f64; K],
}

impl<const K: usize> Derived<K> {
    /// With these slopes, and none in the other means.
    pub fn new<const N: usize>(value: f64, slopes: [(usize, f64); N]) -> Self {
        let mut gradient = [0.0; K];
        slopes
            .into_iter()
            .for_each(|(mean, slope)| gradient[mean] = slope);
        Self { value, gradient }
    }

    /// `base - factor * fourth / second²`, for these two of the means.
    pub fn cumulant(
        means: &[f64; K],
        [second, fourth]: [usize; 2],
        (base, factor): (f64, f64),
    ) -> Self {
        let ratio = factor * means[fourth] / (means[second] * means[second]);
        Self::new(
            base - ratio,
            [
                (fourth, -ratio / means[fourth]),
                (second, 2.0 * ratio / means[second]),
            ],
        )
    }

    /// The change of the value when the means change by these.
    pub fn along(&self, changes: &[f64; K]) -> f64 {
        self.gradient
            .iter()
            .zip(changes)
            .map(|(slope, change)| slope * change)
            .sum()
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Series<const K: usize> {
    chains: usize,
    max_blocks: usize,
    samples: u64,
    block_samples: u64,
    /// Sums, by block and then by set.
    #[serde(with = "crate::bytes")]
    blocks: Vec<[f64; K]>,
    #[serde(with = "crate::bytes")]
    open_block: Vec<[f64; K]>,
}

impl<const K: usize> Series<K> {
    pub fn new(chains: usize) -> Self {
        let open_block = vec![[0.0; K]; chains.min(MAX_SETS)];
        Self {
            chains,
            max_blocks: MAX_BLOCKS,
            samples: 0,
            block_samples: 1,
            blocks: Vec::new(),
            open_block,
        }
    }

    /// Keeps every chain apart, in few blocks, for [`Self::chain_means`] alone.
    pub fn unpooled(chains: usize) -> Self {
        Self {
            max_blocks: 16,
            open_block: vec![[0.0; K]; chains],
            ..Self::new(chains)
        }
    }

    /// Samples taken of each chain.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// Whether a saved series is for as many chains as this one.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |of: &Self| (of.chains, of.max_blocks, of.open_block.len());
        shape(self) == shape(other) && self.block_samples > 0
    }

    /// The series of these chains and then those, if both have as many samples.
    pub fn joined(&self, later: &Self) -> Option<Self> {
        let shape = |of: &Self| {
            (
                of.samples,
                of.block_samples,
                of.max_blocks,
                of.blocks.len().checked_div(of.open_block.len()),
            )
        };
        if shape(self) != shape(later)
            || self.open_block.is_empty()
            || self.chains.max(later.chains) > 1 << 31
        {
            return None;
        }
        let mut both = if self.max_blocks == MAX_BLOCKS {
            Self::new
        } else {
            Self::unpooled
        }(self.chains + later.chains);
        let sets = both.open_block.len();
        (both.samples, both.block_samples, both.blocks) = (
            self.samples,
            self.block_samples,
            vec![[0.0; K]; self.blocks().len() * sets],
        );
        for (part, first) in [(self, 0), (later, self.chains)] {
            for (to, from) in both
                .blocks
                .chunks_mut(sets)
                .chain([&mut both.open_block[..]])
                .zip(part.blocks().chain([&part.open_block[..]]))
            {
                from.iter()
                    .enumerate()
                    .for_each(|(set, sums)| add(&mut to[(first + set) % sets], sums));
            }
        }
        Some(both)
    }

    /// Adds one sample of every chain.
    pub fn push(&mut self, mut chains: impl Iterator<Item = [f64; K]>) {
        for _ in 0..self.chains.div_ceil(self.open_block.len()) {
            self.open_block
                .iter_mut()
                .zip(&mut chains)
                .for_each(|(sums, values)| add(sums, &values));
        }
        self.samples += 1;
        if self.samples.is_multiple_of(self.block_samples) {
            self.close_block();
        }
    }

    fn blocks(&self) -> std::slice::ChunksExact<'_, [f64; K]> {
        self.blocks.chunks_exact(self.open_block.len())
    }

    fn close_block(&mut self) {
        self.blocks.extend(&self.open_block);
        self.open_block.fill([0.0; K]);
        if self.blocks().len() == self.max_blocks {
            let sets = self.open_block.len();
            for at in 0..self.blocks.len() / 2 {
                let first = at + at / sets * sets;
                self.blocks[at] =
                    std::array::from_fn(|k| self.blocks[first][k] + self.blocks[first + sets][k]);
            }
            self.blocks.truncate(self.blocks.len() / 2);
            self.block_samples *= 2;
        }
    }

    pub fn means(&self) -> [f64; K] {
        let mut total = [0.0; K];
        self.blocks
            .iter()
            .chain(&self.open_block)
            .for_each(|sums| add(&mut total, sums));
        total.map(|sum| sum / (self.samples as f64 * self.chains as f64))
    }

    /// Each chain's means over these quarters of the run, of an unpooled series.
    pub fn chain_means(&self, quarters: std::ops::Range<usize>) -> Vec<[f64; K]> {
        let blocks =
            quarters.start * self.blocks().len() / 4..quarters.end * self.blocks().len() / 4;
        let mut totals = vec![[0.0; K]; self.chains];
        for block in self.blocks().take(blocks.end).skip(blocks.start) {
            totals
                .iter_mut()
                .zip(block)
                .for_each(|(total, sums)| add(total, sums));
        }
        let samples = (blocks.len() as u64 * self.block_samples) as f64;
        totals
            .into_iter()
            .map(|total| total.map(|sum| sum / samples))
            .collect()
    }

    /// Samples of a chain that are worth one independent sample of this quantity, by its variance.
    pub fn inefficiency(&self, quantity: usize, variance: f64) -> f64 {
        let error = self
            .estimate(&self.plain(quantity), true)
            .error
            .unwrap_or(f64::NAN);
        error * error * self.samples as f64 * self.chains as f64 / variance
    }

    /// The mean of one of the K quantities.
    pub fn plain(&self, quantity: usize) -> Derived<K> {
        Derived::new(self.means()[quantity], [(quantity, 1.0)])
    }

    /// The estimate, with an error if the caller `trusts` the series; see [`Self::doubt`].
    pub fn estimate(&self, derived: &Derived<K>, trusts: bool) -> Estimate {
        let error = (trusts && !self.blocks.is_empty()).then(|| {
            let blocks = self.samples as f64 / self.block_samples as f64;
            let variance =
                spread(&self.deviations(derived)).long_run * self.open_block.len() as f64 * blocks;
            variance.sqrt() / (self.samples as f64 * self.chains as f64)
        });
        Estimate {
            mean: derived.value,
            error: error.filter(|error| error.is_finite()),
        }
    }

    /// Why this quantity's history does not look like equilibrium, if it does not.
    pub fn doubt(&self, quantity: usize) -> Option<Diagnosis> {
        let (blocks, sets) = (self.blocks().len(), self.open_block.len());
        if blocks < MIN_BLOCKS {
            return Some(Diagnosis::TooShort);
        }
        let series = self.deviations(&self.plain(quantity));
        if series
            .iter()
            .flat_map(|set| set.windows(2))
            .filter(|pair| pair[0] != pair[1])
            .count()
            < MIN_CHANGES
        {
            return Some(if blocks < 2 * MIN_CHANGES {
                Diagnosis::TooShort
            } else {
                Diagnosis::Frozen
            });
        }
        let is_long = |series: &[Vec<f64>]| {
            let effective = blocks as f64 / spread(series).inefficiency;
            effective >= MIN_EFFECTIVE_PER_CHAIN && effective * sets as f64 >= MIN_EFFECTIVE
        };
        if !is_long(&series) {
            let each_centred: Vec<_> = series.iter().map(|set| less(set, mean(set))).collect();
            let mixes_alone = blocks as f64 / spread(&each_centred).inefficiency >= MIN_EFFECTIVE;
            return Some(if mixes_alone {
                Diagnosis::ChainsDisagree
            } else {
                Diagnosis::TooShort
            });
        }
        drifts(&series).then_some(Diagnosis::Drifting)
    }

    /// For each set and block, its contribution to the quantity's first-order error.
    fn deviations(&self, derived: &Derived<K>) -> Vec<Vec<f64>> {
        let means = self.means();
        let of_set = |set: usize| {
            let samples =
                ((self.chains - set).div_ceil(MAX_SETS) as u64 * self.block_samples) as f64;
            let project = |sums: &[f64; K]| {
                (0..K)
                    .map(|k| derived.gradient[k] * (sums[k] - samples * means[k]))
                    .sum()
            };
            self.blocks().map(|block| project(&block[set])).collect()
        };
        (0..self.open_block.len()).map(of_set).collect()
    }
}

/// Geweke's test: the first eighth against the rest, in units of the rest's own noise.
fn drifts(series: &[Vec<f64>]) -> bool {
    let early = series[0].len() / 8;
    let pooled = |part: &dyn Fn(&[f64]) -> f64| {
        series.iter().map(|set| part(set)).sum::<f64>() / series.len() as f64
    };
    let (start, rest) = (
        pooled(&|set| mean(&set[..early])),
        pooled(&|set| mean(&set[early..])),
    );
    let settled: Vec<_> = series.iter().map(|set| less(&set[early..], rest)).collect();
    let weight = (1.0 / early as f64 + 1.0 / settled[0].len() as f64) / series.len() as f64;
    (start - rest).abs() > MAX_DRIFT * (spread(&settled).long_run * weight).sqrt()
}

#[inline]
fn add<const K: usize>(sums: &mut [f64; K], values: &[f64; K]) {
    sums.iter_mut()
        .zip(values)
        .for_each(|(sum, value)| *sum += value);
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn less(values: &[f64], amount: f64) -> Vec<f64> {
    values.iter().map(|value| value - amount).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::HostRng;
    use rand::{RngExt, SeedableRng};

    /// Autoregressive chains of unit variance, plus `shift(chain, sample)`.
    fn series(
        chains: usize,
        samples: usize,
        rho: f64,
        shift: impl Fn(usize, usize) -> f64,
    ) -> Series<1> {
        let mut rng = HostRng::seed_from_u64(1);
        let mut noise = move || rng.random_range(-1.0..1.0) * 3f64.sqrt();
        let mut state: Vec<f64> = (0..chains).map(|_| noise()).collect();
        let mut series = Series::new(chains);
        for sample in 0..samples {
            state
                .iter_mut()
                .for_each(|x| *x = rho * *x + (1.0 - rho * rho).sqrt() * noise());
            series.push(
                state
                    .iter()
                    .enumerate()
                    .map(|(chain, x)| [x + shift(chain, sample)]),
            );
        }
        series
    }

    #[test]
    fn errors_match_the_closed_form() {
        for (chains, samples, rho) in [(1, 100_000, 0.9), (100, 3_000, 0.95), (70, 300, 0.0)] {
            let series = series(chains, samples, rho, |_, _| 0.0);
            assert_eq!(series.doubt(0), None);
            let exact = ((1.0 + rho) / (1.0 - rho) / (chains * samples) as f64).sqrt();
            let ratio = series.estimate(&series.plain(0), true).error.unwrap() / exact;
            // With 390 blocks and a window of a few, the error's own relative error is about 0.07.
            assert!((ratio - 1.0).abs() < 0.25, "{chains} chains: {ratio}");
        }
    }

    #[test]
    fn each_fault_is_named() {
        assert_eq!(
            series(1, 500, 0.99, |_, _| 0.0).doubt(0),
            Some(Diagnosis::TooShort)
        );
        assert_eq!(
            series(8, 5_000, 0.5, |chain, _| f64::from(chain == 3)).doubt(0),
            Some(Diagnosis::ChainsDisagree)
        );
        let transient = |_, sample: usize| 0.3 * (-(sample as f64) / 50.0).exp();
        assert_eq!(
            series(64, 500, 0.0, transient).doubt(0),
            Some(Diagnosis::Drifting)
        );
        assert_eq!(
            series(2, 5_000, 1.0, |_, _| 0.0).doubt(0),
            Some(Diagnosis::Frozen)
        );
    }
}
