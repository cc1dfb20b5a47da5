//! The files of a search for ground states.
