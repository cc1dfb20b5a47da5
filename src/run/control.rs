//! The caller's hold on a running job.

use super::checkpoint::{Checkpoint, CheckpointStore};
use super::clock::{Clock, Deadline};
use super::encoding::Saved;
use super::failures::Failures;
use crate::error::{Result, require_option};
use crate::warning::Warning;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How far a job has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What the job is doing, in a word. `fraction` starts again with each phase.
    pub phase: &'static str,
    /// The part of the phase that is done, from 0 to 1.
    pub fraction: f64,
    /// Units of work a second so far in this phase.
    pub rate: f64,
    /// The unit of work, in the plural.
    pub unit: &'static str,
}

/// Where and how often a job is saved, and what its checkpoints carry for the caller.
pub(crate) struct Saving {
    pub store: Box<dyn CheckpointStore>,
    /// Seconds between checkpoints.
    pub every: f64,
    pub note: String,
    pub request: Saved,
}

/// A job's clock, interruption, progress reports and checkpoints.
#[derive(Clone)]
pub struct Control {
    clock: Clock,
    interrupted: Arc<AtomicBool>,
    on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) failures: Failures,
    pub(super) saving: Option<Arc<Saving>>,
    pub(super) resumed: Option<Arc<Checkpoint>>,
}

impl Default for Control {
    fn default() -> Self {
        Self::new()
    }
}

impl Control {
    /// Starts the clock from which a time limit counts. Make one for each job.
    pub fn new() -> Self {
        Self::on(Clock::system())
    }

    /// Goes by another clock, which gives seconds since any fixed moment and never goes back.
    ///
    /// A clock that ticks each time it is read makes a timed job deterministic.
    pub fn with_clock(seconds: impl Fn() -> f64 + Send + Sync + 'static) -> Self {
        Self::on(Clock::new(seconds))
    }

    fn on(clock: Clock) -> Self {
        Self {
            clock,
            interrupted: Arc::default(),
            on_progress: None,
            failures: Failures::default(),
            saving: None,
            resumed: None,
        }
    }

    /// Calls `report` after every step of work, on one of the engine's threads.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.on_progress = Some(Arc::new(report));
        self
    }

    /// Calls `report` as soon as an output or a checkpoint cannot be written. The job goes on, and its report has the
    /// same warning.
    pub fn on_failure(mut self, report: impl Fn(&Warning) + Send + Sync + 'static) -> Self {
        self.failures.listener = Some(Arc::new(report));
        self
    }

    /// Saves the job to `store` after `every` seconds of work, and on interruption.
    /// `note` comes back as [`Checkpoint::note`].
    pub fn saving_to(
        self,
        store: impl CheckpointStore + 'static,
        every: f64,
        note: String,
    ) -> Result<Self> {
        self.with_saving(Saving {
            store: Box::new(store),
            every,
            note,
            request: Saved::default(),
        })
    }

    pub(crate) fn with_saving(mut self, saving: Saving) -> Result<Self> {
        require_option!(
            saving.every >= 0.0,
            "checkpoint_every",
            "a number of seconds, at least 0"
        );
        self.saving = Some(Arc::new(saving));
        Ok(self)
    }

    /// Makes a job go on from where the same job saved this. A time limit counts the time before, too.
    pub fn resuming(mut self, checkpoint: Checkpoint) -> Self {
        self.clock.add_earlier(checkpoint.seconds);
        self.resumed = Some(Arc::new(checkpoint));
        self
    }

    /// Asks the job to stop soon and deliver its results so far. Clones share the request.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    /// Whether [`interrupt`](Self::interrupt) has been called.
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Wall time since the clock started.
    pub fn seconds(&self) -> f64 {
        self.clock.seconds()
    }

    /// The time left, which is 0 once the deadline has passed.
    pub(crate) fn seconds_until(&self, deadline: Deadline) -> f64 {
        (deadline.seconds - self.seconds()).max(0.0)
    }

    /// The moment when this share of the time left before a deadline has passed.
    pub(crate) fn share_of(&self, deadline: Option<Deadline>, share: f64) -> Option<Deadline> {
        let end = deadline?.seconds;
        let now = self.seconds();
        Some(Deadline {
            seconds: now + share * (end - now).max(0.0),
        })
    }

    /// For a job within a job, which shares the clock and the interruption but neither saves nor resumes.
    pub(crate) fn nested(&self) -> Self {
        Self {
            saving: None,
            resumed: None,
            failures: Failures::default(),
            ..self.clone()
        }
    }

    /// For a nested job whose time limit counts from now.
    pub(crate) fn restarted(&self) -> Self {
        let mut control = self.nested();
        control.clock.restart();
        control
    }

    pub(super) fn report(&self, progress: impl FnOnce() -> Option<Progress>) {
        if let Some(on_progress) = &self.on_progress
            && let Some(progress) = progress()
        {
            on_progress(progress);
        }
    }
}
