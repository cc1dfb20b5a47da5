//! Equilibrium averages over sizes and temperatures, to a precision, and the critical temperature.
//!
//! ```
//! use heatbath::lattice::{Model, scan};
//! use heatbath::{Context, Job};
//!
//! let mut job = scan::Job::default();
//! job.sizes = vec!["8".parse()?, "16".parse()?];
//! job.precision = Some(0.1);
//! job.run.seed = Some(1);
//! let report = job.run(&Model::new(job.sizes[0]), &Context::auto()?)?;
//!
//! let critical = report.critical_temperature.unwrap();
//! assert!((critical.mean - 2.2692).abs() < 3.0 * critical.error.unwrap());
//! # Ok::<(), heatbath::Error>(())
//! ```

// Each module uses only those before it in this order:
//
// - `options`, `settings`, `results` and `warnings`: what goes in and what comes out
// - `scaling`, `fit`, `grid` and `critical`: the critical temperature from Binder cumulants
// - `theory` and `transition`: whether there is one at all
// - `format1`, then `setup`: the job with its defaults settled
// - `tuning` and `simulation`: the chains of one point or ladder, and how long they run
// - `planner` and `dataset`: the two tasks
// - `perform`, `split` and `summary`: a whole scan, a merged one, and either as text

mod critical;
mod dataset;
mod fit;
mod format1;
mod grid;
mod options;
mod perform;
mod planner;
mod results;
mod scaling;
mod settings;
mod setup;
mod simulation;
mod split;
mod summary;
mod theory;
mod transition;
mod tuning;
mod warnings;

pub use dataset::{Event, Layout};
pub use options::{DeviceKind, Job};
pub use results::{Crossing, Point, Results};
pub use settings::ModelSettings;

/// What a scan found, with the settings that repeat it.
pub type Report = crate::Report<Job>;
