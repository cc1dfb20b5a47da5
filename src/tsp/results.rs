//! What a tour job finds.

use super::id::Id;
use serde::{Deserialize, Serialize};

/// The tour that a job found or measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The instance's name.
    pub name: String,
    /// How the input was understood.
    pub input: String,
    /// Recomputed from the tour, by the instance's own rule.
    pub length: f64,
    /// Proposals that the chains consumed, per second of annealing. Speculation does not count.
    pub proposals_per_second: f64,
    /// The cities' ids in visiting order.
    pub tour: Vec<Id>,
    /// The cities' indices in visiting order. It is empty in a report that was read from JSON.
    #[serde(skip)]
    pub order: Vec<usize>,
}
