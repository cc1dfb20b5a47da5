//! The time that a job goes by. Nothing else in the library reads the system's clock, so tests can replace it.

use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Instant;

/// A moment on a job's clock, in seconds. That clock goes on across a resumption, so a deadline can be saved.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(crate) struct Deadline {
    pub seconds: f64,
}

#[derive(Clone)]
pub(super) struct Clock {
    /// Gives seconds since any fixed moment.
    source: Arc<dyn Fn() -> f64 + Send + Sync>,
    /// The source's reading at the job's time zero.
    zero: f64,
}

impl Clock {
    /// Starts at zero.
    pub fn new(source: impl Fn() -> f64 + Send + Sync + 'static) -> Self {
        Self {
            zero: source(),
            source: Arc::new(source),
        }
    }

    pub fn system() -> Self {
        let started = Instant::now();
        Self::new(move || started.elapsed().as_secs_f64())
    }

    pub fn seconds(&self) -> f64 {
        (self.source)() - self.zero
    }

    /// Counts time that passed before the clock started.
    pub fn add_earlier(&mut self, seconds: f64) {
        self.zero -= seconds;
    }

    pub fn restart(&mut self) {
        self.zero = (self.source)();
    }
}
