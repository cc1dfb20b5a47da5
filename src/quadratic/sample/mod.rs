//! Draws from a model's Boltzmann distribution, with marginals and log Z.
//!
//! Trial runs first find how long the chains take to mix, and whether they need parallel
//! tempering. Fresh chains then give the samples, and annealed importance sampling gives log Z.
//!
//! ```
//! use heatbath::quadratic::{Domain, Model, sample};
//! use heatbath::{Context, Job};
//!
//! let spin_in_a_field = Model::new(Domain::Spin, vec![0], 0.0, [(0, 0, -1.0)])?;
//! let mut job = sample::Job::default();
//! job.run.seed = Some(1);
//! job.temperature = Some(2.0);
//! let report = job.run(&spin_in_a_field, &Context::auto()?)?;
//!
//! let marginal = report.marginals[0];
//! assert!((marginal.mean - 0.5f64.tanh()).abs() < 4.0 * marginal.error.unwrap());
//! assert_eq!(report.states.as_ref().unwrap().shape(), [1000, 1]);
//! # Ok::<(), heatbath::Error>(())
//! ```

// Each module uses only those before it in this order:
//
// - `walkers`: chains at the wanted temperature, plain or tempered
// - `trial`, `collector` and `partition`: the three phases of a job
// - `options` and `results`: what goes in and what comes out
// - `diagnosis`, `format1`, `summary` and `split`, then `perform`: the whole job

mod collector;
mod diagnosis;
mod format1;
mod options;
mod partition;
mod perform;
mod results;
mod speed;
mod split;
mod summary;
mod trial;
mod walkers;

pub use options::Job;
pub use results::Results;
#[cfg(feature = "cli")]
pub(crate) use summary::LISTED_VARIABLES;

/// The report of a sampling job.
pub type Report = crate::Report<Job>;
