//! Answers without sampling, for small cases: [`enumerate`] a quadratic model, find how fast a [`Chain`] mixes,
//! or where learning settles in a [`game`].
//!
//! ```
//! use heatbath::quadratic::{Domain, Model};
//!
//! let pair = Model::new(Domain::Spin, vec![0, 1], 0.0, [(0, 1, -1.0)])?;
//! let found = heatbath::exact::enumerate(&pair, 1.0, &heatbath::Engine::new(Default::default())?)?;
//! assert!((found.log_z - (4.0 * 1f64.cosh()).ln()).abs() < 1e-12);
//! assert_eq!(found.ground_states, [[-1, -1], [1, 1]]);
//! # Ok::<(), heatbath::Error>(())
//! ```

mod chain;
mod classes;
mod computation;
mod conductance;
mod enumeration;
mod equilibrium;
mod files;
mod landscape;
mod learning;
mod learning_chain;
mod mixing;
mod powers;
mod space;
mod trees;

pub use chain::Chain;
pub use enumeration::{Enumeration, enumerate};
pub use landscape::{Landscape, landscape};
pub use learning::{Class, ExactProfile, Learning, game};
pub use mixing::Mixing;
pub use space::{energies, probabilities};
