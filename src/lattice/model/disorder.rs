//! Couplings and fields that vary from place to place, and which chains share a sample of them.

use crate::error::require_option;
use crate::lattice::model::given::check_strength;
use crate::lattice::model::size::Size;
use crate::lattice::model::values::Values;
use crate::{Error, Remedy, Result};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Bond b has the coupling J * `bonds`\[b\], and site i the field h + `field_scale` * `fields`\[i\].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Disorder {
    /// The factor of J for each bond. All are 1 if this is left out.
    pub bonds: Option<Values>,
    /// The extra field at each site. All are 0 if this is left out.
    pub fields: Option<Values>,
    /// The factor of `fields`, which is 1 by default.
    pub field_scale: f64,
    /// The seed of the values that are drawn at random. By default it is the run's own.
    #[serde(rename = "disorder_seed")]
    pub seed: Option<u64>,
    /// How many consecutive chains share a sample of the disorder, counted from chain 0. By default
    /// all do.
    pub replicas: Option<u32>,
}

impl Default for Disorder {
    fn default() -> Self {
        Self {
            bonds: None,
            fields: None,
            field_scale: 1.0,
            seed: None,
            replicas: None,
        }
    }
}

impl Disorder {
    /// `directions` is the number of bonds that a site owns.
    pub(crate) fn validate(&self, size: Size, directions: usize) -> Result<()> {
        if let Some(bonds) = &self.bonds {
            bonds.validate(size, directions, "bonds")?;
        }
        if let Some(fields) = &self.fields {
            fields.validate(size, 1, "fields")?;
        }
        check_strength("field_scale", self.field_scale)?;
        require_option!(self.replicas != Some(0), "replicas", "at least 1");
        if self.replicas.is_some() && !self.is_drawn() {
            let reason = "samples of disorder need values that are drawn at random";
            return Err(Error::unusable("replicas", reason)
                .with_remedy(Remedy::Give("bonds"))
                .with_remedy(Remedy::Give("fields")));
        }
        Ok(())
    }

    /// Whichever of the bonds and the fields are present, in that order.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Values> {
        [&self.bonds, &self.fields].into_iter().flatten()
    }

    pub(crate) fn is_present(&self) -> bool {
        self.bonds.is_some() || self.fields.is_some()
    }

    /// Whether any values are drawn at random, so that there is more than one sample.
    pub(crate) fn is_drawn(&self) -> bool {
        self.values().any(Values::are_drawn)
    }

    /// Whether bonds or fields compete, so that chains can stick in valleys of the energy that no
    /// symmetry relates.
    pub(crate) fn is_rugged(&self) -> bool {
        self.fields.is_some() || self.bonds.as_ref().is_some_and(Values::has_both_signs)
    }

    /// The number of the sample of the disorder that a chain has.
    pub(crate) fn sample_of(&self, chain: u32) -> u32 {
        self.replicas.map_or(0, |replicas| chain / replicas)
    }

    /// The numbers of the samples that these chains have. There must be at least one chain.
    pub(crate) fn samples_of(&self, chains: &Range<u32>) -> Range<u32> {
        let first = self.sample_of(chains.start);
        let last = self.sample_of(chains.end - 1);
        first..last + 1
    }
}
