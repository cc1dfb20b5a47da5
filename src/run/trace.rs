//! A job's trace: a row of numbers for each measurement.

use super::observer::AnyObserver;
use crate::array::Array;
use crate::error::Result;
use crate::memory;
use serde::{Deserialize, Serialize};

/// A whole trace in memory. It is an [`Observer`](crate::Observer) of any job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    columns: Vec<String>,
    /// The rows, end to end.
    #[serde(with = "crate::bytes")]
    values: Vec<f64>,
}

impl Trace {
    /// The names of the columns, which are those of the trace's CSV.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The rows, oldest first. NaN stands where a quantity was not measured.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.columns.len().max(1))
    }

    /// The values of one column, if there is one of this name.
    pub fn column(&self, name: &str) -> Option<Vec<f64>> {
        let index = self.columns.iter().position(|column| column == name)?;
        Some(self.rows().map(|row| row[index]).collect())
    }

    /// Gives up the numbers without copying them, as rows x columns.
    pub fn into_array(self) -> Result<Array<f64>> {
        let shape = vec![self.rows().len(), self.columns.len()];
        Array::new(shape, self.values)
    }

    pub(crate) fn set_columns(&mut self, columns: &[&str]) {
        self.columns = columns.iter().map(|&column| column.to_owned()).collect();
    }

    pub(crate) fn push(&mut self, row: &[f64]) -> Result<()> {
        let grows = self.values.len() + row.len() > self.values.capacity();
        if grows {
            let doubled = 2 * size_of_val(self.values.as_slice());
            memory::ensure_fits(doubled as u128, "the trace")?;
        }
        self.values.extend_from_slice(row);
        Ok(())
    }
}

/// Where a family sends its trace. It drops the rows if no one wants them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tracer<'a> {
    pub(super) observer: Option<&'a dyn AnyObserver>,
}

impl Tracer<'_> {
    /// Whether it is worth measuring for the trace's sake.
    pub fn is_wanted(&self) -> bool {
        self.observer.is_some()
    }

    /// Adds a row, which has a value or NaN for each column.
    pub fn push(&self, row: &[f64]) -> Result<()> {
        match self.observer {
            Some(observer) => observer.trace(row),
            None => Ok(()),
        }
    }
}
