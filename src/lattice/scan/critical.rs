//! The critical temperature, from where the Binder cumulants of the largest sizes cross.

use super::Crossing;
use crate::Estimate;
use crate::lattice::{Boundary, Model, Observables};

/// Standard errors by which two cumulants, or their slopes, must differ to count as different.
const CLEAR: f64 = 3.0;

/// Known exponents space the temperatures and shape the extrapolation. They do not enter a crossing.
pub(super) struct Exponents {
    pub inverse_nu: f64,
    /// A size L's cumulant at the critical point is off by some multiple of L to the power minus this.
    omega: f64,
    /// More than that multiple, for when two sizes cannot show it.
    amplitude: f64,
    /// The part of the extrapolation that counts as error.
    distrust: f64,
}

impl Exponents {
    pub fn of(model: &Model) -> Self {
        let (is_flat, is_open) = (model.size.depth.is_none(), model.boundary == Boundary::Open);
        let inverse_nu = if model.ordering_coupling() == 0.0 {
            0.4
        } else if is_flat {
            1.0
        } else {
            1.587
        };
        match model.disorder.is_present() || is_open {
            true => Self {
                inverse_nu,
                omega: 0.83,
                amplitude: 0.6,
                distrust: 1.0,
            },
            false => Self {
                inverse_nu,
                omega: if is_flat { 1.75 } else { 0.83 },
                amplitude: 0.2,
                distrust: 0.5,
            },
        }
    }
}

/// The cumulant of whichever order the model can have. It falls as the temperature rises.
fn cumulant(model: &Model, observed: &Observables) -> Estimate {
    let is_glassy = model.ordering_coupling() == 0.0 || model.is_staggered();
    let overlap = observed
        .overlap
        .as_ref()
        .filter(|_| is_glassy)
        .map(|overlap| overlap.binder);
    observed
        .staggered_binder
        .or(overlap)
        .unwrap_or(observed.binder)
}

#[derive(Clone, Copy)]
pub(super) struct Datum {
    pub temperature: f64,
    pub value: f64,
    pub error: f64,
}

/// One size's cumulants that have errors, by rising temperature.
pub(super) struct Curve {
    pub side: usize,
    pub data: Vec<Datum>,
}

impl Curve {
    pub fn new<'a>(
        model: &Model,
        side: usize,
        results: impl Iterator<Item = (f64, &'a Observables)>,
    ) -> Self {
        let datum = |(temperature, observed)| {
            let cumulant = cumulant(model, observed);
            Some(Datum {
                temperature,
                value: cumulant.mean,
                error: cumulant.error.filter(|&error| error > 0.0)?,
            })
        };
        let mut data: Vec<_> = results.filter_map(datum).collect();
        data.sort_by(|a, b| a.temperature.total_cmp(&b.temperature));
        Self { side, data }
    }
}

/// From points that have been measured already, each with its side and temperature, as when scans are joined.
pub fn critical_temperature(
    model: &Model,
    points: &[(usize, f64, Observables)],
) -> Option<(Estimate, Vec<Crossing>)> {
    let sides = std::collections::BTreeSet::from_iter(points.iter().map(|point| point.0));
    let curve = |&side: &usize| {
        Curve::new(
            model,
            side,
            points
                .iter()
                .filter(|point| point.0 == side)
                .map(|point| (point.1, &point.2)),
        )
    };
    let curves = Vec::from_iter(sides.iter().skip(sides.len().saturating_sub(3)).map(curve));
    let [_, centre, _] = bracket(curves.first()?, curves.last()?)?;
    locate(model, &curves, centre, 0.0).map(|found| (found.temperature, found.crossings))
}

