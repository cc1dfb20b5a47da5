//! What a job needs besides its options and its model.

use super::control::Control;
use super::engine::{Engine, EngineOptions};
use crate::error::Result;

/// Where a job runs, and the caller's hold on it. Cloning is cheap.
#[derive(Clone)]
#[non_exhaustive]
pub struct Context {
    /// The threads and the device, which may serve many jobs.
    pub engine: Engine,
    /// The clock, interruption, progress and checkpoints of one job.
    pub control: Control,
}

impl Context {
    /// Runs on `engine`, with a clock that starts now.
    pub fn new(engine: &Engine) -> Self {
        Self::with_control(engine, Control::new())
    }

    /// Runs on `engine`, under `control`.
    pub fn with_control(engine: &Engine, control: Control) -> Self {
        Self {
            engine: engine.clone(),
            control,
        }
    }

    /// Runs on a new engine with default options.
    pub fn auto() -> Result<Self> {
        Ok(Self::new(&Engine::new(EngineOptions::default())?))
    }
}
