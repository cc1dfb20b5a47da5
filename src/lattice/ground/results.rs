//! What a search for ground states finds.

use crate::{Array, Estimate};
use serde::{Deserialize, Serialize};

/// The lowest states that were found. They are not proved lowest.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The lowest energy per spin of each sample of the disorder that was searched.
    pub ground_energies: Vec<f64>,
    /// The mean of those energies over the samples.
    pub energy: Estimate,
    /// The states, as samples x (depth x) height x width, if they were wanted.
    #[serde(skip)]
    pub states: Option<Array<i8>>,
}