/// Where order ends, by two sizes: the last temperature that is clearly below, a guess, and the first clearly above.
pub(super) fn bracket(small: &Curve, large: &Curve) -> Option<[f64; 3]> {
    let lead = |datum: &Datum| {
        let other = large
            .data
            .iter()
            .find(|other| other.temperature == datum.temperature)?;
        Some((
            datum.temperature,
            other.value - datum.value,
            (other.value - datum.value) / libm::hypot(other.error, datum.error),
        ))
    };
    let leads: Vec<(f64, f64, f64)> = small.data.iter().filter_map(lead).collect();
    let votes = |part: &[(f64, f64, f64)]| {
        part.iter()
            .map(|lead| lead.2.clamp(-CLEAR, CLEAR))
            .sum::<f64>()
    };
    let split =
        (1..leads.len()).max_by(|&a, &b| votes(&leads[..a]).total_cmp(&votes(&leads[..b])))?;
    let below = leads[..split].iter().rfind(|lead| lead.2 > CLEAR)?;
    let above = leads[split..].iter().find(|lead| lead.2 < -CLEAR)?;
    let (last, next) = (leads[split - 1], leads[split]);
    Some([
        below.0,
        last.0 + (next.0 - last.0) * (last.1 / (last.1 - next.1)).clamp(0.0, 1.0),
        above.0,
    ])
}

/// A parabola, or through two points a line, fitted to a curve near a temperature.
struct Fit {
    data: Vec<Datum>,
    centre: f64,
    /// Orthonormal polynomials under the data's weights, by rising power.
    basis: Vec<[f64; 3]>,
    /// Whether the errors at different temperatures may all lean one way.
    is_correlated: bool,
}

impl Fit {
    /// Takes the data within `reach`, and at least the three nearest.
    fn new(curve: &Curve, centre: f64, reach: f64, is_correlated: bool) -> Option<Self> {
        let (mut data, distance) = (curve.data.clone(), |datum: &Datum| {
            (datum.temperature - centre).abs()
        });
        data.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        data.truncate(
            data.iter()
                .filter(|datum| distance(datum) <= reach)
                .count()
                .max(3),
        );
        let mut fit = Self {
            data,
            centre,
            basis: Vec::new(),
            is_correlated,
        };
        for power in 0..fit.data.len().min(3) {
            let mut next: [f64; 3] = std::array::from_fn(|k| f64::from(k == power));
            for earlier in &fit.basis {
                let part = fit.product(&next, earlier);
                next = std::array::from_fn(|k| next[k] - part * earlier[k]);
            }
            let norm = fit.product(&next, &next).sqrt();
            fit.basis.push(next.map(|term| term / norm));
        }
        (fit.data.len() >= 2).then_some(fit)
    }

    fn at(&self, [a, b, c]: &[f64; 3], temperature: f64) -> f64 {
        a + (b + c * (temperature - self.centre)) * (temperature - self.centre)
    }

    fn product(&self, first: &[f64; 3], second: &[f64; 3]) -> f64 {
        self.data
            .iter()
            .map(|datum| {
                self.at(first, datum.temperature) * self.at(second, datum.temperature)
                    / datum.error.powi(2)
            })
            .sum()
    }

    /// Some linear function of the fitted polynomial, and its error.
    fn read(&self, of: impl Fn(&[f64; 3]) -> f64) -> (f64, f64) {
        let weight = |datum: &Datum| {
            self.basis
                .iter()
                .map(|p| of(p) * self.at(p, datum.temperature))
                .sum::<f64>()
                / datum.error.powi(2)
        };
        let errors = self
            .data
            .iter()
            .map(|datum| (weight(datum) * datum.error).abs());
        let error = if self.is_correlated {
            errors.sum()
        } else {
            errors.fold(0.0, libm::hypot)
        };
        (
            self.data
                .iter()
                .map(|datum| weight(datum) * datum.value)
                .sum(),
            error,
        )
    }

    fn value(&self, temperature: f64) -> (f64, f64) {
        self.read(|polynomial| self.at(polynomial, temperature))
    }

    fn slope(&self, temperature: f64) -> (f64, f64) {
        self.read(|[_, b, c]| b + 2.0 * c * (temperature - self.centre))
    }
}

/// Where two fits meet, and what an error of each moves that by.
struct Meeting {
    temperature: f64,
    shifts: [f64; 2],
    /// The difference of their slopes.
    steepness: f64,
    /// How far from it the data lie.
    span: f64,
}

