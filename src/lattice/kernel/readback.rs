//! Brings the counts of a GPU's batches to the host, one batch behind, so that the device never waits.

use crate::Result;
use crate::gpu::{Download, Gpu};
use crate::lattice::kernel::{Counts, measurements_that_fit};
use std::sync::Arc;
use wgpu::Buffer;

/// The most steps in a batch.
pub(crate) const MAX_STEPS: usize = 1024;
/// Bytes before the counts in a results buffer. The first four count finished work.
pub(crate) const RESULTS_HEADER: usize = 8;

pub(crate) struct Readback {
    gpu: Arc<Gpu>,
    pub batch_limit: usize,
    blocks: Vec<Block>,
    in_flight: Option<InFlight>,
}

/// Chains that share a results buffer.
struct Block {
    chains: usize,
    /// What a pass over them adds to the count of finished work.
    work: u32,
    results: Buffer,
}

struct InFlight {
    measurements: usize,
    passes: u32,
    results: Vec<Download>,
}

impl Readback {
    pub fn new(gpu: &Arc<Gpu>, chains: usize, most_in_block: usize) -> Self {
        let room = (gpu.info.binding_bytes as usize).saturating_sub(RESULTS_HEADER);
        let batch_limit = measurements_that_fit(chains)
            .min(room / (most_in_block * size_of::<Counts>()))
            .clamp(1, MAX_STEPS);
        Self {
            gpu: gpu.clone(),
            batch_limit,
            blocks: Vec::new(),
            in_flight: None,
        }
    }

    /// The results buffer of the next block.
    pub fn add_block(&mut self, chains: usize, work: u32) -> Result<Buffer> {
        let results = self.gpu.storage(bytes(chains, self.batch_limit))?;
        self.blocks.push(Block {
            chains,
            work,
            results: results.clone(),
        });
        Ok(results)
    }

    /// Comes before a batch's dispatches.
    pub fn clear(&self, measurements: usize) -> Result<()> {
        self.blocks.iter().try_for_each(|block| {
            self.gpu
                .clear(&block.results, bytes(block.chains, measurements))
        })
    }

    /// Comes after them, and appends the counts of the batch before.
    pub fn queue(
        &mut self,
        measurements: usize,
        passes: u32,
        counts: &mut Vec<Counts>,
    ) -> Result<()> {
        let download = |block: &Block| {
            self.gpu
                .download(&block.results, Some(0..bytes(block.chains, measurements)))
        };
        let results = self.blocks.iter().map(download).collect::<Result<_>>()?;
        self.settle(counts)?;
        self.in_flight = Some(InFlight {
            measurements,
            passes,
            results,
        });
        Ok(())
    }

    pub fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        let Some(batch) = self.in_flight.take() else {
            return Ok(());
        };
        let mut results = Vec::new();
        for (block, download) in self.blocks.iter().zip(batch.results) {
            let words: Vec<u64> = self.gpu.receive(download)?;
            self.gpu
                .expect_done(words[0] == u64::from(block.work.wrapping_mul(batch.passes)))?;
            results.push(words);
        }
        for measurement in 0..batch.measurements {
            for (block, words) in self.blocks.iter().zip(&results) {
                let all: &[Counts] = bytemuck::cast_slice(&words[1..]);
                counts.extend_from_slice(&all[measurement * block.chains..][..block.chains]);
            }
        }
        Ok(())
    }
}

fn bytes(chains: usize, measurements: usize) -> u64 {
    (RESULTS_HEADER + measurements * chains * size_of::<Counts>()) as u64
}
