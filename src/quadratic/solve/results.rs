//! What a search for the best state finds.

use serde::{Deserialize, Serialize};

/// What a search found.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The format and objective that were used.
    pub input: String,
    /// The objective at `assignment`, recomputed from the model.
    pub value: f64,
    /// Chains that ended at this value. Copies of one another, and a state pieced together, count as one.
    pub hits: u64,
    /// The chains of all rounds.
    pub chains_run: u64,
    /// The bits in which the kernels summed local fields.
    pub bits: u32,
    /// The time from the model in memory to the result.
    pub search_seconds: f64,
    /// The speed of the annealing.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub updates_per_ns: f64,
    /// The variables' ids.
    pub variables: Vec<i64>,
    /// The best state seen, in the order of `variables`.
    pub assignment: Vec<i8>,
}
