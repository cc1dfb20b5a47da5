//! Short tours and paths, by annealing many chains and merging their edges.
//!
//! An [`Instance`] holds the cities and distances as the user gave them. A [`Job`] on it passes
//! through these modules:
//!
//! 1. `reduction` turns it into a `problem`: a closed, symmetric tour with whole-number costs.
//! 2. `construction` builds a first tour.
//! 3. `search` plans each [`Step`], and takes it by means of `anneal` and `merge`.
//!
//! ```
//! use heatbath::{Context, Job, tsp};
//!
//! let grid: Vec<[f64; 2]> = (0..100).map(|city| [city % 10, city / 10].map(f64::from)).collect();
//! let instance = tsp::Instance::from_points(&grid)?;
//! let mut job = tsp::Job::default();
//! job.from = Some(tsp::Id::Number(42));
//! let report = job.run(&instance, &Context::auto()?)?;
//! assert_eq!(report.length, 100.0);
//! assert_eq!(report.order[0], 42);
//! # Ok::<(), heatbath::Error>(())
//! ```

mod anneal;
mod construction;
mod format1;
#[cfg_attr(
    not(feature = "files"),
    allow(dead_code, reason = "parts serve only the readers")
)]
pub(crate) mod geometry;
#[cfg_attr(
    not(feature = "files"),
    allow(dead_code, reason = "parts serve only the readers")
)]
pub(crate) mod id;
#[cfg_attr(
    not(feature = "files"),
    allow(dead_code, reason = "parts serve only the readers")
)]
pub(crate) mod instance;
mod merge;
pub(crate) mod options;
mod order;
mod perform;
mod problem;
mod reduction;
mod results;
mod scales;
mod search;
mod split;
mod step;
pub(crate) mod summary;
mod tours;

pub(crate) use anneal::kernels;
pub use id::Id;
pub use instance::Instance;
pub use options::Job;
pub use results::Results;
pub use step::Step;

/// What a [`Job`] found.
pub type Report = crate::Report<Job>;
