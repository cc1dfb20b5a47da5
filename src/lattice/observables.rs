//! From the kernels' integer counts to physical averages.

use super::Model;
use super::backend::Counts;
use super::start::{probability_up, sign_gap};
use crate::Estimate;
use crate::stats::{Derived, Series};
use serde::Serialize;

/// One chain at one moment, per spin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Measurement {
    /// E / N.
    pub energy: f64,
    /// The mean spin.
    pub magnetization: f64,
    /// The mean spin with the sign of every other site turned: an antiferromagnet's order.
    pub staggered_magnetization: f64,
}

/// Averages per spin over the measurements after burn-in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Observables {
    /// ⟨e⟩.
    pub energy: Estimate,
    /// ⟨|m|⟩.
    pub abs_magnetization: Estimate,
    /// N (⟨e²⟩ - ⟨e⟩²) / T².
    pub specific_heat: Estimate,
    /// N (⟨m²⟩ - ⟨|m|⟩²) / T.
    pub susceptibility: Estimate,
    /// 1 - ⟨m⁴⟩ / (3 ⟨m²⟩²).
    pub binder: Estimate,
    /// ⟨m⟩, in a field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub magnetization: Option<Estimate>,
    /// The mean size of the staggered magnetisation, for J < 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abs_staggered_magnetization: Option<Estimate>,
}

pub(super) struct Meter {
    model: Model,
    spins: i64,
    bonds: i64,
}

impl Meter {
    pub fn new(model: &Model) -> Self {
        Self { model: *model, spins: model.size.spins() as i64, bonds: model.bonds() as i64 }
    }

    #[inline]
    pub fn read(&self, counts: &Counts) -> Measurement {
        let [even, odd] = counts.up.map(|up| up as i64);
        let per_spin = |sum: i64| sum as f64 / self.spins as f64;
        let magnetization = per_spin(2 * (even + odd) - self.spins);
        Measurement {
            energy: -self.model.coupling * per_spin(self.bonds - 2 * counts.unlike as i64)
                - self.model.field * magnetization,
            magnetization,
            // With an odd number of sites, colour 0 has the spare one.
            staggered_magnetization: per_spin(2 * (even - odd) - self.spins % 2),
        }
    }
}

const ENERGY: usize = 0;
const ENERGY_2: usize = 1;
const ABS_M: usize = 2;
const M_2: usize = 3;
const M_4: usize = 4;
const M: usize = 5;
const ABS_STAGGERED: usize = 6;
const IS_UP: usize = 7;
const MOMENTS: usize = 8;

pub(super) struct Averages {
    model: Model,
    chains: usize,
    series: Series<MOMENTS>,
}

impl Averages {
    pub fn new(model: &Model, chains: usize) -> Self {
        Self { model: *model, chains, series: Series::new(chains) }
    }

    pub fn samples(&self) -> u64 {
        self.series.samples()
    }

    pub fn push(&mut self, chains: &[Measurement]) {
        self.series.push(chains.iter().map(|&Measurement { energy: e, magnetization: m, staggered_magnetization }| {
            [
                e,
                e * e,
                m.abs(),
                m * m,
                (m * m) * (m * m),
                m,
                staggered_magnetization.abs(),
                f64::from(if self.model.coupling < 0.0 { staggered_magnetization } else { m } > 0.0),
            ]
        }));
    }

    /// The averages at `temperature`, and why they have no errors, if they have none.
    pub fn finish(&self, temperature: f64, is_constant: bool) -> (Observables, Option<String>) {
        let doubt = if is_constant { self.doubt(temperature) } else { Some("the temperature changes".into()) };
        let estimate = |derived: Derived<MOMENTS>| self.series.estimate(&derived, doubt.is_none());
        let means = self.series.means();
        let variance = |first: usize, second: usize, factor: f64| {
            let factor = if temperature > 0.0 { factor * self.model.size.spins() as f64 } else { f64::NAN };
            let value = factor * (means[second] - means[first] * means[first]).max(0.0);
            derived(value, [(first, -2.0 * factor * means[first]), (second, factor)])
        };
        let ratio = means[M_4] / (3.0 * means[M_2] * means[M_2]);
        let binder = derived(1.0 - ratio, [(M_4, -ratio / means[M_4]), (M_2, 2.0 * ratio / means[M_2])]);
        let signed = || self.series.estimate(&self.series.plain(M), doubt.is_none() && self.series.doubt(M).is_none());
        let observables = Observables {
            energy: estimate(self.series.plain(ENERGY)),
            abs_magnetization: estimate(self.series.plain(ABS_M)),
            specific_heat: estimate(variance(ENERGY, ENERGY_2, 1.0 / (temperature * temperature))),
            susceptibility: estimate(variance(ABS_M, M_2, 1.0 / temperature)),
            binder: estimate(binder),
            magnetization: (self.model.field != 0.0).then(signed),
            abs_staggered_magnetization: (self.model.coupling < 0.0)
                .then(|| estimate(self.series.plain(ABS_STAGGERED))),
        };
        (observables, doubt)
    }

    /// A slow mode shows in the order parameter long before it shows in the energy, so doubt of
    /// either withholds every error.
    fn doubt(&self, temperature: f64) -> Option<String> {
        if temperature == 0.0 {
            return Some("at T = 0 a chain stays in the first minimum that it finds".into());
        }
        let order = if self.model.coupling < 0.0 { ABS_STAGGERED } else { ABS_M };
        let has_energy = self.model.coupling != 0.0 || self.model.field != 0.0;
        let doubt = self.series.doubt(order).or_else(|| has_energy.then(|| self.series.doubt(ENERGY)).flatten());
        doubt.map(|doubt| doubt.to_string()).or_else(|| {
            self.misses_a_sign(temperature)
                .then(|| "in this weak field both signs matter, and the chains do not pass between them".into())
        })
    }

    /// In a weak field the two ordered states differ in energy, and a chain that never leaves one
    /// looks settled. That is harmless only if the other is too rare to move the energy by its error.
    fn misses_a_sign(&self, temperature: f64) -> bool {
        let gap = sign_gap(&self.model, temperature).abs() / self.model.size.spins() as f64;
        if gap == 0.0 || self.series.doubt(IS_UP).is_none() {
            return false;
        }
        let (expected, seen) = (probability_up(&self.model, temperature), self.series.means()[IS_UP]);
        let chance = (expected * (1.0 - expected) / self.chains as f64).sqrt();
        let bias = gap * (expected - seen).abs().max(chance);
        self.series.estimate(&self.series.plain(ENERGY), true).error.is_none_or(|error| bias > error / 2.0)
    }
}

fn derived(value: f64, slopes: [(usize, f64); 2]) -> Derived<MOMENTS> {
    let mut gradient = [0.0; MOMENTS];
    for (moment, slope) in slopes {
        gradient[moment] = slope;
    }
    Derived { value, gradient }
}
