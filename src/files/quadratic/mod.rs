//! The files of quadratic models: where a model comes from, and what `solve` and `sample` write.

mod read;
mod sample;
mod solve;
mod source;
mod writer;

pub use super::output::Writer;
pub use read::ReadOptions;
pub use source::{Clamps, Constraints, Objective, Source};
