//! The GPU backend: a dispatch for each colour of each shard, and one more to measure.

mod shards;

use super::backend::{Backend, COLOURS, Region, Step};
use super::layout::Layout;
use super::thresholds::Thresholds;
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::lattice::kernel::Counts;
use crate::lattice::kernel::readback::{MAX_STEPS, Readback};
use crate::lattice::{Model, Update};
use crate::{Result, random};
use shards::Cut;
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

const THRESHOLD_BYTES: usize = size_of::<Thresholds>().next_multiple_of(RECORD_BYTES);
/// Words that one submission updates before the next begins.
const SUBMISSION_WORDS: usize = 1 << 25;

const WALK: &str = include_str!("../../../../shaders/lattice/packed/walk.wgsl");
const SWEEP: &[&str] = &[
    random::WGSL,
    WALK,
    include_str!("../../../../shaders/lattice/packed/sweep.wgsl"),
];
const MEASURE: &[&str] = &[
    random::WGSL,
    WALK,
    include_str!("../../../../shaders/lattice/packed/measure.wgsl"),
];
const BINDINGS: &[Binding] = &[
    Binding::Uniform,
    Binding::Step(size_of::<StepRecord>() as u64),
    Binding::Write,
    Binding::Read,
    Binding::Read,
    Binding::Read,
    Binding::Write,
    Binding::Step(size_of::<Thresholds>() as u64),
    Binding::Read,
];

fn sweep_kernel(shape: [bool; 3], symmetric: bool, metropolis: bool) -> Kernel {
    let mut kernel = Kernel {
        name: "sweep",
        sources: SWEEP,
        ..measure_kernel(shape)
    };
    kernel.constants.extend([
        ("SYMMETRIC", symmetric.into()),
        ("METROPOLIS", metropolis.into()),
    ]);
    kernel
}

