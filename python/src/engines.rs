//! The engines that calls run on, and how a call lets go of the GIL and still answers Ctrl-C.

use crate::errors::OrRaise;
use crate::keywords::Keywords;
use heatbath::{Backend, Context, Control, Engine, EngineOptions, Error};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How often a running call asks Python whether a signal has come.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(30);

/// The keywords that choose an engine.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Hardware {
    backend: Backend,
    adapter: Option<String>,
    threads: Option<usize>,
    simd: Option<String>,
    batch_sweeps: Option<u64>,
}

impl Hardware {
    pub fn options(&self) -> heatbath::Result<EngineOptions> {
        let mut options = EngineOptions::default();
        options.backend = self.backend;
        options.gpu.adapter = self.adapter.clone();
        options.threads = self.threads;
        options.batch_sweeps = self.batch_sweeps;
        if let Some(name) = &self.simd {
            let level = name.parse();
            options.simd =
                Some(level.map_err(|cause: Error| Error::unusable("simd", cause.to_string()))?);
        }
        Ok(options)
    }

    /// An engine that keeps its threads, device and compiled kernels from call to call, unless the device is lost.
    pub fn kept_engine(self, py: Python) -> PyResult<Engine> {
        let key = EngineKey {
            process: std::process::id(),
            hardware: self,
        };
        if let Some(engine) = kept_engines(py).get(&key)
            && !engine.has_lost_device()
        {
            return Ok(engine.clone());
        }
        let options = key.hardware.options().or_raise()?;
        let engine = py.detach(|| Engine::new(options)).or_raise()?;
        kept_engines(py).insert(key, engine.clone());
        Ok(engine)
    }
}

#[derive(PartialEq, Eq, Hash)]
struct EngineKey {
    /// A forked process has none of its parent's threads, and so makes its own engines.
    process: u32,
    hardware: Hardware,
}

/// It is locked only under the GIL, so that no fork finds it locked.
fn kept_engines(_: Python) -> MutexGuard<'static, HashMap<EngineKey, Engine>> {
    static ENGINES: LazyLock<Mutex<HashMap<EngineKey, Engine>>> = LazyLock::new(Mutex::default);
    ENGINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The kept engine that the keywords ask for.
pub fn kept_engine(keywords: &Keywords) -> PyResult<Engine> {
    keywords.read::<Hardware>()?.kept_engine(keywords.py())
}

/// Runs `work` on the engine's threads without the GIL, while this thread listens for signals.
///
/// If a signal's handler raises an exception, the work is interrupted, and the exception is raised once it has stopped.
pub fn interruptibly<T: Send>(
    py: Python,
    engine: &Engine,
    work: impl FnOnce(&Context) -> heatbath::Result<T> + Send,
) -> PyResult<T> {
    let context = Context::with_control(engine, Control::new());
    let mut raised = None;
    let outcome = py.detach(|| {
        let listen = || {
            if let Err(exception) = Python::attach(|py| py.check_signals()) {
                context.control.interrupt();
                raised = Some(exception);
            }
        };
        engine.run_ticking(SIGNAL_INTERVAL, listen, || work(&context))
    });
    match raised {
        Some(exception) => Err(exception),
        None => outcome.or_raise(),
    }
}
