//! The layer over wgpu: adapters, buffers, pipelines, submission and faults. It knows no model.

mod adapter;
mod buffer;
mod device;
mod download;
mod environment;
mod kernel;
mod pipeline;
mod submit;

pub use adapter::{AdapterInfo, AdapterKind, adapters};
pub(crate) use buffer::RECORD_BYTES;
pub(crate) use device::Gpu;
pub use device::GpuOptions;
pub(crate) use download::Download;
pub use environment::quieten_drivers;
pub(crate) use kernel::Binding;
pub use kernel::Kernel;
pub(crate) use pipeline::Pipeline;
pub(crate) use submit::Submissions;
