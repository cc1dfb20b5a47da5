//! Distances between points, as TSPLIB and plain tables define them.

use super::point::{Point, difference, squared_distance};

/// The mean radius of the WGS 84 ellipsoid, in kilometres.
const EARTH_RADIUS: f64 = 6_371.008_8;
/// The Earth's radius in kilometres as TSPLIB gives it. The published optima rest on this value.
const TSPLIB_RADIUS: f64 = 6_378.388;
#[expect(clippy::approx_constant, reason = "TSPLIB defines it so")]
const TSPLIB_PI: f64 = 3.141_592;
/// TSPLIB's ATT rule divides the squared distance by this.
const ATT_DIVISOR: f64 = 10.0;

/// How the distance between two points is measured.
///
/// The names of the variants are part of a checkpoint's identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) enum Rule {
    /// The straight distance, unrounded.
    Euclidean,
    /// Kilometres along the surface, between points made by [`on_earth`].
    GreatCircle,
    /// TSPLIB's `EUC_2D` and `EUC_3D`: the straight distance, to the nearest whole number.
    Rounded,
    /// TSPLIB's `CEIL_2D`: the straight distance, rounded up.
    Ceiling,
    /// TSPLIB's `ATT`, the pseudo-Euclidean distance.
    Pseudo,
    /// TSPLIB's `MAN_2D` and `MAN_3D`.
    Manhattan,
    /// TSPLIB's `MAX_2D` and `MAX_3D`.
    Maximum,
    /// TSPLIB's `GEO`: whole kilometres, between points made by [`geo_point`].
    Geo,
}

impl Rule {
    pub fn distance(self, a: &Point, b: &Point) -> f64 {
        let [x, y, z] = difference(a, b);
        match self {
            Self::Euclidean => squared_distance(a, b).sqrt(),
            Self::GreatCircle => great_circle_distance(a, b),
            Self::Rounded => self.cost(a, b, 1.0) as f64,
            Self::Ceiling => squared_distance(a, b).sqrt().ceil(),
            Self::Pseudo => (squared_distance(a, b) / ATT_DIVISOR).sqrt().ceil(),
            Self::Manhattan => (x.abs() + y.abs() + z.abs() + 0.5).floor(),
            Self::Maximum => (x.abs().max(y.abs()).max(z.abs()) + 0.5).floor(),
            Self::Geo => geo_distance(a, b),
        }
    }

    /// The distance times `unit`, to the nearest whole number.
    #[inline(always)]
    pub fn cost(self, a: &Point, b: &Point, unit: f64) -> i64 {
        let distance = match self {
            // The two commonest rules are inlined into the caller's loop.
            Self::Rounded | Self::Euclidean => squared_distance(a, b).sqrt(),
            _ => self.distance(a, b),
        };
        (distance * unit + 0.5) as i64
    }

    /// Whether every distance is a whole number.
    pub fn is_whole(self) -> bool {
        !matches!(self, Self::Euclidean | Self::GreatCircle)
    }

    /// Maps a point into a space whose straight distances are close to this rule's, in its units.
    pub fn embed(self, point: &Point) -> Point {
        match self {
            Self::Geo => {
                let [latitude, longitude, _] = *point;
                on_sphere(latitude, longitude, TSPLIB_RADIUS)
            }
            Self::Pseudo => point.map(|coordinate| coordinate / ATT_DIVISOR.sqrt()),
            _ => *point,
        }
    }
}

fn great_circle_distance(a: &Point, b: &Point) -> f64 {
    let diameter = 2.0 * EARTH_RADIUS;
    let chord = squared_distance(a, b).sqrt();
    diameter * libm::asin((chord / diameter).min(1.0))
}

/// The formula of the TSPLIB 95 report, with its names for the three cosines.
fn geo_distance(a: &Point, b: &Point) -> f64 {
    let [latitude_a, longitude_a, _] = *a;
    let [latitude_b, longitude_b, _] = *b;
    let q1 = libm::cos(longitude_a - longitude_b);
    let q2 = libm::cos(latitude_a - latitude_b);
    let q3 = libm::cos(latitude_a + latitude_b);
    let cosine = 0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3);
    let angle = libm::acos(cosine.clamp(-1.0, 1.0));
    (TSPLIB_RADIUS * angle + 1.0).floor()
}

/// A point for [`Rule::GreatCircle`], from degrees.
pub(in crate::tsp) fn on_earth(latitude: f64, longitude: f64) -> Point {
    on_sphere(latitude.to_radians(), longitude.to_radians(), EARTH_RADIUS)
}

/// A point on a sphere around the origin, from radians.
fn on_sphere(latitude: f64, longitude: f64, radius: f64) -> Point {
    let parallel_radius = radius * libm::cos(latitude);
    [
        parallel_radius * libm::cos(longitude),
        parallel_radius * libm::sin(longitude),
        radius * libm::sin(latitude),
    ]
}

/// Converts TSPLIB's DDD.MM, whose decimals are minutes, to degrees.
pub(crate) fn geo_degrees(coordinate: f64) -> f64 {
    coordinate.trunc() + 5.0 * coordinate.fract() / 3.0
}

/// A point for [`Rule::Geo`], from TSPLIB's DDD.MM. It holds latitude and longitude in radians.
pub(crate) fn geo_point(latitude: f64, longitude: f64) -> Point {
    let radians = |coordinate: f64| TSPLIB_PI * geo_degrees(coordinate) / 180.0;
    [radians(latitude), radians(longitude), 0.0]
}
