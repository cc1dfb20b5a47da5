//! The GPU backend: a dispatch for each colour of each shard, and one more to measure.

mod shards;

use super::Model;
use super::backend::{Backend, Counts, Region, Step, measurements_that_fit};
use super::layout::Layout;
use super::thresholds::Thresholds;
use crate::gpu::{Binding, Download, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::{Result, Rule, random};
use shards::{Cut, RESULTS_HEADER};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

const MAX_STEPS: usize = 1024;
const THRESHOLD_BYTES: usize = size_of::<Thresholds>().next_multiple_of(RECORD_BYTES);
/// Words that one submission updates before the next begins.
const SUBMISSION_WORDS: usize = 1 << 25;

const WALK: &str = include_str!("../../../shaders/lattice/walk.wgsl");
const SWEEP: &[&str] = &[random::WGSL, WALK, include_str!("../../../shaders/lattice/sweep.wgsl")];
const MEASURE: &[&str] = &[random::WGSL, WALK, include_str!("../../../shaders/lattice/measure.wgsl")];
const BINDINGS: &[Binding] = &[
    Binding::Uniform,
    Binding::Step(size_of::<StepRecord>() as u64),
    Binding::Write,
    Binding::Read,
    Binding::Read,
    Binding::Read,
    Binding::Write,
    Binding::Step(size_of::<Thresholds>() as u64),
];

fn sweep_kernel(cubic: bool, open: bool, symmetric: bool, metropolis: bool) -> Kernel {
    let mut kernel = Kernel { name: "sweep", sources: SWEEP, ..measure_kernel(cubic, open) };
    kernel.constants.extend([("SYMMETRIC", symmetric.into()), ("METROPOLIS", metropolis.into())]);
    kernel
}

fn measure_kernel(cubic: bool, open: bool) -> Kernel {
    let constants = vec![("CUBIC", cubic.into()), ("OPEN", open.into())];
    Kernel { name: "measure", constants, sources: MEASURE, bindings: BINDINGS }
}

/// Every variant of the lattice shaders.
pub(crate) fn kernels() -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for cubic in [false, true] {
        for (open, symmetric) in [(false, true), (false, false), (true, false)] {
            kernels.extend([false, true].map(|metropolis| sweep_kernel(cubic, open, symmetric, metropolis)));
        }
        kernels.extend([false, true].map(|open| measure_kernel(cubic, open)));
    }
    kernels
}

/// Mirrored by `Step` in walk.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct StepRecord {
    key: random::Key,
    measurement: u32,
    padding: [u32; 3],
}

pub(super) struct Device {
    gpu: Arc<Gpu>,
    layout: Layout,
    sweep: Pipeline,
    measure: Pipeline,
    steps: Buffer,
    thresholds: Buffer,
    blocks: Vec<Block>,
    batch_limit: usize,
    /// The batch that the device is working on, while the host prepares the next.
    in_flight: Option<InFlight>,
}

/// Groups of chains that share buffers.
struct Block {
    chains: usize,
    shards: Vec<Shard>,
    results: Buffer,
}

struct Shard {
    region: Region,
    colours: [Buffer; 2],
    /// For updating each colour.
    bound: [BindGroup; 2],
    workgroups: [u32; 2],
}

struct InFlight {
    measurements: usize,
    /// Dispatches of each shard.
    dispatches: u32,
    results: Vec<Download>,
}

impl Device {
    pub fn new(model: &Model, layout: Layout, groups: Range<usize>, gpu: Arc<Gpu>) -> Result<Self> {
        let chains = groups.len() * layout.members;
        let counts_bytes = 4 * chains as u128 * size_of::<Counts>() as u128;
        gpu.reserve(layout.group_bytes() * groups.len() as u128 + counts_bytes, "the lattice")?;
        let cuts = shards::cut(&layout, groups, gpu.info.binding_bytes)?;
        let measurement_bytes = cuts[0].groups.len() * layout.members * size_of::<Counts>();
        let bindable = (gpu.info.binding_bytes as usize).saturating_sub(RESULTS_HEADER) / measurement_bytes;
        let symmetric = model.field == 0.0 && !layout.open;
        let mut device = Self {
            layout,
            sweep: gpu.pipeline(&sweep_kernel(layout.cubic, layout.open, symmetric, model.rule == Rule::Metropolis))?,
            measure: gpu.pipeline(&measure_kernel(layout.cubic, layout.open))?,
            steps: gpu.uniform((MAX_STEPS * RECORD_BYTES) as u64)?,
            thresholds: gpu.uniform((MAX_STEPS * THRESHOLD_BYTES) as u64)?,
            blocks: Vec::new(),
            batch_limit: measurements_that_fit(chains).min(bindable).clamp(1, MAX_STEPS),
            in_flight: None,
            gpu,
        };
        device.blocks = cuts.iter().map(|cut| device.block(cut)).collect::<Result<_>>()?;
        Ok(device)
    }

