//! What is measured of one chain, and how the kernels' integer counts become it.

use crate::lattice::kernel::{Counts, EnergyScale};
use serde::{Deserialize, Serialize};

/// One chain at one moment, per spin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    /// E / N.
    pub energy: f64,
    /// The mean spin.
    pub magnetization: f64,
    /// The mean spin with the sign of every other site reversed: an antiferromagnet's order.
    pub staggered_magnetization: f64,
}

impl Measurement {
    /// Converts the counts of a chain of so many spins. The kernel's `scale` gives their units.
    #[inline]
    pub(super) fn from_counts(counts: &Counts, scale: &EnergyScale, spins: i64) -> Self {
        let [even_up, odd_up] = counts.up.map(|up| up as i64);
        let spin_sum = 2 * (even_up + odd_up) - spins;
        // With an odd number of sites, the even colour has the spare one.
        let staggered_sum = 2 * (even_up - odd_up) - spins % 2;

        let magnetization = spin_sum as f64 / spins as f64;
        let energy_in_units = (counts.energy as f64 - scale.zero) / spins as f64;
        Self {
            energy: scale.unit * energy_in_units - scale.field * magnetization,
            magnetization,
            staggered_magnetization: staggered_sum as f64 / spins as f64,
        }
    }
}

/// The measurement with the lowest energy, and of equals the first.
pub(crate) fn lowest(measurements: impl IntoIterator<Item = Measurement>) -> Measurement {
    measurements
        .into_iter()
        .min_by(|a, b| a.energy.total_cmp(&b.energy))
        .unwrap_or_default()
}
