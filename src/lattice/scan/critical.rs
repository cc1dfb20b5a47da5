//! The critical temperature, from where the Binder cumulants of the largest sizes cross.
//!
//! Below the critical temperature a larger lattice has the higher cumulant, and above it the lower
//! (Binder, 1981). [`bracket`] finds where that changes. [`locate`] fits each size's cumulant there,
//! intersects the fits, and extrapolates the crossings to infinite size.

use crate::Estimate;
use crate::lattice::averages::observables::Observables;
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::fit::{Datum, Errors, Fit};
use crate::lattice::scan::results::Crossing;
use crate::lattice::scan::scaling::Scaling;

/// The critical temperature is found from this many of the largest sizes.
pub(super) const SIZES_USED: usize = 3;
/// Standard errors by which two cumulants, or their slopes, must differ to count as different.
pub(super) const SIGNIFICANT: f64 = 3.0;
/// Radii of fits, as parts of the temperature, to try where a narrower fit is too noisy.
const WIDER_RADII: [f64; 3] = [0.03, 0.1, 0.25];
const NEWTON_STEPS: usize = 8;
/// A parabola follows a cumulant over about this many widths of the critical region.
const PARABOLA_WIDTHS: f64 = 1.5;

/// One size's cumulants against the temperature.
pub(super) struct Curve {
    side: usize,
    /// The cumulants that have errors, by rising temperature.
    data: Vec<Datum>,
}

impl Curve {
    /// `results` yields each temperature with its averages, in any order.
    pub fn new<'a>(
        model: &Model,
        side: usize,
        results: impl Iterator<Item = (f64, &'a Observables)>,
    ) -> Self {
        let mut data = Vec::new();
        for (temperature, observables) in results {
            let cumulant = order_cumulant(model, observables);
            if let Some(error) = cumulant.error
                && error > 0.0
            {
                data.push(Datum {
                    temperature,
                    value: cumulant.mean,
                    error,
                });
            }
        }
        data.sort_by(|a, b| a.temperature.total_cmp(&b.temperature));
        Self { side, data }
    }
}

/// The cumulant of whichever order the model can have. It falls as the temperature rises.
fn order_cumulant(model: &Model, observables: &Observables) -> Estimate {
    if let Some(staggered) = observables.staggered_binder {
        return staggered;
    }
    // The overlap shows any order, including those that leave the magnetisation at 0.
    let is_ferromagnet = model.ordering_coupling() > 0.0;
    match &observables.overlap {
        Some(overlap) if !is_ferromagnet => overlap.binder,
        _ => observables.binder,
    }
}

/// Whether the sizes are comparable, and the model is one whose cumulants are searched for a crossing.
pub(super) fn can_cross(model: &Model, sizes: &[Size]) -> bool {
    let may_order = if model.ordering_coupling() == 0.0 {
        // Frustrated bonds can still freeze into a spin glass.
        model.disorder.bonds.is_some()
    } else {
        // A uniform field removes the transition of a ferromagnet, unless other fields cancel it.
        model.field == 0.0 || model.is_staggered() || model.disorder.fields.is_some()
    };
    are_comparable(sizes) && may_order
}

/// Whether there are several sizes, all of one shape.
pub(super) fn are_comparable(sizes: &[Size]) -> bool {
    sizes.len() > 1 && sizes.iter().all(|&size| are_similar(size, sizes[0]))
}

/// Whether the sides of two lattices are in the same proportions.
fn are_similar(first: Size, second: Size) -> bool {
    first
        .sides()
        .zip(second.sides())
        .all(|(first_side, second_side)| first_side * second.width == second_side * first.width)
}

/// Temperatures on both sides of the transition.
pub(super) struct Bracket {
    /// The last temperature that is clearly in the ordered phase.
    pub below: f64,
    /// Where the cumulants cross, by linear interpolation.
    pub guess: f64,
    /// The first temperature that is clearly in the disordered phase.
    pub above: f64,
}

/// How far a larger size's cumulant lies above a smaller size's, at one temperature.
struct Difference {
    temperature: f64,
    value: f64,
    /// The value in units of its standard error.
    z_score: f64,
}

