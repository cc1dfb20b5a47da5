//! When a job's checkpoints are written. One that fails is noted, and the job goes on.

use super::checkpoint::Checkpoint;
use super::control::{Control, Saving};
use super::encoding::Saved;
use crate::error::Result;
use crate::warning::WarningKind;
use std::sync::Arc;

/// How far the store has been made ready for this run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Readiness {
    /// The run has done no work, and may yet be refused.
    Untouched,
    /// The store still holds what an earlier run left, which must not be overwritten.
    Unprepared,
    Ready,
}

/// The checkpoints of one run.
pub(super) struct Journal {
    saving: Arc<Saving>,
    /// A checkpoint with no state, from which the job would begin again with the same seed.
    heading: Checkpoint,
    readiness: Readiness,
    /// The time of the last attempt to save, in seconds on the job's clock.
    saved_at: f64,
}

impl Journal {
    pub fn new(saving: Arc<Saving>, heading: Checkpoint, control: &Control) -> Self {
        let is_resumed = control.resumed.is_some();
        Self {
            saving,
            heading,
            readiness: if is_resumed {
                Readiness::Ready
            } else {
                Readiness::Untouched
            },
            saved_at: control.seconds(),
        }
    }

    /// Writes a fresh run's first checkpoint. That waits until work has been done, so that a run which is refused
    /// leaves the store as it was.
    pub fn open(&mut self, control: &Control) {
        if self.readiness != Readiness::Untouched {
            return;
        }
        self.readiness = Readiness::Unprepared;
        if let Err(error) = self.store(&self.heading.clone()) {
            control.failures.record(WarningKind::NotSaved, &error);
        }
    }

    pub fn is_due(&self, control: &Control) -> bool {
        control.seconds() - self.saved_at >= self.saving.every
    }

    /// Saves a task's state with its observer's, unless the observer has failed to give that.
    pub fn save(&mut self, state: Saved, observer: Result<Saved>, control: &Control) {
        let outcome = observer.and_then(|observer| {
            self.store(&Checkpoint {
                seconds: control.seconds(),
                state,
                observer,
                ..self.heading.clone()
            })
        });
        if let Err(error) = outcome {
            control.failures.record(WarningKind::NotSaved, &error);
        }
        // The interval counts from the end of the write, so that a slow disk cannot take all the time.
        self.saved_at = control.seconds();
    }

    fn store(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        if self.readiness != Readiness::Ready {
            self.saving.store.prepare()?;
            self.readiness = Readiness::Ready;
        }
        self.saving.store.save(checkpoint)
    }
}
