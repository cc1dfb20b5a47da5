//! Distances between points, as TSPLIB and plain tables define them.

/// The mean radius of the WGS 84 ellipsoid, in kilometres.
const EARTH_RADIUS: f64 = 6_371.008_8;
/// TSPLIB's own values, on which its optima rest.
const TSPLIB_RADIUS: f64 = 6_378.388;
#[expect(clippy::approx_constant, reason = "TSPLIB defines it so")]
const TSPLIB_PI: f64 = 3.141_592;

/// x, y, z. In two dimensions z is 0.
pub(super) type Point = [f64; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(super) enum Rule {
    /// Unrounded.
    Euclidean,
    /// Kilometres, between points on a sphere of the Earth's radius.
    GreatCircle,
    /// EUC_2D and EUC_3D.
    Rounded,
    Ceiling,
    /// ATT.
    Pseudo,
    Manhattan,
    Maximum,
    /// Between points (latitude, longitude, 0) in TSPLIB's radians.
    Geo,
}

impl Rule {
    pub fn distance(self, a: &Point, b: &Point) -> f64 {
        let [x, y, z] = offset(a, b);
        match self {
            Self::Euclidean => square(a, b).sqrt(),
            Self::GreatCircle => {
                2.0 * EARTH_RADIUS
                    * libm::asin((square(a, b).sqrt() / (2.0 * EARTH_RADIUS)).min(1.0))
            }
            Self::Rounded => self.cost(a, b, 1.0) as f64,
            Self::Ceiling => square(a, b).sqrt().ceil(),
            Self::Pseudo => (square(a, b) / 10.0).sqrt().ceil(),
            Self::Manhattan => (x.abs() + y.abs() + z.abs() + 0.5).floor(),
            Self::Maximum => (x.abs().max(y.abs()).max(z.abs()) + 0.5).floor(),
            Self::Geo => {
                let (q1, q2, q3) = (libm::cos(y), libm::cos(x), libm::cos(a[0] + b[0]));
                let cosine = (0.5 * ((1.0 + q1) * q2 - (1.0 - q1) * q3)).clamp(-1.0, 1.0);
                (TSPLIB_RADIUS * libm::acos(cosine) + 1.0).floor()
            }
        }
    }

    /// The distance as a whole number of units. The two usual rules take no call.
    #[inline(always)]
    pub fn cost(self, a: &Point, b: &Point, unit: f64) -> i64 {
        match self {
            Self::Rounded | Self::Euclidean => (square(a, b).sqrt() * unit + 0.5) as i64,
            _ => (self.distance(a, b) * unit + 0.5) as i64,
        }
    }

    pub fn is_whole(self) -> bool {
        !matches!(self, Self::Euclidean | Self::GreatCircle)
    }

    /// A place in space whose straight distances to others are close to this rule's, in its units.
    pub fn embed(self, point: &Point) -> Point {
        match self {
            Self::Geo => on_sphere(point[0], point[1], TSPLIB_RADIUS),
            Self::Pseudo => point.map(|coordinate| coordinate / 10f64.sqrt()),
            _ => *point,
        }
    }
}

#[inline(always)]
fn offset(a: &Point, b: &Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn square(a: &Point, b: &Point) -> f64 {
    let [x, y, z] = offset(a, b);
    x * x + y * y + z * z
}

/// A point for [`Rule::GreatCircle`], from degrees.
pub(super) fn on_earth(latitude: f64, longitude: f64) -> Point {
    on_sphere(latitude.to_radians(), longitude.to_radians(), EARTH_RADIUS)
}

fn on_sphere(latitude: f64, longitude: f64, radius: f64) -> Point {
    let parallel = radius * libm::cos(latitude);
    [
        parallel * libm::cos(longitude),
        parallel * libm::sin(longitude),
        radius * libm::sin(latitude),
    ]
}

/// Degrees from TSPLIB's DDD.MM.
pub(super) fn geo_degrees(coordinate: f64) -> f64 {
    coordinate.trunc() + 5.0 * coordinate.fract() / 3.0
}

/// A point for [`Rule::Geo`], from TSPLIB's DDD.MM.
pub(super) fn geo_point(latitude: f64, longitude: f64) -> Point {
    [
        TSPLIB_PI * geo_degrees(latitude) / 180.0,
        TSPLIB_PI * geo_degrees(longitude) / 180.0,
        0.0,
    ]
}

/// The least and greatest coordinates on each axis.
pub(super) fn bounds<'a>(points: impl IntoIterator<Item = &'a Point>) -> [Point; 2] {
    points.into_iter().fold(
        [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]],
        |[low, high], point| {
            [
                std::array::from_fn(|axis| low[axis].min(point[axis])),
                std::array::from_fn(|axis| high[axis].max(point[axis])),
            ]
        },
    )
}
