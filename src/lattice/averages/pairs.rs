//! Averages over pairs of replicas: their overlap and, over many samples of disorder, all else.
//!
//! Half the squared gap between two replicas estimates a thermal variance without bias, however short
//! the run. Errors over samples come from their scatter, which no autocorrelation can spoil.

use crate::Estimate;
use crate::lattice::averages::Caveat;
use crate::lattice::averages::thermal::BINDER;
use crate::lattice::{Measurement, Model, Observables, Overlap};
use crate::stats::{Derived, Diagnosis, MIN_TERMS, Series};

const ENERGY: usize = 0;
const ABS_M: usize = 1;
const M_2: usize = 2;
const M_4: usize = 3;
const M: usize = 4;
const ABS_STAGGERED: usize = 5;
const ABS_Q: usize = 6;
const Q_2: usize = 7;
const Q_4: usize = 8;
/// The first replica's value less the second's, and then its square.
const ENERGY_GAP: usize = 9;
const M_GAP: usize = 11;
const MOMENTS: usize = 13;

const MAX_BINS: usize = 101;
/// Independent looks that a sample's replicas need, on average.
const MIN_EFFECTIVE: f64 = 12.0;
/// Standard errors by which the first quarter may differ from the second half.
const MAX_DRIFT: f64 = 3.5;
const MIN_LOOKS: u64 = 32;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Pairs {
    /// Over the samples or, if there is only one, over its pairs.
    pub series: Series<MOMENTS>,
    /// Pairs in each unit of the series.
    pooled: usize,
    /// The means of samples whose runs are over.
    #[serde(with = "crate::bytes")]
    pub banked: Vec<[f64; MOMENTS]>,
    pub histogram: Vec<u64>,
}

/// Values of the overlap in a bin.
fn bin_width(sites: usize) -> usize {
    (sites + 1).div_ceil(MAX_BINS)
}

