//! Moves data to and from the device.

use super::Gpu;
use crate::{Error, Result};
use bytemuck::Pod;
use std::ops::Range;
use std::sync::mpsc;
use wgpu::{Buffer, BufferUsages};

/// wgpu stages every upload in host memory until the queue has run it.
const STAGING_BYTES: usize = 8 << 20;

/// Records that a dispatch picks by offset start on multiples of this, on every API.
pub(crate) const RECORD_BYTES: usize = 256;

/// A copy to the host that has been queued behind all earlier work.
pub(crate) struct Download {
    staging: Buffer,
    submission: Option<wgpu::SubmissionIndex>,
    mapped: mpsc::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
}

impl Gpu {
    /// A zeroed storage buffer.
    pub fn storage(&self, bytes: u64) -> Result<Buffer> {
        if bytes > self.info.binding_bytes {
            let (name, limit) = (&self.info.name, self.info.binding_bytes);
            return Err(Error::Memory(format!(
                "a buffer of {bytes} bytes is needed, and {name} binds {limit}"
            )));
        }
        // A binding must hold at least one element, even of an empty array.
        self.buffer(
            bytes.max(16),
            BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
        )
    }

    pub fn storage_with<T: Pod>(&self, data: &[T]) -> Result<Buffer> {
        let buffer = self.storage(size_of_val(data) as u64)?;
        self.upload(&buffer, 0, data)?;
        Ok(buffer)
    }

    pub fn uniform(&self, bytes: u64) -> Result<Buffer> {
        self.buffer(bytes, BufferUsages::UNIFORM | BufferUsages::COPY_DST)
    }

    pub fn uniform_with<T: Pod>(&self, value: &T) -> Result<Buffer> {
        let buffer = self.uniform(size_of::<T>().next_multiple_of(16) as u64)?;
        self.upload(&buffer, 0, std::slice::from_ref(value))?;
        Ok(buffer)
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> Result<Buffer> {
        self.guard(|| {
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        })
    }

    /// Writes `data` at a byte offset, after all work submitted so far and before any later work.
    pub fn upload<T: Pod>(&self, buffer: &Buffer, offset: u64, data: &[T]) -> Result<()> {
        for (index, chunk) in bytemuck::cast_slice::<T, u8>(data)
            .chunks(STAGING_BYTES)
            .enumerate()
        {
            if index > 0 {
                self.flush()?;
            }
            self.guard(|| {
                self.queue
                    .write_buffer(buffer, offset + (index * STAGING_BYTES) as u64, chunk)
            })?;
        }
        Ok(())
    }

    /// Writes each record at the next multiple of [`RECORD_BYTES`].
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

    /// Waits for all uploads and work, which frees their staging memory.
    pub fn flush(&self) -> Result<()> {
        self.wait(self.guard(|| self.queue.submit([]))?)
    }

    fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
        let submission = Some(submission.ok_or_else(|| self.lost("a submission did not start"))?);
        self.guard(|| {
            self.device.poll(wgpu::PollType::Wait {
                submission_index: submission,
                timeout: None,
            })
        })?
        .map(drop)
        .map_err(|error| self.lost(&error.to_string()))
    }

    /// Queues a copy of byte ranges of `buffer`, end to end, without waiting for it.
    pub fn download(
        &self,
        buffer: &Buffer,
        ranges: impl IntoIterator<Item = Range<u64>>,
    ) -> Result<Download> {
        let ranges: Vec<_> = ranges.into_iter().collect();
        let bytes = ranges.iter().map(|range| range.end - range.start).sum();
        let staging = self.buffer(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        let (sender, mapped) = mpsc::channel();
        let submission = self.guard(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let mut offset = 0;
            for range in ranges {
                encoder.copy_buffer_to_buffer(
                    buffer,
                    range.start,
                    &staging,
                    offset,
                    range.end - range.start,
                );
                offset += range.end - range.start;
            }
            let submission = self.queue.submit([encoder.finish()]);
            // The receiver is gone only when the run has already failed.
            staging.map_async(wgpu::MapMode::Read, .., move |outcome| {
                drop(sender.send(outcome))
            });
            submission
        })?;
        Ok(Download {
            staging,
            submission,
            mapped,
        })
    }

    /// Waits for a download.
    pub fn receive<T: Pod>(&self, download: Download) -> Result<Vec<T>> {
        self.wait(download.submission)?;
        let unreadable = |cause: &dyn std::fmt::Display| {
            self.lost(&format!("a result could not be read: {cause}"))
        };
        download
            .mapped
            .recv()
            .map_err(|error| unreadable(&error))?
            .map_err(|error| unreadable(&error))?;
        let bytes = self
            .guard(|| download.staging.get_mapped_range(..))?
            .map_err(|error| unreadable(&error))?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}
