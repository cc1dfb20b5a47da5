//! Payoff-based learning (Marden, Young and Pao, 2014): agents that see only their own payoff come to play
//! the profile of greatest welfare.
//!
//! ```
//! use heatbath::game::{Game, learn};
//! use heatbath::{Control, Engine};
//!
//! let dilemma: Game = r#"NFG 1 R "" { "A" "B" } { 2 2 } 3/4 3/4 4/5 0 0 4/5 1/3 1/3"#.parse()?;
//! let job = learn::Job { epsilons: vec![0.001], ..Default::default() };
//! let report = learn::run(&dilemma, &job, &Engine::new(Default::default())?, &Control::new())?;
//! assert_eq!(report.outcome.profiles[0].actions, [0, 0]);
//! # Ok::<(), heatbath::Error>(())
//! ```

pub mod learn;

mod files;
mod graphical;
mod influence;
mod kernel;
mod model;
mod payoff_formula;
mod strategic;

pub use influence::Interdependence;
pub(crate) use kernel::kernel;
pub use model::{Agent, Game, PayoffMap};
