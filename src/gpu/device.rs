//! An open device, whose every fault becomes an [`Error`].
//!
//! wgpu reports faults by callback or by panicking. Every call to it goes through [`Gpu::guard`],
//! which turns both into results.

use super::adapter::{self, Adapter, AdapterInfo, AdapterKind};
use super::kernel::Kernel;
use super::pipeline::{Pipeline, ShaderChecks};
use crate::{Error, Result, memory};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// This is more than the memory of any one device. A request so large never reaches the driver.
const BEYOND_ANY_DEVICE_BYTES: u128 = 1 << 40;

/// Which adapter to open, and how. No option changes a result.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// Part of an adapter's name, or its number in [`adapters`](super::adapters).
    pub adapter: Option<String>,
    /// Split state over buffers of at most this size, as a smaller device would.
    pub binding_bytes: Option<u64>,
    /// Use at most this much workgroup memory, as a smaller device would.
    pub workgroup_bytes: Option<u32>,
    /// Keep the bounds checks and loop counters that wgpu adds to shaders, at a cost in speed.
    pub shader_checks: bool,
}

/// A device with its queue, and the kernels that have been compiled for it.
pub(crate) struct Gpu {
    /// The adapter, with its limits lowered to those of the options.
    pub info: AdapterInfo,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    shader_checks: ShaderChecks,
    pipelines: Mutex<HashMap<Kernel, Pipeline>>,
    faults: Arc<Faults>,
}

impl Gpu {
    /// The most workgroups that every API allows in one dimension of a dispatch.
    pub const MAX_GROUPS: usize = 65_535;

    pub fn open(options: &GpuOptions) -> Result<Self> {
        let Adapter { mut info, handle } = adapter::select(options.adapter.as_deref())?;
        if let Some(limit) = options.binding_bytes {
            info.binding_bytes = info.binding_bytes.min(limit);
        }
        if let Some(limit) = options.workgroup_bytes {
            info.workgroup_bytes = info.workgroup_bytes.min(limit);
        }
        let shader_checks = if options.shader_checks {
            ShaderChecks::On
        } else {
            ShaderChecks::Off
        };

        let descriptor = wgpu::DeviceDescriptor {
            required_limits: handle.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(handle.request_device(&descriptor))
            .map_err(|error| Error::Gpu(format!("cannot open {}: {error}", info.name)))?;
        let faults = Faults::watch(&device, info.name.clone());
        Ok(Self {
            info,
            device,
            queue,
            shader_checks,
            pipelines: Mutex::default(),
            faults,
        })
    }

    /// Returns the kernel's pipeline, which is compiled on first use.
    pub fn pipeline(&self, kernel: &Kernel) -> Result<Pipeline> {
        let mut pipelines = lock(&self.pipelines);
        if let Some(pipeline) = pipelines.get(kernel) {
            return Ok(pipeline.clone());
        }
        let pipeline =
            self.guard(|| Pipeline::compile(&self.device, kernel, self.shader_checks))?;
        pipelines.insert(kernel.clone(), pipeline.clone());
        Ok(pipeline)
    }

    /// Binds one buffer for each of the pipeline's bindings, in order.
    pub fn bind(&self, pipeline: &Pipeline, buffers: &[&wgpu::Buffer]) -> Result<wgpu::BindGroup> {
        self.guard(|| pipeline.bind(&self.device, buffers))
    }

    /// Refuses early what cannot fit, where the device's memory is the host's. Other devices
    /// refuse the allocation itself.
    pub fn ensure_fits(&self, bytes: u128, what: &str) -> Result<()> {
        if matches!(
            self.info.kind,
            AdapterKind::Integrated | AdapterKind::Software
        ) {
            return memory::ensure_fits(bytes, what);
        }
        if bytes >= BEYOND_ANY_DEVICE_BYTES {
            let needed = memory::gib(bytes);
            let name = &self.info.name;
            return Err(Error::Memory(format!(
                "{what} needs {needed}, more than {name} has"
            )));
        }
        Ok(())
    }

    /// Waits for all uploads and work, which frees their staging memory.
    pub fn flush(&self) -> Result<()> {
        let submission = self.guard(|| self.queue.submit([]))?;
        self.wait(submission)
    }

    /// Waits for what `Queue::submit` returned.
    pub(super) fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
        if submission.is_none() {
            return Err(self.lost("a submission did not start"));
        }
        let until_done = wgpu::PollType::Wait {
            submission_index: submission,
            timeout: None,
        };
        match self.guard(|| self.device.poll(until_done))? {
            Ok(_) => Ok(()),
            Err(error) => Err(self.lost(&error.to_string())),
        }
    }

    /// Fails unless a kernel's own count of its work was complete. Kernels keep such a count
    /// because a device can drop work and report nothing.
    pub fn expect_done(&self, is_all_done: bool) -> Result<()> {
        if !is_all_done {
            let name = &self.info.name;
            return Err(Error::Gpu(format!(
                "{name} left a batch of sweeps unfinished"
            )));
        }
        Ok(())
    }

    pub fn is_lost(&self) -> bool {
        self.faults.loss.get().is_some()
    }

    /// Gives the device up. Whatever still runs on it fails.
    pub fn destroy(&self) {
        self.faults.loss.get_or_init(|| "it was given up".into());
        self.device.destroy();
    }

    /// Runs wgpu calls, and returns any fault that they report by callback or by panicking.
    pub(super) fn guard<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(calls));
        if let Some(reason) = self.faults.loss.get() {
            return Err(self.lost(reason));
        }
        if let Some(error) = lock(&self.faults.unreported).take() {
            return Err(error);
        }
        // wgpu panics when it finds that the device has been lost.
        outcome.map_err(|panic| match panic.downcast_ref::<String>() {
            Some(message) => self.lost(message),
            None => self.lost("no reason given"),
        })
    }

    /// The error that reports the loss of this device.
    pub(crate) fn lost(&self, reason: &str) -> Error {
        Error::Gpu(format!("the device {} was lost ({reason})", self.info.name))
    }
}

/// What wgpu has reported through its callbacks.
#[derive(Default)]
struct Faults {
    /// Why the device was lost. A lost device never comes back.
    loss: OnceLock<String>,
    /// The first error since [`Gpu::guard`] last returned one.
    unreported: Mutex<Option<Error>>,
}

impl Faults {
    /// Installs the callbacks that record the device's faults.
    fn watch(device: &wgpu::Device, name: String) -> Arc<Self> {
        let faults = Arc::new(Self::default());

        let on_loss = Arc::clone(&faults);
        device.set_device_lost_callback(move |reason, message| {
            let description = format!("{reason:?} {message}");
            on_loss.loss.get_or_init(|| description.trim().into());
        });

        let on_error = Arc::clone(&faults);
        device.on_uncaptured_error(Arc::new(move |error| on_error.record(error, &name)));
        faults
    }

    fn record(&self, error: wgpu::Error, device_name: &str) {
        let error = match error {
            wgpu::Error::OutOfMemory { .. } => {
                Error::Memory(format!("the job does not fit on {device_name}"))
            }
            other => Error::Gpu(other.to_string()),
        };
        lock(&self.unreported).get_or_insert(error);
    }
}

/// Locks a mutex, poisoned or not. No value here is ever left half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
