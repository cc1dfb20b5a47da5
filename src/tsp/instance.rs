//! Cities and the distances between them, exactly as the user gave them.

use super::rule::{Point, Rule, on_earth};
use crate::Result;
use crate::error::require;
use crate::files::input::Table;
use serde::Serialize;
use std::fmt;
use std::path::PathBuf;

pub(super) const MAX_CITIES: usize = 20_000_000;
pub(super) const MAX_MATRIX_CITIES: usize = 8_000;
/// Rounded distances and their sums stay exact, and squares finite.
pub(super) const MAX_ROUNDED_COORDINATE: f64 = 1e11;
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
        let number = text
            .parse()
            .ok()
            .filter(|number: &i64| number.to_string() == text);
        number.map_or_else(|| Self::Name(text.into()), Self::Number)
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

#[derive(Serialize)]
pub(super) enum Distances {
    Points {
        points: Vec<Point>,
        rule: Rule,
    },
    /// From the row's city to the column's. The diagonal is zero.
    Matrix(Vec<f64>),
}

/// The table that an instance came from, kept so that its columns can be written again.
pub(super) struct Source {
    pub table: Table,
    pub headings: Vec<String>,
    pub id_column: Option<usize>,
    pub coordinates: Vec<usize>,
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
    pub(super) geographic: bool,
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
        require!(
            points
                .as_flattened()
                .iter()
                .all(|coordinate| coordinate.abs() <= MAX_MAGNITUDE),
            "coordinates must be finite numbers within +-{MAX_MAGNITUDE:e}"
        );
        let map = points.iter().map(|point| [point[0], point[1]]).collect();
        let points: Vec<_> = points
            .iter()
            .map(|point| [point[0], point[1], if D == 3 { point[D - 1] } else { 0.0 }])
            .collect();
        let description = format!("{D}D points");
        Ok(Self {
            map,
            ..Self::new(
                points.len(),
                Distances::Points {
                    points,
                    rule: Rule::Euclidean,
                },
                description,
            )
        })
    }

    /// Places as `[latitude, longitude]` in degrees, at great-circle distances in kilometres.
    pub fn from_places(places: &[[f64; 2]]) -> Result<Self> {
        require!(
            places
                .iter()
                .all(|place| place[0].abs() <= 90.0 && place[1].abs() <= 360.0),
            "latitudes must lie within +-90 degrees, and longitudes within +-360"
        );
        let turned: Vec<_> = places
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
            ..Self::from_points(&turned)?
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
        distances
            .iter_mut()
            .step_by(cities + 1)
            .for_each(|diagonal| *diagonal = 0.0);
        if let Some(at) = distances
            .iter()
            .position(|distance| distance.is_nan() || distance.abs() > MAX_MAGNITUDE)
        {
            let (row, column) = (at / cities + 1, at % cities + 1);
            require!(
                false,
                "row {row}, column {column} is {}; to forbid an edge, give it a large number",
                distances[at]
            );
        }
        let mut instance = Self::new(
            cities,
            Distances::Matrix(distances),
            "distance matrix".into(),
        );
        if !instance.is_symmetric() {
            instance.description.insert_str(0, "asymmetric ");
        }
        Ok(instance)
    }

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
        match &self.distances {
            _ if from == to => 0.0,
            Distances::Points { points, rule } => rule.distance(&points[from], &points[to]),
            Distances::Matrix(matrix) => matrix[from * self.cities() + to],
        }
    }

    /// The length of a tour, or of an `open` path, through cities in this order.
    pub fn length(&self, order: &[usize], open: bool) -> f64 {
        let closing = order
            .last()
            .zip(order.first())
            .filter(|_| !open)
            .map(|(&last, &first)| self.distance(last, first));
        order
            .windows(2)
            .map(|pair| self.distance(pair[0], pair[1]))
            .chain(closing)
            .fold(0.0, |sum, edge| sum + edge)
    }

    pub(super) fn is_symmetric(&self) -> bool {
        let mirrored =
            |from: usize| (0..from).all(|to| self.distance(from, to) == self.distance(to, from));
        matches!(self.distances, Distances::Points { .. }) || (0..self.cities()).all(mirrored)
    }
}
