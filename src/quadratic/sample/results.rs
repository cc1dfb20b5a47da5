//! What a sampling job finds.

use crate::{Array, Estimate, TemperingRates};
use serde::{Deserialize, Serialize};

/// What was drawn.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The format and objective that were used.
    pub input: String,
    /// The bits in which the kernels summed local fields.
    pub bits: u32,
    /// The mean energy.
    pub energy: Estimate,
    /// The logarithm of the sum of exp(-E / T) over the feasible states, unless it was left out.
    pub log_z: Option<Estimate>,
    /// How the ladder worked, if there was one.
    pub tempering: Option<TemperingRates>,
    /// The variables' ids.
    pub variables: Vec<i64>,
    /// Each variable's mean value, in the order of `variables`.
    pub marginals: Vec<Estimate>,
    /// The samples, as samples x variables, if they were wanted.
    #[serde(skip)]
    pub states: Option<Array<i8>>,
}
