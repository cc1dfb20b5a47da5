//! Averages over pairs of replicas: their overlap and, over many samples of disorder, all else.
//!
//! Chains 2k and 2k + 1 form a pair. Half the squared gap between the two estimates a thermal
//! variance without bias, however short the run. Errors over samples come from their scatter, which
//! no autocorrelation can spoil.

use crate::Estimate;
use crate::lattice::averages::caveat::Caveat;
use crate::lattice::averages::observables::{
    Observables, Overlap, OverlapBin, binder_cumulant, binder_ratio,
};
use crate::lattice::model::Model;
use crate::lattice::state::measurement::Measurement;
use crate::stats::{Derived, Diagnosis, ErrorBars, MIN_TERMS, Series, Slope};
use serde::{Deserialize, Serialize};
use std::ops::Range;

// The places of the quantities in the series. M is the magnetisation and Q the overlap. A gap is
// the first replica's value less the second's, and a suffix is a power.
const ENERGY: usize = 0;
const ABS_M: usize = 1;
const M_2: usize = 2;
const M_4: usize = 3;
const M: usize = 4;
const ABS_STAGGERED: usize = 5;
const ABS_Q: usize = 6;
const Q_2: usize = 7;
const Q_4: usize = 8;
const ENERGY_GAP: usize = 9;
const ENERGY_GAP_2: usize = 10;
const ABS_M_GAP: usize = 11;
const ABS_M_GAP_2: usize = 12;
const MOMENTS: usize = 13;

type Moments = [f64; MOMENTS];

// Parts of a run, in quarters.
const FIRST_QUARTER: Range<usize> = 0..1;
const SECOND_HALF: Range<usize> = 2..4;
const WHOLE_RUN: Range<usize> = 0..4;

/// The histogram of the overlap has at most this many bins.
const MAX_BINS: usize = 101;
/// Independent measurements that a sample's replicas need, on average.
const MIN_EFFECTIVE: f64 = 12.0;
/// Standard errors by which the first quarter of a run may differ from its second half.
const MAX_DRIFT: f64 = 3.5;
/// A run with fewer measurements is too short to be tested.
const MIN_MEASUREMENTS: u64 = 32;

/// The running sums over pairs of replicas.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pairs {
    /// Each unit of the series is a sample of the disorder or, if there is only one, a pair.
    series: Series<MOMENTS>,
    #[serde(rename = "pooled")]
    pairs_per_unit: usize,
    /// The means of the samples whose runs are over.
    #[serde(rename = "banked", with = "crate::bytes")]
    finished_samples: Vec<Moments>,
    /// Pairs are binned by the number of sites at which they agree.
    histogram: Vec<u64>,
}

impl Pairs {
    pub fn of_one_sample(model: &Model, chains: usize) -> Self {
        Self::new(model, Series::new(chains / 2), 1)
    }

    pub fn of_many_samples(model: &Model, chains: usize, samples: usize) -> Self {
        Self::new(model, Series::unpooled(samples), chains / 2 / samples)
    }

    fn new(model: &Model, series: Series<MOMENTS>, pairs_per_unit: usize) -> Self {
        let sites = model.size.spins() as usize;
        Self {
            series,
            pairs_per_unit,
            finished_samples: Vec::new(),
            histogram: vec![0; sites / bin_width(sites) + 1],
        }
    }

    /// The most memory that [`Self::of_one_sample`] takes with so many measurements.
    pub fn most_bytes_of_one_sample(chains: usize, measurements: Option<u64>) -> u128 {
        Series::<MOMENTS>::most_bytes(chains / 2, measurements)
    }

    /// The most memory that [`Self::of_many_samples`] takes before it finishes any.
    pub fn most_bytes_of_many_samples(samples: usize) -> u128 {
        Series::<MOMENTS>::most_unpooled_bytes(samples)
    }

    pub fn bytes(&self) -> u128 {
        self.series.bytes() + size_of_val(self.finished_samples.as_slice()) as u128
    }

    pub fn is_empty(&self) -> bool {
        self.series.samples() == 0 && self.finished_samples.is_empty()
    }

