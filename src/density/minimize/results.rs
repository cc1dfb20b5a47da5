//! What `minimize` answers.

use crate::{Warning, WarningKind};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A best cost is in doubt if only one round of at least this many has reached it.
const LONE_HIT_MIN_ROUNDS: u32 = 4;
/// The warning of a lone hit begins so, which tells it even where it was read from JSON.
pub(super) const LONE_HIT: &str = "only one of";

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

impl Results {
    pub(super) fn lone_hit_warning(&self) -> Option<Warning> {
        let rounds = self.rounds;
        if self.hits != 1 || rounds < LONE_HIT_MIN_ROUNDS {
            return None;
        }
        let text =
            format!("{LONE_HIT} {rounds} rounds reached this cost, so there may be lower ones");
        Some(Warning::new(WarningKind::Imprecise, text))
    }
}
