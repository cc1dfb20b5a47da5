//! What every model family shares: jobs and their reports, the loop that steps them, schedules and checkpoints.
//!
//! A caller gives a [`Job`] a model and a [`Context`]. The job then works in a [`Session`], whose one loop steps
//! each [`Task`] and owns the clock, interruption, progress and saving. The commonest task sweeps [`Chains`] along a
//! [`Schedule`].

mod checkpoint;
mod clock;
mod context;
mod control;
mod digest;
mod document;
mod encoding;
mod engine;
mod failures;
mod job;
mod journal;
pub(crate) mod ladder;
mod legs;
mod number_list;
mod observer;
mod options;
mod pace;
mod schedule;
mod session;
mod split;
mod sweeps;
mod task;
mod tempering;
mod trace;

pub use checkpoint::{Checkpoint, CheckpointStore};
pub(crate) use checkpoint::{DeviceClass, Launch, expect_fit};
pub(crate) use clock::Deadline;
pub use context::Context;
pub use control::{Control, Progress};
pub(crate) use digest::{Format1Run, format_1_digest};
pub use encoding::Saved;
pub(crate) use encoding::{frame, unframe};
pub use engine::{Backend, Device, Engine, EngineOptions};
pub(crate) use job::{Findings, SharedObserver};
pub use job::{Job, NoEvent, Observer, Report};
pub use ladder::Ladder;
pub use number_list::{list_items, parse_numbers};
pub use observer::Wants;
pub(crate) use options::{MAX_SWEEPS, validate_target};
pub use options::{Rule, RunOptions, Scan};
pub(crate) use schedule::named_numbers;
pub use schedule::{Annealing, Schedule};
pub(crate) use session::Session;
pub use split::Split;
pub(crate) use split::{even_ranges, warnings_of};
pub(crate) use sweeps::{Batch, Chains, Cursor, Flow, Outcome, Plan, thinning_pause};
pub use task::Stop;
pub(crate) use task::{Ending, Status, Task, Work};
pub use tempering::TemperingRates;
pub(crate) use tempering::{Pair, Tempering, check_ladder};
pub use trace::Trace;
pub(crate) use trace::Tracer;
#[cfg(feature = "files")]
pub(crate) use {control::Saving, encoding::FORMAT, failures::Failures};
