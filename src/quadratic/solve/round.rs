//! One round of a search, as plans and reports give it.

use crate::Annealing;
use serde::{Deserialize, Serialize};

/// Chains annealed from random states.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round {
    /// The number of chains.
    pub chains: u32,
    /// The sweeps and their schedule. Temperatures are in the objective's units.
    pub annealing: Annealing,
    /// Whether, as they cool, the better of each 32 chains replace the worse.
    pub selects: bool,
}
