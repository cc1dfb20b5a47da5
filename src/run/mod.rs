//! What every model family shares: the choice of backend, schedules, and the loop that runs them.

mod control;
mod driver;
mod engine;
mod options;
mod pace;
mod schedule;
mod simd;
mod team;
mod tempering;
mod words;

pub(crate) use control::share_of;
pub use control::{Control, Progress};
pub use driver::Stop;
pub(crate) use driver::{Batch, Chains, Flow, Plan, drive, thinning_pause};
pub use engine::{Backend, Device, Engine, EngineOptions};
pub(crate) use options::MAX_SWEEPS;
pub use options::{Annealing, Rule, RunOptions};
pub use schedule::Schedule;
pub use simd::SimdLevel;
pub(crate) use team::in_phases;
pub(crate) use tempering::Tempering;
pub use tempering::TemperingRates;
pub(crate) use words::{SharedWords, Words};
