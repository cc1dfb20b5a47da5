//! What is measured, and how the kernels' integer counts become it.

use crate::Estimate;
use crate::lattice::kernel::{Counts, Gauge};
use serde::{Deserialize, Serialize};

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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// Its Binder cumulant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staggered_binder: Option<Estimate>,
    /// Of chains 2k and 2k + 1, with disorder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overlap: Option<Overlap>,
}

/// The overlap q of two replicas: the mean over the sites of the product of their spins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overlap {
    /// ⟨|q|⟩.
    pub abs: Estimate,
    /// ⟨q²⟩.
    pub square: Estimate,
    /// (3 - ⟨q⁴⟩ / ⟨q²⟩²) / 2.
    pub binder: Estimate,
    /// Each bin's q and probability density.
    pub distribution: Vec<(f64, f64)>,
}

impl Observables {
    /// The five that every lattice has, by their names in JSON.
    pub fn usual(&self) -> [(&'static str, Estimate); 5] {
        [
            ("energy", self.energy),
            ("abs_magnetization", self.abs_magnetization),
            ("specific_heat", self.specific_heat),
            ("susceptibility", self.susceptibility),
            ("binder", self.binder),
        ]
    }

    /// Those, and whichever others this lattice has.
    pub fn named(&self) -> Vec<(&'static str, Estimate)> {
        let overlap = self.overlap.as_ref();
        let others = [
            ("magnetization", self.magnetization),
            (
                "abs_staggered_magnetization",
                self.abs_staggered_magnetization,
            ),
            ("staggered_binder", self.staggered_binder),
            ("abs_overlap", overlap.map(|overlap| overlap.abs)),
            ("square_overlap", overlap.map(|overlap| overlap.square)),
            ("overlap_binder", overlap.map(|overlap| overlap.binder)),
        ];
        self.usual()
            .into_iter()
            .chain(
                others
                    .into_iter()
                    .filter_map(|(name, estimate)| Some((name, estimate?))),
            )
            .collect()
    }
}

pub(crate) struct Meter {
    pub gauge: Gauge,
    pub spins: i64,
}

impl Meter {
    #[inline]
    pub fn read(&self, counts: &Counts) -> Measurement {
        let ([even, odd], Gauge { unit, zero, field }) =
            (counts.up.map(|up| up as i64), self.gauge);
        let per_spin = |sum: f64| sum / self.spins as f64;
        let magnetization = per_spin((2 * (even + odd) - self.spins) as f64);
        Measurement {
            energy: unit * per_spin(counts.energy as f64 - zero) - field * magnetization,
            magnetization,
            // With an odd number of sites, colour 0 has the spare one.
            staggered_magnetization: per_spin((2 * (even - odd) - self.spins % 2) as f64),
        }
    }
}
