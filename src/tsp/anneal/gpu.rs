//! Anneals chains on a GPU, a workgroup each.

use super::space::{Chain, Metric, Space};
use super::{Backend, MAX_BATCH_SWEEPS, Sweep};
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, Submissions};
use crate::{Result, random};
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

/// As in anneal.wgsl.
const WINDOW: usize = 64;
/// Workgroup memory that the kernel needs besides the tour.
const SPARE_BYTES: usize = 256;
/// Capacities are multiples of this, so that similar sizes share a compiled kernel.
const CAPACITY_STEP: usize = 128;
/// Bytes of tours in one buffer, which is also the most that is staged on the host.
const BLOCK_BYTES: u64 = 128 << 20;

const SOURCES: &[&str] = &[
    random::WGSL,
    include_str!("../../../shaders/tsp/metric.wgsl"),
    include_str!("../../../shaders/tsp/tour.wgsl"),
    include_str!("../../../shaders/tsp/moves.wgsl"),
    include_str!("../../../shaders/tsp/anneal.wgsl"),
];
const BINDINGS: &[Binding] = &[
    Binding::Read,
    Binding::Write,
    Binding::Read,
    Binding::Read,
    Binding::Read,
    Binding::Uniform,
    Binding::Write,
];

fn kernel(metric: Metric, capacity: usize) -> Kernel {
    let constants = vec![("METRIC", metric as u32), ("CAPACITY", capacity as u32)];
    Kernel {
        name: "anneal",
        constants,
        sources: SOURCES,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

/// Every variant of the tour shader, with one capacity standing for all but zero.
pub(crate) fn kernels() -> Vec<Kernel> {
    let metrics = [Metric::Points, Metric::Table, Metric::Directed];
    metrics
        .into_iter()
        .flat_map(|metric| [kernel(metric, 1024), kernel(metric, 0)])
        .collect()
}

/// Mirrored by `Chain` in anneal.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChainRecord {
    id: [u32; 2],
    first_city: u32,
    cities: u32,
    state_start: u32,
    padding: u32,
}

/// What a workgroup reports. Mirrored in anneal.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tally {
    windows_done: u32,
    length_low: u32,
    length_high: u32,
}

pub(super) struct Device {
    gpu: Arc<Gpu>,
    pipeline: Pipeline,
    sweeps: Buffer,
    batch: Buffer,
    blocks: Vec<Block>,
    lengths: Vec<u64>,
}

/// Chains that share a buffer and a dispatch.
struct Block {
    first_chain: usize,
    chains: Vec<ChainRecord>,
    states: Buffer,
    tallies: Buffer,
    bound: BindGroup,
}

impl Device {
    pub fn new(gpu: Arc<Gpu>, space: &Space, chains: &[Chain]) -> Result<Self> {
        let longest = chains.iter().map(Chain::cities).max().unwrap_or(0);
        let space_bytes = size_of_val(&*space.cells) + size_of_val(&*space.aims);
        gpu.reserve(
            (12 * longest * chains.len() + space_bytes) as u128,
            "the tours",
        )?;
        let capacity = longest.next_multiple_of(CAPACITY_STEP);
        let fits = 12 * capacity + SPARE_BYTES <= gpu.info.workgroup_bytes as usize;
        let pipeline = gpu.pipeline(&kernel(space.metric, if fits { capacity } else { 0 }))?;
        let cells = gpu.storage(size_of_val(&*space.cells).next_multiple_of(16) as u64)?;
        gpu.upload(&cells, 0, &space.cells)?;
        let aims = gpu.storage_with(&space.aims)?;
        let (sweeps, batch) = (
            gpu.storage((MAX_BATCH_SWEEPS * size_of::<Sweep>()) as u64)?,
            gpu.uniform(16)?,
        );

        let per_block = (gpu.info.binding_bytes.min(BLOCK_BYTES) as usize / (12 * longest))
            .clamp(1, Gpu::MAX_GROUPS);
        let block = |(index, chains): (usize, &[Chain])| {
            let (mut words, mut records) = (Vec::new(), Vec::new());
            for chain in chains {
                let (first_city, cities, state_start) = (
                    chain.first_city as u32,
                    chain.cities() as u32,
                    words.len() as u32,
                );
                records.push(ChainRecord {
                    id: chain.id,
                    first_city,
                    cities,
                    state_start,
                    padding: 0,
                });
                words.extend_from_slice(&chain.state);
            }
            let (states, tallies) = (
                gpu.storage_with(&words)?,
                gpu.storage((chains.len() * size_of::<Tally>()) as u64)?,
            );
            let bound = gpu.bind(
                &pipeline,
                &[
                    &cells,
                    &states,
                    &aims,
                    &gpu.storage_with(&records)?,
                    &sweeps,
                    &batch,
                    &tallies,
                ],
            )?;
            Ok(Block {
                first_chain: index * per_block,
                chains: records,
                states,
                tallies,
                bound,
            })
        };
        let blocks = chains
            .chunks(per_block)
            .enumerate()
            .map(block)
            .collect::<Result<_>>()?;
        Ok(Self {
            gpu,
            pipeline,
            sweeps,
            batch,
            blocks,
            lengths: chains.iter().map(Chain::length).collect(),
        })
    }

