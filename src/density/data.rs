//! The data that a model's formulas may name.

use crate::error::{Result, require};
use crate::text::excerpt;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Headed columns of equal length, in memory or in a file's table.
pub(crate) trait Columns {
    fn headings(&self) -> &[String];

    fn row_count(&self) -> usize;

    /// The numbers under a heading, or why there are none. Only the columns that a formula names are
    /// asked for, so the others may hold text.
    fn numbers(&self, column: usize) -> std::result::Result<Arc<[f64]>, String>;
}

/// Columns of data in memory. It collects from pairs of a heading and a [`Column`], and has none by default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Data {
    headings: Vec<String>,
    columns: Vec<Column>,
}

/// One column of data. If a formula names it, all its cells must be finite numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Column {
    /// Numbers. True is 1 and false is 0.
    Numbers(#[serde(with = "crate::bytes")] Vec<f64>),
    /// Text, such as labels or dates. It may spell numbers.
    Text(Vec<String>),
}

impl Data {
    /// Adds a column.
    pub fn push(&mut self, heading: impl Into<String>, column: Column) {
        self.headings.push(heading.into());
        self.columns.push(column);
    }

    /// Refuses columns that make no table.
    pub(crate) fn validate(&self) -> Result<()> {
        let rows = self.row_count();
        require!(
            self.headings.len() == self.columns.len()
                && self.columns.iter().all(|column| column.len() == rows),
            "the columns of the data must be of one length"
        );
        require!(rows > 0 || self.columns.is_empty(), "the data has no rows");
        Ok(())
    }
}

impl<H: Into<String>> FromIterator<(H, Column)> for Data {
    fn from_iter<I: IntoIterator<Item = (H, Column)>>(columns: I) -> Self {
        let mut data = Self::default();
        for (heading, column) in columns {
            data.push(heading, column);
        }
        data
    }
}

impl Columns for Data {
    fn headings(&self) -> &[String] {
        &self.headings
    }

    fn row_count(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    fn numbers(&self, column: usize) -> std::result::Result<Arc<[f64]>, String> {
        let cells = &self.columns[column];
        let heading = excerpt(&self.headings[column]);
        let refusal = |row: usize| {
            let cell = excerpt(&cells.text(row));
            format!("the column {heading} has {cell} at index {row}, which is not a finite number")
        };
        (0..cells.len())
            .map(|row| cells.finite_number(row).ok_or_else(|| refusal(row)))
            .collect()
    }
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(cells) => cells.len(),
        }
    }

    fn finite_number(&self, row: usize) -> Option<f64> {
        let number = match self {
            Self::Numbers(numbers) => numbers[row],
            Self::Text(cells) => cells[row].trim().parse().ok()?,
        };
        number.is_finite().then_some(number)
    }

    fn text(&self, row: usize) -> String {
        match self {
            Self::Numbers(numbers) => numbers[row].to_string(),
            Self::Text(cells) => cells[row].clone(),
        }
    }
}
