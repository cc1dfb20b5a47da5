//! What every model family shares: the choice of backend, schedules, and the loop that runs them.

mod checkpoint;
mod control;
mod driver;
mod engine;
mod journal;
mod options;
mod pace;
mod schedule;
mod tempering;

pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::{Origin, expect_fit, fingerprint, seal, unseal};
pub(crate) use control::share_of;
pub use control::{Control, Progress};
pub use driver::Stop;
pub(crate) use driver::{Batch, Chains, Cursor, Flow, Plan, drive, thinning_pause};
pub use engine::{Backend, Device, Engine, EngineOptions};
pub(crate) use options::MAX_SWEEPS;
pub use options::{Annealing, Rule, RunOptions, Scan};
pub use schedule::Schedule;
pub(crate) use schedule::named_numbers;
pub use tempering::TemperingRates;
pub(crate) use tempering::{Pair, Tempering, check_ladder};
