//! What is measured of one chain, and how the kernels' integer counts become it.

use crate::lattice::kernel::{Counts, Gauge};
use serde::Serialize;

/// One chain at one moment, per spin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Measurement {
    /// E / N.
    pub energy: f64,
    /// The mean spin.
    pub magnetization: f64,
    /// The mean spin with the sign of every other site reversed: an antiferromagnet's order.
    pub staggered_magnetization: f64,
}

impl Measurement {
    /// Converts the counts of a chain of so many spins. The kernel's `gauge` gives their units.
    #[inline]
    pub(super) fn from_counts(counts: &Counts, gauge: &Gauge, spins: i64) -> Self {
        let [even_up, odd_up] = counts.up.map(|up| up as i64);
        let spin_sum = 2 * (even_up + odd_up) - spins;
        // With an odd number of sites, the even colour has the spare one.
        let staggered_sum = 2 * (even_up - odd_up) - spins % 2;

        let magnetization = spin_sum as f64 / spins as f64;
        let energy_in_units = (counts.energy as f64 - gauge.zero) / spins as f64;
        Self {
            energy: gauge.unit * energy_in_units - gauge.field * magnetization,
            magnetization,
            staggered_magnetization: staggered_sum as f64 / spins as f64,
        }
    }
}
