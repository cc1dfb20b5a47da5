//! The unit of cost for real coordinates, which far outliers must not make coarse.

use crate::tsp::geometry::point::{Point, difference, squared_distance};
use crate::tsp::geometry::rule::Rule;
use crate::tsp::problem::MAX_TOUR_COST;
use crate::tsp::scales::{median, narrow_ratios};

/// The cost of crossing an ordinary map: 12 digits, and 20 million of them fit in 64 bits.
const REAL_SPAN: f64 = (1u64 << 38) as f64;
/// If that leaves fewer units than the first number between near points, they get up to the second.
const MIN_SPACING_UNITS: f64 = 65_536.0;
const WIDE_SPACING_UNITS: f64 = (1 << 24) as f64;
/// About this many pairs of points tell their spacing.
const SAMPLED_PAIRS: usize = 1000;
/// Points this many times as far out as all nearer ones are brought in to the second ratio. Their
/// distances have too few digits to tell the nearer ones apart, and only their direction matters.
const REMOTE_RATIO: f64 = (1u64 << 44) as f64;
const BROUGHT_IN_RATIO: f64 = (1 << 24) as f64;

/// Returns the units of cost in a unit of length, and brings in points that are too remote for any.
///
/// The points are distinct, near ones follow each other, and `span` is the diagonal around them.
pub(super) fn fit(points: &mut [Point], rule: Rule, span: f64) -> f64 {
    let ordinary_unit = REAL_SPAN / span;
    let pairs = points.windows(2).step_by(points.len() / SAMPLED_PAIRS + 1);
    let mut spacings: Vec<f64> = pairs
        .map(|pair| rule.distance(&pair[0], &pair[1]))
        .collect();
    let spacing = median(&mut spacings).unwrap_or(span);
    if spacing == 0.0 || spacing * ordinary_unit >= MIN_SPACING_UNITS {
        return ordinary_unit;
    }

    let centre = middle_point(points);
    if rule == Rule::Euclidean {
        bring_in_remote(points, &centre, spacing);
    }
    // No tour is longer than one that returns to the centre after each point.
    let radii = points.iter().map(|point| rule.distance(point, &centre));
    let longest_tour = 2.0 * radii.sum::<f64>();
    let unit = (MAX_TOUR_COST as f64 / longest_tour).min(WIDE_SPACING_UNITS / spacing);
    unit.max(ordinary_unit).min(f64::MAX)
}

/// The point nearest to the medians of the coordinates.
fn middle_point(points: &[Point]) -> Point {
    let medians: Point = std::array::from_fn(|axis| {
        let mut coordinates: Vec<f64> = points.iter().map(|point| point[axis]).collect();
        median(&mut coordinates).unwrap_or(0.0)
    });
    let remoteness = |point: &Point| squared_distance(point, &medians);
    let nearest = points
        .iter()
        .min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)));
    nearest.copied().unwrap_or(medians)
}

fn bring_in_remote(points: &mut [Point], centre: &Point, spacing: f64) {
    let radius_of = |point: &Point| squared_distance(point, centre).sqrt();
    let mut radii: Vec<f64> = points.iter().map(radius_of).collect();
    narrow_ratios(&mut radii, spacing, REMOTE_RATIO, BROUGHT_IN_RATIO);
    for (point, new_radius) in points.iter_mut().zip(radii) {
        let radius = radius_of(point);
        if new_radius < radius {
            let offset = difference(point, centre);
            *point =
                std::array::from_fn(|axis| centre[axis] + offset[axis] * (new_radius / radius));
        }
    }
}