fn meet(small: &Fit, large: &Fit) -> Option<Meeting> {
    let span = large
        .data
        .iter()
        .map(|datum| (datum.temperature - large.centre).abs())
        .fold(0.0, f64::max);
    let (mut temperature, mut within) = (large.centre, large.centre);
    // Newton's method, which beyond the data follows the tangent.
    for _ in 0..8 {
        within = temperature.clamp(large.centre - span, large.centre + span);
        temperature = within
            - (large.value(within).0 - small.value(within).0)
                / (large.slope(within).0 - small.slope(within).0);
    }
    let ((small_slope, small_error), (large_slope, large_error)) =
        (small.slope(within), large.slope(within));
    let steepness = small_slope - large_slope;
    let shifts = [small, large].map(|fit| fit.value(temperature).1 / steepness);
    (steepness > CLEAR * libm::hypot(small_error, large_error) && temperature.is_finite())
        .then_some(Meeting {
            temperature,
            shifts,
            steepness,
            span: span + (temperature - large.centre).abs(),
        })
}

pub(super) struct Critical {
    pub temperature: Estimate,
    /// The part of its error that longer runs would shrink.
    pub noise: f64,
    pub crossings: Vec<Crossing>,
}

/// From the data near `centre` of the last three curves, or of two. Where that is too rough to show their
/// slopes, it reaches further.
pub(super) fn locate(model: &Model, curves: &[Curve], centre: f64, reach: f64) -> Option<Critical> {
    [reach, 0.03 * centre, 0.1 * centre, 0.25 * centre]
        .into_iter()
        .find_map(|reach| locate_within(model, curves, centre, reach))
}

fn locate_within(model: &Model, curves: &[Curve], centre: f64, reach: f64) -> Option<Critical> {
    let Exponents {
        inverse_nu,
        omega,
        amplitude,
        distrust,
    } = Exponents::of(model);
    let fit = |curve: &Curve| Fit::new(curve, centre, reach, model.disorder.is_drawn());
    let power = |curve: &Curve, exponent: f64| libm::pow(curve.side as f64, exponent);
    let offset = |small: &Curve, large: &Curve| power(small, -omega) - power(large, -omega);
    let drift = |small: &Curve, large: &Curve| {
        offset(small, large) / (power(large, inverse_nu) - power(small, inverse_nu))
    };
    // A parabola follows a cumulant only where that bends little. Otherwise the crossing is somewhere among the data.
    let misfit = |large: &Curve, meeting: &Meeting| {
        let bend = meeting.span / meeting.temperature * power(large, inverse_nu) / 1.5;
        meeting.span / 4.0 * bend.powi(3).min(1.0)
    };
    let crossing = |small: &Curve, large: &Curve, meeting: &Meeting| Crossing {
        sizes: [small.side, large.side],
        temperature: Estimate {
            mean: meeting.temperature,
            error: Some(
                meeting
                    .shifts
                    .into_iter()
                    .fold(misfit(large, meeting), libm::hypot),
            ),
        },
    };
    let [.., middle, large] = curves else {
        return None;
    };
    let last = meet(&fit(middle)?, &fit(large)?)?;
    let earlier = curves
        .iter()
        .rev()
        .nth(2)
        .and_then(|small| Some((small, meet(&fit(small)?, &fit(middle)?)?)));
    let mut crossings = vec![crossing(middle, large, &last)];
    let (mean, noise, doubt) = match earlier {
        None => (
            last.temperature,
            libm::hypot(last.shifts[0], last.shifts[1]),
            amplitude * offset(middle, large) / last.steepness,
        ),
        Some((small, first)) => {
            crossings.insert(0, crossing(small, middle, &first));
            let lever = drift(middle, large) / (drift(small, middle) - drift(middle, large));
            let correction = lever * (last.temperature - first.temperature);
            // The middle size stands in both crossings, and moves them apart.
            let shifts = [
                lever * first.shifts[0],
                lever * first.shifts[1] + (1.0 + lever) * last.shifts[0],
                (1.0 + lever) * last.shifts[1],
            ];
            (
                last.temperature + correction,
                shifts.into_iter().fold(0.0, libm::hypot),
                distrust * correction,
            )
        }
    };
    Some(Critical {
        temperature: Estimate {
            mean,
            error: Some(
                [noise, doubt]
                    .into_iter()
                    .fold(misfit(large, &last), libm::hypot),
            ),
        },
        noise,
        crossings,
    })
}
