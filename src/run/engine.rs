//! The threads and the device that jobs run on.

use crate::SimdLevel;
use crate::error::require;
use crate::gpu::{AdapterInfo, Gpu, GpuOptions};
use crate::{Error, Result};
use serde::Serialize;
use std::sync::{Arc, OnceLock};

const MAX_THREADS: usize = 4096;

/// Where kernels run. All backends give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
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
#[derive(Clone, Debug, Serialize)]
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
        require!(
            options
                .threads
                .is_none_or(|threads| (1..=MAX_THREADS).contains(&threads)),
            "--threads must be between 1 and {MAX_THREADS}"
        );
        require!(
            options.batch_sweeps != Some(0),
            "a batch needs at least one sweep"
        );
        let named = options.gpu.adapter.is_some();
        require!(
            !(named && options.backend == Backend::Cpu),
            "--adapter names a GPU, but --backend is cpu"
        );
        let gpu = OnceLock::new();
        if named || options.backend == Backend::Gpu {
            let opened = Gpu::open(&options.gpu)?;
            require!(
                options.backend == Backend::Gpu || opened.info.is_hardware(),
                "{} is a software adapter, which --backend auto never takes; add --backend gpu",
                opened.info.name
            );
            gpu.get_or_init(|| Some(Arc::new(opened)));
        }
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(options.threads.unwrap_or(0))
            .build()
            .map_err(|error| Error::System(format!("cannot start threads: {error}")))?;
        Ok(Self {
            simd: options.simd.unwrap_or_else(SimdLevel::best),
            options,
            pool: Arc::new(pool),
            gpu: gpu.into(),
        })
    }

    /// Gives up the GPU at once, from any thread. Jobs that are on it end with [`Error::Gpu`].
    pub fn destroy_device(&self) {
        if let Some(Some(gpu)) = self.gpu.get() {
            gpu.destroy();
        }
    }

    /// Whether it had a GPU, and can never use it again.
    pub fn has_lost_device(&self) -> bool {
        self.gpu
            .get()
            .into_iter()
            .flatten()
            .any(|gpu| gpu.is_lost())
    }

    /// The GPU for a job, if it is to have one. `gains` says whether the job would repay the start-up.
    pub(crate) fn gpu_for(&self, gains: bool) -> Option<Arc<Gpu>> {
        let hardware = || {
            let present = crate::gpu::adapters()
                .first()
                .is_some_and(AdapterInfo::is_hardware);
            present
                .then(|| Gpu::open(&self.options.gpu).ok().map(Arc::new))
                .flatten()
        };
        match self.options.backend {
            Backend::Cpu => None,
            Backend::Auto if !gains => None,
            Backend::Auto | Backend::Gpu => self.gpu.get_or_init(hardware).clone(),
        }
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
            Err(Error::Invalid(cause)) => Err(Error::Invalid(format!(
                "the GPU cannot run this model: {cause}; use --backend cpu"
            ))),
            other => other.map(Some),
        }
    }

    /// Its instruction set and threads.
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
}