    /// One dispatch of every block. Chains that have finished the batch leave it at once.
    fn dispatch(&self) -> Result<Vec<Tally>> {
        let mut queue = Submissions::new(&self.gpu, 1);
        let mut downloads = Vec::new();
        for block in &self.blocks {
            queue.dispatch(
                &self.pipeline,
                &block.bound,
                &[],
                [block.chains.len() as u32, 1],
                1,
            )?;
            downloads.push(
                self.gpu
                    .download(&block.tallies, Some(0..block.tallies.size()))?,
            );
        }
        let tallies: Vec<Vec<Tally>> = downloads
            .into_iter()
            .map(|download| self.gpu.receive(download))
            .collect::<Result<_>>()?;
        Ok(tallies.concat())
    }
}

impl Backend for Device {
    fn advance(&mut self, sweeps: &[Sweep]) -> Result<()> {
        self.gpu.upload(&self.sweeps, 0, sweeps)?;
        self.gpu.upload(&self.batch, 0, &[sweeps.len() as u32])?;
        self.blocks
            .iter()
            .try_for_each(|block| self.gpu.clear(&block.tallies, block.tallies.size()))?;
        let chains = self.blocks.iter().flat_map(|block| &block.chains);
        let windows: u64 = chains
            .map(|chain| (sweeps.len() * (chain.cities as usize).div_ceil(WINDOW)) as u64)
            .sum();
        let mut done = 0;
        while done < windows {
            let tallies = self.dispatch()?;
            let before = std::mem::replace(
                &mut done,
                tallies
                    .iter()
                    .map(|tally| u64::from(tally.windows_done))
                    .sum(),
            );
            self.gpu.expect_done(before < done && done <= windows)?;
            self.lengths = tallies
                .iter()
                .map(|tally| u64::from(tally.length_low) + (u64::from(tally.length_high) << 16))
                .collect();
        }
        Ok(())
    }

    fn lengths(&self) -> Vec<u64> {
        self.lengths.clone()
    }

    fn orders(&self, chains: &[usize]) -> Result<Vec<Vec<u32>>> {
        let mut orders = vec![Vec::new(); chains.len()];
        for block in &self.blocks {
            let record = |chain: usize| block.chains.get(chain.checked_sub(block.first_chain)?);
            let wanted: Vec<_> = orders
                .iter_mut()
                .zip(chains)
                .filter_map(|(order, &chain)| Some((order, record(chain)?)))
                .collect();
            if wanted.is_empty() {
                continue;
            }
            let bytes = wanted.iter().map(|(_, chain)| {
                4 * u64::from(chain.state_start)..4 * u64::from(chain.state_start + chain.cities)
            });
            let mut words = self
                .gpu
                .receive::<u32>(self.gpu.download(&block.states, bytes)?)?
                .into_iter();
            wanted.into_iter().for_each(|(order, chain)| {
                order.extend(words.by_ref().take(chain.cities as usize))
            });
        }
        Ok(orders)
    }
}
