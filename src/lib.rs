//! Massively parallel Gibbs sampling and annealing, on any GPU through wgpu and on the CPU.
//!
//! Kernels decide in integers and address their random numbers by seed, chain, sweep and site, so
//! the same settings give the same bits on every backend, thread count and instruction set.
//!
//! Each model family has a `Job`, a `run` function and a `Report`: see [`lattice`], [`tsp`], [`quadratic`],
//! [`density`] and [`game`]. [`markov`] runs chains of the caller's own, and [`exact`] needs no sampling.
//! An [`Engine`] says where jobs run, and a [`Control`] interrupts one or follows its progress.
//! Nothing prints but [`cli::main`].

pub mod cli;
pub mod density;
pub mod diagnostics;
pub mod exact;
pub mod game;
pub mod gpu;
pub mod lattice;
pub mod markov;
pub mod quadratic;
pub mod tsp;

mod bytes;
mod cpu;
mod error;
mod files;
mod formula;
mod memory;
mod random;
mod run;
mod stats;

pub use cpu::SimdLevel;
pub use error::{Error, Result};
pub use run::{
    Annealing, Backend, Checkpoint, Control, Device, Engine, EngineOptions, Progress, Rule,
    RunOptions, Scan, Schedule, Stop, TemperingRates,
};
pub use stats::Estimate;
