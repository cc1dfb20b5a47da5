//! Ground states of disordered lattices, by the search for quadratic models.
//!
//! ```
//! use heatbath::lattice::{Model, ground};
//! use heatbath::{Context, Job};
//!
//! let mut glass = Model::new("8".parse()?);
//! glass.disorder.bonds = Some("pm".parse()?);
//! let report = ground::Job::default().run(&glass, &Context::auto()?)?;
//! assert!(report.ground_energies[0] <= -1.0);
//! # Ok::<(), heatbath::Error>(())
//! ```

mod format1;
mod graph;
mod options;
mod perform;
mod results;
mod search;
mod summary;

#[cfg(feature = "files")]
pub(crate) use options::UnusedOption;
pub use options::{Job, Plans};
pub use results::Results;

/// The report of a search for ground states.
pub type Report = crate::Report<Job>;
