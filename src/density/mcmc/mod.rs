//! Draws from a density, by Metropolis-Hastings and Gibbs sampling on many chains.
//!
//! The `sampler` adapts its proposals in a `burn_in`, tempers the chains on a `ladder` if they need it,
//! and then hands its draws to a `collector`. `merge` gives the statistics of several runs together.

mod burn_in;
mod collector;
mod draws;
mod fault;
mod format1;
mod ladder;
mod marginal;
mod merge;
mod moments;
mod options;
mod part;
mod perform;
mod results;
mod sampler;
mod split;
mod state;
mod statistics;
mod summary;

#[cfg(feature = "files")]
pub(crate) use draws::DrawsView;
pub use options::Job;
pub use part::Part;
pub use results::Results;
pub use statistics::{DensityPoint, QUANTILES, Summary};

/// What a run of [`Job`] found.
pub type Report = crate::Report<Job>;
