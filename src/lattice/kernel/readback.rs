//! Brings the counts of a GPU's batches to the host. It reads one batch behind, so that the device
//! always has work queued.

use super::counts::{Counts, measurements_that_fit};
use crate::Result;
use crate::gpu::{Download, Gpu};
use std::sync::Arc;
use wgpu::Buffer;

/// The most steps in one batch on a GPU.
pub(crate) const MAX_STEPS: usize = 1024;
/// The bytes before the counts in a results buffer. In the first four the shaders count the work
/// that they finish, so that the host notices a dispatch that was cut short.
pub(crate) const RESULTS_HEADER: usize = 8;

/// The results buffers of all chains, and the batch whose counts are on their way.
pub(crate) struct Readback {
    gpu: Arc<Gpu>,
    /// The most steps in one batch.
    pub batch_limit: usize,
    blocks: Vec<Block>,
    in_flight: Option<InFlight>,
}

/// Chains that share a results buffer.
struct Block {
    chains: usize,
    /// What one pass over these chains adds to the count of finished work.
    work_per_pass: u32,
    results: Buffer,
}

/// How much one batch does.
#[derive(Clone, Copy)]
pub(crate) struct BatchSize {
    pub measurements: usize,
    /// The number of times that a kernel goes over all chains.
    pub passes: u32,
}

/// A batch that has been submitted and not yet read.
struct InFlight {
    size: BatchSize,
    /// The results of each block.
    downloads: Vec<Download>,
}

impl Readback {
    /// Prepares for `chains` in all, of which no block holds more than `largest_block`.
    pub fn new(gpu: &Arc<Gpu>, chains: usize, largest_block: usize) -> Self {
        let room = (gpu.info.binding_bytes as usize).saturating_sub(RESULTS_HEADER);
        let fit_in_binding = room / (largest_block * size_of::<Counts>());
        let batch_limit = measurements_that_fit(chains)
            .min(fit_in_binding)
            .clamp(1, MAX_STEPS);
        Self {
            gpu: gpu.clone(),
            batch_limit,
            blocks: Vec::new(),
            in_flight: None,
        }
    }

    /// Adds the next block of chains, and returns its results buffer.
    pub fn add_block(&mut self, chains: usize, work_per_pass: u32) -> Result<Buffer> {
        let results = self.gpu.storage(results_bytes(chains, self.batch_limit))?;
        self.blocks.push(Block {
            chains,
            work_per_pass,
            results: results.clone(),
        });
        Ok(results)
    }

    /// Zeroes the results. Call it before a batch's dispatches.
    pub fn clear(&self, measurements: usize) -> Result<()> {
        for block in &self.blocks {
            let bytes = results_bytes(block.chains, measurements);
            self.gpu.clear(&block.results, bytes)?;
        }
        Ok(())
    }

    /// Queues the download of a batch's results, and appends the counts of the batch before it.
    /// Call it after the batch's dispatches.
    pub fn queue(&mut self, size: BatchSize, counts: &mut Vec<Counts>) -> Result<()> {
        let mut downloads = Vec::with_capacity(self.blocks.len());
        for block in &self.blocks {
            let bytes = results_bytes(block.chains, size.measurements);
            downloads.push(self.gpu.download(&block.results, Some(0..bytes))?);
        }
        self.settle(counts)?;
        self.in_flight = Some(InFlight { size, downloads });
        Ok(())
    }

    /// Waits for the batch in flight, if any, and appends its counts by measurement and chain.
    pub fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        let Some(InFlight { size, downloads }) = self.in_flight.take() else {
            return Ok(());
        };

        let mut results = Vec::with_capacity(self.blocks.len());
        for (block, download) in self.blocks.iter().zip(downloads) {
            let words: Vec<u64> = self.gpu.receive(download)?;
            let finished_work = words[0];
            let expected_work = u64::from(block.work_per_pass.wrapping_mul(size.passes));
            self.gpu.expect_done(finished_work == expected_work)?;
            results.push(words);
        }

        for measurement in 0..size.measurements {
            for (block, words) in self.blocks.iter().zip(&results) {
                let after_header = &words[RESULTS_HEADER / size_of::<u64>()..];
                let block_counts: &[Counts] = bytemuck::cast_slice(after_header);
                let start = measurement * block.chains;
                counts.extend_from_slice(&block_counts[start..start + block.chains]);
            }
        }
        Ok(())
    }
}

fn results_bytes(chains: usize, measurements: usize) -> u64 {
    (RESULTS_HEADER + measurements * chains * size_of::<Counts>()) as u64
}
