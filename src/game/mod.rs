//! Payoff-based learning (Marden, Young and Pao, 2014): agents that see only their own payoff come to play
//! the profile of greatest welfare.
//!
//! ```
//! use heatbath::game::{Game, learn};
//! use heatbath::{Array, Context, Job};
//!
//! // The prisoner's dilemma, in which action 0 is to cooperate.
//! let row = Array::new(vec![2, 2], vec![0.75, 0.0, 0.8, 0.33])?;
//! let column = Array::new(vec![2, 2], vec![0.75, 0.8, 0.0, 0.33])?;
//! let dilemma = Game::from_payoffs(&[row, column])?;
//!
//! let mut job = learn::Job::default();
//! job.epsilon = Some(vec![0.001]);
//! let report = job.run(&dilemma, &Context::auto()?)?;
//! assert_eq!(report.outcome.profiles[0].actions, [0, 0]);
//! # Ok::<(), heatbath::Error>(())
//! ```

pub mod learn;

mod graphical;
mod influence;
mod kernel;
pub(crate) mod model;
mod names;
mod payoff_formula;
pub(crate) mod rule;
pub(crate) mod strategic;

pub use graphical::GraphicalGame;
pub use influence::Interdependence;
pub(crate) use kernel::kernel;
pub use model::{Agent, Game, PayoffMap};
pub use names::Names;
pub use rule::DEFAULT_EPSILON;
