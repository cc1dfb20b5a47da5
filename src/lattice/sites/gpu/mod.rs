//! The GPU backend of the site kernels. A thread takes one bit of each word of a tile.

mod shaders;

pub(in crate::lattice) use shaders::kernels;

use super::backend::{Backend, StepRecord};
use super::system::System;
use crate::Rule;
use crate::gpu::{Gpu, Pipeline, RECORD_BYTES, Submissions};
use crate::lattice::kernel::readback::{BatchSize, MAX_STEPS, RESULTS_HEADER, Readback};
use crate::lattice::kernel::{Counts, Step};
use crate::{Error, Result};
use shaders::{MEASURE_ENTRY_POINT, PassRecord, Shape, Variant, mask_words, sweep_entry_points};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

/// A workgroup of neighbours.wgsl has 128 threads, 32 for each tile.
const TILES_PER_WORKGROUP: usize = 4;
/// The tiles that one submission passes over before the next begins.
const SUBMISSION_TILES: usize = 1 << 16;
/// The bytes that are reserved for each chain's counts and their copies.
const COUNTS_ALLOWANCE: usize = 128;

pub(super) struct GpuBackend {
    gpu: Arc<Gpu>,
    /// The passes of a sweep, in their order.
    sweep: Vec<Pass>,
    measure: Pass,
    /// The [`StepRecord`]s of the current batch.
    steps: Buffer,
    /// A [`PassRecord`] for each colour.
    colours: Buffer,
    masks: Buffer,
    /// The words that hold the spins of one chain.
    chain_words: usize,
    blocks: Vec<Block>,
    readback: Readback,
}

/// One kernel's run over all chains.
struct Pass {
    pipeline: Pipeline,
    /// The colour that a local update works on. Other kernels ignore it.
    colour: usize,
}

/// Chains that share their buffers, and that one dispatch covers.
struct Block {
    /// The chains, counted from the first that runs.
    chains: Range<usize>,
    /// The tiles of all those chains.
    tiles: usize,
    spins: Buffer,
    bind_group: BindGroup,
}

/// The bytes that the parts of one chain take on the device.
struct ChainBytes {
    spins: usize,
    labels: usize,
    /// The weights of one sample of the disorder, which several chains may share.
    weights: usize,
}

impl ChainBytes {
    fn new(system: &System) -> Self {
        let words = system.stencil.words;
        // Clusters need a label for each site, and one for the field.
        let labels = match system.rule {
            Rule::Cluster => 32 * words + 1,
            Rule::Gibbs | Rule::Metropolis => 0,
        };
        let weights = system.weights.samples.first().map_or(0, Vec::len);
        Self {
            spins: 4 * words,
            labels: 4 * labels,
            weights: 4 * weights,
        }
    }

    /// The bytes of all chains together.
    fn total(&self, system: &System) -> u128 {
        let per_chain = self.labels + self.spins + COUNTS_ALLOWANCE;
        let all_weights = self.weights as u128 * system.weights.samples.len() as u128;
        per_chain as u128 * system.chains.len() as u128 + all_weights
    }
}

/// The most chains that fit in each binding and in one dispatch.
fn chains_per_block(system: &System, bytes: &ChainBytes, gpu: &Gpu) -> Result<usize> {
    let mut largest_part = bytes
        .spins
        .max(bytes.labels)
        .max(size_of::<Counts>() + RESULTS_HEADER);
    // Without replicas, the chains all share one sample.
    if system.model.disorder.replicas.is_some() {
        largest_part = largest_part.max(bytes.weights);
    }
    let fit_in_binding = gpu.info.binding_bytes as usize / largest_part;
    let fit_in_dispatch = TILES_PER_WORKGROUP * Gpu::MAX_GROUPS / system.stencil.tiles();
    let chains = fit_in_binding.min(fit_in_dispatch).min(system.chains.len());
    if chains == 0 {
        return Err(Error::Memory(format!(
            "one such lattice is too large for a buffer of {}",
            gpu.info.name
        )));
    }
    Ok(chains)
}

/// Makes a buffer with a [`PassRecord`] for each colour.
fn upload_colours(gpu: &Gpu, colours: usize) -> Result<Buffer> {
    let records: Vec<_> = (0..colours as u32)
        .map(|colour| PassRecord {
            colour,
            padding: [0; 3],
        })
        .collect();
    let buffer = gpu.uniform((colours * RECORD_BYTES) as u64)?;
    gpu.upload_records(&buffer, &records)?;
    Ok(buffer)
}

/// The weights of the samples that some chains use, end to end.
fn block_weights(system: &System, chains: &Range<u32>) -> Vec<i32> {
    let weights = &system.weights;
    if !weights.is_disordered() {
        return Vec::new();
    }
    let samples = system.model.disorder.samples_of(chains);
    let first = (samples.start - weights.first_sample) as usize;
    weights.samples[first..first + samples.len()].concat()
}

