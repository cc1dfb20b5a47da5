//! Readers and writers.

pub(crate) mod input;
pub(crate) mod output;
