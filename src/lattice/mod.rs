//! Ising and Boltzmann lattices in two and three dimensions, at one bit a spin.
//!
//! A [`Job`] sweeps the chains of a [`Model`] and averages what it measures. [`scan`] does that for many sizes and
//! temperatures, and [`ground`] finds ground states. [`Lattice`] is the chains alone, to be stepped and read.
//!
//! ```
//! use heatbath::lattice::{self, Model};
//! use heatbath::{Context, Job, Schedule};
//!
//! let model = Model::new("64".parse()?);
//! let mut job = lattice::Job::default();
//! job.run.seed = Some(1);
//! job.schedule = Some(Schedule::constant(2.0)?);
//! let report = job.run(&model, &Context::auto()?)?;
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
// - `job` and `scan`, then `ground`: whole runs, with their defaults

pub mod ground;
pub mod scan;

mod averages;
mod ensemble;
mod job;
mod kernel;
mod model;
mod packed;
mod sites;
mod state;

pub use averages::correlation::{Correlation, Correlations, DomainSize};
pub use averages::observables::{Observables, Overlap, OverlapBin};
pub use job::{Event, Job, Report, Results};
pub use model::disorder::Disorder;
pub use model::given::Given;
pub use model::values::Values;
pub use model::{Boundary, Geometry, Model, Size};
pub use state::Lattice;
pub use state::measurement::Measurement;
pub use state::spins::Spins;
pub use state::start::Start;

// The readers and writers of files stream spins through these.
#[cfg(feature = "files")]
pub(crate) use {
    job::UNPACKING_SECONDS, kernel::Rows, kernel::bits::pack, state::spins::SpinsBuilder,
};

/// Every variant of the lattice shaders.
pub(crate) fn kernels() -> Vec<crate::gpu::Kernel> {
    [packed::kernels(), sites::kernels()].concat()
}
