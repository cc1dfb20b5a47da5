//! The model as a scan's report shows it.

use crate::lattice::model::disorder::Disorder;
use crate::lattice::model::size::Size;
use crate::lattice::model::{Boundary, Geometry, Model};
use serde::{Deserialize, Serialize};

/// A [`Model`] without its size, since the job has the sizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelSettings {
    /// Which sites are neighbours.
    pub geometry: Geometry,
    /// J: positive for a ferromagnet.
    pub coupling: f64,
    /// h: the uniform field.
    pub field: f64,
    /// Periodic or open.
    pub boundary: Boundary,
    /// How J and h vary from place to place, with the seed and the replicas of what is drawn.
    #[serde(flatten)]
    pub disorder: Disorder,
}

impl ModelSettings {
    pub(super) fn of(model: &Model) -> Self {
        Self {
            geometry: model.geometry,
            coupling: model.coupling,
            field: model.field,
            boundary: model.boundary,
            disorder: model.disorder.clone(),
        }
    }

    /// The model of one size.
    pub fn model(&self, size: Size) -> Model {
        Model {
            size,
            geometry: self.geometry,
            coupling: self.coupling,
            field: self.field,
            boundary: self.boundary,
            disorder: self.disorder.clone(),
        }
    }

    /// The model of a single site, for where the size plays no part.
    pub(super) fn sizeless(&self) -> Model {
        self.model(Size::two_dimensional(1, 1))
    }
}
