//! The best state of a model, by rounds of annealing that grow until more seems useless.
//!
//! A presolve first takes out the variables that need no search. The planner then sizes each round,
//! the annealer runs it, and the incumbent takes from its chains whatever they do better. Where
//! the weights had to be rounded, the referee has the last word.

mod annealer;
mod exhaustive;
mod format1;
mod incumbent;
mod options;
mod perform;
mod planner;
mod presolve;
mod problem;
mod referee;
mod residues;
mod results;
mod round;
mod search;
mod split;
mod state;
mod summary;

#[cfg(feature = "files")]
pub(crate) use annealer::{BEST_VALUE_COLUMN, MEAN_VALUE_COLUMN};
pub use options::Job;
pub use results::Results;
pub use round::Round;
#[cfg(feature = "cli")]
pub(crate) use summary::LISTED_VARIABLES;

/// What a search found, with how to repeat it.
pub type Report = crate::Report<Job>;
