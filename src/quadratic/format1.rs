//! A model as checkpoints of format 1 knew it.

use super::model::Model;
use serde::Serialize;

impl Model {
    /// The model's part of a job's identity in format 1, where all was a tuple or a list.
    pub(super) fn format_1_identity(&self) -> impl Serialize {
        let couplings: Vec<(u32, u32, f64)> = self
            .couplings
            .iter()
            .map(|coupling| (coupling.i, coupling.j, coupling.weight))
            .collect();
        (
            self.maximize,
            &self.restrictions,
            self.ids.as_slice(),
            self.domain,
            self.offset,
            self.linear.as_slice(),
            couplings,
        )
    }
}
