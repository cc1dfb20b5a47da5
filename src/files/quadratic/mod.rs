//! The files of quadratic models: where a model comes from, and what `solve` and `sample` write.

mod read;
#[cfg(feature = "wip-sample")]
mod sample;
mod solve;
mod source;

pub use read::ReadOptions;
pub use solve::SolveWriter;
pub use source::{Clamps, Constraints, Objective, Source};
