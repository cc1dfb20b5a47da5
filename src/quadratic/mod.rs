//! Ising models, QUBOs, Max-Cut and Boltzmann machines on any graph.
//!
//! A [`solve::Job`] looks for the best state of a [`Model`], and a [`sample::Job`] draws from its
//! Boltzmann distribution. A [`Sampler`] keeps chains from call to call.
//!
//! ```
//! use heatbath::quadratic::{Model, solve};
//! use heatbath::{Context, Job};
//!
//! let sides = (0..5).map(|corner| (corner, (corner + 1) % 5, 1.0));
//! let pentagon = Model::max_cut((0..5).collect(), sides)?;
//! let report = solve::Job::default().run(&pentagon, &Context::auto()?)?;
//! assert_eq!(report.value, 4.0);
//! # Ok::<(), heatbath::Error>(())
//! ```

pub mod sample;
pub mod solve;

mod cooling;
mod format;
mod format1;
mod kernel;
mod model;
mod qubo;
mod restrictions;
mod sampler;
#[cfg(feature = "files")]
pub(crate) mod stored;
mod terms;

pub use format::Format;
pub(crate) use kernel::kernels;
pub use model::{Domain, Model, ModelSettings};
#[cfg(feature = "files")]
pub(crate) use model::{MAX_TERMS, MAX_VARIABLES, MAX_WEIGHT, Quantity};
pub use restrictions::{Clamp, Restrictions};
pub use sampler::{Course, Sampler, SamplerOptions};
pub use terms::{Meaning, Terms};
