//! The GPU backend: a thread takes one bit of each word of a tile.

use super::stencil::MAX_LINKS;
use super::{Backend, Fabric, Sweep, TILE};
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::lattice::Update;
use crate::lattice::kernel::readback::{MAX_STEPS, RESULTS_HEADER, Readback};
use crate::lattice::kernel::{Counts, Step};
use crate::{Error, Result, random};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

/// As in stencil.wgsl.
const TILES_A_WORKGROUP: usize = 4;
/// Tiles that one submission passes over before the next begins.
const SUBMISSION_TILES: usize = 1 << 16;

const SOURCES: &[&str] = &[
    random::WGSL,
    include_str!("../../../shaders/lattice/sites/stencil.wgsl"),
    include_str!("../../../shaders/lattice/sites/local.wgsl"),
    include_str!("../../../shaders/lattice/sites/cluster.wgsl"),
    include_str!("../../../shaders/lattice/sites/measure.wgsl"),
];
const BINDINGS: &[Binding] = &[
    Binding::Uniform,
    Binding::Step(size_of::<Sweep>() as u64),
    Binding::Step(16),
    Binding::Read,
    Binding::Read,
    Binding::Write,
    Binding::Write,
    Binding::Write,
];

/// The entry points of a sweep. A local one runs once for each colour.
fn entries(rule: Update) -> &'static [&'static str] {
    match rule {
        Update::Gibbs => &["gibbs_sites"],
        Update::Metropolis => &["metropolis_sites"],
        Update::Cluster => &["label_clusters", "join_clusters", "flip_clusters"],
    }
}

