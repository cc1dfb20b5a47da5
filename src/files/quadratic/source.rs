//! Where a quadratic model comes from.

use super::read::{ReadOptions, clamp_is_on};
use crate::files::paths::Paths;
use crate::quadratic::{Clamp, Model, Terms};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A model's objective, its sense and its restrictions, each from a file or as values.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The function to be searched or sampled.
    pub objective: Objective,
    /// Whether greater values are better. With none, the objective's own convention holds.
    pub maximize: Option<bool>,
    /// Variables to hold, besides any that the objective's model holds already.
    pub clamp: Option<Clamps>,
    /// Groups to add likewise.
    pub constraints: Option<Constraints>,
}

/// Where a model's terms come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Objective {
    /// A file in any [`Format`](crate::quadratic::Format).
    File {
        /// The file.
        path: PathBuf,
        /// What the file does not say about itself.
        options: ReadOptions,
    },
    /// Arrays, from which the model is made for each run.
    Terms(Terms),
    /// A model that has been made already. Runs share its terms with it.
    Model(#[serde(with = "crate::quadratic::stored")] Model),
}

/// Variables that are held at a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Clamps {
    /// A table with a variable's id and its value in each row.
    File(PathBuf),
    /// The two columns of such a table.
    Values {
        /// The variables' ids.
        ids: Vec<i64>,
        /// The value of each: -1 or 1 for spins, and 0 or 1 for bits.
        values: Vec<f64>,
    },
}

/// Groups that every state obeys.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Constraints {
    /// Lines of `one-hot` or `permutation`, followed by ids.
    File(PathBuf),
    /// The variables' ids, group by group.
    Groups {
        /// Groups in which exactly one variable is 1.
        one_hot: Vec<Vec<i64>>,
        /// Square arrays, row by row, with exactly one 1 in each row and column.
        permutations: Vec<Vec<i64>>,
    },
}

impl Source {
    /// An objective with its own sense, and no further restrictions.
    pub fn new(objective: Objective) -> Self {
        Self {
            objective,
            maximize: None,
            clamp: None,
            constraints: None,
        }
    }

    /// A file that describes itself.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::new(Objective::File {
            path: path.into(),
            options: ReadOptions::default(),
        })
    }

    /// Makes the model.
    pub fn read(&self, paths: &mut Paths) -> Result<Model> {
        let mut model = match &self.objective {
            Objective::File { path, options } => Model::read(&paths.input(path), options)?,
            Objective::Terms(terms) => terms.model()?,
            Objective::Model(model) => model.clone(),
        };
        if let Some(maximize) = self.maximize {
            model.maximize = maximize;
        }
        if let Some(clamps) = &self.clamp {
            clamps.add_to(&mut model, paths)?;
        }
        if let Some(constraints) = &self.constraints {
            constraints.add_to(&mut model, paths)?;
        }
        Ok(model)
    }
}

impl From<Model> for Source {
    fn from(model: Model) -> Self {
        Self::new(Objective::Model(model))
    }
}

impl Clamps {
    fn add_to(&self, model: &mut Model, paths: &mut Paths) -> Result<()> {
        match self {
            Self::File(path) => model.read_clamps(&paths.input(path)),
            Self::Values { ids, values } => add_clamps(model, ids, values),
        }
    }
}

fn add_clamps(model: &mut Model, ids: &[i64], values: &[f64]) -> Result<()> {
    if ids.len() != values.len() {
        return Err(Error::must_be("clamp", "one value for each variable"));
    }
    for (&id, &value) in ids.iter().zip(values) {
        let variable = index_of(model, id, "clamp")?;
        let is_on = clamp_is_on(model.domain(), value)
            .map_err(|reason| Error::unusable("clamp", reason))?;
        model.restrictions.clamps.push(Clamp { variable, is_on });
    }
    Ok(())
}

impl Constraints {
    fn add_to(&self, model: &mut Model, paths: &mut Paths) -> Result<()> {
        match self {
            Self::File(path) => model.read_constraints(&paths.input(path))?,
            Self::Groups {
                one_hot,
                permutations,
            } => {
                for group in one_hot {
                    let members = indices_of(model, group)?;
                    model.restrictions.one_hot.push(members);
                }
                for square in permutations {
                    let members = indices_of(model, square)?;
                    model.restrictions.permutations.push(members);
                }
            }
        }
        Ok(())
    }
}

fn indices_of(model: &Model, group: &[i64]) -> Result<Vec<usize>> {
    let ids = group.iter();
    ids.map(|&id| index_of(model, id, "constraints")).collect()
}

/// A variable's index, or an error that blames `option`.
fn index_of(model: &Model, id: i64, option: &str) -> Result<usize> {
    model
        .index_of(id)
        .ok_or_else(|| Error::unusable(option, format!("the model has no variable {id}")))
}
