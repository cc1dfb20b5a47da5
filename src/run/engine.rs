//! The threads and the device that jobs run on.

use crate::cpu::SimdLevel;
use crate::error::require_option;
use crate::gpu::{Gpu, GpuOptions};
use crate::remedy::Remedy;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// More threads than this are surely a slip, and could exhaust the system.
const MAX_THREADS: usize = 4096;
/// Waking a thread takes as long as a small job does, so its caller stays awake for some tenths of a millisecond.
const POLLS_BEFORE_SLEEP: u32 = 1000;

/// Where kernels run. All backends give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Backend {
    /// A hardware GPU when the job is big enough to gain from one, otherwise the CPU.
    #[default]
    Auto,
    /// The best adapter, software included. Never falls back to the CPU.
    Gpu,
    /// Vector instructions on all threads.
    Cpu,
}

/// How to compute. No option changes the result of a job with resolved settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct EngineOptions {
    /// Where kernels run.
    pub backend: Backend,
    /// CPU threads; all by default.
    pub threads: Option<usize>,
    /// The CPU's instruction set; the fastest by default.
    pub simd: Option<SimdLevel>,
    /// Sweeps in one batch; by default, as many as take some tens of milliseconds.
    pub batch_sweeps: Option<u64>,
    /// The adapter and its limits.
    pub gpu: GpuOptions,
}

/// What a job ran on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Device {
    /// [`Backend::Gpu`] or [`Backend::Cpu`].
    pub backend: Backend,
    /// The adapter's name, or the CPU's instruction set and threads.
    #[serde(rename = "device")]
    pub name: String,
}

impl Device {
    pub(crate) fn of(gpu: &Gpu) -> Self {
        Self {
            backend: Backend::Gpu,
            name: gpu.info.name.clone(),
        }
    }
}

/// A thread pool and, once a job has needed it, an open GPU with its compiled kernels.
/// Cloning is cheap, and clones share both.
#[derive(Clone)]
pub struct Engine {
    options: EngineOptions,
    pub(crate) simd: SimdLevel,
    pool: Arc<rayon::ThreadPool>,
    /// `None` inside means that `auto` looked for hardware and found none.
    gpu: Arc<OnceLock<Option<Arc<Gpu>>>>,
}

impl Engine {
    /// Starts the threads. With [`Backend::Gpu`] or a named adapter, also opens the device.
    pub fn new(options: EngineOptions) -> Result<Self> {
        if let Some(threads) = options.threads {
            require_option!(
                (1..=MAX_THREADS).contains(&threads),
                "threads",
                "between 1 and {MAX_THREADS}"
            );
        }
        require_option!(
            options.batch_sweeps != Some(0),
            "batch_sweeps",
            "at least 1"
        );
        let gpu = match open_requested_gpu(&options)? {
            Some(gpu) => OnceLock::from(Some(Arc::new(gpu))),
            None => OnceLock::new(),
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.threads.unwrap_or(0))
            .build()
            .map_err(|error| Error::System(format!("cannot start threads: {error}")))?;
        Ok(Self {
            simd: options.simd.unwrap_or_else(SimdLevel::best),
            options,
            pool: Arc::new(pool),
            gpu: Arc::new(gpu),
        })
    }

    /// Gives up the GPU at once, from any thread. Jobs that are on it end with [`Error::Gpu`].
    pub fn destroy_device(&self) {
        if let Some(gpu) = self.open_gpu() {
            gpu.destroy();
        }
    }

    /// Whether it had a GPU, and can never use it again.
    pub fn has_lost_device(&self) -> bool {
        self.open_gpu().is_some_and(Gpu::is_lost)
    }

    fn open_gpu(&self) -> Option<&Gpu> {
        self.gpu.get()?.as_deref()
    }

    /// The GPU for a job, if it is to have one. `gains` says whether the job would repay the start-up.
    pub(crate) fn gpu_for(&self, gains: bool) -> Option<Arc<Gpu>> {
        match self.options.backend {
            Backend::Cpu => None,
            Backend::Auto if !gains => None,
            Backend::Auto | Backend::Gpu => self.gpu.get_or_init(|| self.open_hardware()).clone(),
        }
    }

