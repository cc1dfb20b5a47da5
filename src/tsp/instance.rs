//! Cities and the distances between them, exactly as the user gave them.

use super::geometry::point::Point;
use super::geometry::rule::{Rule, on_earth};
use crate::error::require;
use crate::files::input::Table;
use crate::{Error, Result};
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

/// The most cities with coordinates. The search needs about 500 bytes for each.
pub(super) const MAX_CITIES: usize = 20_000_000;
/// The most cities in a matrix, which then takes 512 MB.
pub(super) const MAX_MATRIX_CITIES: usize = 8_000;
/// The greatest coordinate under a rule that rounds. Distances and their sums then stay exact.
pub(super) const MAX_ROUNDED_COORDINATE: f64 = 1e11;
/// The greatest coordinate or distance of any kind. Squares and sums then stay finite.
pub(super) const MAX_MAGNITUDE: f64 = 1e100;

/// What the user calls a city.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Id {
    /// A whole number; for a table with no ids, the row's number from 1.
    Number(i64),
    /// Any other text.
    Name(String),
}

impl From<&str> for Id {
    /// Only text that a number prints as becomes one, so "007" keeps its zeros.
    fn from(text: &str) -> Self {
        match text.parse::<i64>() {
            Ok(number) if number.to_string() == text => Self::Number(number),
            _ => Self::Name(text.into()),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Name(name) => name.fmt(out),
        }
    }
}

/// How far apart the cities are. Its serialised form is part of a checkpoint's identity.
#[derive(Serialize)]
pub(super) enum Distances {
    /// Each city has a point, and the rule measures between them.
    Points { points: Vec<Point>, rule: Rule },
    /// Row-major distances from the row's city to the column's. The diagonal is zero.
    Matrix(Vec<f64>),
}

/// The table that an instance came from, kept so that its columns can be written again.
pub(super) struct Source {
    pub table: Table,
    pub headings: Vec<String>,
    pub id_column: Option<usize>,
    /// The columns that hold coordinates.
    pub coordinates: Vec<usize>,
}

/// Where a tour begins and ends, as indices of cities.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends {
    /// Whether the tour is a path that does not return to its start.
    pub open: bool,
    pub from: Option<usize>,
    pub to: Option<usize>,
}

/// A travelling salesman problem. Cities are indexed from 0 in the order given.
pub struct Instance {
    pub(super) name: String,
    pub(super) ids: Vec<Id>,
    pub(super) distances: Distances,
    /// Edges that every tour must have; in an asymmetric instance, in this direction.
    pub(super) fixed: Vec<[usize; 2]>,
    /// Where to draw the cities, if that is known: x and y, or longitude and latitude in degrees.
    pub(super) map: Vec<[f64; 2]>,
    /// Whether the map holds longitudes and latitudes.
    pub(super) geographic: bool,
    /// The file that the instance was read from.
    pub(super) path: Option<PathBuf>,
    pub(super) source: Option<Source>,
    /// How the input was understood, in a few words.
    pub(super) description: String,
    pub(super) warnings: Vec<String>,
}

impl Instance {
    /// Points in two or three dimensions, at their unrounded Euclidean distances.
    pub fn from_points<const D: usize>(points: &[[f64; D]]) -> Result<Self> {
        const { assert!(D == 2 || D == 3, "points have two or three coordinates") };
        require!(
            (1..=MAX_CITIES).contains(&points.len()),
            "an instance has 1 to {MAX_CITIES} cities"
        );
        let coordinates = points.as_flattened();
        require!(
            coordinates.iter().all(|value| value.abs() <= MAX_MAGNITUDE),
            "coordinates must be finite numbers within +-{MAX_MAGNITUDE:e}"
        );

        let points: Vec<Point> = points.iter().map(in_three_dimensions).collect();
        let cities = points.len();
        let map = points.iter().map(|&[x, y, _]| [x, y]).collect();
        let distances = Distances::Points {
            points,
            rule: Rule::Euclidean,
        };
        Ok(Self {
            map,
            ..Self::new(cities, distances, format!("{D}D points"))
        })
    }