    fn block(&self, cut: &Cut) -> Result<Block> {
        let (gpu, layout) = (&self.gpu, &self.layout);
        let chains = cut.groups.len() * layout.members;
        let results = gpu.storage(results_bytes(chains, self.batch_limit))?;
        let allocate = |shard| {
            let bytes = 4 * cut.region(layout, shard).words(layout.plane()) as u64;
            Ok([gpu.storage(bytes)?, gpu.storage(bytes)?])
        };
        let colours: Vec<_> = (0..cut.tiles.len()).map(allocate).collect::<Result<_>>()?;
        let shard = |shard: usize| {
            let (before, after) = cut.neighbours(shard);
            let bind = |colour: usize| {
                let shape = gpu.uniform_with(&cut.shape(layout, shard, colour))?;
                let [other, before, after] = [shard, before, after].map(|shard| &colours[shard][1 - colour]);
                let own = &colours[shard][colour];
                gpu.bind(&self.sweep, &[&shape, &self.steps, own, other, before, after, &results, &self.thresholds])
            };
            Ok(Shard {
                region: cut.region(layout, shard),
                colours: colours[shard].clone(),
                bound: [bind(0)?, bind(1)?],
                workgroups: cut.workgroups(layout, shard),
            })
        };
        let shards = (0..cut.tiles.len()).map(shard).collect::<Result<_>>()?;
        Ok(Block { chains, shards, results })
    }

    fn shards(&self) -> impl Iterator<Item = &Shard> {
        self.blocks.iter().flat_map(|block| &block.shards)
    }

    fn submit(&self, steps: &[Step], thresholds: &[Thresholds]) -> Result<InFlight> {
        let mut measurements = 0;
        let record = |step: &Step| {
            let record = StepRecord { key: step.key, measurement: measurements as u32, padding: [0; 3] };
            measurements += usize::from(step.measure);
            record
        };
        self.gpu.upload_records(&self.steps, &steps.iter().map(record).collect::<Vec<_>>())?;
        self.gpu.upload_records(&self.thresholds, thresholds)?;
        for block in &self.blocks {
            self.gpu.clear(&block.results, results_bytes(block.chains, measurements))?;
        }

        let (mut queue, mut dispatches) = (Submissions::new(&self.gpu, SUBMISSION_WORDS), 0);
        for (index, step) in steps.iter().enumerate() {
            let offsets = [index * RECORD_BYTES, step.thresholds.unwrap_or(0) * THRESHOLD_BYTES].map(|at| at as u32);
            let sweeps = step.thresholds.iter().flat_map(|_| [(&self.sweep, 0), (&self.sweep, 1)]);
            for (pipeline, colour) in sweeps.chain(step.measure.then_some((&self.measure, 1))) {
                for shard in self.shards() {
                    let words = shard.region.words(self.layout.plane());
                    queue.dispatch(pipeline, &shard.bound[colour], &offsets, shard.workgroups, words)?;
                }
                dispatches += 1;
            }
        }
        queue.finish()?;
        let download =
            |block: &Block| self.gpu.download(&block.results, Some(0..results_bytes(block.chains, measurements)));
        Ok(InFlight { measurements, dispatches, results: self.blocks.iter().map(download).collect::<Result<_>>()? })
    }

    fn collect(&self, batch: InFlight, counts: &mut Vec<Counts>) -> Result<()> {
        let mut results = Vec::new();
        for (block, download) in self.blocks.iter().zip(batch.results) {
            let words: Vec<u64> = self.gpu.receive(download)?;
            let workgroups: u32 = block.shards.iter().map(|shard| shard.workgroups[0] * shard.workgroups[1]).sum();
            self.gpu.expect_done(words[0] == u64::from(workgroups.wrapping_mul(batch.dispatches)))?;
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

fn results_bytes(chains: usize, measurements: usize) -> u64 {
    (RESULTS_HEADER + measurements * chains * size_of::<Counts>()) as u64
}

impl Backend for Device {
    fn store(&mut self, region: &Region, colour: usize, words: &[u32]) -> Result<()> {
        let plane = self.layout.plane();
        for shard in self.shards() {
            for overlap in region.overlaps(&shard.region, plane, shard.region.groups.len() * plane) {
                self.gpu.upload(
                    &shard.colours[colour],
                    4 * overlap.in_array.start as u64,
                    &words[overlap.in_region],
                )?;
            }
        }
        self.gpu.flush()
    }

    fn fetch(&self, region: &Region, colour: usize, words: &mut [u32]) -> Result<()> {
        let plane = self.layout.plane();
        for shard in self.shards() {
            let overlaps: Vec<_> = region.overlaps(&shard.region, plane, shard.region.groups.len() * plane).collect();
            if overlaps.is_empty() {
                continue;
            }
            let bytes =
                overlaps.iter().map(|overlap| 4 * overlap.in_array.start as u64..4 * overlap.in_array.end as u64);
            let fetched: Vec<u32> = self.gpu.receive(self.gpu.download(&shard.colours[colour], bytes)?)?;
            let mut rest = fetched.as_slice();
            for overlap in overlaps {
                let (piece, after) = rest.split_at(overlap.in_region.len());
                words[overlap.in_region].copy_from_slice(piece);
                rest = after;
            }
        }
        Ok(())
    }

    fn batch_limit(&self) -> usize {
        self.batch_limit
    }

    fn advance(&mut self, steps: &[Step], thresholds: &[Thresholds], counts: &mut Vec<Counts>) -> Result<()> {
        let next = self.submit(steps, thresholds)?;
        self.in_flight.replace(next).map_or(Ok(()), |earlier| self.collect(earlier, counts))
    }

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        self.in_flight.take().map_or(Ok(()), |batch| self.collect(batch, counts))
    }
}
