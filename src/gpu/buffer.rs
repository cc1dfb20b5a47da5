//! Creates buffers on the device and writes to them.

use super::device::Gpu;
use crate::{Error, Result};
use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages};

/// Uploads go in pieces of this size, because wgpu keeps a copy of each in host memory until the
/// queue has run it.
const STAGING_BYTES: usize = 8 << 20;

/// The alignment of a record that a dispatch picks by dynamic offset. It suffices on every API.
pub(crate) const RECORD_BYTES: usize = 256;

/// A binding must hold at least one element, even of an empty array. This is one `vec4<u32>`.
const MIN_STORAGE_BYTES: u64 = 16;

/// WGSL pads a uniform struct that holds a vector to a multiple of this many bytes.
const UNIFORM_ALIGNMENT: usize = 16;

impl Gpu {
    /// Creates a zeroed storage buffer.
    pub fn storage(&self, bytes: u64) -> Result<Buffer> {
        if bytes > self.info.binding_bytes {
            return Err(Error::Memory(format!(
                "a buffer of {bytes} bytes is needed, and {} binds {}",
                self.info.name, self.info.binding_bytes
            )));
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.create_buffer(bytes.max(MIN_STORAGE_BYTES), usage)
    }

    /// Creates a storage buffer that holds `data`.
    pub fn storage_with<T: Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.storage(size_of_val(data) as u64)?;
        self.upload(&buffer, 0, data)?;
        Ok(buffer)
    }

    /// Creates a zeroed uniform buffer.
    pub fn uniform(&self, bytes: u64) -> Result<Buffer> {
        self.create_buffer(bytes, BufferUsages::UNIFORM | BufferUsages::COPY_DST)
    }

    /// Creates a uniform buffer that holds `value`.
    pub fn uniform_with<T: Pod>(&self, value: &T) -> Result<Buffer> {
        let bytes = size_of::<T>().next_multiple_of(UNIFORM_ALIGNMENT);
        let buffer = self.uniform(bytes as u64)?;
        self.upload(&buffer, 0, std::slice::from_ref(value))?;
        Ok(buffer)
    }

    pub(super) fn create_buffer(&self, size: u64, usage: BufferUsages) -> Result<Buffer> {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        };
        self.guard(|| self.device.create_buffer(&descriptor))
    }

    /// Writes `data` at a byte offset, after all work submitted so far and before any later work.
    pub fn upload<T: Pod>(&self, buffer: &Buffer, offset: u64, data: &[T]) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        for (index, piece) in bytes.chunks(STAGING_BYTES).enumerate() {
            if index > 0 {
                self.flush()?;
            }
            let start = offset + (index * STAGING_BYTES) as u64;
            self.guard(|| self.queue.write_buffer(buffer, start, piece))?;
        }
        Ok(())
    }

    /// Writes the records from the start of `buffer`, each padded to a multiple of
    /// [`RECORD_BYTES`].
    pub fn upload_records<T: Pod>(&self, buffer: &Buffer, records: &[T]) -> Result<()> {
        let stride = size_of::<T>().next_multiple_of(RECORD_BYTES);
        let mut bytes = vec![0u8; stride * records.len()];
        for (slot, record) in bytes.chunks_mut(stride).zip(records) {
            slot[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(record));
        }
        self.upload(buffer, 0, &bytes)
    }

    /// Queues the zeroing of a buffer's first bytes.
    pub fn clear(&self, buffer: &Buffer, bytes: u64) -> Result<()> {
        self.guard(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encoder.clear_buffer(buffer, 0, Some(bytes));
            self.queue.submit([encoder.finish()]);
        })
    }
}