fn kernel(name: &'static str, weighted: bool) -> Kernel {
    Kernel {
        name,
        constants: vec![("WEIGHTED", weighted.into())],
        sources: SOURCES,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

/// Every variant of the shaders.
pub(in crate::lattice) fn kernels() -> Vec<Kernel> {
    let names = [Update::Gibbs, Update::Metropolis, Update::Cluster]
        .into_iter()
        .flat_map(entries)
        .chain(&["measure_sites"]);
    names
        .flat_map(|name| [kernel(name, false), kernel(name, true)])
        .collect()
}

/// Mirrored in stencil.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Shape {
    links: [[i32; 4]; MAX_LINKS],
    link_count: u32,
    ways: u32,
    words: u32,
    tiles: u32,
    first_chain: u32,
    chains: u32,
    replicas: u32,
    coupling: i32,
    field: i32,
    has_field: u32,
    is_negative: [u32; 2],
}

pub(super) struct Device {
    gpu: Arc<Gpu>,
    /// A sweep's dispatches, each with its colour.
    passes: Vec<(Pipeline, usize)>,
    measure: Pipeline,
    steps: Buffer,
    words: usize,
    blocks: Vec<Block>,
    readback: Readback,
}

struct Block {
    /// Counted from the first that runs.
    chains: Range<usize>,
    tiles: usize,
    spins: Buffer,
    bound: BindGroup,
}

impl Device {
    pub fn new(fabric: &Fabric, gpu: Arc<Gpu>) -> Result<Self> {
        let Fabric {
            model,
            stencil,
            weights,
            chains,
        } = fabric;
        let (words, tiles, is_cluster) = (
            stencil.words,
            stencil.words.div_ceil(TILE),
            model.rule == Update::Cluster,
        );
        let label_bytes = if is_cluster { 4 * (32 * words + 1) } else { 0 };
        let weight_bytes = weights.samples.first().map_or(0, |sample| 4 * sample.len());
        let shared_bytes = weight_bytes as u128 * weights.samples.len() as u128;
        gpu.reserve(
            (label_bytes + 4 * words + 128) as u128 * chains.len() as u128 + shared_bytes,
            "the lattice",
        )?;
        let own_weights = if model.disorder.replicas.is_some() {
            weight_bytes
        } else {
            0
        };
        let chain_bytes = label_bytes
            .max(own_weights)
            .max(4 * words)
            .max(size_of::<Counts>() + RESULTS_HEADER);
        let per_block = (gpu.info.binding_bytes as usize / chain_bytes)
            .min(TILES_A_WORKGROUP * Gpu::MAX_GROUPS / tiles)
            .min(chains.len());
        if per_block == 0 {
            return Err(Error::Memory(format!(
                "one such lattice is too large for a buffer of {}",
                gpu.info.name
            )));
        }

        let pipeline = |name| gpu.pipeline(&kernel(name, weight_bytes > 0));
        let colours = (0..stencil.colours.len().max(1)).map(|colour| (entries(model.rule), colour));
        let passes = colours.flat_map(|(names, colour)| {
            names.iter().map(move |name| Ok((pipeline(name)?, colour)))
        });
        let mut device = Self {
            passes: passes.collect::<Result<_>>()?,
            measure: pipeline("measure_sites")?,
            steps: gpu.uniform((MAX_STEPS * RECORD_BYTES) as u64)?,
            words,
            blocks: Vec::new(),
            readback: Readback::new(&gpu, chains.len(), per_block),
            gpu: gpu.clone(),
        };
        let colours: Vec<_> = (0..device.passes.len() as u32)
            .map(|colour| [colour; 4])
            .collect();
        let colour = gpu.uniform((colours.len() * RECORD_BYTES) as u64)?;
        gpu.upload_records(&colour, &colours)?;
        let masks = stencil
            .links
            .iter()
            .map(|link| &link.mask)
            .chain(&stencil.parities)
            .chain(&stencil.colours);
        let masks = gpu.storage_with(
            &masks
                .flat_map(|mask| &mask[..words])
                .copied()
                .collect::<Vec<_>>(),
        )?;
        for first in (0..chains.len()).step_by(per_block) {
            let own = first..chains.len().min(first + per_block);
            let numbers = chains.start + own.start as u32..chains.start + own.end as u32;
            let samples = model.disorder.samples_of(&numbers);
            let held = weights
                .samples
                .iter()
                .skip((samples.start - weights.first_sample) as usize)
                .take(samples.len());
            let weights = gpu.storage_with(&held.flatten().copied().collect::<Vec<_>>())?;
            let (spins, labels) = (
                gpu.storage((4 * words * own.len()) as u64)?,
                gpu.storage((label_bytes * own.len()) as u64)?,
            );
            let results = device
                .readback
                .add_block(own.len(), (tiles * own.len()) as u32)?;
            let shape = gpu.uniform_with(&shape(fabric, numbers))?;
            let bound = gpu.bind(
                &device.measure,
                &[
                    &shape,
                    &device.steps,
                    &colour,
                    &masks,
                    &weights,
                    &spins,
                    &labels,
                    &results,
                ],
            )?;
            device.blocks.push(Block {
                tiles: tiles * own.len(),
                chains: own,
                spins,
                bound,
            });
        }
        Ok(device)
    }
}

fn shape(
    Fabric {
        model,
        stencil,
        weights,
        ..
    }: &Fabric,
    chains: Range<u32>,
) -> Shape {
    Shape {
        links: std::array::from_fn(|at| {
            stencil
                .links
                .get(at)
                .map_or([0; 4], |link| [link.offset as i32, link.way as i32, 0, 0])
        }),
        link_count: stencil.links.len() as u32,
        ways: stencil.ways as u32,
        words: stencil.words as u32,
        tiles: stencil.words.div_ceil(TILE) as u32,
        first_chain: chains.start,
        chains: chains.len() as u32,
        replicas: model.disorder.replicas.unwrap_or(u32::MAX),
        coupling: weights.coupling,
        field: weights.field,
        has_field: model.has_field().into(),
        is_negative: [model.coupling, model.field].map(|weight| u32::from(weight < 0.0)),
    }
}

impl Backend for Device {
    fn batch_limit(&self) -> usize {
        self.readback.batch_limit
    }

    fn advance(
        &mut self,
        _: &Fabric,
        steps: &[Step],
        sweeps: &[Sweep],
        counts: &mut Vec<Counts>,
    ) -> Result<()> {
        let measurements = steps.iter().filter(|step| step.measure).count();
        self.gpu.upload_records(&self.steps, sweeps)?;
        self.readback.clear(measurements)?;
        let (mut queue, mut passes) = (Submissions::new(&self.gpu, SUBMISSION_TILES), 0);
        for (index, step) in steps.iter().enumerate() {
            let sweep = self
                .passes
                .iter()
                .filter(|_| step.temperature.is_some())
                .map(|(pipeline, colour)| (pipeline, *colour));
            for (pipeline, colour) in sweep.chain(step.measure.then_some((&self.measure, 0))) {
                let offsets = [index, colour].map(|record| (record * RECORD_BYTES) as u32);
                for block in &self.blocks {
                    let workgroups = block.tiles.div_ceil(TILES_A_WORKGROUP) as u32;
                    queue.dispatch(
                        pipeline,
                        &block.bound,
                        &offsets,
                        [workgroups, 1],
                        block.tiles,
                    )?;
                }
                passes += 1;
            }
        }
        queue.finish()?;
        self.readback.queue(measurements, passes, counts)
    }

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        self.readback.settle(counts)
    }

    fn fetch(&self, chains: Range<usize>) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        for Block {
            chains: held,
            spins,
            ..
        } in &self.blocks
        {
            let byte = |chain: usize| {
                (4 * self.words * (chain.clamp(held.start, held.end) - held.start)) as u64
            };
            if byte(chains.start) < byte(chains.end) {
                words.extend(
                    self.gpu.receive::<u32>(
                        self.gpu
                            .download(spins, Some(byte(chains.start)..byte(chains.end)))?,
                    )?,
                );
            }
        }
        Ok(words)
    }

    fn store(&mut self, words: &[u32]) -> Result<()> {
        let of =
            |block: &Block| &words[block.chains.start * self.words..block.chains.end * self.words];
        self.blocks
            .iter()
            .try_for_each(|block| self.gpu.upload(&block.spins, 0, of(block)))
    }
}
