//! Ising models, QUBOs, Max-Cut and Boltzmann machines on any graph.
//!
//! [`solve::run`] looks for the best state, and [`sample::run`] draws from the Boltzmann distribution.
//!
//! ```
//! use heatbath::quadratic::{Model, solve};
//! use heatbath::{Control, Engine, EngineOptions};
//!
//! let pentagon = Model::max_cut((0..5).collect(), (0..5).map(|corner| (corner, (corner + 1) % 5, 1.0)))?;
//! let report = solve::run(&pentagon, &solve::Job::default(), &Engine::new(EngineOptions::default())?, &Control::new())?;
//! assert_eq!(report.value, 4.0);
//! # Ok::<(), heatbath::Error>(())
//! ```

#[cfg(feature = "wip-sample")]
pub mod sample;
pub mod solve;

mod format;
mod kernel;
mod model;
mod qubo;
mod read;
mod restrictions;
mod sampler;

pub use format::Format;
pub(crate) use kernel::kernels;
pub use model::{Domain, Model};
pub use read::{Meaning, ReadOptions};
pub use restrictions::Restrictions;
pub use sampler::Sampler;
