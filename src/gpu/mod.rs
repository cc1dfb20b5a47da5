//! Adapters, buffers, pipelines, submission and faults. Knows no model.

mod adapter;
mod buffer;
mod device;
mod kernel;
mod submit;

pub use adapter::{AdapterInfo, AdapterKind, adapters};
pub(crate) use buffer::{Download, RECORD_BYTES};
pub(crate) use device::Gpu;
pub use device::GpuOptions;
pub use kernel::Kernel;
pub(crate) use kernel::{Binding, Pipeline};
pub(crate) use submit::Submissions;
