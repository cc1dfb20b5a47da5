//! A model as checkpoints of format 1 knew it. The order and the names of the fields make the digest.

use crate::lattice::model::disorder::Disorder;
use crate::lattice::model::size::Size;
use crate::lattice::model::values::Values;
use crate::lattice::model::{Boundary, Geometry, Model};
use crate::{Array, Rule};
use serde::Serialize;

#[derive(Serialize)]
struct Format1Model {
    size: Size,
    geometry: Geometry,
    coupling: f64,
    field: f64,
    boundary: Boundary,
    rule: Rule,
    #[serde(flatten)]
    disorder: Format1Disorder,
}

/// A given array is only named here.
#[derive(Serialize)]
struct Format1Disorder {
    bonds: Option<String>,
    fields: Option<String>,
    field_scale: f64,
    disorder_seed: Option<u64>,
    replicas: Option<u32>,
}

impl From<&Disorder> for Format1Disorder {
    fn from(disorder: &Disorder) -> Self {
        Self {
            bonds: disorder.bonds.as_ref().map(Values::to_string),
            fields: disorder.fields.as_ref().map(Values::to_string),
            field_scale: disorder.field_scale,
            disorder_seed: disorder.seed,
            replicas: disorder.replicas,
        }
    }
}

impl Model {
    /// The model's part of a job's identity in format 1, where the rule belonged to the model.
    pub(crate) fn format_1_identity(&self, rule: Rule) -> impl Serialize {
        let model = Format1Model {
            size: self.size,
            geometry: self.geometry,
            coupling: self.coupling,
            field: self.field,
            boundary: self.boundary,
            rule,
            disorder: Format1Disorder::from(&self.disorder),
        };
        let arrays: Vec<Option<&[f64]>> = self
            .disorder
            .values()
            .map(|values| values.array().map(Array::values))
            .collect();
        (model, arrays)
    }
}
