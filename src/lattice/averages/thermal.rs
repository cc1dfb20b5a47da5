//! Averages over time and chains, for one sample of any disorder.

use crate::lattice::averages::caveat::Caveat;
use crate::lattice::averages::observables::{Observables, binder_cumulant};
use crate::lattice::model::Model;
use crate::lattice::state::measurement::Measurement;
use crate::stats::{Derived, ErrorBars, Series, Slope};
use serde::{Deserialize, Serialize};

// The places of the quantities in the series. M is the magnetisation, and a suffix is a power.
const ENERGY: usize = 0;
const ENERGY_2: usize = 1;
const ABS_M: usize = 2;
const M_2: usize = 3;
const M_4: usize = 4;
const M: usize = 5;
const ABS_STAGGERED: usize = 6;
const STAGGERED_2: usize = 7;
const STAGGERED_4: usize = 8;
/// This is 1 while the order parameter is positive, and otherwise 0.
const IS_UP: usize = 9;
const MOMENTS: usize = 10;

type Moments = [f64; MOMENTS];

/// The places in the series of a quantity and of its square, which together give its variance.
#[derive(Clone, Copy)]
struct Fluctuating {
    value: usize,
    square: usize,
}

const ENERGY_MOMENTS: Fluctuating = Fluctuating {
    value: ENERGY,
    square: ENERGY_2,
};
const ABS_M_MOMENTS: Fluctuating = Fluctuating {
    value: ABS_M,
    square: M_2,
};
const ABS_STAGGERED_MOMENTS: Fluctuating = Fluctuating {
    value: ABS_STAGGERED,
    square: STAGGERED_2,
};

impl Fluctuating {
    fn variance(self, means: &Moments) -> f64 {
        means[self.square] - means[self.value] * means[self.value]
    }

    /// `factor` times the variance, which rounding is not allowed to make negative.
    fn scaled_variance(self, means: &Moments, factor: f64) -> Derived<MOMENTS> {
        let slopes = [
            Slope {
                index: self.value,
                derivative: -2.0 * factor * means[self.value],
            },
            Slope {
                index: self.square,
                derivative: factor,
            },
        ];
        Derived::new(factor * self.variance(means).max(0.0), slopes)
    }
}

/// The running sums of the moments of the energy and of both magnetisations.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Thermal {
    chains: usize,
    series: Series<MOMENTS>,
}

impl Thermal {
    pub fn new(chains: usize) -> Self {
        Self {
            chains,
            series: Series::new(chains),
        }
    }

    /// The most memory that the sums of so many chains and measurements take.
    pub fn most_bytes(chains: usize, measurements: Option<u64>) -> u128 {
        Series::<MOMENTS>::most_bytes(chains, measurements)
    }

    pub fn bytes(&self) -> u128 {
        self.series.bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.series.samples() == 0
    }

