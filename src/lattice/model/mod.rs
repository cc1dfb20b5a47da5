//! The lattice and its energy.
//!
//! This file defines [`Model`] and its bonds. `order` adds what theory knows of its ordered phase,
//! `dynamics` how fast it relaxes, and `weights` the coupling of each bond and the field at each site.

pub(crate) mod disorder;
pub(crate) mod given;
pub(crate) mod size;
pub(crate) mod values;

mod dynamics;
mod format1;
mod order;
mod weights;

pub use size::Size;

use crate::error::require_option;
use crate::lattice::model::disorder::Disorder;
use crate::lattice::model::given::check_strength;
use crate::lattice::model::values::Values;
use crate::{Error, Remedy, Result, Rule};
use serde::{Deserialize, Serialize};
use std::fmt;

const MAX_SIDE: usize = 1 << 30;
/// Up to this size, counts of spins and bonds are exact as f64.
const MAX_SPINS: u128 = 1 << 48;

// About the seconds that one core takes to update one spin, by kernel.
const PACKED_UPDATE_SECONDS: f64 = 3.5e-11;
const SITE_UPDATE_SECONDS: f64 = 1.2e-9;
const CLUSTER_UPDATE_SECONDS: f64 = 2e-9;

/// The place of the step along y in [`Model::directions`].
const ALONG_Y: usize = 1;

/// What lies beyond the lattice's faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Boundary {
    /// The opposite face. Along a side of 1 there are no bonds.
    #[default]
    Periodic,
    /// Nothing: sites on a face have fewer neighbours.
    Open,
}

/// Which sites are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Geometry {
    /// Square or, with three sides, cubic.
    #[default]
    Square,
    /// The square lattice, with bonds from (x, y) to (x + 1, y + 1) too.
    Triangular,
    /// A brick wall: the square lattice, with the bond to (x, y + 1) only where x + y is even.
    Honeycomb,
}

/// E = -sum J s s - sum h s, over nearest neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// The sides.
    pub size: Size,
    /// Which sites are neighbours.
    pub geometry: Geometry,
    /// J: positive for a ferromagnet.
    pub coupling: f64,
    /// h: the uniform field.
    pub field: f64,
    /// Periodic or open.
    pub boundary: Boundary,
    /// How J and h vary from place to place.
    #[serde(flatten)]
    pub disorder: Disorder,
}

