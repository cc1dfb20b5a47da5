//! A model with its formulas compiled: its variables, and an energy or conditionals over them.

use crate::Rule;
use crate::formula::{Bounds, Id, Law, Nodes};
use serde::Serialize;

/// The most variables that may move together. A block's moves grow as the square of its size.
pub(super) const MAX_BLOCK_SIZE: usize = 200;

/// The distribution of a variable given all the others.
#[derive(Clone, Serialize)]
pub(super) struct Conditional {
    pub law: Law,
    /// The formulas of the distribution's parameters.
    pub parameters: Vec<Id>,
}

/// One number of the model. In the model's formulas, slot k is the value of variable k.
#[derive(Clone, Serialize)]
pub(super) struct Variable {
    /// The name as reports show it, such as `x` or `beta[2]`. It counts in the digest, since parts
    /// are merged by name.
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
        self.bounds != law.support()
    }
}

/// Variables, with a density or a cost. All that is serialised of it makes its digest.
#[derive(Clone, Serialize)]
pub struct Model {
    /// The graph that holds all of the model's formulas.
    pub(super) nodes: Nodes,
    pub(super) variables: Vec<Variable>,
    /// The cost, or minus the log density. A model of conditionals alone has none.
    pub(super) energy: Option<Id>,
    pub(super) is_cost: bool,
    /// The variables that move together under Gibbs sampling. Each list is in rising order.
    pub(super) blocks: Vec<Vec<usize>>,
    /// A digest of the text that the model was read from, by which a checkpoint of format 1 knows it.
    #[serde(skip)]
    pub(crate) format_1_digest: u64,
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

    /// Conditionals and blocks serve only Gibbs sampling, so a model that has some is meant for that.
    pub(super) fn default_rule(&self) -> Rule {
        if self.has_conditionals() || !self.blocks.is_empty() {
            Rule::Gibbs
        } else {
            Rule::Metropolis
        }
    }
}
