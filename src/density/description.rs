//! A model as the user states it: declarations, formulas as text, and columns of data.
//!
//! Nothing here knows where a description came from. An error names the entry at fault, and a reader
//! of files can turn that into a line number.

use super::model::{Bounds, Variable};
use crate::text::excerpt;
use indexmap::IndexMap;
use serde::Deserialize;
use std::fmt;
use std::sync::Arc;

/// Up to this magnitude, whole numbers stay exact in f64 and have room between them.
const MAX_INTEGER: f64 = 1e12;
/// The largest magnitude of a real variable's bound or start.
const MAX_REAL: f64 = 1e100;

/// Everything that defines a model but its data. docs/formulas.md explains each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    pub log_density: Option<String>,
    pub log_likelihood: Option<String>,
    pub cost: Option<String>,
    #[serde(default)]
    pub blocks: Vec<Vec<String>>,
    pub variables: IndexMap<String, Declaration>,
    #[serde(default, alias = "constants")]
    pub define: IndexMap<String, toml::Value>,
    #[serde(default)]
    pub conditionals: IndexMap<String, String>,
}

/// One variable, or a vector of them if it has a `size`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Declaration {
    min: Option<PerElement>,
    max: Option<PerElement>,
    start: Option<PerElement>,
    size: Option<usize>,
    #[serde(default)]
    integer: bool,
}

/// A number that all elements of a vector share, or a number for each.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a number, or one for each element")]
enum PerElement {
    Shared(f64),
    Listed(Vec<f64>),
}

impl Declaration {
    pub fn is_vector(&self) -> bool {
        self.size.is_some()
    }

    pub fn element_count(&self) -> usize {
        self.size.unwrap_or(1)
    }

    /// Checks the numbers of one element, and makes its variable.
    pub fn element(&self, name: &str, index: usize) -> Result<Variable, String> {
        let min = self.number_for(self.min.as_ref(), index)?;
        let max = self.number_for(self.max.as_ref(), index)?;
        let start = self.number_for(self.start.as_ref(), index)?;

        let mut bounds = Bounds {
            low: min.unwrap_or(f64::NEG_INFINITY),
            high: max.unwrap_or(f64::INFINITY),
        };
        if self.integer {
            bounds = bounds.rounded_inward();
        }
        self.check(bounds, start)?;

        let name = if self.is_vector() {
            format!("{name}[{index}]")
        } else {
            name.into()
        };
        Ok(Variable {
            name,
            bounds,
            is_integer: self.integer,
            start,
            conditional: None,
        })
    }

    fn number_for(&self, given: Option<&PerElement>, index: usize) -> Result<Option<f64>, String> {
        let count = self.element_count();
        match given {
            None => Ok(None),
            Some(PerElement::Shared(number)) => Ok(Some(*number)),
            Some(PerElement::Listed(numbers)) if numbers.len() == count => Ok(Some(numbers[index])),
            Some(PerElement::Listed(numbers)) => Err(format!(
                "{} numbers are given for a size of {count}",
                numbers.len()
            )),
        }
    }

    fn check(&self, Bounds { low, high }: Bounds, start: Option<f64>) -> Result<(), String> {
        let is_single_integer = self.integer && low == high && low.is_finite();
        let has_values = low < high || is_single_integer;
        if !has_values {
            return Err("min must be below max".into());
        }

        let largest = if self.integer { MAX_INTEGER } else { MAX_REAL };
        let finite_bounds = [low, high].into_iter().filter(|bound| bound.is_finite());
        let mut numbers = finite_bounds.chain(start);
        if numbers.any(|number| number.abs() > largest) {
            return Err(format!("its numbers must lie within +-{largest:e}"));
        }

        if start.is_some_and(|start| !(low..=high).contains(&start)) {
            return Err("start must lie between min and max".into());
        }
        Ok(())
    }
}

/// The data that a model's formulas may name, as headed columns of equal length.
pub(super) trait Columns {
    fn headings(&self) -> &[String];

    fn row_count(&self) -> usize;

    /// The numbers under a heading, or why there are none. Only the columns that a formula names are
    /// asked for, so the others may hold text.
    fn numbers(&self, column: usize) -> Result<Arc<[f64]>, String>;
}

/// A place in a [`Description`].
pub(super) enum Entry {
    LogDensity,
    LogLikelihood,
    Cost,
    /// A block, by its index in the list of blocks.
    Block(usize),
    Variable(String),
    Definition(String),
    Conditional(String),
}

impl Entry {
    pub fn error(self, cause: impl Into<String>) -> DescriptionError {
        DescriptionError {
            entry: Some(self),
            cause: cause.into(),
        }
    }

    fn key(&self) -> &str {
        match self {
            Self::LogDensity => "log_density",
            Self::LogLikelihood => "log_likelihood",
            Self::Cost => "cost",
            Self::Block(_) => "blocks",
            Self::Variable(name) | Self::Definition(name) | Self::Conditional(name) => name,
        }
    }
}

/// Why a description makes no model.
pub(super) struct DescriptionError {
    /// The entry at fault, unless the fault is that something is missing.
    pub entry: Option<Entry>,
    cause: String,
}

impl DescriptionError {
    pub fn incomplete(cause: impl Into<String>) -> Self {
        Self {
            entry: None,
            cause: cause.into(),
        }
    }
}

impl fmt::Display for DescriptionError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(entry) = &self.entry {
            write!(formatter, "{}: ", excerpt(entry.key()))?;
        }
        formatter.write_str(&self.cause)
    }
}