impl Pairs {
    pub fn new(model: &Model, chains: usize, samples: usize) -> Self {
        let series = if samples > 1 {
            Series::unpooled(samples)
        } else {
            Series::new(chains / 2)
        };
        let (sites, pooled) = (
            model.size.spins() as usize,
            if samples > 1 { chains / 2 / samples } else { 1 },
        );
        Self {
            series,
            pooled,
            banked: Vec::new(),
            histogram: vec![0; sites / bin_width(sites) + 1],
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.series.is_like(&other.series)
            && (self.pooled, self.histogram.len()) == (other.pooled, other.histogram.len())
    }

    pub fn joined(&self, later: &Self) -> Option<Self> {
        let histogram = self
            .histogram
            .iter()
            .zip(&later.histogram)
            .map(|(a, b)| a.saturating_add(*b))
            .collect();
        Some(Self {
            series: self.series.joined(&later.series)?,
            histogram,
            ..self.clone()
        })
    }

    /// `unlike` has, for each pair, the sites at which its two chains differ.
    pub fn push(&mut self, model: &Model, chains: &[Measurement], unlike: &[u64]) {
        let (sites, pooled) = (model.size.spins() as usize, self.pooled);
        unlike
            .iter()
            .for_each(|&unlike| self.histogram[(sites - unlike as usize) / bin_width(sites)] += 1);
        let of_pair = |(pair, &unlike): (&[Measurement], &u64)| {
            let both = |of: fn(&Measurement) -> f64| [of(&pair[0]), of(&pair[1])];
            let (e, m, s) = (
                both(|x| x.energy),
                both(|x| x.magnetization),
                both(|x| x.staggered_magnetization.abs()),
            );
            let (q, size) = (1.0 - 2.0 * unlike as f64 / sites as f64, m.map(f64::abs));
            let [e_gap, m_gap] = [e, size].map(|[a, b]| a - b);
            let [e, size, m2, m4, m, s] = [
                e,
                size,
                m.map(|m| m * m),
                m.map(|m| (m * m) * (m * m)),
                m,
                s,
            ]
            .map(|[a, b]| (a + b) / 2.0);
            [
                e,
                size,
                m2,
                m4,
                m,
                s,
                q.abs(),
                q * q,
                (q * q) * (q * q),
                e_gap,
                e_gap * e_gap,
                m_gap,
                m_gap * m_gap,
            ]
        };
        self.series
            .push(
                chains
                    .chunks(2 * pooled)
                    .zip(unlike.chunks(pooled))
                    .map(|(chains, unlike)| {
                        let mut pairs = chains.chunks(2).zip(unlike).map(of_pair);
                        let first = pairs.next().unwrap_or_default();
                        let mut means = pairs
                            .fold(first, |sums, more| {
                                std::array::from_fn(|k| sums[k] + more[k])
                            })
                            .map(|sum| sum / pooled as f64);
                        // Gaps of several pairs would cancel, and hide that each is stuck.
                        (means[ENERGY_GAP], means[M_GAP]) = (first[ENERGY_GAP], first[M_GAP]);
                        means
                    }),
            );
    }

    /// Sets the samples' means aside, to go on with as many new ones.
    pub fn bank(&mut self) {
        let means = self.series.chain_means(0..4);
        self.series = Series::unpooled(means.len());
        self.banked.extend(means);
    }

    /// For one sample.
    pub fn overlap_doubt(&self) -> Option<Diagnosis> {
        self.series
            .doubt(Q_2)
            .filter(|&doubt| doubt != Diagnosis::Frozen)
    }

    /// For one sample.
    pub fn overlap(&self, model: &Model, trusts: bool) -> Overlap {
        self.overlap_by(model, &self.series.means(), |derived| {
            self.series.estimate(&derived, trusts)
        })
    }

    fn overlap_by(
        &self,
        model: &Model,
        means: &[f64; MOMENTS],
        estimate: impl Fn(Derived<MOMENTS>) -> Estimate,
    ) -> Overlap {
        let (sites, total) = (
            model.size.spins() as usize,
            self.histogram.iter().sum::<u64>() as f64,
        );
        let bin = |(bin, &count): (usize, &u64)| {
            let (first, end) = (
                bin * bin_width(sites),
                ((bin + 1) * bin_width(sites)).min(sites + 1),
            );
            (
                (first + end - 1) as f64 / sites as f64 - 1.0,
                count as f64 / total * sites as f64 / (2 * (end - first)) as f64,
            )
        };
        let [abs, square] =
            [ABS_Q, Q_2].map(|moment| estimate(Derived::new(means[moment], [(moment, 1.0)])));
        let binder = estimate(Derived::cumulant(means, [Q_2, Q_4], (1.5, 0.5)));
        Overlap {
            abs,
            square,
            binder,
            distribution: self.histogram.iter().enumerate().map(bin).collect(),
        }
    }

    /// For many samples. Those that are banked ran as long as ones that passed.
    pub fn caveat(&self) -> Option<Caveat> {
        if !self.banked.is_empty() {
            return None;
        }
        let [early, late, all] =
            [0..1, 2..4, 0..4].map(|quarters| self.series.chain_means(quarters));
        let is_stuck = |gap: usize| {
            let sum = |of: &dyn Fn(&[f64; MOMENTS]) -> f64| all.iter().map(of).sum::<f64>();
            MIN_EFFECTIVE * sum(&|means| means[gap] * means[gap]) > sum(&|means| means[gap + 1])
        };
        let drifts = |moment: usize| {
            let change = Estimate::of(
                early
                    .iter()
                    .zip(&late)
                    .map(|(early, late)| early[moment] - late[moment]),
            );
            change
                .error
                .is_none_or(|error| change.mean.abs() > MAX_DRIFT * error)
        };
        if all.len() < MIN_TERMS {
            Some(Caveat::FewSamples)
        } else if self.series.samples() < MIN_LOOKS || is_stuck(ENERGY_GAP) || is_stuck(M_GAP) {
            Some(Caveat::Diagnosis(Diagnosis::TooShort))
        } else {
            [ENERGY, ABS_M, Q_2]
                .into_iter()
                .any(drifts)
                .then_some(Caveat::Diagnosis(Diagnosis::Drifting))
        }
    }

    /// For many samples.
    pub fn observables(&self, model: &Model, temperature: f64, trusts: bool) -> Observables {
        let samples = if self.banked.is_empty() {
            self.series.chain_means(0..4)
        } else {
            self.banked.clone()
        };
        let means = std::array::from_fn(|k| {
            samples.iter().map(|sample| sample[k]).sum::<f64>() / samples.len() as f64
        });
        let estimate = |derived: Derived<MOMENTS>| {
            Estimate::from_terms(
                derived.value,
                samples.iter().map(|sample| derived.along(sample)),
            )
            .trusted(trusts)
        };
        let times = |moment: usize, factor: f64| {
            estimate(Derived::new(factor * means[moment], [(moment, factor)]))
        };
        let half_spins = if temperature > 0.0 {
            model.size.spins() as f64 / 2.0
        } else {
            f64::NAN
        };
        Observables {
            energy: times(ENERGY, 1.0),
            abs_magnetization: times(ABS_M, 1.0),
            specific_heat: times(ENERGY_GAP + 1, half_spins / (temperature * temperature)),
            susceptibility: times(M_GAP + 1, half_spins / temperature),
            binder: estimate(Derived::cumulant(&means, [M_2, M_4], BINDER)),
            magnetization: model.has_field().then(|| times(M, 1.0)),
            abs_staggered_magnetization: model.is_staggered().then(|| times(ABS_STAGGERED, 1.0)),
            staggered_binder: None,
            overlap: Some(self.overlap_by(model, &means, estimate)),
        }
    }
}