impl Model {
    /// The periodic ferromagnet with J = 1 and no field.
    pub fn new(size: Size) -> Self {
        Self {
            size,
            geometry: Geometry::default(),
            coupling: 1.0,
            field: 0.0,
            boundary: Boundary::default(),
            disorder: Disorder::default(),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let size = self.size;
        require_option!(
            size.sides().all(|side| (1..=MAX_SIDE).contains(&side)),
            "size",
            "between 1 and {MAX_SIDE} along each side"
        );
        let spins: u128 = size.sides().map(|side| side as u128).product();
        if spins > MAX_SPINS {
            return Err(Error::Memory(format!(
                "a {size} lattice has more than 2^48 spins"
            )));
        }
        if self.geometry != Geometry::Square && size.depth.is_some() {
            let reason = "triangular and honeycomb lattices have two sides";
            return Err(Error::unusable("size", reason));
        }
        if self.geometry == Geometry::Honeycomb && !self.is_checkerboard() {
            let reason =
                format!("a periodic honeycomb needs even sides, and {size} has an odd one");
            return Err(
                Error::unusable("size", reason).with_remedy(Remedy::set("boundary", "open"))
            );
        }
        check_strength("coupling", self.coupling)?;
        check_strength("field", self.field)?;
        self.disorder.validate(size, self.directions().len())
    }

    /// A copy in which disorder has a seed exactly if it is drawn at random: its own, or the run's.
    pub(crate) fn seeded(&self, run_seed: u64) -> Self {
        let mut model = self.clone();
        model.disorder.seed = if self.disorder.is_drawn() {
            Some(self.disorder.seed.unwrap_or(run_seed))
        } else {
            None
        };
        model
    }

    /// The same model without the names of its arrays, so that its digest does not depend on their files.
    pub(crate) fn without_names(&self) -> Self {
        let mut model = self.clone();
        model.disorder.bonds = self.disorder.bonds.as_ref().map(Values::without_name);
        model.disorder.fields = self.disorder.fields.as_ref().map(Values::without_name);
        model
    }

    /// As in "64x64 triangular lattice, J = 1 x pm:p=0.5, h = 0". A scan has several `sizes`.
    pub(crate) fn describe(&self, sizes: impl fmt::Display) -> String {
        let Disorder {
            bonds,
            fields,
            field_scale,
            seed,
            ..
        } = &self.disorder;
        let geometry = match self.geometry {
            Geometry::Square => "",
            Geometry::Triangular => " triangular",
            Geometry::Honeycomb => " honeycomb",
        };
        let mut text = format!("{sizes}{geometry} lattice, J = {}", self.coupling);
        if let Some(bonds) = bonds {
            text += &format!(" x {bonds}");
        }
        text += &format!(", h = {}", self.field);
        if let Some(fields) = fields {
            text += &format!(" + {field_scale} x {fields}");
        }
        if let Some(seed) = seed {
            text += &format!(", disorder seed {seed}");
        }
        text
    }

    pub(crate) fn has_field(&self) -> bool {
        self.field != 0.0 || self.disorder.fields.is_some()
    }

    /// Whether no bond along an axis joins two sites of one colour.
    fn is_checkerboard(&self) -> bool {
        self.boundary == Boundary::Open || self.size.sides().all(|side| side % 2 == 0)
    }

    /// Whether the multispin kernels, which decide for 32 spins at once, can run the model under this rule.
    pub(crate) fn is_packed(&self, rule: Rule) -> bool {
        let has_uniform_strengths = self.disorder.fields.is_none()
            && self.disorder.bonds.as_ref().is_none_or(Values::are_signs);
        self.geometry == Geometry::Square
            && rule != Rule::Cluster
            && self.is_checkerboard()
            && has_uniform_strengths
    }

    /// About the seconds that one core takes to update one spin. Defaults follow this estimate and
    /// not the clock, so that they are the same on every machine.
    pub(crate) fn update_seconds(&self, rule: Rule) -> f64 {
        if rule == Rule::Cluster {
            CLUSTER_UPDATE_SECONDS
        } else if self.is_packed(rule) {
            PACKED_UPDATE_SECONDS
        } else {
            SITE_UPDATE_SECONDS
        }
    }

    /// The steps in x, y and z from a site along the bonds that it owns. Each bond has one owner.
    pub(crate) fn directions(&self) -> &'static [[usize; 3]] {
        match self.geometry {
            Geometry::Square if self.size.depth.is_some() => &[[1, 0, 0], [0, 1, 0], [0, 0, 1]],
            Geometry::Square | Geometry::Honeycomb => &[[1, 0, 0], [0, 1, 0]],
            Geometry::Triangular => &[[1, 0, 0], [0, 1, 0], [1, 1, 0]],
        }
    }

    /// The other end of a site's bond in one direction, if it has that bond.
    #[inline]
    pub(crate) fn neighbour(&self, [x, y, z]: [usize; 3], direction: usize) -> Option<[usize; 3]> {
        if self.geometry == Geometry::Honeycomb && direction == ALONG_Y && (x + y) % 2 == 1 {
            return None;
        }
        let [step_x, step_y, step_z] = self.directions()[direction];
        Some([
            self.wrap(x + step_x, self.size.width)?,
            self.wrap(y + step_y, self.size.height)?,
            self.wrap(z + step_z, self.size.layers())?,
        ])
    }

    /// Applies the boundary to a coordinate that may be one past the end of its side.
    #[inline]
    fn wrap(&self, coordinate: usize, side: usize) -> Option<usize> {
        if coordinate < side {
            Some(coordinate)
        } else if self.boundary == Boundary::Periodic && side > 1 {
            Some(0)
        } else {
            None
        }
    }
}
