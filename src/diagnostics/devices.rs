//! The adapters and instruction sets of this machine.

use super::listing::{Listed, Listing};
use crate::gpu::{self, AdapterInfo};
use crate::text::table;
use crate::{Backend, Control, Device, SimdLevel};
use serde::Serialize;

/// What jobs can run on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Devices {
    /// The adapters, the best first.
    pub adapters: Vec<AdapterInfo>,
    /// The CPU's instruction sets, the fastest first.
    pub simd: Vec<String>,
}

/// The listing of devices has no options.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DevicesSettings {}

/// Lists the adapters and the CPU's instruction sets.
pub fn devices() -> Listing<Devices> {
    let control = Control::new();
    let results = Devices {
        adapters: gpu::adapters(),
        simd: SimdLevel::available()
            .iter()
            .map(SimdLevel::to_string)
            .collect(),
    };
    Listing {
        device: Device {
            backend: Backend::Cpu,
            name: format!("CPU ({})", SimdLevel::best()),
        },
        warnings: Vec::new(),
        settings: DevicesSettings {},
        results,
        seconds: control.seconds(),
    }
}

impl Listed for Devices {
    const COMMAND: &'static str = "devices";
    type Settings = DevicesSettings;

    fn lines(listing: &Listing<Self>) -> Vec<String> {
        let Self { adapters, simd } = &listing.results;
        let mut lines = if adapters.is_empty() {
            vec!["No Vulkan, Metal or DX12 adapter was found; jobs run on the CPU.".into()]
        } else {
            adapter_table(adapters)
        };
        lines.push(format!("\nCPU: {}", simd.join(", ")));
        lines
    }
}

fn adapter_table(adapters: &[AdapterInfo]) -> Vec<String> {
    let header = ["#", "adapter", "kind", "API", "driver", "binding"];
    let mut rows = vec![header.map(String::from).to_vec()];
    for adapter in adapters {
        rows.push(vec![
            adapter.number.to_string(),
            adapter.name.clone(),
            format!("{:?}", adapter.kind).to_lowercase(),
            adapter.api.clone(),
            adapter.driver.clone(),
            format!("{} MiB", adapter.binding_bytes >> 20),
        ]);
    }
    table(&rows)
}
