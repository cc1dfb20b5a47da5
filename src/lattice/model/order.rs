//! What theory says of a model's ordered phase: where it begins, how strong the order is, and which
//! sign it takes. Default temperatures and first states follow from this.

use crate::lattice::model::values::Values;
use crate::lattice::model::{Geometry, Model};
use std::f64::consts::SQRT_2;

/// J / Tc of the simple cubic lattice, from Ferrenberg, Xu and Landau (2018).
const CUBIC_CRITICAL_COUPLING: f64 = 0.221_654_626;

// The critical exponent beta of the order parameter.
const ORDER_EXPONENT_2D: f64 = 0.125;
const ORDER_EXPONENT_3D: f64 = 0.3264;
// The power n in the fit m = (1 - (T / Tc)^n)^beta, which is good to a few percent.
const FIT_POWER_2D: f64 = 5.0;
const FIT_POWER_3D: f64 = 4.3;

impl Model {
    /// The critical temperature of the infinite lattice in zero field, where that is known.
    pub fn critical_temperature(&self) -> Option<f64> {
        if self.disorder.is_present() {
            return None;
        }
        let temperature = self.ordering_temperature();
        (temperature > 0.0).then_some(temperature)
    }

    /// The uniform coupling that orders the lattice about as its own bonds do, or 0 if frustration
    /// prevents order.
    pub(crate) fn ordering_coupling(&self) -> f64 {
        let bonds = self.disorder.bonds.as_ref();
        let mean = bonds.map_or(1.0, Values::mean);
        let mean_magnitude = bonds.map_or(1.0, Values::mean_magnitude);
        let mean_coupling = self.coupling * mean;

        let has_mixed_signs = 2.0 * mean.abs() <= mean_magnitude;
        let has_frustrated_triangles = self.geometry == Geometry::Triangular && mean_coupling < 0.0;
        if has_mixed_signs || has_frustrated_triangles {
            0.0
        } else {
            mean_coupling
        }
    }

    /// The critical temperature of a uniform lattice with the [`Self::ordering_coupling`].
    pub(crate) fn ordering_temperature(&self) -> f64 {
        let per_unit_coupling = match self.geometry {
            Geometry::Square if self.size.depth.is_some() => 1.0 / CUBIC_CRITICAL_COUPLING,
            Geometry::Square => 2.0 / libm::log(1.0 + SQRT_2),
            Geometry::Triangular => 4.0 / libm::log(3.0),
            Geometry::Honeycomb => 2.0 / libm::log(2.0 + 3f64.sqrt()),
        };
        self.ordering_coupling().abs() * per_unit_coupling
    }

    /// Whether the ordered state is a checkerboard (Néel order).
    pub(crate) fn is_staggered(&self) -> bool {
        self.ordering_coupling() < 0.0
    }

    /// The infinite lattice's order parameter in zero field: Onsager and Yang's on the square
    /// lattice, and a fit elsewhere. Random fields count as destroying it.
    pub(crate) fn spontaneous_order(&self, temperature: f64) -> f64 {
        let coupling = self.ordering_coupling().abs();
        let reduced_temperature = temperature / self.ordering_temperature();
        if coupling == 0.0 || reduced_temperature >= 1.0 || self.disorder.fields.is_some() {
            return 0.0;
        }

        if self.size.depth.is_some() {
            let base = 1.0 - libm::pow(reduced_temperature, FIT_POWER_3D);
            libm::pow(base, ORDER_EXPONENT_3D)
        } else if self.geometry == Geometry::Square {
            let base = 1.0 - libm::pow(libm::sinh(2.0 * coupling / temperature), -4.0);
            libm::pow(base, ORDER_EXPONENT_2D)
        } else {
            let base = 1.0 - libm::pow(reduced_temperature, FIT_POWER_2D);
            libm::pow(base, ORDER_EXPONENT_2D)
        }
    }

    /// The energy by which the ordered state in which colour 0 is up lies below its mirror image.
    pub(crate) fn sign_gap(&self, temperature: f64) -> f64 {
        // An antiferromagnet feels the field only through the spare site of an odd lattice.
        let net_spins = if self.is_staggered() {
            self.size.spins() % 2
        } else {
            self.size.spins()
        };
        2.0 * self.field * net_spins as f64 * self.spontaneous_order(temperature)
    }

    /// The Boltzmann probability of the ordered state in which colour 0 is up, against its mirror
    /// image.
    pub(crate) fn probability_up(&self, temperature: f64) -> f64 {
        let gap = self.sign_gap(temperature);
        if gap == 0.0 {
            0.5
        } else {
            1.0 / (1.0 + libm::exp(-gap / temperature.abs()))
        }
    }
}