    /// Opens the best adapter, unless that is a software one or fails to open.
    fn open_hardware(&self) -> Option<Arc<Gpu>> {
        if !crate::gpu::adapters().first()?.is_hardware() {
            return None;
        }
        Gpu::open(&self.options.gpu).ok().map(Arc::new)
    }

    /// Builds a job's state on `gpu` or, given none, on the CPU. Under `auto`, a job that is too
    /// large for the device's memory moves to the CPU.
    pub(crate) fn place<T>(
        &self,
        gpu: Option<Arc<Gpu>>,
        on_gpu: impl FnOnce(Arc<Gpu>) -> Result<T>,
        on_cpu: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Device)> {
        if let Some(gpu) = gpu {
            let device = Device::of(&gpu);
            match on_gpu(gpu) {
                Err(Error::Memory(_)) if self.options.backend == Backend::Auto => {}
                placed => return Ok((placed?, device)),
            }
        }
        Ok((on_cpu()?, self.cpu()))
    }

    /// For a model that a GPU refuses: nothing under `auto`, which takes the CPU, and otherwise an error that says why.
    pub(crate) fn unless_refused<T>(&self, attempt: Result<T>) -> Result<Option<T>> {
        match attempt {
            Err(Error::Invalid(_) | Error::Memory(_)) if self.options.backend == Backend::Auto => {
                Ok(None)
            }
            Err(Error::Invalid(cause)) => {
                let error =
                    Error::unusable("backend", format!("the GPU cannot run this model: {cause}"));
                Err(error.with_remedy(Remedy::set("backend", "cpu")))
            }
            other => other.map(Some),
        }
    }

    /// The CPU as a device, named by its instruction set and threads.
    pub fn cpu(&self) -> Device {
        let threads = self.threads();
        let name = format!(
            "CPU ({}, {threads} thread{})",
            self.simd,
            if threads == 1 { "" } else { "s" }
        );
        Device {
            backend: Backend::Cpu,
            name,
        }
    }

    /// What a job runs on, given its GPU if it has one.
    pub(crate) fn device(&self, gpu: Option<&Gpu>) -> Device {
        gpu.map_or_else(|| self.cpu(), Device::of)
    }

    pub(crate) fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub(crate) fn batch_sweeps(&self) -> Option<u64> {
        self.options.batch_sweeps
    }

    /// Runs `work` with rayon's parallel iterators bound to this engine's threads.
    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Runs `work` on this engine's threads, while the calling thread calls `tick` once in each `interval`.
    ///
    /// That suits a host such as Python, which hears signals on one thread only.
    pub fn run_ticking<T: Send>(
        &self,
        interval: Duration,
        mut tick: impl FnMut(),
        work: impl FnOnce() -> T + Send,
    ) -> T {
        let (sender, receiver) = mpsc::sync_channel(1);
        let outcome = self.pool.in_place_scope(|scope| {
            scope.spawn(move |_| {
                // The receiver is gone only if `tick` has panicked.
                let _ = sender.send(work());
            });
            for _ in 0..POLLS_BEFORE_SLEEP {
                match receiver.try_recv() {
                    Ok(outcome) => return Ok(outcome),
                    Err(_) => std::thread::yield_now(),
                }
            }
            loop {
                match receiver.recv_timeout(interval) {
                    Err(RecvTimeoutError::Timeout) => tick(),
                    received => return received,
                }
            }
        });
        outcome.expect("the scope passes on a panic of the work")
    }
}

/// Opens the GPU if the options insist on one or name one.
fn open_requested_gpu(options: &EngineOptions) -> Result<Option<Gpu>> {
    let is_named = options.gpu.adapter.is_some();
    match options.backend {
        Backend::Gpu => Gpu::open(&options.gpu).map(Some),
        Backend::Auto | Backend::Cpu if !is_named => Ok(None),
        Backend::Cpu => Err(Error::conflict(
            "adapter",
            "backend",
            "an adapter is a GPU, and the backend is the CPU",
        )),
        Backend::Auto => {
            let gpu = Gpu::open(&options.gpu)?;
            if !gpu.info.is_hardware() {
                let reason = format!(
                    "{} is a software adapter, which is never taken unasked",
                    gpu.info.name
                );
                return Err(
                    Error::unusable("adapter", reason).with_remedy(Remedy::set("backend", "gpu"))
                );
            }
            Ok(Some(gpu))
        }
    }
}
