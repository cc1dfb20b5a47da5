//! Whether the crossings of a scan amount to a critical temperature.

use crate::Warning;
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::critical::{self, Critical, Curve, SIGNIFICANT, SIZES_USED};
use crate::lattice::scan::grid::Grid;
use crate::lattice::scan::results::{Crossing, Point, Results};
use crate::lattice::scan::{theory, warnings};

/// An extrapolation may move the last crossing by this part of its temperature. Those of real
/// transitions stay below half of that, even from sides of 4 with open boundaries.
const MAX_EXTRAPOLATION: f64 = 0.2;
/// A drift below this part of the temperature may be the sum of corrections of opposite signs,
/// which need not shrink from one size to the next.
const MIN_RUNAWAY_DRIFT: f64 = 0.01;
const DRIFTING: &str = "the crossings drift with size, and do not converge";

/// Gives the results the crossings that were `found` in their points, and the critical temperature
/// if there is one. Otherwise it returns the reason, unless the sizes alone rule out a crossing.
pub(super) fn conclude(
    model: &Model,
    sizes: &[Size],
    found: Option<Critical>,
    results: &mut Results,
) -> Option<Warning> {
    if !critical::are_comparable(sizes) {
        return None;
    }
    if let Some(found) = &found {
        results.crossings = found.crossings.clone();
    }
    if let Some(reason) = theory::objection(model) {
        return Some(warnings::no_transition(reason));
    }
    let Some(found) = found else {
        return Some(warnings::no_crossing());
    };

    let earlier = earlier_crossing(model, sizes, &results.points);
    if drifts_away(earlier.as_ref(), &found.crossings, found.temperature.mean) {
        if let Some(earlier) = earlier {
            results.crossings.insert(0, earlier);
        }
        return Some(warnings::no_transition(DRIFTING));
    }
    results.critical_temperature = Some(found.temperature);
    None
}

/// Finds the crossings of the largest sizes as a scan of these points would, if it added no
/// temperatures.
pub(super) fn locate(model: &Model, sizes: &[Size], points: &[Point]) -> Option<Critical> {
    let mut curves = Vec::new();
    for &size in &sizes[sizes.len().saturating_sub(SIZES_USED)..] {
        let of_size = points.iter().filter(|point| point.shape == size);
        let results = of_size.map(|point| (point.temperature, &point.observables));
        curves.push(Curve::new(model, size.width, results));
    }
    let centre = critical::bracket(&curves)?.guess;
    let radius = Grid::near(model, *sizes.last()?, centre).fit_radius();
    critical::locate(model, &curves, centre, radius)
}

/// The crossing that comes before those which are extrapolated, if the scan has a size to spare.
fn earlier_crossing(model: &Model, sizes: &[Size], points: &[Point]) -> Option<Crossing> {
    let first = sizes.len().checked_sub(SIZES_USED + 1)?;
    let mut found = locate(model, &sizes[first..first + 2], points)?;
    found.crossings.pop()
}

/// Whether the crossings lie far from their extrapolated `limit`, or move ever faster with size.
fn drifts_away(earlier: Option<&Crossing>, crossings: &[Crossing], limit: f64) -> bool {
    let [middle, last] = crossings else {
        return false;
    };
    let Some(rate) = drift_rate(middle, last) else {
        return false;
    };
    let temperature = last.temperature.mean;
    if (limit - temperature).abs() > MAX_EXTRAPOLATION * temperature {
        return true;
    }
    let is_large = (temperature - middle.temperature.mean).abs() > MIN_RUNAWAY_DRIFT * temperature;
    let earlier_rate = earlier.and_then(|earlier| drift_rate(earlier, middle));
    is_large && earlier_rate.is_some_and(|earlier_rate| rate / earlier_rate >= 1.0)
}

/// The change of ln T with ln L from one crossing to the next, if it stands out from their errors.
fn drift_rate(first: &Crossing, second: &Crossing) -> Option<f64> {
    let from = first.temperature;
    let to = second.temperature;
    let error = libm::hypot(from.error?, to.error?);
    if (to.mean - from.mean).abs() <= SIGNIFICANT * error {
        return None;
    }
    Some(libm::log(to.mean / from.mean) / libm::log(mean_side(second) / mean_side(first)))
}

/// The geometric mean of the two sides that cross.
fn mean_side(crossing: &Crossing) -> f64 {
    let [small, large] = crossing.sizes;
    (small as f64 * large as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Estimate;

    /// Judges the crossings of the sides 8, 16, 32 and 64.
    fn drifts(temperatures: [f64; 3], error: f64, limit: f64) -> bool {
        let crossing = |index: usize| Crossing {
            sizes: [8 << index, 16 << index],
            temperature: Estimate {
                mean: temperatures[index],
                error: Some(error),
            },
        };
        drifts_away(Some(&crossing(0)), &[crossing(1), crossing(2)], limit)
    }

    #[test]
    fn crossings_that_run_away_are_told_from_those_that_converge() {
        assert!(drifts([2.2, 2.1, 1.9], 0.01, 1.8));
        assert!(drifts([2.0, 1.2, 0.8], 0.01, 0.5));
        assert!(!drifts([2.0, 2.2, 2.25], 0.001, 2.27));
        assert!(!drifts([2.2, 2.1, 1.9], 0.1, 1.4));
        assert!(!drifts([2.266, 2.267, 2.269], 0.0001, 2.27));
    }
}