    /// Places as `[latitude, longitude]` in degrees, at great-circle distances in kilometres.
    pub fn from_places(places: &[[f64; 2]]) -> Result<Self> {
        let is_on_earth =
            |&[latitude, longitude]: &[f64; 2]| latitude.abs() <= 90.0 && longitude.abs() <= 360.0;
        require!(
            places.iter().all(is_on_earth),
            "latitudes must lie within +-90 degrees, and longitudes within +-360"
        );

        let map: Vec<_> = places
            .iter()
            .map(|&[latitude, longitude]| [longitude, latitude])
            .collect();
        let points = places
            .iter()
            .map(|&[latitude, longitude]| on_earth(latitude, longitude))
            .collect();
        Ok(Self {
            distances: Distances::Points {
                points,
                rule: Rule::GreatCircle,
            },
            geographic: true,
            description: "latitude and longitude, great-circle kilometres".into(),
            ..Self::from_points(&map)?
        })
    }

    /// Row-major distances from each city to each, symmetric or not. The diagonal is ignored.
    pub fn from_matrix(cities: usize, mut distances: Vec<f64>) -> Result<Self> {
        require!(
            (1..=MAX_MATRIX_CITIES).contains(&cities),
            "a matrix has 1 to {MAX_MATRIX_CITIES} cities, not {cities}"
        );
        require!(
            distances.len() == cities * cities,
            "a matrix of {cities} cities has {} entries",
            cities * cities
        );

        for city in 0..cities {
            distances[city * cities + city] = 0.0;
        }
        for (index, distance) in distances.iter().enumerate() {
            if distance.is_nan() || distance.abs() > MAX_MAGNITUDE {
                let row = index / cities + 1;
                let column = index % cities + 1;
                return Err(Error::Invalid(format!(
                    "row {row}, column {column} is {distance}; to forbid an edge, give it a large number"
                )));
            }
        }

        let distances = Distances::Matrix(distances);
        let mut instance = Self::new(cities, distances, "distance matrix".into());
        if !instance.is_symmetric() {
            instance.description.insert_str(0, "asymmetric ");
        }
        Ok(instance)
    }

    /// An instance with no name and no map, whose cities go by their numbers from 1.
    pub(super) fn new(cities: usize, distances: Distances, description: String) -> Self {
        Self {
            name: String::new(),
            ids: (1..=cities as i64).map(Id::Number).collect(),
            distances,
            fixed: Vec::new(),
            map: Vec::new(),
            geographic: false,
            path: None,
            source: None,
            description,
            warnings: Vec::new(),
        }
    }

    /// The number of cities.
    pub fn cities(&self) -> usize {
        self.ids.len()
    }

    /// Each city's id.
    pub fn ids(&self) -> &[Id] {
        &self.ids
    }

    /// The distance from one city to another, by the input's own rule.
    pub fn distance(&self, from: usize, to: usize) -> f64 {
        if from == to {
            return 0.0;
        }
        match &self.distances {
            Distances::Points { points, rule } => rule.distance(&points[from], &points[to]),
            Distances::Matrix(matrix) => matrix[from * self.cities() + to],
        }
    }

    /// The length of a tour, or of an `open` path, through cities in this order.
    pub fn length(&self, order: &[usize], open: bool) -> f64 {
        let mut length = 0.0;
        for leg in order.windows(2) {
            length += self.distance(leg[0], leg[1]);
        }
        if !open && let [first, .., last] = *order {
            length += self.distance(last, first);
        }
        length
    }

    pub(super) fn is_symmetric(&self) -> bool {
        if let Distances::Points { .. } = self.distances {
            return true;
        }
        (0..self.cities())
            .all(|from| (0..from).all(|to| self.distance(from, to) == self.distance(to, from)))
    }

    /// Whether visiting cities in this order takes every fixed edge, and an open path has its ends.
    pub(super) fn obeys(&self, order: &[usize], ends: Ends) -> bool {
        let first = order[0];
        let last = order[order.len() - 1];
        let has_ends =
            ends.from.is_none_or(|from| from == first) && ends.to.is_none_or(|to| to == last);
        if ends.open && !has_ends {
            return false;
        }
        if self.fixed.is_empty() {
            return true;
        }

        let mut successors = vec![None; order.len()];
        for leg in order.windows(2) {
            successors[leg[0]] = Some(leg[1]);
        }
        if !ends.open {
            successors[last] = Some(first);
        }
        let takes = |from: usize, to: usize| successors[from] == Some(to);
        let is_symmetric = self.is_symmetric();
        self.fixed
            .iter()
            .all(|&[from, to]| takes(from, to) || (is_symmetric && takes(to, from)))
    }
}

/// Pads two coordinates with a zero, and leaves three as they are.
fn in_three_dimensions<const D: usize>(coordinates: &[f64; D]) -> Point {
    let mut point = [0.0; 3];
    point[..D].copy_from_slice(coordinates);
    point
}
