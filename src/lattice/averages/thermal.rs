//! Averages over time and chains, for one sample of any disorder.

use crate::lattice::averages::Caveat;
use crate::lattice::state::start::{probability_up, sign_gap};
use crate::lattice::{Measurement, Model, Observables};
use crate::stats::{Derived, Series};

const ENERGY: usize = 0;
const ENERGY_2: usize = 1;
const ABS_M: usize = 2;
const M_2: usize = 3;
const M_4: usize = 4;
const M: usize = 5;
const ABS_STAGGERED: usize = 6;
const STAGGERED_2: usize = 7;
const STAGGERED_4: usize = 8;
const IS_UP: usize = 9;
const MOMENTS: usize = 10;

/// The constants of Binder's cumulant.
pub(crate) const BINDER: (f64, f64) = (1.0, 1.0 / 3.0);

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Thermal {
    chains: usize,
    pub series: Series<MOMENTS>,
}

impl Thermal {
    pub fn new(chains: usize) -> Self {
        Self {
            chains,
            series: Series::new(chains),
        }
    }

    pub fn joined(&self, later: &Self) -> Option<Self> {
        Some(Self {
            series: self.series.joined(&later.series)?,
            chains: self.chains.checked_add(later.chains)?,
        })
    }

    pub fn push(&mut self, model: &Model, chains: &[Measurement]) {
        let is_staggered = model.is_staggered();
        self.series.push(chains.iter().map(
            |&Measurement {
                 energy: e,
                 magnetization: m,
                 staggered_magnetization: s,
             }| {
                let is_up = f64::from(if is_staggered { s } else { m } > 0.0);
                [
                    e,
                    e * e,
                    m.abs(),
                    m * m,
                    (m * m) * (m * m),
                    m,
                    s.abs(),
                    s * s,
                    (s * s) * (s * s),
                    is_up,
                ]
            },
        ));
    }

    pub fn observables(&self, model: &Model, temperature: f64, trusts: bool) -> Observables {
        let (means, estimate) = (self.series.means(), |derived| {
            self.series.estimate(&derived, trusts)
        });
        let variance = |first: usize, second: usize, factor: f64| {
            let factor = if temperature > 0.0 {
                factor * model.size.spins() as f64
            } else {
                f64::NAN
            };
            let value = factor * (means[second] - means[first] * means[first]).max(0.0);
            Derived::new(
                value,
                [(first, -2.0 * factor * means[first]), (second, factor)],
            )
        };
        let plain = |moment| estimate(self.series.plain(moment));
        Observables {
            energy: plain(ENERGY),
            abs_magnetization: plain(ABS_M),
            specific_heat: estimate(variance(
                ENERGY,
                ENERGY_2,
                1.0 / (temperature * temperature),
            )),
            susceptibility: estimate(variance(ABS_M, M_2, 1.0 / temperature)),
            binder: estimate(Derived::cumulant(&means, [M_2, M_4], BINDER)),
            magnetization: model
                .has_field()
                .then(|| plain(M).trusted(self.series.doubt(M).is_none())),
            abs_staggered_magnetization: model.is_staggered().then(|| plain(ABS_STAGGERED)),
            staggered_binder: model.is_staggered().then(|| {
                estimate(Derived::cumulant(
                    &means,
                    [STAGGERED_2, STAGGERED_4],
                    BINDER,
                ))
            }),
            overlap: None,
        }
    }

    /// A slow mode shows in the order parameter long before it shows in the energy, so doubt of
    /// either withholds every error.
    pub fn caveat(&self, model: &Model, temperature: f64) -> Option<Caveat> {
        let order = if model.is_staggered() {
            ABS_STAGGERED
        } else {
            ABS_M
        };
        let has_energy = model.coupling != 0.0 || model.has_field();
        let doubt = self
            .series
            .doubt(order)
            .or_else(|| has_energy.then(|| self.series.doubt(ENERGY)).flatten());
        doubt.map(Caveat::Diagnosis).or_else(|| {
            self.misses_a_sign(model, temperature)
                .then_some(Caveat::OneSign)
        })
    }

    /// Measurements of a chain that are worth one independent one, by the slowest of the energy and the orders.
    pub fn inefficiency(&self) -> f64 {
        let means = self.series.means();
        let of = |(first, second): (usize, usize)| {
            self.series
                .inefficiency(first, means[second] - means[first].powi(2))
        };
        [
            (ENERGY, ENERGY_2),
            (ABS_M, M_2),
            (ABS_STAGGERED, STAGGERED_2),
        ]
        .map(of)
        .into_iter()
        .filter(|x| x.is_finite())
        .fold(1.0, f64::max)
    }

    /// In a weak field the two ordered states differ in energy, and a chain that never leaves one
    /// looks settled. That is harmless only if the other is too rare to move the energy by its error.
    fn misses_a_sign(&self, model: &Model, temperature: f64) -> bool {
        let gap = sign_gap(model, temperature).abs() / model.size.spins() as f64;
        if gap == 0.0 || self.series.doubt(IS_UP).is_none() {
            return false;
        }
        let (expected, seen) = (
            probability_up(model, temperature),
            self.series.means()[IS_UP],
        );
        let chance = (expected * (1.0 - expected) / self.chains as f64).sqrt();
        let bias = gap * (expected - seen).abs().max(chance);
        self.series
            .estimate(&self.series.plain(ENERGY), true)
            .error
            .is_none_or(|error| bias > error / 2.0)
    }
}
