//! The GPU backend of the packed kernels. A sweep is one dispatch for each colour of each shard,
//! and a measurement is one more for each shard.

mod shaders;
mod shards;

pub(in crate::lattice) use shaders::kernels;

use super::backend::{Array, Backend, Step};
use super::layout::{COLOURS, Layout};
use super::region::{Overlap, Region};
use super::thresholds::Thresholds;
use crate::Result;
use crate::Rule;
use crate::gpu::{Gpu, Pipeline, RECORD_BYTES, Submissions};
use crate::lattice::kernel::Counts;
use crate::lattice::kernel::readback::{BatchSize, MAX_STEPS, Readback};
use crate::lattice::model::Model;
use shaders::{StepRecord, SweepVariant, WalkVariant};
use shards::{Block, plan_blocks};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

/// The bytes from one sweep's thresholds to the next in their buffer.
const THRESHOLD_BYTES: usize = size_of::<Thresholds>().next_multiple_of(RECORD_BYTES);
/// The words that one submission updates before the next begins.
const SUBMISSION_WORDS: usize = 1 << 25;

pub(super) struct GpuBackend {
    gpu: Arc<Gpu>,
    layout: Layout,
    sweep: Pipeline,
    measure: Pipeline,
    /// The [`StepRecord`]s of the current batch.
    steps: Buffer,
    /// The [`Thresholds`] of the current batch.
    thresholds: Buffer,
    shards: Vec<Shard>,
    readback: Readback,
}

/// The buffers of some rows of some groups.
struct Shard {
    region: Region,
    /// The spins of each colour.
    colours: [Buffer; COLOURS],
    /// For each colour, the signs of its bonds by neighbour, row and word.
    bonds: [Buffer; COLOURS],
    /// For each colour, the bindings of a pass over it.
    bind_groups: [BindGroup; COLOURS],
    workgroups: [u32; 2],
}

impl GpuBackend {
    pub fn new(
        model: &Model,
        rule: Rule,
        layout: Layout,
        groups: Range<usize>,
        gpu: Arc<Gpu>,
    ) -> Result<Self> {
        let chains = groups.len() * layout.members;
        let counts_bytes = 4 * chains as u128 * size_of::<Counts>() as u128;
        let arrays = groups.len() as u128 * (1 + layout.bond_arrays) as u128;
        gpu.ensure_fits(layout.group_bytes() * arrays + counts_bytes, "the lattice")?;

        let blocks = plan_blocks(&layout, groups, gpu.info.binding_bytes)?;
        let largest_block = blocks[0].groups.len() * layout.members;
        let mut backend = Self {
            layout,
            sweep: gpu.pipeline(&SweepVariant::new(model, rule, &layout).sweep_kernel())?,
            measure: gpu.pipeline(&WalkVariant::new(&layout).measure_kernel())?,
            steps: gpu.uniform((MAX_STEPS * RECORD_BYTES) as u64)?,
            thresholds: gpu.uniform((MAX_STEPS * THRESHOLD_BYTES) as u64)?,
            shards: Vec::new(),
            readback: Readback::new(&gpu, chains, largest_block),
            gpu,
        };
        for block in &blocks {
            backend.add_block(block)?;
        }
        Ok(backend)
    }

    /// Allocates and binds the shards of a block.
    fn add_block(&mut self, block: &Block) -> Result<()> {
        let layout = &self.layout;
        let chains = block.groups.len() * layout.members;
        let workgroups = block.total_workgroups(layout);
        let results = self.readback.add_block(chains, workgroups)?;

        // A shard binds the spins of its neighbours too, so all spins are allocated first.
        let mut spins = Vec::new();
        for shard in 0..block.shard_count() {
            spins.push(self.allocate(&block.region(layout, shard), 1)?);
        }

        for shard in 0..block.shard_count() {
            let region = block.region(layout, shard);
            let bonds = self.allocate(&region, layout.bond_arrays)?;
            let bind = |colour: usize| {
                let shape = self.gpu.uniform_with(&block.shape(layout, shard, colour))?;
                let other_colour = 1 - colour;
                let buffers = [
                    &shape,
                    &self.steps,
                    &spins[shard][colour],
                    &spins[shard][other_colour],
                    &spins[block.before(shard)][other_colour],
                    &spins[block.after(shard)][other_colour],
                    &results,
                    &self.thresholds,
                    &bonds[colour],
                ];
                self.gpu.bind(&self.sweep, &buffers)
            };
            let bind_groups = [bind(0)?, bind(1)?];
            self.shards.push(Shard {
                region,
                colours: spins[shard].clone(),
                bonds,
                bind_groups,
                workgroups: block.workgroups(layout, shard),
            });
        }
        Ok(())
    }