    /// Whether saved sums are for as many chains as these.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.series.has_shape_of(&other.series)
    }

    /// The sums of these chains and the `later` ones, if both were measured equally often.
    pub fn joined(&self, later: &Self) -> Option<Self> {
        Some(Self {
            series: self.series.joined(&later.series)?,
            chains: self.chains.checked_add(later.chains)?,
        })
    }

    /// Adds a measurement of every chain.
    pub fn push(&mut self, model: &Model, chains: &[Measurement]) {
        let is_staggered = model.is_staggered();
        self.series.push(chains.iter().map(|chain| {
            let order = if is_staggered {
                chain.staggered_magnetization
            } else {
                chain.magnetization
            };
            moments(chain, order)
        }));
    }

    pub fn observables(
        &self,
        model: &Model,
        temperature: f64,
        error_bars: ErrorBars,
    ) -> Observables {
        let means = self.series.means();
        let estimate = |derived| self.series.estimate(&derived, error_bars);
        let mean_of = |moment| estimate(self.series.plain(moment));

        // Responses follow from fluctuations, and have no meaning at T = 0.
        let spins = if temperature > 0.0 {
            model.size.spins() as f64
        } else {
            f64::NAN
        };
        let heat_factor = 1.0 / (temperature * temperature) * spins;
        let susceptibility_factor = 1.0 / temperature * spins;

        let mut observables = Observables {
            energy: mean_of(ENERGY),
            abs_magnetization: mean_of(ABS_M),
            specific_heat: estimate(ENERGY_MOMENTS.scaled_variance(&means, heat_factor)),
            susceptibility: estimate(ABS_M_MOMENTS.scaled_variance(&means, susceptibility_factor)),
            binder: estimate(binder_cumulant(&means, M_2, M_4)),
            magnetization: None,
            abs_staggered_magnetization: None,
            staggered_binder: None,
            overlap: None,
        };
        if model.has_field() {
            // The sign of m can mix far more slowly than its magnitude, so it has its own test.
            let has_converged = self.series.diagnose(M).is_none();
            observables.magnetization =
                Some(mean_of(M).with_error_bars(ErrorBars::only_if(has_converged)));
        }
        if model.is_staggered() {
            let binder = binder_cumulant(&means, STAGGERED_2, STAGGERED_4);
            observables.abs_staggered_magnetization = Some(mean_of(ABS_STAGGERED));
            observables.staggered_binder = Some(estimate(binder));
        }
        observables
    }

    /// Why these are not equilibrium averages, if they are not. A slow mode shows in the order
    /// parameter long before it shows in the energy, so both are tested.
    pub fn caveat(&self, model: &Model, temperature: f64) -> Option<Caveat> {
        let order = if model.is_staggered() {
            ABS_STAGGERED
        } else {
            ABS_M
        };
        if let Some(diagnosis) = self.series.diagnose(order) {
            return Some(Caveat::Diagnosis(diagnosis));
        }
        let has_energy = model.coupling != 0.0 || model.has_field();
        if has_energy && let Some(diagnosis) = self.series.diagnose(ENERGY) {
            return Some(Caveat::Diagnosis(diagnosis));
        }
        self.misses_a_sign(model, temperature)
            .then_some(Caveat::OneSign)
    }

    /// The statistical inefficiency: how many measurements of a chain are worth one independent
    /// one. The slowest of the energy and the two magnetisations decides.
    pub fn inefficiency(&self) -> f64 {
        let means = self.series.means();
        let mut slowest: f64 = 1.0;
        for quantity in [ENERGY_MOMENTS, ABS_M_MOMENTS, ABS_STAGGERED_MOMENTS] {
            let variance = quantity.variance(&means);
            let inefficiency = self.series.inefficiency(quantity.value, variance);
            if inefficiency.is_finite() {
                slowest = slowest.max(inefficiency);
            }
        }
        slowest
    }

    /// In a weak field the two ordered states differ in energy, and a chain that never leaves one
    /// seems to be in equilibrium. That is harmless only if the other state is too rare to move the
    /// energy by half its error.
    fn misses_a_sign(&self, model: &Model, temperature: f64) -> bool {
        let gap_per_spin = model.sign_gap(temperature).abs() / model.size.spins() as f64;
        if gap_per_spin == 0.0 || self.series.diagnose(IS_UP).is_none() {
            return false;
        }
        let expected_up = model.probability_up(temperature);
        let seen_up = self.series.means()[IS_UP];
        // If no chain changes sign, the share that is up has this binomial error.
        let binomial_error = (expected_up * (1.0 - expected_up) / self.chains as f64).sqrt();
        let energy_bias = gap_per_spin * (expected_up - seen_up).abs().max(binomial_error);

        let energy = self
            .series
            .estimate(&self.series.plain(ENERGY), ErrorBars::Reported);
        energy.error.is_none_or(|error| energy_bias > error / 2.0)
    }
}

/// What one measurement of a chain adds to the series. `order` is its order parameter.
#[inline]
fn moments(chain: &Measurement, order: f64) -> Moments {
    let m = chain.magnetization;
    let staggered = chain.staggered_magnetization;

    let mut moments = [0.0; MOMENTS];
    moments[ENERGY] = chain.energy;
    moments[ENERGY_2] = chain.energy * chain.energy;
    moments[ABS_M] = m.abs();
    moments[M_2] = m * m;
    moments[M_4] = moments[M_2] * moments[M_2];
    moments[M] = m;
    moments[ABS_STAGGERED] = staggered.abs();
    moments[STAGGERED_2] = staggered * staggered;
    moments[STAGGERED_4] = moments[STAGGERED_2] * moments[STAGGERED_2];
    moments[IS_UP] = if order > 0.0 { 1.0 } else { 0.0 };
    moments
}
