//! The fixed part of a run: everything that the site kernels read and never change.

use super::stencil::Stencil;
use super::weights::Weights;
use crate::lattice::model::Model;
use crate::{Engine, Result, Rule};
use std::ops::Range;

/// A model in the form that the kernels read, and the chains that run on it.
pub(super) struct System {
    pub model: Model,
    pub rule: Rule,
    pub stencil: Stencil,
    pub weights: Weights,
    pub chains: Range<u32>,
}

impl System {
    pub fn new(model: &Model, rule: Rule, chains: Range<u32>, engine: &Engine) -> Result<Self> {
        let stencil = Stencil::new(model, rule);
        let weights = engine.install(|| Weights::new(model, &stencil, &chains))?;
        Ok(Self {
            model: model.clone(),
            rule,
            stencil,
            weights,
            chains,
        })
    }

    /// The weights of a chain's sample of the disorder. With no disorder the slice is empty.
    pub fn weights_of(&self, chain: u32) -> &[i32] {
        let index = self.model.disorder.sample_of(chain) - self.weights.first_sample;
        match self.weights.samples.get(index as usize) {
            Some(sample) => sample,
            None => &[],
        }
    }
}
