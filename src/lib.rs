//! Massively parallel Gibbs sampling and annealing, on any GPU through wgpu and on the CPU.
//!
//! Kernels decide in integers and address their random numbers by seed, chain, sweep and site, so
//! the same settings give the same bits on every backend, thread count and instruction set.
//!
//! Each model family has a `Job`, a `run` function and a `Report`: see [`lattice`] and [`tsp`].
//! An [`Engine`] says where jobs run, and a [`Control`] interrupts one or follows its progress.
//! The library prints nothing.

pub mod diagnostics;
pub mod gpu;
pub mod lattice;
pub mod tsp;

mod error;
mod input;
mod memory;
mod output;
mod random;
mod run;
mod stats;

pub use error::{Error, Result};
pub use run::{Backend, Control, Device, Engine, EngineOptions, Progress, RunOptions, Schedule, SimdLevel, Stop};
pub use stats::Estimate;
