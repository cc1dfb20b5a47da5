//! A lattice as a user describes it, and the model and the chains that follow from that.

use crate::error::require_option;
use crate::files::paths::Paths;
use crate::lattice::{Boundary, Disorder, Geometry, Model, Size, Values};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// The default replicas of each of many samples of disorder, which are the fewest that have an overlap.
const REPLICAS_OF_MANY_SAMPLES: u32 = 2;
/// A single sample has more, so that chains which are stuck show as disagreement.
const REPLICAS_OF_ONE_SAMPLE: u32 = 8;

/// A size as it is given. It is serialised as a number or as the text of a [`Size`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, try_from = "StoredSides")]
pub enum Sides {
    /// The side of a square or, for [`Shape::Cubic`], of a cube.
    One(usize),
    /// Each side.
    Each(Size),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a size is a number, or text such as 64x64x64")]
enum StoredSides {
    Number(usize),
    Text(String),
}

impl TryFrom<StoredSides> for Sides {
    type Error = Error;

    fn try_from(stored: StoredSides) -> Result<Self> {
        match stored {
            StoredSides::Number(side) => Ok(Self::One(side)),
            StoredSides::Text(text) => text.parse(),
        }
    }
}

impl FromStr for Sides {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse() {
            Ok(side) => Ok(Self::One(side)),
            Err(_) => text.parse().map(Self::Each),
        }
    }
}

/// A [`Geometry`] as it is given, which can also say that the lattice has three dimensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Square or, with three sides, cubic.
    #[default]
    Square,
    /// Cubic, so that a single side stands for a cube.
    Cubic,
    /// See [`Geometry::Triangular`].
    Triangular,
    /// See [`Geometry::Honeycomb`].
    Honeycomb,
}

impl Shape {
    /// The size that these sides stand for.
    pub fn size(self, sides: Sides) -> Result<Size> {
        match (self, sides) {
            (Self::Cubic, Sides::One(side)) => Ok(Size::three_dimensional(side, side, side)),
            (_, Sides::One(side)) => Ok(Size::two_dimensional(side, side)),
            (Self::Cubic, Sides::Each(Size { depth: None, .. })) => Err(Error::unusable(
                "geometry",
                "a cubic lattice has one side or three",
            )),
            (_, Sides::Each(size)) => Ok(size),
        }
    }

    fn geometry(self) -> Geometry {
        match self {
            Self::Square | Self::Cubic => Geometry::Square,
            Self::Triangular => Geometry::Triangular,
            Self::Honeycomb => Geometry::Honeycomb,
        }
    }
}

/// The options that describe a lattice. A report's `settings` have the same keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Source {
    /// By default that of an array among the fields or bonds, or else the job's own default.
    pub size: Option<Sides>,
    /// Which sites are neighbours.
    pub geometry: Shape,
    /// J, which is 1 by default.
    pub coupling: f64,
    /// The uniform field h.
    pub field: f64,
    /// What lies beyond the faces.
    pub boundary: Boundary,
    /// A factor of J for each bond: drawn, in memory, or in a file.
    pub bonds: Option<Values>,
    /// A field for each site, in the same forms.
    pub fields: Option<Values>,
    /// The factor of `fields`, which is 1 by default.
    pub field_scale: f64,
    /// The seed of the values that are drawn. By default it is the run's own.
    pub disorder_seed: Option<u64>,
    /// The number of samples of the disorder to average over, which sets the number of chains.
    pub disorder_samples: Option<u32>,
    /// The chains that share a sample: by default 2 with many samples, 8 with one, and otherwise all.
    pub replicas: Option<u32>,
}

impl Default for Source {
    fn default() -> Self {
        Self {
            size: None,
            geometry: Shape::default(),
            coupling: 1.0,
            field: 0.0,
            boundary: Boundary::default(),
            bonds: None,
            fields: None,
            field_scale: 1.0,
            disorder_seed: None,
            disorder_samples: None,
            replicas: None,
        }
    }
}

impl Source {
    /// The side of a lattice job whose size nothing else sets.
    pub const DEFAULT_SIDE: usize = 256;

    /// Reads any files, and makes the model. It has `default_size` if neither a size nor an array is given.
    ///
    /// The model is not validated, since a scan gives it other sizes.
    pub fn model(&self, default_size: Sides, paths: &mut Paths) -> Result<Model> {
        let mut disorder = Disorder {
            bonds: self.bonds.clone(),
            fields: self.fields.clone(),
            field_scale: self.field_scale,
            seed: self.disorder_seed,
            replicas: self.replica_count(),
        };
        paths.load_disorder(&mut disorder)?;
        let size = match (self.size, size_of_arrays(&disorder)) {
            (None, Some(size)) => size,
            (sides, _) => self.geometry.size(sides.unwrap_or(default_size))?,
        };
        Ok(Model {
            size,
            geometry: self.geometry.geometry(),
            coupling: self.coupling,
            field: self.field,
            boundary: self.boundary,
            disorder,
        })
    }

    /// The chains that are `given`, or else those that the samples of disorder call for.
    pub fn chains(&self, given: Option<u32>) -> Result<Option<u32>> {
        let (Some(samples), Some(replicas)) = (self.disorder_samples, self.replica_count()) else {
            return Ok(given);
        };
        if given.is_some() {
            let reason = "each sets the number of chains";
            return Err(Error::conflict("chains", "disorder_samples", reason));
        }
        require_option!(samples > 0, "disorder_samples", "at least 1");
        require_option!(replicas > 0, "replicas", "at least 1");
        Ok(Some(samples.saturating_mul(replicas)))
    }

    fn replica_count(&self) -> Option<u32> {
        let default = self.disorder_samples.map(|samples| match samples {
            1 => REPLICAS_OF_ONE_SAMPLE,
            _ => REPLICAS_OF_MANY_SAMPLES,
        });
        self.replicas.or(default)
    }
}

/// The size that given fields are for, or else that of given bonds.
fn size_of_arrays(disorder: &Disorder) -> Option<Size> {
    let of_fields = disorder.fields.as_ref().and_then(Values::size_as_fields);
    of_fields.or_else(|| disorder.bonds.as_ref()?.size_as_bonds())
}