impl GpuBackend {
    pub fn new(system: &System, gpu: Arc<Gpu>) -> Result<Self> {
        let chains = system.chains.len();
        let bytes = ChainBytes::new(system);
        gpu.ensure_fits(bytes.total(system), "the lattice")?;
        let per_block = chains_per_block(system, &bytes, &gpu)?;

        let variant = Variant {
            weighted: system.weights.is_disordered(),
        };
        // A cluster update has no colours, and runs its entry points once.
        let colours = system.stencil.colours.len().max(1);
        let mut sweep = Vec::new();
        for colour in 0..colours {
            for entry_point in sweep_entry_points(system.rule) {
                let pipeline = gpu.pipeline(&variant.kernel(entry_point))?;
                sweep.push(Pass { pipeline, colour });
            }
        }
        let measure = Pass {
            pipeline: gpu.pipeline(&variant.kernel(MEASURE_ENTRY_POINT))?,
            colour: 0,
        };

        let mut backend = Self {
            sweep,
            measure,
            steps: gpu.uniform((MAX_STEPS * RECORD_BYTES) as u64)?,
            colours: upload_colours(&gpu, colours)?,
            masks: gpu.storage_with(&mask_words(&system.stencil))?,
            chain_words: system.stencil.words,
            blocks: Vec::new(),
            readback: Readback::new(&gpu, chains, per_block),
            gpu,
        };
        for first in (0..chains).step_by(per_block) {
            backend.add_block(system, &bytes, first..chains.min(first + per_block))?;
        }
        Ok(backend)
    }

    /// Allocates and binds the buffers of some chains, which are counted from the first that runs.
    fn add_block(
        &mut self,
        system: &System,
        bytes: &ChainBytes,
        chains: Range<usize>,
    ) -> Result<()> {
        let gpu = &self.gpu;
        let first_chain = system.chains.start + chains.start as u32;
        let numbers = first_chain..first_chain + chains.len() as u32;
        let tiles = system.stencil.tiles() * chains.len();

        let weights = gpu.storage_with(&block_weights(system, &numbers))?;
        let spins = gpu.storage((bytes.spins * chains.len()) as u64)?;
        let labels = gpu.storage((bytes.labels * chains.len()) as u64)?;
        let results = self.readback.add_block(chains.len(), tiles as u32)?;
        let shape = gpu.uniform_with(&Shape::new(system, numbers))?;
        let buffers = [
            &shape,
            &self.steps,
            &self.colours,
            &self.masks,
            &weights,
            &spins,
            &labels,
            &results,
        ];
        let bind_group = gpu.bind(&self.measure.pipeline, &buffers)?;
        self.blocks.push(Block {
            chains,
            tiles,
            spins,
            bind_group,
        });
        Ok(())
    }

    /// Submits the dispatches of some steps, and returns the number of passes.
    fn submit(&self, steps: &[Step]) -> Result<u32> {
        let mut queue = Submissions::new(&self.gpu, SUBMISSION_TILES);
        let mut passes = 0;
        for (index, step) in steps.iter().enumerate() {
            if step.temperature.is_some() {
                for pass in &self.sweep {
                    self.dispatch_pass(&mut queue, pass, index)?;
                    passes += 1;
                }
            }
            if step.measure {
                self.dispatch_pass(&mut queue, &self.measure, index)?;
                passes += 1;
            }
        }
        queue.submit()?;
        Ok(passes)
    }

    /// Queues one pass of one step for every block.
    fn dispatch_pass<'a>(
        &'a self,
        queue: &mut Submissions<'a>,
        pass: &'a Pass,
        step_index: usize,
    ) -> Result<()> {
        let step_offset = step_index * RECORD_BYTES;
        let colour_offset = pass.colour * RECORD_BYTES;
        let offsets = [step_offset as u32, colour_offset as u32];
        for block in &self.blocks {
            let workgroups = [block.tiles.div_ceil(TILES_PER_WORKGROUP) as u32, 1];
            queue.dispatch(
                &pass.pipeline,
                &block.bind_group,
                &offsets,
                workgroups,
                block.tiles,
            )?;
        }
        Ok(())
    }
}

impl Backend for GpuBackend {
    fn batch_limit(&self) -> usize {
        self.readback.batch_limit
    }

    fn advance(&mut self, system: &System, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()> {
        let measurements = steps.iter().filter(|step| step.measure).count();
        let records = StepRecord::list(system, steps);
        self.gpu.upload_records(&self.steps, &records)?;
        self.readback.clear(measurements)?;
        let passes = self.submit(steps)?;
        let size = BatchSize {
            measurements,
            passes,
        };
        self.readback.queue(size, counts)
    }

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        self.readback.settle(counts)
    }

    fn fetch(&self, chains: Range<usize>) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        for block in &self.blocks {
            let start = chains.start.max(block.chains.start);
            let end = chains.end.min(block.chains.end);
            if start >= end {
                continue;
            }
            let byte_of = |chain| (4 * self.chain_words * (chain - block.chains.start)) as u64;
            let bytes = byte_of(start)..byte_of(end);
            let download = self.gpu.download(&block.spins, Some(bytes))?;
            words.extend(self.gpu.receive::<u32>(download)?);
        }
        Ok(words)
    }

    fn store(&mut self, words: &[u32]) -> Result<()> {
        for block in &self.blocks {
            let start = block.chains.start * self.chain_words;
            let end = block.chains.end * self.chain_words;
            self.gpu.upload(&block.spins, 0, &words[start..end])?;
        }
        Ok(())
    }
}
