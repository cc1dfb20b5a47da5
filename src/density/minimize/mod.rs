//! The least value of a cost, by population annealing and a polish in f64.
//!
//! A `round` anneals a population from fresh starts. The `annealer` runs one round after another, and the
//! `tasks` step it until the job's sweeps or time are spent.

mod annealer;
mod format1;
mod options;
mod perform;
mod results;
mod round;
mod split;
mod summary;
mod tasks;

#[cfg(feature = "files")]
pub(crate) use annealer::TRACE_COLUMNS;
pub use options::Job;
pub use results::Results;

/// What a run of [`Job`] found.
pub type Report = crate::Report<Job>;
