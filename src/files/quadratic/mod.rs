//! The files of quadratic models.

#[cfg(feature = "wip-sample")]
mod sample;
