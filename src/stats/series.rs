//! Block sums of K quantities over any number of chains and samples, in bounded memory.

use super::correlation::spread;
use super::{Doubt, Estimate};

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

pub(crate) struct Series<const K: usize> {
    chains: usize,
    samples: u64,
    block_samples: u64,
    /// Sums, by block and then by set.
    blocks: Vec<Vec<[f64; K]>>,
    open_block: Vec<[f64; K]>,
}

impl<const K: usize> Series<K> {
    pub fn new(chains: usize) -> Self {
        let open_block = vec![[0.0; K]; chains.min(MAX_SETS)];
        Self { chains, samples: 0, block_samples: 1, blocks: Vec::new(), open_block }
    }

    /// Samples taken of each chain.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// Adds one sample of every chain.
    pub fn push(&mut self, chains: impl Iterator<Item = [f64; K]>) {
        for (chain, values) in chains.enumerate() {
            add(&mut self.open_block[chain % MAX_SETS], &values);
        }
        self.samples += 1;
        if self.samples.is_multiple_of(self.block_samples) {
            self.close_block();
        }
    }

    fn close_block(&mut self) {
        self.blocks.push(self.open_block.clone());
        self.open_block.fill([0.0; K]);
        if self.blocks.len() == MAX_BLOCKS {
            let merge = |pair: &mut [Vec<[f64; K]>]| {
                let mut sums = std::mem::take(&mut pair[0]);
                sums.iter_mut().zip(&pair[1]).for_each(|(sum, more)| add(sum, more));
                sums
            };
            self.blocks = self.blocks.chunks_mut(2).map(merge).collect();
            self.block_samples *= 2;
        }
    }

    pub fn means(&self) -> [f64; K] {
        let mut total = [0.0; K];
        self.blocks.iter().flatten().chain(&self.open_block).for_each(|sums| add(&mut total, sums));
        total.map(|sum| sum / (self.samples as f64 * self.chains as f64))
    }

    /// The mean of one of the K quantities.
    pub fn plain(&self, quantity: usize) -> Derived<K> {
        Derived { value: self.means()[quantity], gradient: std::array::from_fn(|k| f64::from(k == quantity)) }
    }

    /// The estimate, with an error if the caller `trusts` the series; see [`Self::doubt`].
    pub fn estimate(&self, derived: &Derived<K>, trusts: bool) -> Estimate {
        let error = trusts.then(|| {
            let blocks = self.samples as f64 / self.block_samples as f64;
            let variance = spread(&self.deviations(derived)).long_run * self.open_block.len() as f64 * blocks;
            variance.sqrt() / (self.samples as f64 * self.chains as f64)
        });
        Estimate { mean: derived.value, error: error.filter(|error| error.is_finite()) }
    }

    /// Why this quantity's history does not look like equilibrium, if it does not.
    pub fn doubt(&self, quantity: usize) -> Option<Doubt> {
        let (blocks, sets) = (self.blocks.len(), self.open_block.len());
        if blocks < MIN_BLOCKS {
            return Some(Doubt::TooShort);
        }
        let series = self.deviations(&self.plain(quantity));
        if series.iter().flat_map(|set| set.windows(2)).filter(|pair| pair[0] != pair[1]).count() < MIN_CHANGES {
            return Some(if blocks < 2 * MIN_CHANGES { Doubt::TooShort } else { Doubt::Frozen });
        }
        let is_long = |series: &[Vec<f64>]| {
            let effective = blocks as f64 / spread(series).inefficiency;
            effective >= MIN_EFFECTIVE_PER_CHAIN && effective * sets as f64 >= MIN_EFFECTIVE
        };
        if !is_long(&series) {
            let each_centred: Vec<_> = series.iter().map(|set| less(set, mean(set))).collect();
            let mixes_alone = blocks as f64 / spread(&each_centred).inefficiency >= MIN_EFFECTIVE;
            return Some(if mixes_alone { Doubt::ChainsDisagree } else { Doubt::TooShort });
        }
        drifts(&series).then_some(Doubt::Drifting)
    }

    /// For each set and block, its contribution to the quantity's first-order error.
    fn deviations(&self, derived: &Derived<K>) -> Vec<Vec<f64>> {
        let means = self.means();
        let of_set = |set: usize| {
            let samples = ((self.chains - set).div_ceil(MAX_SETS) as u64 * self.block_samples) as f64;
            let project = |sums: &[f64; K]| (0..K).map(|k| derived.gradient[k] * (sums[k] - samples * means[k])).sum();
            self.blocks.iter().map(|block| project(&block[set])).collect()
        };
        (0..self.open_block.len()).map(of_set).collect()
    }
}

/// Geweke's test: the first eighth against the rest, in units of the rest's own noise.
fn drifts(series: &[Vec<f64>]) -> bool {
    let early = series[0].len() / 8;
    let pooled = |part: &dyn Fn(&[f64]) -> f64| series.iter().map(|set| part(set)).sum::<f64>() / series.len() as f64;
    let (start, rest) = (pooled(&|set| mean(&set[..early])), pooled(&|set| mean(&set[early..])));
    let settled: Vec<_> = series.iter().map(|set| less(&set[early..], rest)).collect();
    let weight = (1.0 / early as f64 + 1.0 / settled[0].len() as f64) / series.len() as f64;
    (start - rest).abs() > MAX_DRIFT * (spread(&settled).long_run * weight).sqrt()
}

#[inline]
fn add<const K: usize>(sums: &mut [f64; K], values: &[f64; K]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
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
    fn series(chains: usize, samples: usize, rho: f64, shift: impl Fn(usize, usize) -> f64) -> Series<1> {
        let mut rng = HostRng::seed_from_u64(1);
        let mut noise = move || rng.random_range(-1.0..1.0) * 3f64.sqrt();
        let mut state: Vec<f64> = (0..chains).map(|_| noise()).collect();
        let mut series = Series::new(chains);
        for sample in 0..samples {
            state.iter_mut().for_each(|x| *x = rho * *x + (1.0 - rho * rho).sqrt() * noise());
            series.push(state.iter().enumerate().map(|(chain, x)| [x + shift(chain, sample)]));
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
        assert_eq!(series(1, 500, 0.99, |_, _| 0.0).doubt(0), Some(Doubt::TooShort));
        assert_eq!(series(8, 5_000, 0.5, |chain, _| f64::from(chain == 3)).doubt(0), Some(Doubt::ChainsDisagree));
        let transient = |_, sample: usize| 0.3 * (-(sample as f64) / 50.0).exp();
        assert_eq!(series(64, 500, 0.0, transient).doubt(0), Some(Doubt::Drifting));
        assert_eq!(series(2, 5_000, 1.0, |_, _| 0.0).doubt(0), Some(Doubt::Frozen));
    }
}
