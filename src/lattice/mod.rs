//! Ising and Boltzmann lattices in two and three dimensions, at one bit a spin.
//!
//! [`run`] does a whole job, with averages and files; [`scan`] many sizes and temperatures; and [`ground`]
//! finds ground states. [`Lattice`] is the state alone, to be stepped and read.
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

// Each module uses only those before it in this order:
//
// - `model`: the lattice, its energy and its disorder
// - `kernel`, then `packed` and `sites`: the sweeps and counts, on the CPU and on a GPU
// - `state`: chains that can be swept, measured and read
// - `averages`: the statistics of measurements
// - `ensemble`: chains with their averages, at one temperature or on a ladder
// - `job` and `scan`, then `ground`: whole runs, with their defaults and files

#[cfg(feature = "wip-ground")]
pub mod ground;
#[cfg(feature = "wip-scan")]
pub mod scan;

mod averages;
mod ensemble;
mod job;
mod kernel;
mod model;
mod packed;
mod sites;
mod state;

pub use averages::correlation::Correlations;
pub use averages::observables::{Observables, Overlap};
pub use job::part::join_parts;
pub use job::{Job, Report, Settings, run};
pub use model::disorder::Disorder;
pub use model::given::Given;
pub use model::values::Values;
pub use model::{Boundary, Geometry, Model, Size, Update};
pub use state::Lattice;
pub use state::measurement::Measurement;
pub use state::snapshot::{Crop, View};
pub use state::start::Start;
pub(crate) use state::state_hash;

/// Every variant of the lattice shaders.
pub(crate) fn kernels() -> Vec<crate::gpu::Kernel> {
    [packed::kernels(), sites::kernels()].concat()
}
