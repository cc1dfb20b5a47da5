//! What the CPU's kernels share: vector instruction sets, teams of threads and aligned words.

mod simd;
mod team;
mod words;

pub use simd::SimdLevel;
pub(crate) use team::in_phases;
pub(crate) use words::{SharedWords, Words};
