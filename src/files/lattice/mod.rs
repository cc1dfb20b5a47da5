//! The files of lattices.

#[cfg(feature = "wip-ground")]
mod ground;
#[cfg(feature = "wip-scan")]
pub mod scan;
