//! The lattice job: sweeps along a schedule, with averages.
//!
//! `options` and `results` are its two ends. `perform` runs it, by sweeping the chains of `sampler`.
//! `split` cuts it into parts and merges those, by the sums in `part`.

mod advice;
mod format1;
mod options;
mod part;
mod perform;
mod results;
mod sampler;
mod split;
mod summary;

pub use options::Job;
pub(crate) use perform::UNPACKING_SECONDS;
pub use results::{Event, Results};

/// What a lattice job found, with its settings. Its `model_settings` are the model that it ran on.
pub type Report = crate::Report<Job>;
