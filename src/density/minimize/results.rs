//! What `minimize` answers.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What a search found. It is not proved least. The polish runs on the CPU, whatever device the report names.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The cost at `point`, in f64.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub value: f64,
    /// Each variable's value by its name, in the model's order.
    pub point: IndexMap<String, f64>,
    /// The rounds from fresh starts.
    pub rounds: u32,
    /// The rounds that ended at this value.
    pub hits: u32,
    /// A round counts as a hit if its cost exceeds the value by no more than this.
    #[serde(default, deserialize_with = "crate::nullable::number")]
    pub tolerance: f64,
}