fn measure_kernel(shape: [bool; 3]) -> Kernel {
    let constants = ["CUBIC", "OPEN", "SIGNED"]
        .into_iter()
        .zip(shape.map(u32::from))
        .collect();
    Kernel {
        name: "measure",
        constants,
        sources: MEASURE,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

/// Every variant of the shaders.
pub(in crate::lattice) fn kernels() -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for (cubic, signed) in [(false, false), (true, false), (false, true), (true, true)] {
        for (open, symmetric) in [(false, true), (false, false), (true, false)] {
            kernels.extend(
                [false, true]
                    .map(|metropolis| sweep_kernel([cubic, open, signed], symmetric, metropolis)),
            );
        }
        kernels.extend([false, true].map(|open| measure_kernel([cubic, open, signed])));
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
    shards: Vec<Shard>,
    readback: Readback,
}

struct Shard {
    region: Region,
    colours: [Buffer; 2],
    /// For each colour, by neighbour, row and word.
    bonds: [Buffer; 2],
    /// For updating each colour.
    bound: [BindGroup; 2],
    workgroups: [u32; 2],
}

impl Device {
    pub fn new(model: &Model, layout: Layout, groups: Range<usize>, gpu: Arc<Gpu>) -> Result<Self> {
        let chains = groups.len() * layout.members;
        let counts_bytes = 4 * chains as u128 * size_of::<Counts>() as u128;
        let arrays = groups.len() as u128 * (1 + layout.bond_arrays) as u128;
        gpu.reserve(layout.group_bytes() * arrays + counts_bytes, "the lattice")?;
        let cuts = shards::cut(&layout, groups, gpu.info.binding_bytes)?;
        let (shape, symmetric) = (
            [layout.cubic, layout.open, layout.bond_arrays > 0],
            model.field == 0.0 && !layout.open,
        );
        let mut device = Self {
            layout,
            sweep: gpu.pipeline(&sweep_kernel(
                shape,
                symmetric,
                model.rule == Update::Metropolis,
            ))?,
            measure: gpu.pipeline(&measure_kernel(shape))?,
            steps: gpu.uniform((MAX_STEPS * RECORD_BYTES) as u64)?,
            thresholds: gpu.uniform((MAX_STEPS * THRESHOLD_BYTES) as u64)?,
            shards: Vec::new(),
            readback: Readback::new(&gpu, chains, cuts[0].groups.len() * layout.members),
            gpu,
        };
        cuts.iter().try_for_each(|cut| device.add_shards(cut))?;
        Ok(device)
    }

    fn add_shards(&mut self, cut: &Cut) -> Result<()> {
        let (gpu, layout, shards) = (&self.gpu, &self.layout, 0..cut.tiles.len());
        let workgroups = shards
            .clone()
            .map(|shard| cut.workgroups(layout, shard).iter().product::<u32>())
            .sum();
        let results = self
            .readback
            .add_block(cut.groups.len() * layout.members, workgroups)?;
        let allocate = |shard, arrays: usize| {
            let bytes = (4 * arrays * cut.region(layout, shard).words(layout.plane())) as u64;
            Ok([gpu.storage(bytes)?, gpu.storage(bytes)?])
        };
        let colours: Vec<_> = shards
            .clone()
            .map(|shard| allocate(shard, 1))
            .collect::<Result<_>>()?;
        for shard in shards {
            let ((before, after), bonds) =
                (cut.neighbours(shard), allocate(shard, layout.bond_arrays)?);
            let bind = |colour: usize| {
                let shape = gpu.uniform_with(&cut.shape(layout, shard, colour))?;
                let [other, before, after] =
                    [shard, before, after].map(|shard| &colours[shard][1 - colour]);
                let (own, bonds) = (&colours[shard][colour], &bonds[colour]);
                gpu.bind(
                    &self.sweep,
                    &[
                        &shape,
                        &self.steps,
                        own,
                        other,
                        before,
                        after,
                        &results,
                        &self.thresholds,
                        bonds,
                    ],
                )
            };
            let (region, bound, workgroups) = (
                cut.region(layout, shard),
                [bind(0)?, bind(1)?],
                cut.workgroups(layout, shard),
            );
            self.shards.push(Shard {
                region,
                colours: colours[shard].clone(),
                bonds,
                bound,
                workgroups,
            });
        }
        Ok(())
    }

    /// Returns the measurements, and the dispatches of each shard.
    fn submit(&self, steps: &[Step], thresholds: &[Thresholds]) -> Result<(usize, u32)> {
        let mut measurements = 0;
        let record = |step: &Step| {
            let record = StepRecord {
                key: step.key,
                measurement: measurements as u32,
                padding: [0; 3],
            };
            measurements += usize::from(step.measure);
            record
        };
        self.gpu
            .upload_records(&self.steps, &steps.iter().map(record).collect::<Vec<_>>())?;
        self.gpu.upload_records(&self.thresholds, thresholds)?;
        self.readback.clear(measurements)?;

        let (mut queue, mut dispatches) = (Submissions::new(&self.gpu, SUBMISSION_WORDS), 0);
        for (index, step) in steps.iter().enumerate() {
            let offsets = [
                index * RECORD_BYTES,
                step.thresholds.unwrap_or(0) * THRESHOLD_BYTES,
            ]
            .map(|at| at as u32);
            let sweeps = step
                .thresholds
                .iter()
                .flat_map(|_| [(&self.sweep, 0), (&self.sweep, 1)]);
            for (pipeline, colour) in sweeps.chain(step.measure.then_some((&self.measure, 1))) {
                for shard in &self.shards {
                    let words = shard.region.words(self.layout.plane());
                    queue.dispatch(
                        pipeline,
                        &shard.bound[colour],
                        &offsets,
                        shard.workgroups,
                        words,
                    )?;
                }
                dispatches += 1;
            }
        }
        queue.finish()?;
        Ok((measurements, dispatches))
    }
}

impl Backend for Device {
    fn store(&mut self, region: &Region, array: usize, words: &[u32]) -> Result<()> {
        let (plane, neighbours) = (self.layout.plane(), self.layout.bond_arrays);
        for shard in &self.shards {
            let (buffer, start) = match array.checked_sub(COLOURS) {
                None => (&shard.colours[array], 0),
                Some(bonds) => (
                    &shard.bonds[bonds / neighbours],
                    bonds % neighbours * shard.region.words(plane),
                ),
            };
            for overlap in region.overlaps(&shard.region, plane, shard.region.groups.len() * plane)
            {
                self.gpu.upload(
                    buffer,
                    4 * (start + overlap.in_array.start) as u64,
                    &words[overlap.in_region],
                )?;
            }
        }
        self.gpu.flush()
    }

    fn fetch(&self, region: &Region, colour: usize, words: &mut [u32]) -> Result<()> {
        let plane = self.layout.plane();
        for shard in &self.shards {
            let overlaps: Vec<_> = region
                .overlaps(&shard.region, plane, shard.region.groups.len() * plane)
                .collect();
            if overlaps.is_empty() {
                continue;
            }
            let bytes = overlaps
                .iter()
                .map(|overlap| 4 * overlap.in_array.start as u64..4 * overlap.in_array.end as u64);
            let fetched: Vec<u32> = self
                .gpu
                .receive(self.gpu.download(&shard.colours[colour], bytes)?)?;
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
        self.readback.batch_limit
    }

    fn advance(
        &mut self,
        steps: &[Step],
        thresholds: &[Thresholds],
        counts: &mut Vec<Counts>,
    ) -> Result<()> {
        let (measurements, dispatches) = self.submit(steps, thresholds)?;
        self.readback.queue(measurements, dispatches, counts)
    }

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        self.readback.settle(counts)
    }
}
