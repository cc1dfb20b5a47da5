//! Reads buffers back in two steps, so that the host can queue more work before it waits.

use super::device::Gpu;
use crate::{Error, Result};
use bytemuck::Pod;
use std::fmt::Display;
use std::ops::Range;
use std::sync::mpsc;
use wgpu::{Buffer, BufferAsyncError, BufferUsages};

/// A copy to the host that has been queued behind all earlier work.
pub(crate) struct Download {
    staging: Buffer,
    submission: Option<wgpu::SubmissionIndex>,
    /// Tells whether `staging` could be mapped, once the copy has run.
    mapped: mpsc::Receiver<std::result::Result<(), BufferAsyncError>>,
}

impl Gpu {
    /// Queues a copy of byte ranges of `buffer`, end to end, without waiting for it.
    pub fn download(
        &self,
        buffer: &Buffer,
        ranges: impl IntoIterator<Item = Range<u64>>,
    ) -> Result<Download> {
        let ranges: Vec<Range<u64>> = ranges.into_iter().collect();
        let bytes = ranges.iter().map(|range| range.end - range.start).sum();
        let staging = self.create_buffer(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
        let (sender, mapped) = mpsc::channel();
        let submission = self.guard(|| {
            let commands = self.encode_copies(buffer, &ranges, &staging);
            let submission = self.queue.submit([commands]);
            staging.map_async(wgpu::MapMode::Read, .., move |outcome| {
                // The receiver is gone only when the run has already failed.
                let _ = sender.send(outcome);
            });
            submission
        })?;
        Ok(Download {
            staging,
            submission,
            mapped,
        })
    }

    /// Waits for a download, and returns its contents.
    pub fn receive<T: Pod>(&self, download: Download) -> Result<Vec<T>> {
        self.wait(download.submission)?;
        let mapping = download
            .mapped
            .recv()
            .map_err(|cause| self.unreadable(cause))?;
        mapping.map_err(|cause| self.unreadable(cause))?;
        let view = self.guard(|| download.staging.get_mapped_range(..))?;
        let bytes = view.map_err(|cause| self.unreadable(cause))?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    fn encode_copies(
        &self,
        source: &Buffer,
        ranges: &[Range<u64>],
        staging: &Buffer,
    ) -> wgpu::CommandBuffer {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut offset = 0;
        for range in ranges {
            let bytes = range.end - range.start;
            encoder.copy_buffer_to_buffer(source, range.start, staging, offset, bytes);
            offset += bytes;
        }
        encoder.finish()
    }

    fn unreadable(&self, cause: impl Display) -> Error {
        self.lost(&format!("a result could not be read: {cause}"))
    }
}
