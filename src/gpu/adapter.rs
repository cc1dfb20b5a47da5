//! Finds adapters and picks one.

use crate::{Error, Result};
use serde::Serialize;

/// What kind of device an adapter drives, the most preferred first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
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
    /// The most that one storage binding holds.
    pub binding_bytes: u64,
    /// The most workgroup memory that a kernel may use.
    pub workgroup_bytes: u32,
}

impl AdapterInfo {
    /// Whether it is a real GPU.
    pub fn is_hardware(&self) -> bool {
        self.kind != AdapterKind::Software
    }
}

/// Every adapter present, the best first. `WGPU_BACKEND` narrows the list to one API.
pub fn adapters() -> Vec<AdapterInfo> {
    enumerate().into_iter().map(|(info, _)| info).collect()
}

fn enumerate() -> Vec<(AdapterInfo, wgpu::Adapter)> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let backends = descriptor.backends;
    let mut found =
        pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    found.sort_by_key(kind);
    found
        .into_iter()
        .enumerate()
        .map(|(number, adapter)| (describe(number, &adapter), adapter))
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
    let (info, limits) = (adapter.get_info(), adapter.limits());
    AdapterInfo {
        number,
        name: info.name,
        kind: kind(adapter),
        api: format!("{:?}", info.backend),
        driver: format!("{} {}", info.driver, info.driver_info)
            .trim()
            .into(),
        binding_bytes: limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size),
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
    }
}

/// The adapter with this number or part of a name; with neither, the best.
pub(super) fn select(wanted: Option<&str>) -> Result<(AdapterInfo, wgpu::Adapter)> {
    let mut found = enumerate();
    if found.is_empty() {
        return Err(Error::Gpu(
            "no Vulkan, Metal or DX12 adapter was found".into(),
        ));
    }
    let Some(wanted) = wanted else {
        return Ok(found.swap_remove(0));
    };
    // "4090" is a name unless an adapter has that number.
    let by_number = wanted
        .parse()
        .ok()
        .filter(|&number: &usize| number < found.len());
    let is_digit = wanted.len() == 1 && wanted.parse::<u8>().is_ok();
    let by_name = || {
        found.iter().position(|(info, _)| {
            !is_digit && info.name.to_lowercase().contains(&wanted.to_lowercase())
        })
    };
    match by_number.or_else(by_name) {
        Some(index) => Ok(found.swap_remove(index)),
        None => {
            let names: Vec<_> = found
                .iter()
                .map(|(info, _)| format!("{}: {}", info.number, info.name))
                .collect();
            Err(Error::Invalid(format!(
                "no adapter matches '{wanted}'; present are {}",
                names.join(", ")
            )))
        }
    }
}
