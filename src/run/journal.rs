//! When a job's checkpoints are written.

use super::checkpoint::Checkpoint;
use super::control::Saving;
use super::encoding::Saved;
use crate::error::Result;
use std::sync::Arc;

/// The checkpoints of one run.
pub(super) struct Journal {
    saving: Arc<Saving>,
    /// A checkpoint with no state, from which the job would begin again with the same seed.
    heading: Checkpoint,
    /// False until the store holds a checkpoint of this run.
    is_open: bool,
    /// The time of the last checkpoint on the job's clock, in seconds.
    saved_at: f64,
}

impl Journal {
    pub fn new(saving: Arc<Saving>, heading: Checkpoint, is_resumed: bool, now: f64) -> Self {
        Self {
            saving,
            heading,
            is_open: is_resumed,
            saved_at: now,
        }
    }

    /// Writes a fresh run's first checkpoint. That waits until work has been done, so that a run which is refused
    /// leaves the store as it was.
    pub fn open(&mut self) -> Result<()> {
        if !self.is_open {
            self.saving.store.prepare()?;
            self.saving.store.save(&self.heading)?;
            self.is_open = true;
        }
        Ok(())
    }

    pub fn is_due(&self, now: f64) -> bool {
        now - self.saved_at >= self.saving.every
    }

    pub fn save(&mut self, state: Saved, observer: Saved, now: impl Fn() -> f64) -> Result<()> {
        self.saving.store.save(&Checkpoint {
            seconds: now(),
            state,
            observer,
            ..self.heading.clone()
        })?;
        // The interval counts from the end of the write, so that a slow disk cannot take all the time.
        self.saved_at = now();
        Ok(())
    }
}
