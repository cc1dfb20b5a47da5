//! Lists the machine's adapters, and picks the one that the user asks for.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// What kind of device an adapter drives, the most preferred first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AdapterKind {
    /// A GPU with its own memory.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A virtual machine's GPU, or one that the driver does not classify.
    Other,
    /// Shaders run on the CPU: right, but slow.
    Software,
}

/// An adapter, as `heatbath devices` lists it.
#[derive(Clone, Debug, Serialize)]
pub struct AdapterInfo {
    /// Its place in [`adapters`], from 0.
    pub number: usize,
    /// The driver's name for it.
    pub name: String,
    /// Hardware or software.
    pub kind: AdapterKind,
    /// Vulkan, Metal or DX12.
    pub api: String,
    /// The driver and its version.
    pub driver: String,
    /// The most bytes that one storage binding holds.
    pub binding_bytes: u64,
    /// The most bytes of workgroup memory that a kernel may use.
    pub workgroup_bytes: u32,
}

impl AdapterInfo {
    /// Whether it is a real GPU.
    pub fn is_hardware(&self) -> bool {
        self.kind != AdapterKind::Software
    }
}

/// A wgpu adapter with its description.
pub(super) struct Adapter {
    pub info: AdapterInfo,
    pub handle: wgpu::Adapter,
}

/// Every adapter present, the best first. `WGPU_BACKEND` narrows the list to one API.
pub fn adapters() -> Vec<AdapterInfo> {
    enumerate()
        .into_iter()
        .map(|adapter| adapter.info)
        .collect()
}

/// Picks the adapter that `wanted` gives by number or by part of its name, or else the best one.
pub(super) fn select(wanted: Option<&str>) -> Result<Adapter> {
    let mut adapters = enumerate();
    if adapters.is_empty() {
        return Err(Error::Gpu(
            "no Vulkan, Metal or DX12 adapter was found".into(),
        ));
    }
    let index = match wanted {
        Some(wanted) => find(&adapters, wanted).ok_or_else(|| no_match(&adapters, wanted))?,
        None => 0,
    };
    Ok(adapters.swap_remove(index))
}

fn find(adapters: &[Adapter], wanted: &str) -> Option<usize> {
    if let Ok(number) = wanted.parse::<usize>() {
        if number < adapters.len() {
            return Some(number);
        }
        // "4090" can be part of a name, but a lone digit would match one only by accident.
        if wanted.len() == 1 {
            return None;
        }
    }
    let wanted = wanted.to_lowercase();
    adapters
        .iter()
        .position(|adapter| adapter.info.name.to_lowercase().contains(&wanted))
}

fn no_match(adapters: &[Adapter], wanted: &str) -> Error {
    let names: Vec<String> = adapters
        .iter()
        .map(|adapter| format!("{}: {}", adapter.info.number, adapter.info.name))
        .collect();
    let names = names.join(", ");
    Error::Invalid(format!(
        "no adapter matches '{wanted}'; present are {names}"
    ))
}

fn enumerate() -> Vec<Adapter> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let backends = descriptor.backends;
    let instance = wgpu::Instance::new(descriptor);
    let mut handles = pollster::block_on(instance.enumerate_adapters(backends));
    handles.sort_by_key(kind);
    handles
        .into_iter()
        .enumerate()
        .map(|(number, handle)| Adapter {
            info: describe(number, &handle),
            handle,
        })
        .collect()
}

fn kind(adapter: &wgpu::Adapter) -> AdapterKind {
    match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => AdapterKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => AdapterKind::Integrated,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => AdapterKind::Other,
        wgpu::DeviceType::Cpu => AdapterKind::Software,
    }
}

fn describe(number: usize, adapter: &wgpu::Adapter) -> AdapterInfo {
    let info = adapter.get_info();
    let limits = adapter.limits();
    let driver = format!("{} {}", info.driver, info.driver_info);
    let binding_bytes = u64::min(
        limits.max_storage_buffer_binding_size,
        limits.max_buffer_size,
    );
    AdapterInfo {
        number,
        name: info.name,
        kind: kind(adapter),
        api: format!("{:?}", info.backend),
        driver: driver.trim().into(),
        binding_bytes,
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
    }
}
