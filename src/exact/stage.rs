//! An exact answer is found in stages, each of which is a task. There is no answer until the last has ended.
//!
//! A stage's step does some tens of milliseconds of work, and its result does not depend on the number of threads.
//! It reports [`Status::Done`] only from a step with nothing left to do, so that the loop looks for an interruption
//! after every piece of work.
//!
//! [`Status::Done`]: crate::run::Status::Done

use crate::run::{Ending, Session, Task, Work};
use crate::{Control, Engine, Error, Result};

/// Steps a stage to its end, or returns [`Error::Interrupted`].
pub(super) fn complete(stage: &mut dyn Task, session: &Session) -> Result<()> {
    match session.run(stage, None)? {
        Ending::Interrupted => Err(Error::Interrupted),
        Ending::Done | Ending::TargetReached | Ending::OutOfTime => Ok(()),
    }
}

/// The progress of a stage that has done so many of at most `total` units.
pub(super) fn progress(phase: &'static str, unit: &'static str, done: usize, total: usize) -> Work {
    Work {
        phase,
        unit,
        done: done as f64,
        fraction: done as f64 / total.max(1) as f64,
    }
}

/// Runs stages outside a job, where nobody watches or interrupts them.
pub(super) fn unwatched<T: Send>(engine: &Engine, stages: impl FnOnce(&Session) -> T + Send) -> T {
    engine.install(|| stages(&Session::plain(engine, &Control::new())))
}
