//! Many independent runs of the learning rule, at each of some epsilons or along a schedule.
//!
//! A *course* is what all runs do from one start: their steps at one epsilon, or along the whole schedule. Each
//! course gives an [`Outcome`].

mod arrivals;
mod diagnosis;
mod format1;
mod learner;
mod options;
mod perform;
mod results;
mod shares;
mod split;
mod summary;

pub use diagnosis::Diagnosis;
pub use options::{Job, Length};
pub use results::{Best, Outcome, Profile, Results};

/// What was learnt, and how to repeat it.
pub type Report = crate::Report<Job>;
