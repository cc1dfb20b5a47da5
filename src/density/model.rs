//! A model once it has been read.

use crate::formula::{Id, Law, Nodes};
use std::path::{Path, PathBuf};

/// One number of the model. In its formulas, slot k is the value of variable k.
#[derive(Clone)]
pub(super) struct Variable {
    /// As in `x` or `beta[2]`.
    pub name: String,
    /// Inclusive, and whole for an integer.
    pub bounds: (f64, f64),
    pub is_integer: bool,
    pub start: Option<f64>,
    pub conditional: Option<(Law, Vec<Id>)>,
}

/// Variables, with a density or a cost. It parses from the text of a model's TOML file.
#[derive(Clone)]
pub struct Model {
    pub(super) nodes: Nodes,
    pub(super) variables: Vec<Variable>,
    /// The cost, or minus the log density. A model of conditionals alone has none.
    pub(super) energy: Option<Id>,
    pub(super) is_cost: bool,
    /// Variables that move together under Gibbs sampling.
    pub(super) blocks: Vec<Vec<usize>>,
    /// The files that it was read from, and a digest of their text.
    pub(super) paths: Vec<PathBuf>,
    pub(crate) digest: u64,
}

impl Model {
    /// The variables in the order of the file, with vectors written out as in `beta[0]`.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.variables.iter().map(|variable| variable.name.as_str())
    }

    pub(super) fn inputs(&self) -> Vec<Option<&Path>> {
        self.paths.iter().map(|path| Some(path.as_path())).collect()
    }
}
