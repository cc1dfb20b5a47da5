//! Massively parallel Gibbs sampling and annealing, on any GPU through wgpu and on the CPU.
//!
//! Kernels decide in integers and address their random numbers by seed, chain, sweep and site, so
//! the same settings give the same bits on every backend, thread count and instruction set.
//!
//! A [`Job`] is a struct of options. It runs on a model, in a [`Context`], and returns a [`Report`]. The model
//! families are [`lattice`], [`tsp`], [`quadratic`], [`density`] and [`game`], and each has an example. [`exact`]
//! needs no sampling, and [`markov`] runs chains of the caller's own. An [`Observer`] watches a job, a [`Control`]
//! interrupts or saves it, and [`Split`] spreads it over machines.
//!
//! The families take values and return values. Two Cargo features, both on by default, add the rest: `files` reads
//! and writes files, pictures and plots, and `cli` is the command line, the only part that prints.

#[cfg(feature = "cli")]
pub mod cli;
pub mod density;
pub mod diagnostics;
pub mod exact;
#[cfg(feature = "files")]
pub mod files;
pub mod game;
pub mod gpu;
pub mod lattice;
pub mod markov;
pub mod quadratic;
pub mod tsp;

mod array;
mod bytes;
mod cpu;
mod error;
mod formula;
mod input;
mod memory;
mod nullable;
mod random;
mod remedy;
mod run;
mod stats;
mod text;
mod warning;

pub use array::Array;
pub use cpu::SimdLevel;
pub use error::{Error, OptionError, OptionFault, Result};
pub use input::Input;
pub use remedy::{Remedy, Spelling};
pub use run::{
    Annealing, Backend, Checkpoint, CheckpointStore, Context, Control, Device, Engine,
    EngineOptions, Job, Ladder, NoEvent, Observer, Progress, Report, Rule, RunOptions, Saved, Scan,
    Schedule, Split, Stop, TemperingRates, Trace, Wants, list_items, parse_numbers,
};
pub use stats::Estimate;
pub use warning::{Warning, WarningKind};