/// Brackets the transition by the first and the last of the curves, which are by rising size.
pub(super) fn bracket(curves: &[Curve]) -> Option<Bracket> {
    let differences = differences(curves.first()?, curves.last()?);

    // The transition is put where the evidence for order at all colder temperatures is greatest.
    // Each temperature's say is capped, so that no single one decides.
    let evidence_below = |split: usize| -> f64 {
        differences[..split]
            .iter()
            .map(|difference| difference.z_score.clamp(-SIGNIFICANT, SIGNIFICANT))
            .sum()
    };
    let split =
        (1..differences.len()).max_by(|&a, &b| evidence_below(a).total_cmp(&evidence_below(b)))?;
    let (colder, hotter) = differences.split_at(split);
    let below = colder.iter().rfind(|point| point.z_score > SIGNIFICANT)?;
    let above = hotter.iter().find(|point| point.z_score < -SIGNIFICANT)?;

    let before = colder.last()?;
    let after = hotter.first()?;
    let fraction = (before.value / (before.value - after.value)).clamp(0.0, 1.0);
    Some(Bracket {
        below: below.temperature,
        guess: before.temperature + (after.temperature - before.temperature) * fraction,
        above: above.temperature,
    })
}

/// The differences at the temperatures that both curves have, in rising order.
fn differences(small: &Curve, large: &Curve) -> Vec<Difference> {
    let mut differences = Vec::new();
    for of_small in &small.data {
        let temperature = of_small.temperature;
        let same_temperature = |datum: &&Datum| datum.temperature == temperature;
        if let Some(of_large) = large.data.iter().find(same_temperature) {
            let value = of_large.value - of_small.value;
            differences.push(Difference {
                temperature,
                value,
                z_score: value / libm::hypot(of_large.error, of_small.error),
            });
        }
    }
    differences
}

/// An estimate of the critical temperature of the infinite lattice.
pub(super) struct Critical {
    pub temperature: Estimate,
    /// The part of the temperature's error that longer runs would shrink.
    pub statistical_error: f64,
    /// The crossings of neighbouring sizes, the largest last.
    pub crossings: Vec<Crossing>,
}

/// Finds the critical temperature from the data within `radius` of `centre`, of the last three
/// curves or of two. Where those data are too noisy to show the slopes, it widens the radius.
pub(super) fn locate(
    model: &Model,
    curves: &[Curve],
    centre: f64,
    radius: f64,
) -> Option<Critical> {
    let wider_radii = WIDER_RADII.map(|part| part * centre);
    std::iter::once(radius)
        .chain(wider_radii)
        .find_map(|radius| locate_within(model, curves, centre, radius))
}

fn locate_within(model: &Model, curves: &[Curve], centre: f64, radius: f64) -> Option<Critical> {
    let scaling = Scaling::of(model);
    let errors = if model.disorder.is_drawn() {
        Errors::Correlated
    } else {
        Errors::Independent
    };
    let intersect = |small, large| Intersection::find(small, large, centre, radius, errors);

    let [smaller @ .., middle, large] = curves else {
        return None;
    };
    let last = intersect(middle, large)?;
    let first = smaller.last().and_then(|small| intersect(small, middle));

    let mut crossings = Vec::new();
    let limit = match &first {
        Some(first) => {
            crossings.push(first.crossing(&scaling));
            InfiniteSize::extrapolated(first, &last, &scaling)
        }
        None => InfiniteSize::from_one_crossing(&last, &scaling),
    };
    crossings.push(last.crossing(&scaling));

    let error = in_quadrature([
        last.fit_error(&scaling),
        limit.statistical_error,
        limit.finite_size_error,
    ]);
    Some(Critical {
        temperature: Estimate {
            mean: limit.temperature,
            error: Some(error),
        },
        statistical_error: limit.statistical_error,
        crossings,
    })
}

/// Where the fits to the cumulants of two sizes meet.
struct Intersection {
    small_side: usize,
    large_side: usize,
    temperature: f64,
    /// How far one standard error of the smaller size's fit moves the temperature.
    error_from_small: f64,
    /// How far one standard error of the larger size's fit moves the temperature.
    error_from_large: f64,
    /// By how much the larger size's cumulant falls faster than the smaller size's.
    slope_difference: f64,
    /// A bound on how far from the temperature the fitted data lie.
    span: f64,
}