    /// Allocates, for each colour, a buffer that holds so many arrays of a region.
    fn allocate(&self, region: &Region, arrays: usize) -> Result<[Buffer; COLOURS]> {
        let bytes = bytes_of(arrays * region.words(self.layout.plane()));
        Ok([self.gpu.storage(bytes)?, self.gpu.storage(bytes)?])
    }

    /// Uploads a record for each step, and returns the number of measurements.
    fn upload_steps(&self, steps: &[Step]) -> Result<usize> {
        let mut records = Vec::with_capacity(steps.len());
        let mut measurements = 0;
        for step in steps {
            records.push(StepRecord {
                key: step.key,
                measurement: measurements as u32,
                padding: [0; 3],
            });
            if step.measure {
                measurements += 1;
            }
        }
        self.gpu.upload_records(&self.steps, &records)?;
        Ok(measurements)
    }

    /// Submits the dispatches of some steps, and returns the number of passes.
    fn submit(&self, steps: &[Step]) -> Result<u32> {
        let mut queue = Submissions::new(&self.gpu, SUBMISSION_WORDS);
        let mut passes = 0;
        for (index, step) in steps.iter().enumerate() {
            let step_offset = index * RECORD_BYTES;
            let thresholds_offset = step.thresholds.unwrap_or(0) * THRESHOLD_BYTES;
            let offsets = [step_offset as u32, thresholds_offset as u32];
            if step.thresholds.is_some() {
                for colour in 0..COLOURS {
                    self.dispatch_pass(&mut queue, &self.sweep, colour, &offsets)?;
                    passes += 1;
                }
            }
            if step.measure {
                // Every bond has exactly one end of colour 1.
                self.dispatch_pass(&mut queue, &self.measure, 1, &offsets)?;
                passes += 1;
            }
        }
        queue.submit()?;
        Ok(passes)
    }

    /// Queues a kernel for one colour of every shard.
    fn dispatch_pass<'a>(
        &'a self,
        queue: &mut Submissions<'a>,
        pipeline: &'a Pipeline,
        colour: usize,
        offsets: &[u32],
    ) -> Result<()> {
        for shard in &self.shards {
            let bind_group = &shard.bind_groups[colour];
            let words = shard.region.words(self.layout.plane());
            queue.dispatch(pipeline, bind_group, offsets, shard.workgroups, words)?;
        }
        Ok(())
    }
}

impl Shard {
    /// The runs of words that a region shares with each of this shard's arrays.
    fn overlaps(&self, region: &Region, plane: usize) -> impl Iterator<Item = Overlap> {
        region.overlaps(&self.region, plane, self.region.row_words(plane))
    }
}

fn bytes_of(words: usize) -> u64 {
    4 * words as u64
}

impl Backend for GpuBackend {
    fn store(&mut self, region: &Region, array: Array, words: &[u32]) -> Result<()> {
        let plane = self.layout.plane();
        for shard in &self.shards {
            let buffer = match array {
                Array::Spins { colour } => &shard.colours[colour],
                Array::Bonds { colour, .. } => &shard.bonds[colour],
            };
            let array_start = match array {
                Array::Spins { .. } => 0,
                Array::Bonds { neighbour, .. } => neighbour * shard.region.words(plane),
            };
            for overlap in shard.overlaps(region, plane) {
                let offset = bytes_of(array_start + overlap.in_array.start);
                self.gpu.upload(buffer, offset, &words[overlap.in_region])?;
            }
        }
        self.gpu.flush()
    }

    fn fetch(&self, region: &Region, colour: usize, words: &mut [u32]) -> Result<()> {
        for shard in &self.shards {
            let overlaps: Vec<_> = shard.overlaps(region, self.layout.plane()).collect();
            if overlaps.is_empty() {
                continue;
            }
            let byte_ranges = overlaps
                .iter()
                .map(|overlap| bytes_of(overlap.in_array.start)..bytes_of(overlap.in_array.end));
            let download = self.gpu.download(&shard.colours[colour], byte_ranges)?;
            let fetched: Vec<u32> = self.gpu.receive(download)?;

            // The runs arrive end to end.
            let mut start = 0;
            for overlap in overlaps {
                let end = start + overlap.in_region.len();
                words[overlap.in_region].copy_from_slice(&fetched[start..end]);
                start = end;
            }
        }
        Ok(())
    }

    fn batch_limit(&self) -> usize {
        self.readback.batch_limit
    }

    fn advance(
        &mut self,
        steps: &[Step],
        thresholds: &[Thresholds],
        counts: &mut Vec<Counts>,
    ) -> Result<()> {
        let measurements = self.upload_steps(steps)?;
        self.gpu.upload_records(&self.thresholds, thresholds)?;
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
}
