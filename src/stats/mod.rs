//! Averages of Markov chains, with errors that account for autocorrelation.
//!
//! A [`Series`] keeps the history of a few quantities, and a [`Tally`] only the sums of many.
//! Both give an [`Estimate`]. [`Agreement`] judges chains whose every draw was kept.

mod best;
mod correlation;
mod derived;
mod diagnosis;
mod estimate;
mod ranks;
mod series;
mod tally;

pub(crate) use best::index_of_best;
pub(crate) use derived::{Derived, Slope};
pub(crate) use diagnosis::{Diagnosis, MIN_EFFECTIVE, MIN_EFFECTIVE_PER_CHAIN};
pub use estimate::Estimate;
pub(crate) use estimate::{ErrorBars, MIN_TERMS, WeightedEstimate};
pub(crate) use ranks::{Agreement, normal_quantile, quantile};
pub(crate) use series::Series;
pub(crate) use tally::Tally;