impl Intersection {
    /// There is none unless the larger size's cumulant clearly falls faster.
    fn find(
        small: &Curve,
        large: &Curve,
        centre: f64,
        radius: f64,
        errors: Errors,
    ) -> Option<Self> {
        let small_fit = Fit::new(&small.data, centre, radius, errors)?;
        let large_fit = Fit::new(&large.data, centre, radius, errors)?;
        let data_span = large_fit.span();

        // This is Newton's method, except that beyond the data it follows the tangent at their end.
        let mut temperature = centre;
        let mut tangent_at = centre;
        for _ in 0..NEWTON_STEPS {
            tangent_at = temperature.clamp(centre - data_span, centre + data_span);
            let gap = large_fit.value(tangent_at).value - small_fit.value(tangent_at).value;
            let slope = large_fit.slope(tangent_at).value - small_fit.slope(tangent_at).value;
            temperature = tangent_at - gap / slope;
        }

        let small_slope = small_fit.slope(tangent_at);
        let large_slope = large_fit.slope(tangent_at);
        let slope_difference = small_slope.value - large_slope.value;
        let slope_error = libm::hypot(small_slope.error, large_slope.error);
        let is_clear = slope_difference > SIGNIFICANT * slope_error && temperature.is_finite();
        if !is_clear {
            return None;
        }
        Some(Self {
            small_side: small.side,
            large_side: large.side,
            temperature,
            error_from_small: small_fit.value(temperature).error / slope_difference,
            error_from_large: large_fit.value(temperature).error / slope_difference,
            slope_difference,
            span: data_span + (temperature - centre).abs(),
        })
    }

    /// The error that comes of fitting a parabola. It is small where the cumulant bends little over
    /// the data. Otherwise the crossing is only known to be among them, to a quarter of their span.
    fn fit_error(&self, scaling: &Scaling) -> f64 {
        let critical_widths = self.span / self.temperature * scaling.sharpness(self.large_side);
        let bend = critical_widths / PARABOLA_WIDTHS;
        self.span / 4.0 * bend.powi(3).min(1.0)
    }

    fn crossing(&self, scaling: &Scaling) -> Crossing {
        let error = in_quadrature([
            self.fit_error(scaling),
            self.error_from_small,
            self.error_from_large,
        ]);
        Crossing {
            sizes: [self.small_side, self.large_side],
            temperature: Estimate {
                mean: self.temperature,
                error: Some(error),
            },
        }
    }
}

/// What crossings say of the critical temperature of the infinite lattice.
struct InfiniteSize {
    temperature: f64,
    statistical_error: f64,
    /// The error that comes of the drift with size. Its sign means nothing.
    finite_size_error: f64,
}

impl InfiniteSize {
    /// One crossing cannot show the drift with size, so a bound on that counts as error.
    fn from_one_crossing(only: &Intersection, scaling: &Scaling) -> Self {
        let offset = scaling.cumulant_offset(only.small_side, only.large_side);
        Self {
            temperature: only.temperature,
            statistical_error: libm::hypot(only.error_from_small, only.error_from_large),
            finite_size_error: scaling.amplitude_bound * offset / only.slope_difference,
        }
    }

    /// Extrapolates the two crossings of three sizes linearly in their expected shifts.
    fn extrapolated(first: &Intersection, last: &Intersection, scaling: &Scaling) -> Self {
        let first_shift = scaling.crossing_shift(first.small_side, first.large_side);
        let last_shift = scaling.crossing_shift(last.small_side, last.large_side);
        let lever = last_shift / (first_shift - last_shift);
        let correction = lever * (last.temperature - first.temperature);

        let from_small = lever * first.error_from_small;
        // The middle size stands in both crossings, and its error moves them apart.
        let from_middle = lever * first.error_from_large + (1.0 + lever) * last.error_from_small;
        let from_large = (1.0 + lever) * last.error_from_large;
        Self {
            temperature: last.temperature + correction,
            statistical_error: in_quadrature([from_small, from_middle, from_large]),
            finite_size_error: scaling.extrapolation_error * correction,
        }
    }
}

/// The combined size of three independent errors.
fn in_quadrature([first, second, third]: [f64; 3]) -> f64 {
    libm::hypot(libm::hypot(first, second), third)
}
