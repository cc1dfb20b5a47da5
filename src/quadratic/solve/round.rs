//! One round of a search, as plans and reports give it.

use crate::Annealing;
use serde::{Deserialize, Serialize};

/// Chains annealed from random states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Round {
    /// The number of chains.
    pub chains: u32,
    /// The sweeps and their schedule. Temperatures are in the objective's units.
    pub annealing: Annealing,
    /// Whether, as they cool, the better of each 32 chains replace the worse.
    pub selects: bool,
    /// Whether every state is tried afterwards, which ends the search. By default that is done unless
    /// the job gives sweeps or a schedule. It is left out, or ignored, where the model is too large.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exhaustive: Option<bool>,
}

impl Round {
    /// Independent chains, which do not select.
    pub fn new(chains: u32, annealing: Annealing) -> Self {
        Self {
            chains,
            annealing,
            selects: false,
            exhaustive: None,
        }
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.chains > 0 && self.annealing.is_sound()
    }
}
