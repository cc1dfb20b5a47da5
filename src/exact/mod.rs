//! Answers without sampling, for small cases: the Boltzmann distribution of a quadratic model, how fast a [`Chain`]
//! mixes, and where learning settles in a game.
//!
//! A [`Job`] takes any of the three as its [`Subject`]. It shows its progress and can be interrupted, and then returns
//! [`Error::Interrupted`](crate::Error::Interrupted). The functions [`enumerate`], [`landscape`], [`game`] and
//! [`Chain::mixing`] give one answer each, with no report around it.
//!
//! ```
//! use heatbath::quadratic::{Domain, Model};
//! use heatbath::{Context, Job, exact};
//!
//! let pair = Model::new(Domain::Spin, vec![0, 1], 0.0, [(0, 1, -1.0)])?;
//! let context = Context::auto()?;
//! let found = exact::enumerate(&pair, 1.0, &context.engine)?;
//! assert!((found.log_z - (4.0 * 1f64.cosh()).ln()).abs() < 1e-12);
//! assert_eq!(found.ground_states, [[-1, -1], [1, 1]]);
//!
//! let mut job = exact::Job::default();
//! job.mixing = true;
//! let report = job.run(&exact::Subject::Model(pair), &context)?;
//! assert!(report.results.mixing.unwrap().detailed_balance);
//! # Ok::<(), heatbath::Error>(())
//! ```

pub(crate) mod chain;
mod classes;
mod conductance;
mod enumeration;
mod equilibrium;
mod landscape;
pub(crate) mod learning;
mod learning_chain;
mod mixing;
mod options;
mod perform;
mod powers;
mod results;
mod space;
mod stage;
mod summary;
mod trees;

pub use chain::Chain;
pub use enumeration::{Enumeration, enumerate};
pub use landscape::{Landscape, landscape};
pub use learning::{Class, ExactProfile, Learning, game};
pub use mixing::Mixing;
#[cfg(feature = "files")]
pub(crate) use options::refuse_given;
pub use options::{Job, Subject};
pub use results::Results;
pub use space::{energies, probabilities};

/// The answers, and the settings that they are for.
pub type Report = crate::Report<Job>;
