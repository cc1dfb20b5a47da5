//! Builds tours from nothing, for the search to start from.

pub(super) mod exhaustive;
pub(super) mod greedy;