    /// Whether saved sums are for as many chains and sites as these.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.series.has_shape_of(&other.series)
            && self.pairs_per_unit == other.pairs_per_unit
            && self.histogram.len() == other.histogram.len()
    }

    /// The sums of these chains and the `later` ones, if both were measured equally often.
    pub fn joined(&self, later: &Self) -> Option<Self> {
        let histogram = self
            .histogram
            .iter()
            .zip(&later.histogram)
            .map(|(count, later_count)| count.saturating_add(*later_count))
            .collect();
        Some(Self {
            series: self.series.joined(&later.series)?,
            pairs_per_unit: self.pairs_per_unit,
            finished_samples: self.finished_samples.clone(),
            histogram,
        })
    }

    /// Adds a measurement of every chain. `differing_sites` has, for each pair, the number of sites
    /// at which its two chains differ.
    pub fn push(&mut self, model: &Model, chains: &[Measurement], differing_sites: &[u64]) {
        let sites = model.size.spins() as usize;
        let bin_width = bin_width(sites);
        for &differing in differing_sites {
            let agreeing = sites - differing as usize;
            self.histogram[agreeing / bin_width] += 1;
        }

        let units = chains
            .chunks(2 * self.pairs_per_unit)
            .zip(differing_sites.chunks(self.pairs_per_unit));
        self.series
            .push(units.map(|(chains, differing)| unit_moments(chains, differing, sites)));
    }

    /// Sets the means of the present samples aside, to go on with as many new ones. Samples that
    /// have not been measured are left as they are.
    pub fn finish_samples(&mut self) {
        if self.series.samples() == 0 {
            return;
        }
        let means = self.series.chain_means(WHOLE_RUN);
        self.series = Series::unpooled(means.len());
        self.finished_samples.extend(means);
    }

    /// Why the overlap of a single sample has not converged, if it has not. An overlap that hardly
    /// changes is no fault.
    pub fn one_sample_caveat(&self) -> Option<Caveat> {
        match self.series.diagnose(Q_2)? {
            Diagnosis::Frozen => None,
            diagnosis => Some(Caveat::Diagnosis(diagnosis)),
        }
    }

    /// The overlap of a single sample, with errors from its history in time.
    pub fn one_sample_overlap(&self, model: &Model, error_bars: ErrorBars) -> Overlap {
        let estimate = |derived| self.series.estimate(&derived, error_bars);
        self.overlap(model, &self.series.means(), estimate)
    }

    /// Why averages over many samples are not equilibrium values, if they are not.
    pub fn disorder_caveat(&self) -> Option<Caveat> {
        // Samples are finished only once a run has passed, and later ones run just as long.
        if !self.finished_samples.is_empty() {
            return None;
        }
        let samples = self.series.chain_means(WHOLE_RUN);
        if samples.len() < MIN_TERMS {
            return Some(Caveat::FewSamples);
        }
        if self.series.samples() < MIN_MEASUREMENTS
            || is_stuck(&samples, ENERGY_GAP, ENERGY_GAP_2)
            || is_stuck(&samples, ABS_M_GAP, ABS_M_GAP_2)
        {
            return Some(Caveat::Diagnosis(Diagnosis::TooShort));
        }

        let early = self.series.chain_means(FIRST_QUARTER);
        let late = self.series.chain_means(SECOND_HALF);
        let any_drifts = [ENERGY, ABS_M, Q_2]
            .into_iter()
            .any(|moment| drifts(&early, &late, moment));
        any_drifts.then_some(Caveat::Diagnosis(Diagnosis::Drifting))
    }

    /// The averages over many samples, with errors from the scatter of the samples.
    pub fn disorder_averages(
        &self,
        model: &Model,
        temperature: f64,
        error_bars: ErrorBars,
    ) -> Observables {
        let samples = if self.finished_samples.is_empty() {
            self.series.chain_means(WHOLE_RUN)
        } else {
            self.finished_samples.clone()
        };
        let means: Moments = std::array::from_fn(|moment| {
            let sum: f64 = samples.iter().map(|sample| sample[moment]).sum();
            sum / samples.len() as f64
        });
        let estimate = |derived: Derived<MOMENTS>| {
            let terms = samples.iter().map(|sample| derived.along(sample));
            Estimate::from_terms(derived.value, terms).with_error_bars(error_bars)
        };
        let mean_of = |moment| estimate(scaled_mean(&means, moment, 1.0));

        // A variance is half a squared gap. Responses have no meaning at T = 0.
        let half_spins = if temperature > 0.0 {
            model.size.spins() as f64 / 2.0
        } else {
            f64::NAN
        };
        let heat_factor = half_spins / (temperature * temperature);
        let susceptibility_factor = half_spins / temperature;

        Observables {
            energy: mean_of(ENERGY),
            abs_magnetization: mean_of(ABS_M),
            specific_heat: estimate(scaled_mean(&means, ENERGY_GAP_2, heat_factor)),
            susceptibility: estimate(scaled_mean(&means, ABS_M_GAP_2, susceptibility_factor)),
            binder: estimate(binder_cumulant(&means, M_2, M_4)),
            magnetization: model.has_field().then(|| mean_of(M)),
            abs_staggered_magnetization: model.is_staggered().then(|| mean_of(ABS_STAGGERED)),
            staggered_binder: None,
            overlap: Some(self.overlap(model, &means, estimate)),
        }
    }

    /// The overlap at these means. `estimate` gives a function of the means its error.
    fn overlap(
        &self,
        model: &Model,
        means: &Moments,
        estimate: impl Fn(Derived<MOMENTS>) -> Estimate,
    ) -> Overlap {
        Overlap {
            abs: estimate(scaled_mean(means, ABS_Q, 1.0)),
            square: estimate(scaled_mean(means, Q_2, 1.0)),
            binder: estimate(binder_ratio(means, Q_2, Q_4)),
            distribution: self.overlap_distribution(model.size.spins() as usize),
        }
    }

    /// Each bin's central overlap and its probability density.
    fn overlap_distribution(&self, sites: usize) -> Vec<OverlapBin> {
        let total = self.histogram.iter().sum::<u64>() as f64;
        let bin_width = bin_width(sites);
        let mut distribution = Vec::with_capacity(self.histogram.len());
        for (bin, &count) in self.histogram.iter().enumerate() {
            // Replicas that agree at n sites have the overlap 2 n / sites - 1.
            let first = bin * bin_width;
            let end = (first + bin_width).min(sites + 1);
            let centre = (first + end - 1) as f64 / sites as f64 - 1.0;
            let density = count as f64 / total * sites as f64 / (2 * (end - first)) as f64;
            distribution.push(OverlapBin {
                overlap: centre,
                density,
            });
        }
        distribution
    }
}

