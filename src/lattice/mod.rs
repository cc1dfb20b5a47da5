//! Ising lattices in two and three dimensions, by checkerboard updates at one bit a spin.
//!
//! [`run`] does a whole job, with averages and files. [`Lattice`] is the state alone, to be
//! stepped and read.
//!
//! ```
//! use heatbath::lattice::{Job, Model};
//! use heatbath::{Control, Engine, EngineOptions, RunOptions, Schedule};
//!
//! let mut job = Job::new(Model::new("64".parse()?));
//! job.run = RunOptions { seed: Some(1), schedule: Some(Schedule::constant(2.0)?), ..Default::default() };
//! let report = heatbath::lattice::run(&job, &Engine::new(EngineOptions::default())?, &Control::new())?;
//!
//! let energy = report.observables.energy;
//! assert!((energy.mean + 1.7455646).abs() < 4.0 * energy.error.unwrap());
//! # Ok::<(), heatbath::Error>(())
//! ```

mod backend;
mod cpu;
mod gpu;
mod job;
mod layout;
mod model;
mod observables;
mod raster;
mod sampler;
mod snapshot;
mod start;
mod state;
mod thresholds;

pub(crate) use gpu::kernels;
pub use job::{Job, Report, Settings, run};
pub use model::{Boundary, Model, Size};
pub use observables::{Measurement, Observables};
pub use snapshot::{Crop, View};
pub use start::Start;
pub use state::Lattice;
