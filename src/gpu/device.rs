//! An open device, whose every fault becomes an [`Error`].

use super::{AdapterInfo, AdapterKind, Kernel, Pipeline, adapter};
use crate::{Error, Result, memory};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Which adapter to open, and how. No option changes a result.
#[derive(Clone, Debug, Default)]
pub struct GpuOptions {
    /// Part of an adapter's name, or its number in [`adapters`](super::adapters).
    pub adapter: Option<String>,
    /// Split state over buffers of at most this size, as a smaller device would.
    pub binding_bytes: Option<u64>,
    /// Use at most this much workgroup memory, as a smaller device would.
    pub workgroup_bytes: Option<u32>,
    /// Keep the bounds checks and loop counters that wgpu adds to shaders. Slower.
    pub shader_checks: bool,
}

#[derive(Default)]
struct Faults {
    /// Final: a lost device never comes back.
    lost: OnceLock<String>,
    unreported: Mutex<Option<Error>>,
}

pub(crate) struct Gpu {
    /// The adapter, with its limits lowered to those of the options.
    pub info: AdapterInfo,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) shader_checks: bool,
    pub(super) pipelines: Mutex<HashMap<Kernel, Pipeline>>,
    faults: Arc<Faults>,
}

impl Gpu {
    pub fn open(options: &GpuOptions) -> Result<Self> {
        let (mut info, adapter) = adapter::select(options.adapter.as_deref())?;
        info.binding_bytes = info
            .binding_bytes
            .min(options.binding_bytes.unwrap_or(u64::MAX));
        info.workgroup_bytes = info
            .workgroup_bytes
            .min(options.workgroup_bytes.unwrap_or(u32::MAX));
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Gpu(format!("cannot open {}: {error}", info.name)))?;

        let faults = Arc::new(Faults::default());
        let on_loss = faults.clone();
        device.set_device_lost_callback(move |reason, message| {
            on_loss
                .lost
                .get_or_init(|| format!("{reason:?} {message}").trim().into());
        });
        let (on_error, name) = (faults.clone(), info.name.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            let error = match error {
                wgpu::Error::OutOfMemory { .. } => {
                    Error::Memory(format!("the job does not fit on {name}"))
                }
                other => Error::Gpu(other.to_string()),
            };
            on_error
                .unreported
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .get_or_insert(error);
        }));
        Ok(Self {
            info,
            device,
            queue,
            shader_checks: options.shader_checks,
            pipelines: Mutex::default(),
            faults,
        })
    }

    /// Refuses early what cannot fit, where the device's memory is the host's. Other devices
    /// refuse the allocation itself.
    pub fn reserve(&self, bytes: u128, what: &str) -> Result<()> {
        /// Above the memory of any one device, so that no absurd size reaches the driver.
        const BEYOND_ANY_DEVICE: u128 = 1 << 40;
        match self.info.kind {
            AdapterKind::Integrated | AdapterKind::Software => memory::reserve(bytes, what),
            _ if bytes < BEYOND_ANY_DEVICE => Ok(()),
            _ => Err(Error::Memory(format!(
                "{what} needs {}, more than {} has",
                memory::gib(bytes),
                self.info.name
            ))),
        }
    }

    /// For the count that kernels keep of their work: a device can drop some and report nothing.
    pub fn expect_done(&self, is_all_done: bool) -> Result<()> {
        if is_all_done {
            Ok(())
        } else {
            Err(Error::Gpu(format!(
                "{} left a batch of sweeps unfinished",
                self.info.name
            )))
        }
    }

    pub fn is_lost(&self) -> bool {
        self.faults.lost.get().is_some()
    }

    /// Gives the device up. Whatever still runs on it fails.
    pub fn destroy(&self) {
        self.faults.lost.get_or_init(|| "it was given up".into());
        self.device.destroy();
    }

    /// Runs wgpu calls, which report faults by callback or, for a lost device, by panicking.
    pub(super) fn guard<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(calls));
        if let Some(reason) = self.faults.lost.get() {
            return Err(self.lost(reason));
        }
        if let Some(error) = self
            .faults
            .unreported
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
        {
            return Err(error);
        }
        outcome.map_err(|panic| {
            self.lost(
                panic
                    .downcast_ref::<String>()
                    .map_or("no reason given", String::as_str),
            )
        })
    }

    pub(crate) fn lost(&self, reason: &str) -> Error {
        Error::Gpu(format!("the device {} was lost ({reason})", self.info.name))
    }
}
