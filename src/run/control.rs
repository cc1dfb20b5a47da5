//! The caller's hold on a running job.

use super::Checkpoint;
use super::journal::Journal;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// How far a job has come.
#[derive(Clone, Copy, Debug)]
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

/// Interruption, progress reports, checkpoints, and the moment from which a time limit counts.
#[derive(Clone)]
pub struct Control {
    pub(super) started: Instant,
    /// Seconds that a resumed job had had.
    pub(super) earlier: f64,
    pub(super) journal: Option<Arc<Journal>>,
    pub(super) resumed: Option<Arc<Checkpoint>>,
    pub(super) interrupted: Arc<AtomicBool>,
    pub(super) on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Default for Control {
    fn default() -> Self {
        Self::new()
    }
}

impl Control {
    /// Starts the clock. Make one for each job.
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            earlier: 0.0,
            journal: None,
            resumed: None,
            interrupted: Arc::default(),
            on_progress: Arc::new(|_| {}),
        }
    }

    /// Calls `report` after every batch of work, on one of the engine's threads.
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self {
            on_progress: Arc::new(report),
            ..self
        }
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
        self.earlier + self.started.elapsed().as_secs_f64()
    }

    /// Whether work must stop, by request or by the clock.
    pub(crate) fn is_over(&self, deadline: Option<Instant>) -> bool {
        self.is_interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The same hold, on a job that starts now.
    pub(crate) fn restarted(&self) -> Self {
        Self {
            started: Instant::now(),
            earlier: 0.0,
            ..self.unsaved()
        }
    }

    pub(crate) fn report(&self, progress: Progress) {
        (self.on_progress)(progress);
    }
}

/// The moment when this part of the time left before a deadline has passed.
pub(crate) fn share_of(deadline: Option<Instant>, part: f64) -> Option<Instant> {
    let now = Instant::now();
    deadline.map(|end| now + end.saturating_duration_since(now).mul_f64(part))
}