/// How many of the overlap's `sites + 1` possible values share a bin.
fn bin_width(sites: usize) -> usize {
    (sites + 1).div_ceil(MAX_BINS)
}

/// What one measurement of a pair of replicas comes to.
#[inline]
fn pair_moments(pair: &[Measurement], differing_sites: u64, sites: usize) -> Moments {
    let first = &pair[0];
    let second = &pair[1];
    let first_m_2 = first.magnetization * first.magnetization;
    let second_m_2 = second.magnetization * second.magnetization;
    let overlap = 1.0 - 2.0 * differing_sites as f64 / sites as f64;
    let mean = |a: f64, b: f64| (a + b) / 2.0;

    let mut moments = [0.0; MOMENTS];
    moments[ENERGY] = mean(first.energy, second.energy);
    moments[ABS_M] = mean(first.magnetization.abs(), second.magnetization.abs());
    moments[M_2] = mean(first_m_2, second_m_2);
    moments[M_4] = mean(first_m_2 * first_m_2, second_m_2 * second_m_2);
    moments[M] = mean(first.magnetization, second.magnetization);
    moments[ABS_STAGGERED] = mean(
        first.staggered_magnetization.abs(),
        second.staggered_magnetization.abs(),
    );
    moments[ABS_Q] = overlap.abs();
    moments[Q_2] = overlap * overlap;
    moments[Q_4] = moments[Q_2] * moments[Q_2];
    moments[ENERGY_GAP] = first.energy - second.energy;
    moments[ENERGY_GAP_2] = moments[ENERGY_GAP] * moments[ENERGY_GAP];
    moments[ABS_M_GAP] = first.magnetization.abs() - second.magnetization.abs();
    moments[ABS_M_GAP_2] = moments[ABS_M_GAP] * moments[ABS_M_GAP];
    moments
}

/// What one measurement adds to a unit of the series: the mean over the unit's pairs.
#[inline]
fn unit_moments(chains: &[Measurement], differing_sites: &[u64], sites: usize) -> Moments {
    let mut pairs = chains
        .chunks(2)
        .zip(differing_sites)
        .map(|(pair, &differing)| pair_moments(pair, differing, sites));
    let first_pair = pairs.next().unwrap_or_default();
    let mut sums = first_pair;
    for pair in pairs {
        for (sum, moment) in sums.iter_mut().zip(&pair) {
            *sum += moment;
        }
    }

    let mut means = sums.map(|sum| sum / differing_sites.len() as f64);
    // The gaps of several pairs would cancel, and hide that each pair is stuck.
    means[ENERGY_GAP] = first_pair[ENERGY_GAP];
    means[ABS_M_GAP] = first_pair[ABS_M_GAP];
    means
}

/// `factor` times one of the means.
fn scaled_mean(means: &Moments, moment: usize, factor: f64) -> Derived<MOMENTS> {
    let slope = Slope {
        index: moment,
        derivative: factor,
    };
    Derived::new(factor * means[moment], [slope])
}

/// Whether the gap between replicas fails to average out. Over n independent measurements, the
/// square of its mean is about 1 / n of its mean square.
fn is_stuck(samples: &[Moments], gap: usize, gap_squared: usize) -> bool {
    let squared_means: f64 = samples.iter().map(|means| means[gap] * means[gap]).sum();
    let mean_squares: f64 = samples.iter().map(|means| means[gap_squared]).sum();
    MIN_EFFECTIVE * squared_means > mean_squares
}

/// Whether the samples' early means of a quantity differ from their late means by more than chance.
fn drifts(early: &[Moments], late: &[Moments], moment: usize) -> bool {
    let changes = early
        .iter()
        .zip(late)
        .map(|(early, late)| early[moment] - late[moment]);
    let change = Estimate::of(changes);
    change
        .error
        .is_none_or(|error| change.mean.abs() > MAX_DRIFT * error)
}
