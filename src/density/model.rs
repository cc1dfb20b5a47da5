//! A model with its formulas compiled: its variables, and an energy or conditionals over them.

use crate::formula::{Id, Law, Nodes};
use std::path::{Path, PathBuf};

/// The most variables that may move together. A block's moves grow as the square of its size.
pub(super) const MAX_BLOCK_SIZE: usize = 200;

/// An inclusive interval. Either end may be infinite.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    /// The interval in which a distribution's draws lie.
    pub fn support_of(law: Law) -> Self {
        let (low, high) = law.support();
        Self { low, high }
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// Moves both ends inward to whole numbers.
    pub fn rounded_inward(self) -> Self {
        Self {
            low: self.low.ceil(),
            high: self.high.floor(),
        }
    }

    /// If the two do not meet, the result has `low` above `high`.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
        }
    }
}

/// The distribution of a variable given all the others.
#[derive(Clone)]
pub(super) struct Conditional {
    pub law: Law,
    /// The formulas of the distribution's parameters.
    pub parameters: Vec<Id>,
}

/// One number of the model. In the model's formulas, slot k is the value of variable k.
#[derive(Clone)]
pub(super) struct Variable {
    /// The name as reports show it, such as `x` or `beta[2]`.
    pub name: String,
    /// The bounds of an integer are whole numbers.
    pub bounds: Bounds,
    pub is_integer: bool,
    /// The value near which the user wants the chains to begin.
    pub start: Option<f64>,
    pub conditional: Option<Conditional>,
}

impl Variable {
    /// Whether the bounds cut off part of a distribution.
    pub fn truncates(&self, law: Law) -> bool {
        self.bounds != Bounds::support_of(law)
    }
}

/// Variables, with a density or a cost. It parses from the text of a model's TOML file.
#[derive(Clone)]
pub struct Model {
    /// The graph that holds all of the model's formulas.
    pub(super) nodes: Nodes,
    pub(super) variables: Vec<Variable>,
    /// The cost, or minus the log density. A model of conditionals alone has none.
    pub(super) energy: Option<Id>,
    pub(super) is_cost: bool,
    /// The variables that move together under Gibbs sampling. Each list is in rising order.
    pub(super) blocks: Vec<Vec<usize>>,
    /// The files that the model was read from, which no output may overwrite.
    pub(super) paths: Vec<PathBuf>,
    /// A digest of those files' text, by which a checkpoint recognises its model.
    pub(crate) digest: u64,
}

impl Model {
    /// The variables in the order of the file, with vectors written out as in `beta[0]`.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.variables.iter().map(|variable| variable.name.as_str())
    }

    pub(super) fn has_conditionals(&self) -> bool {
        self.variables
            .iter()
            .any(|variable| variable.conditional.is_some())
    }

    pub(super) fn inputs(&self) -> Vec<Option<&Path>> {
        self.paths.iter().map(|path| Some(path.as_path())).collect()
    }
}
