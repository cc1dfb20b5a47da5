//! Where an instance comes from.

use crate::Array;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Where the cities and their distances come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Source {
    /// See [`Instance::read`](crate::tsp::Instance::read).
    File {
        /// The file.
        path: PathBuf,
        /// How to understand it.
        options: ReadOptions,
    },
    /// See [`Instance::from_array`](crate::tsp::Instance::from_array).
    Array {
        /// Points or distances.
        array: Array<f64>,
        /// How to understand them.
        options: ReadOptions,
    },
    /// See [`Instance::from_columns`](crate::tsp::Instance::from_columns).
    Table {
        /// The table's columns, from left to right.
        columns: Vec<Column>,
        /// How to understand them.
        options: ReadOptions,
    },
}

/// What a table or array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// A row for each city.
    Points,
    /// The distance from each row's city to each column's.
    Matrix,
}

/// Needed only where the input leaves doubt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// What a table or array holds.
    pub format: Option<Format>,
    /// A heading for each column of a table of points, in place of its own: `id`, `name`, `x`,
    /// `y`, `z`, `lat`, `lon`, or anything else for a column that plays no part.
    pub columns: Option<Vec<String>>,
}

/// A column of a table in memory, such as a data frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// What a file would have in its header.
    pub heading: String,
    /// One for each row.
    pub cells: Cells,
}

impl Column {
    /// These cells under a heading.
    pub fn new(heading: impl Into<String>, cells: Cells) -> Self {
        Self {
            heading: heading.into(),
            cells,
        }
    }
}

/// The contents of a [`Column`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cells {
    /// Real numbers. NaN stands for a missing one.
    Numbers(#[serde(with = "crate::bytes")] Vec<f64>),
    /// Whole numbers, which stay exact as ids.
    Integers(#[serde(with = "crate::bytes")] Vec<i64>),
    /// Text, which may spell numbers. It is empty where a value is missing.
    Text(Vec<String>),
}
