//! Points in space: the distances between them, and the search for near ones.

pub(super) mod kdtree;
pub(crate) mod point;
pub(crate) mod rule;
