//! A model as the user states it: declarations, and formulas as text.
//!
//! Nothing here knows where a description came from. An error names the entry at fault, and a reader
//! of files can turn that into a line number.

use super::model::Variable;
use crate::formula::{Bounds, Definition};
use crate::text::excerpt;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Up to this magnitude, whole numbers stay exact in f64 and have room between them.
const MAX_INTEGER: f64 = 1e12;
/// The largest magnitude of a real variable's bound or start.
const MAX_REAL: f64 = 1e100;

/// Everything that defines a model but its data. docs/formulas.md explains each key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Description {
    /// The formula of a log density, which need not be normalised.
    pub log_density: Option<String>,
    /// A formula of the data's columns, which is summed over the rows and added to the log density.
    pub log_likelihood: Option<String>,
    /// The formula of a cost, in place of a density.
    pub cost: Option<String>,
    /// Lists of the variables that move together under Gibbs sampling.
    pub blocks: Vec<Vec<String>>,
    /// The variables by name, in the order in which results have them.
    pub variables: IndexMap<String, Declaration>,
    /// Names for numbers, arrays and formulas, each of which may use those before it.
    #[serde(alias = "constants")]
    pub define: IndexMap<String, Definition>,
    /// For a variable, vector or element, its distribution given all others.
    pub conditionals: IndexMap<String, String>,
}

/// One variable, or a vector of them if it has a `size`. By default it is one real number with no bounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Declaration {
    /// The least value, inclusive.
    pub min: Option<PerElement>,
    /// The greatest value, inclusive.
    pub max: Option<PerElement>,
    /// The value near which the chains begin.
    pub start: Option<PerElement>,
    /// The number of elements of a vector.
    pub size: Option<usize>,
    /// Whether it takes whole values only.
    pub integer: bool,
}

/// A number that all elements of a vector share, or a number for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or one for each element")]
pub enum PerElement {
    /// The number of every element.
    Shared(f64),
    /// The numbers of the elements, in order.
    Listed(Vec<f64>),
}

impl Declaration {
    pub(super) fn is_vector(&self) -> bool {
        self.size.is_some()
    }

    pub(super) fn element_count(&self) -> usize {
        self.size.unwrap_or(1)
    }

    /// Checks the numbers of one element, and makes its variable.
    pub(super) fn element(&self, name: &str, index: usize) -> Result<Variable, String> {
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

/// A place in a [`Description`].
pub(crate) enum Entry {
    LogDensity,
    LogLikelihood,
    Cost,
    /// A block, by its index in the list of blocks.
    Block(
        #[cfg_attr(
            not(feature = "files"),
            expect(dead_code, reason = "only a file has lines to point to")
        )]
        usize,
    ),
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
pub(crate) struct DescriptionError {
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
