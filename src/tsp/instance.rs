//! Cities and the distances between them, exactly as the user gave them.

use super::geometry::point::Point;
use super::geometry::rule::{Rule, on_earth};
use super::id::Id;
use crate::error::require;
use crate::{Error, Result, Warning};
use serde::{Serialize, Serializer};
use std::borrow::Cow;

/// The most cities with coordinates. The search needs about 500 bytes for each.
pub(crate) const MAX_CITIES: usize = 20_000_000;
/// The most cities in a matrix, which then takes 512 MB.
pub(crate) const MAX_MATRIX_CITIES: usize = 8_000;
/// The greatest coordinate under a rule that rounds. Distances and their sums then stay exact.
pub(crate) const MAX_ROUNDED_COORDINATE: f64 = 1e11;
/// The greatest coordinate or distance of any kind. Squares and sums then stay finite.
pub(crate) const MAX_MAGNITUDE: f64 = 1e100;
/// The bounds on degrees. Longitudes may run from 0 to 360, or from -180 to 180.
pub(crate) const MAX_LATITUDE: f64 = 90.0;
pub(crate) const MAX_LONGITUDE: f64 = 360.0;

/// How far apart the cities are.
#[derive(Serialize)]
pub(crate) enum Distances {
    /// Each city has a point, and the rule measures between them.
    Points {
        #[serde(with = "crate::bytes")]
        points: Vec<Point>,
        rule: Rule,
    },
    /// Row-major distances from the row's city to the column's. The diagonal is zero.
    Matrix(#[serde(with = "crate::bytes")] Vec<f64>),
}

/// What cities with no ids of their own go by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbering {
    /// Their indices from 0, as in an array.
    Indices,
    /// Their rows from 1, as in a file.
    Rows,
}

impl Numbering {
    pub fn number(self, city: usize) -> usize {
        match self {
            Self::Indices => city,
            Self::Rows => city + 1,
        }
    }
}

/// The table that an instance came from, kept so that its rows can be given out in visiting order.
pub(crate) trait CityTable: Send + Sync {
    fn headings(&self) -> &[String];

    /// The column that holds the cities' ids, if one does.
    fn id_column(&self) -> Option<usize>;

    fn cell(&self, city: usize, column: usize) -> Cow<'_, str>;
}

/// Where a tour begins and ends, as indices of cities.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends {
    /// Whether the tour is a path that does not return to its start.
    pub open: bool,
    pub from: Option<usize>,
    pub to: Option<usize>,
}

/// A travelling salesman problem. Cities are indexed from 0 in the order given, and in an instance
/// that is made of arrays those indices are their ids.
///
/// It serialises only to make its digest.
#[derive(Serialize)]
pub struct Instance {
    #[serde(skip)]
    pub(crate) name: String,
    #[serde(serialize_with = "serialize_ids")]
    ids: Vec<Id>,
    /// It is absent where the cities have ids of their own.
    #[serde(skip)]
    numbering: Option<Numbering>,
    pub(super) distances: Distances,
    /// Edges that every tour must have; in an asymmetric instance, in this direction.
    pub(crate) fixed: Vec<[usize; 2]>,
    /// Where to draw the cities, if that is known: x and y, or longitude and latitude in degrees.
    #[serde(skip)]
    pub(crate) map: Vec<[f64; 2]>,
    /// Whether the map holds longitudes and latitudes.
    #[serde(skip)]
    pub(crate) geographic: bool,
    #[serde(skip)]
    pub(crate) table: Option<Box<dyn CityTable>>,
    /// How the input was understood, in a few words.
    #[serde(skip)]
    pub(crate) description: String,
    #[serde(skip)]
    pub(crate) warnings: Vec<Warning>,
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

    /// Points of two or else three coordinates, end to end.
    pub(crate) fn from_coordinates(coordinates: &[f64], axes: usize) -> Result<Self> {
        if axes == 2 {
            Self::from_points::<2>(bytemuck::cast_slice(coordinates))
        } else {
            Self::from_points::<3>(bytemuck::cast_slice(coordinates))
        }
    }

    /// Places as `[latitude, longitude]` in degrees, at great-circle distances in kilometres.
    pub fn from_places(places: &[[f64; 2]]) -> Result<Self> {
        let is_on_earth = |&[latitude, longitude]: &[f64; 2]| {
            latitude.abs() <= MAX_LATITUDE && longitude.abs() <= MAX_LONGITUDE
        };
        require!(
            places.iter().all(is_on_earth),
            "latitudes must lie within +-{MAX_LATITUDE} degrees, and longitudes within +-{MAX_LONGITUDE}"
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
    pub fn from_matrix(cities: usize, distances: Vec<f64>) -> Result<Self> {
        Self::from_numbered_matrix(cities, distances, Numbering::Indices)
    }

    /// As [`Self::from_matrix`], with the numbering that its ids and its errors are to have.
    pub(crate) fn from_numbered_matrix(
        cities: usize,
        mut distances: Vec<f64>,
        numbering: Numbering,
    ) -> Result<Self> {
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
                let row = numbering.number(index / cities);
                let column = numbering.number(index % cities);
                return Err(Error::Invalid(format!(
                    "row {row}, column {column} is {distance}; to forbid an edge, give it a large number"
                )));
            }
        }

        let distances = Distances::Matrix(distances);
        let mut instance = Self::new(cities, distances, "distance matrix".into());
        instance.renumber(numbering);
        if !instance.is_symmetric() {
            instance.description.insert_str(0, "asymmetric ");
        }
        Ok(instance)
    }

    /// An instance with no name and no map, whose cities go by their indices.
    pub(crate) fn new(cities: usize, distances: Distances, description: String) -> Self {
        Self {
            name: String::new(),
            ids: (0..cities as i64).map(Id::Number).collect(),
            numbering: Some(Numbering::Indices),
            distances,
            fixed: Vec::new(),
            map: Vec::new(),
            geographic: false,
            table: None,
            description,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn renumber(&mut self, numbering: Numbering) {
        for (city, id) in self.ids.iter_mut().enumerate() {
            *id = Id::Number(numbering.number(city) as i64);
        }
        self.numbering = Some(numbering);
    }

    /// Gives each city an id of its own. No two may be the same.
    pub(crate) fn set_ids(&mut self, ids: Vec<Id>) {
        self.ids = ids;
        self.numbering = None;
    }

    /// Whether the cities go by their indices in an array.
    pub(crate) fn has_indices_as_ids(&self) -> bool {
        self.numbering == Some(Numbering::Indices)
    }

    /// The number of cities.
    pub fn cities(&self) -> usize {
        self.ids.len()
    }

    /// Each city's id.
    pub fn ids(&self) -> &[Id] {
        &self.ids
    }

    /// The ids of cities in this order.
    pub(crate) fn ids_along(&self, order: &[usize]) -> Vec<Id> {
        order.iter().map(|&city| self.ids[city].clone()).collect()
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

/// Ids that are all numbers go as one block of bytes, which is many times faster for a million.
fn serialize_ids<S: Serializer>(ids: &[Id], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    let numbers: Option<Vec<i64>> = ids.iter().map(Id::number).collect();
    match numbers {
        Some(numbers) => crate::bytes::serialize(&numbers, serializer),
        None => ids.serialize(serializer),
    }
}

/// Pads two coordinates with a zero, and leaves three as they are.
fn in_three_dimensions<const D: usize>(coordinates: &[f64; D]) -> Point {
    let mut point = [0.0; 3];
    point[..D].copy_from_slice(coordinates);
    point
}
