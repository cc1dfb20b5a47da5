//! How far a search has come, as a checkpoint holds it.

use super::merge::SavedPopulation;
use super::order::Tours;
use super::step::Step;
use crate::run::Cursor;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// When a step must end. With neither, it runs exactly as written.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Deadlines {
    #[serde(with = "time_left")]
    pub annealing: Option<Instant>,
    /// Whether the annealing is to last until then, however many sweeps that takes.
    pub fills: bool,
    #[serde(with = "time_left")]
    pub step: Option<Instant>,
}

/// What a step came to.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Done {
    /// As it was really run.
    pub step: Step,
    pub seconds: f64,
    /// False if time ran out among its windows.
    pub is_whole: bool,
    /// The cost of the best tour before it, and of the best that it found on its own.
    pub cost_before: i64,
    pub own_cost: i64,
}

/// A step that has begun.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Underway {
    pub step: Step,
    pub deadlines: Deadlines,
    /// On the job's clock.
    pub started: f64,
    pub cost_before: i64,
}

/// Where within its step a search stands.
#[derive(Default, Serialize, Deserialize)]
pub(super) enum Stage {
    #[default]
    Start,
    /// Each chain's tour or, for pieces, the one tour that is to be cut.
    Annealing(Cursor, Tours),
    Merging(SavedPopulation),
    /// The windows visited.
    Windows(usize),
}

/// A deadline is saved as the time left until it.
mod time_left {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use std::time::{Duration, Instant};

    pub fn serialize<S: Serializer>(
        deadline: &Option<Instant>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        deadline
            .map(|deadline| deadline.saturating_duration_since(Instant::now()))
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Instant>, D::Error> {
        Ok(Option::<Duration>::deserialize(deserializer)?
            .and_then(|left| Instant::now().checked_add(left)))
    }
}
