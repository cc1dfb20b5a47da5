//! The round temperatures that a scan may add near the critical one.
//!
//! A crossing is fitted through a centre and a flank on either side of it. The grid is so fine that
//! from flank to flank the largest size's cumulant is close to a parabola.

use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::scaling::Scaling;

/// The flanks of a fit lie this many steps of the grid from its centre.
pub(super) const FLANK_STEPS: f64 = 5.0;
/// A fit takes the temperatures within this many steps of its centre.
pub(super) const FIT_RADIUS_STEPS: f64 = 1.5 * FLANK_STEPS;
/// A flank should lie this part of the width of the critical region from the centre.
const FLANK_IN_CRITICAL_WIDTHS: f64 = 0.25;
/// However small the lattice, a flank should be no farther than this part of the temperature.
const MAX_RELATIVE_FLANK: f64 = 0.02;
/// A unit of temperature has a power of ten times one of these in steps, so that steps are round.
const ROUND_FACTORS: [f64; 5] = [1.0, 2.0, 2.5, 5.0, 10.0];
/// For the sake of a round step, the grid may be coarser than wanted by this factor.
const ROUNDING_SLACK: f64 = 1.3;

#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// The number of steps in a unit of temperature.
    steps_per_unit: f64,
}

impl Grid {
    /// The grid that suits a transition near this temperature, in sizes up to `largest`.
    pub fn near(model: &Model, largest: Size, temperature: f64) -> Self {
        let critical_width = libm::pow(largest.width as f64, -Scaling::of(model).inverse_nu);
        let relative_flank = (FLANK_IN_CRITICAL_WIDTHS * critical_width).min(MAX_RELATIVE_FLANK);
        let wanted = FLANK_STEPS / (relative_flank * temperature);

        let decade = libm::exp10(libm::log10(wanted).floor());
        let factor = ROUND_FACTORS
            .into_iter()
            .find(|factor| ROUNDING_SLACK * factor * decade >= wanted)
            .unwrap_or(10.0);
        Self {
            steps_per_unit: decade * factor,
        }
    }

    /// The difference in temperature that so many steps make.
    pub fn length(self, steps: f64) -> f64 {
        steps / self.steps_per_unit
    }

    /// How far from its centre a fit takes temperatures.
    pub fn fit_radius(self) -> f64 {
        self.length(FIT_RADIUS_STEPS)
    }

    pub fn steps_between(self, first: f64, second: f64) -> f64 {
        (first - second).abs() * self.steps_per_unit
    }

    /// The point of the grid that is nearest to a temperature.
    pub fn nearest(self, temperature: f64) -> f64 {
        self.offset(temperature, 0.0)
    }

    /// The point of the grid that lies so many steps above the nearest one.
    pub fn offset(self, temperature: f64, steps: f64) -> f64 {
        self.length((temperature * self.steps_per_unit).round() + steps)
    }
}
