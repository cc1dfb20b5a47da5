//! Points in space: the distances between them, and the search for near ones.

pub(super) mod kdtree;
pub(super) mod point;
pub(super) mod rule;
