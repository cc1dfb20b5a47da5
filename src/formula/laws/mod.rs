//! Probability distributions, with their log densities and their random variates as expressions.

mod law;
mod log_density;
mod variates;

pub(crate) use law::Law;
