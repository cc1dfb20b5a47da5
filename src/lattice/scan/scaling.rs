//! The finite-size scaling that a model is expected to show.
//!
//! Known exponents space the temperatures and shape the extrapolation to infinite size. They do not
//! decide where two cumulants cross.

use crate::lattice::model::{Boundary, Model};

// The inverse of the correlation length's exponent nu, by universality class.
const INVERSE_NU_2D: f64 = 1.0;
const INVERSE_NU_3D: f64 = 1.587;
const INVERSE_NU_SPIN_GLASS: f64 = 0.4;

// The exponent omega of the leading correction to the Binder cumulant.
const OMEGA_2D: f64 = 1.75;
const OMEGA_3D: f64 = 0.83;

pub(super) struct Scaling {
    /// The critical region of a size L has a relative width of about L^-inverse_nu.
    pub inverse_nu: f64,
    /// At the critical point, a size L's cumulant is off by some multiple of L^-omega.
    pub omega: f64,
    /// A bound on that multiple, for when there are only two sizes, which cannot show it.
    pub amplitude_bound: f64,
    /// The part of an extrapolation to infinite size that counts as error.
    pub extrapolation_error: f64,
}

impl Scaling {
    pub fn of(model: &Model) -> Self {
        let is_2d = model.size.depth.is_none();
        let inverse_nu = if model.ordering_coupling() == 0.0 {
            INVERSE_NU_SPIN_GLASS
        } else if is_2d {
            INVERSE_NU_2D
        } else {
            INVERSE_NU_3D
        };
        if model.disorder.is_present() || model.boundary == Boundary::Open {
            // Disorder and surfaces bring larger corrections, so the slower decay is assumed.
            Self {
                inverse_nu,
                omega: OMEGA_3D,
                amplitude_bound: 0.6,
                extrapolation_error: 1.0,
            }
        } else {
            Self {
                inverse_nu,
                omega: if is_2d { OMEGA_2D } else { OMEGA_3D },
                amplitude_bound: 0.2,
                extrapolation_error: 0.5,
            }
        }
    }

    /// The inverse of the relative width of the critical region of a lattice with this side.
    pub fn sharpness(&self, side: usize) -> f64 {
        libm::pow(side as f64, self.inverse_nu)
    }

    /// How far apart the cumulants of two sides lie at the critical point, per unit of amplitude.
    pub fn cumulant_offset(&self, small: usize, large: usize) -> f64 {
        libm::pow(small as f64, -self.omega) - libm::pow(large as f64, -self.omega)
    }

    /// How far the crossing of two sides lies from the critical temperature, up to a factor that
    /// all sides share.
    pub fn crossing_shift(&self, small: usize, large: usize) -> f64 {
        self.cumulant_offset(small, large) / (self.sharpness(large) - self.sharpness(small))
    }
}
