//! What users call their cities, and the way from a list of such ids to a tour.

use crate::text::excerpt;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fmt;

/// What the user calls a city.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a city's id is a whole number or text")]
pub enum Id {
    /// A whole number. An array's cities count from 0, and those of a table with no ids from 1.
    Number(i64),
    /// Any other text.
    Name(String),
}

impl Id {
    pub(crate) fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Name(_) => None,
        }
    }

    /// The number that a name spells. TSPLIB files may pad their numbers with zeros.
    pub(super) fn spelt_number(&self) -> Option<Self> {
        match self {
            Self::Number(_) => None,
            Self::Name(name) => name.parse().ok().map(Self::Number),
        }
    }

    /// The id as a message shows it.
    pub(crate) fn quoted(&self) -> String {
        excerpt(&self.to_string())
    }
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

impl From<i64> for Id {
    fn from(number: i64) -> Self {
        Self::Number(number)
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

/// Finds cities by their ids.
pub(crate) struct CityIndex<'a> {
    ids: &'a [Id],
    lookup: Lookup<'a>,
}

enum Lookup<'a> {
    /// The ids count up from this number, as those of most large instances do.
    Consecutive(i64),
    Hashed(HashMap<&'a Id, usize>),
}

/// Why a list of ids is no tour.
pub(crate) struct TourFault {
    /// The place in the list of the id that is at fault, if one is.
    pub stop: Option<usize>,
    pub cause: String,
}

impl<'a> CityIndex<'a> {
    /// `ids` has each city's id, and no id twice.
    pub fn new(ids: &'a [Id]) -> Self {
        let counts_from = |first: i64| {
            let mut numbered = ids.iter().zip(0..);
            numbered
                .all(|(id, offset)| first.checked_add(offset).map(Id::Number).as_ref() == Some(id))
        };
        let lookup = match ids.first() {
            Some(&Id::Number(first)) if counts_from(first) => Lookup::Consecutive(first),
            _ => Lookup::Hashed(ids.iter().zip(0..).collect()),
        };
        Self { ids, lookup }
    }

    /// The city that has exactly this id.
    pub fn city(&self, id: &Id) -> Option<usize> {
        match &self.lookup {
            Lookup::Consecutive(first) => {
                let city = usize::try_from(id.number()?.checked_sub(*first)?).ok()?;
                (city < self.ids.len()).then_some(city)
            }
            Lookup::Hashed(cities) => cities.get(id).copied(),
        }
    }

    /// The order in which a tour visits the cities. It must name each exactly once.
    pub fn order(&self, tour: &[Id]) -> Result<Vec<usize>, TourFault> {
        let cities = self.ids.len();
        // A closed tour is often written with its first city again at the end.
        let repeats_first = tour.len() == cities + 1 && tour[0] == tour[cities];
        let tour = if repeats_first { &tour[..cities] } else { tour };

        let mut order = Vec::with_capacity(cities);
        let mut is_visited = vec![false; cities];
        for (stop, id) in tour.iter().enumerate() {
            let fault = |predicate: &str| TourFault {
                stop: Some(stop),
                cause: format!("city {} {predicate}", id.quoted()),
            };
            let Some(city) = self.city(id).or_else(|| self.city(&id.spelt_number()?)) else {
                return Err(fault("is not in the instance"));
            };
            if is_visited[city] {
                return Err(fault("is visited twice"));
            }
            is_visited[city] = true;
            order.push(city);
        }
        match is_visited.iter().position(|visited| !visited) {
            Some(city) => Err(TourFault {
                stop: None,
                cause: format!("never visits city {}", self.ids[city].quoted()),
            }),
            None => Ok(order),
        }
    }
}
