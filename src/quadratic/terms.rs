//! Models from lists of weights, whose meaning is given beside them.

use super::model::{Domain, Model, check_variable_count};
use crate::error::{Error, Result, require};
use serde::{Deserialize, Serialize};

/// What a list or matrix of weights stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Meaning {
    /// The weights of a graph's edges.
    MaxCut,
    /// Coefficients of variables that are 0 or 1.
    Qubo,
    /// Couplings of spins, with their fields on the diagonal.
    Ising,
}

impl Meaning {
    /// The model that terms `(i, j, weight)` make with this meaning.
    pub(crate) fn model(
        self,
        ids: Vec<i64>,
        offset: f64,
        terms: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Model> {
        match self {
            Self::MaxCut if offset != 0.0 => Err(Error::unusable("offset", "a cut has none")),
            Self::MaxCut => Model::max_cut(ids, terms),
            Self::Qubo => Model::new(Domain::Binary, ids, offset, terms),
            Self::Ising => Model::new(Domain::Spin, ids, offset, terms),
        }
    }
}

/// The entries of a sparse square matrix, as three arrays of one length. Repeated entries add up.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Terms {
    /// What the entries stand for.
    pub meaning: Meaning,
    /// The side of the matrix. The variables' ids count from 0.
    pub variables: usize,
    /// A constant that is added to the objective. A cut has none.
    pub offset: f64,
    /// Each entry's first variable.
    #[serde(with = "crate::bytes")]
    pub rows: Vec<u32>,
    /// Each entry's second variable, which is the first again in a linear term.
    #[serde(with = "crate::bytes")]
    pub columns: Vec<u32>,
    /// Each entry's weight.
    #[serde(with = "crate::bytes")]
    pub weights: Vec<f64>,
}

impl Terms {
    /// A matrix with no entries yet, and no offset.
    pub fn new(meaning: Meaning, variables: usize) -> Self {
        Self {
            meaning,
            variables,
            offset: 0.0,
            rows: Vec::new(),
            columns: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// Checks the entries, and makes their model.
    pub fn model(&self) -> Result<Model> {
        check_variable_count(self.variables)?;
        require!(
            self.rows.len() == self.weights.len() && self.columns.len() == self.weights.len(),
            "every weight needs one row and one column"
        );
        let ids = (0..self.variables as i64).collect();
        let places = self.rows.iter().zip(&self.columns);
        let terms = places
            .zip(&self.weights)
            .map(|((&i, &j), &weight)| (i as usize, j as usize, weight));
        self.meaning.model(ids, self.offset, terms)
    }
}
