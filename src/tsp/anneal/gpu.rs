//! Anneals chains on a GPU, a workgroup to a chain. The kernel is in shaders/tsp.

use super::backend::{Backend, MAX_BATCH_SWEEPS, STRIP_CITIES, Sweep};
use super::chain::{Chain, WORDS_PER_CITY};
use super::metric::Metric;
use super::space::Space;
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, Submissions};
use crate::{Result, random};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

const BYTES_PER_CITY: usize = WORDS_PER_CITY * size_of::<u32>();
/// The shader reads the cells and the batch's size as vectors of four words.
const VECTOR_BYTES: usize = 16;
/// Workgroup memory that the kernel needs besides the tour.
const SPARE_BYTES: usize = 256;
/// Capacities are multiples of this many cities, so that similar sizes share a compiled kernel.
const CAPACITY_STEP: usize = 128;
/// The capacity of a kernel that leaves the tour in the storage buffer.
const NO_CAPACITY: usize = 0;
/// Bytes of tours in one buffer, which is also the most that is staged on the host.
const MAX_BLOCK_BYTES: u64 = 128 << 20;

const SOURCES: &[&str] = &[
    random::WGSL,
    include_str!("../../../shaders/tsp/metric.wgsl"),
    include_str!("../../../shaders/tsp/tour.wgsl"),
    include_str!("../../../shaders/tsp/moves.wgsl"),
    include_str!("../../../shaders/tsp/anneal.wgsl"),
];
const BINDINGS: &[Binding] = &[
    Binding::Read,    // cells
    Binding::Write,   // states
    Binding::Read,    // neighbours
    Binding::Read,    // chains
    Binding::Read,    // sweeps
    Binding::Uniform, // batch
    Binding::Write,   // statuses
];

/// The kernel that holds tours of up to `capacity` cities in workgroup memory.
fn kernel(metric: Metric, capacity: usize) -> Kernel {
    Kernel {
        name: "anneal",
        constants: vec![("METRIC", metric as u32), ("CAPACITY", capacity as u32)],
        sources: SOURCES,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

/// Every variant of the tour shader, with one capacity standing for all but zero.
pub(crate) fn kernels() -> Vec<Kernel> {
    [Metric::Points, Metric::Table, Metric::Directed]
        .into_iter()
        .flat_map(|metric| [kernel(metric, 1024), kernel(metric, NO_CAPACITY)])
        .collect()
}

/// The capacity for tours of this many cities, if the device has the workgroup memory.
fn capacity_for(gpu: &Gpu, cities: usize) -> usize {
    let capacity = cities.next_multiple_of(CAPACITY_STEP);
    if BYTES_PER_CITY * capacity + SPARE_BYTES <= gpu.info.workgroup_bytes as usize {
        capacity
    } else {
        NO_CAPACITY
    }
}

/// Tells a workgroup which chain is its own. Mirrored in anneal.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChainRecord {
    id: [u32; 2],
    first_city: u32,
    cities: u32,
    /// The index of the chain's first word in its block's states.
    state_start: u32,
    padding: u32,
}

impl ChainRecord {
    /// Where the chain's order lies in its block's states.
    fn order_bytes(&self) -> Range<u64> {
        let offset_of = |word: u32| u64::from(word) * size_of::<u32>() as u64;
        offset_of(self.state_start)..offset_of(self.state_start + self.cities)
    }
}

/// What a workgroup reports at the end of a dispatch. Mirrored in anneal.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChainStatus {
    /// The strips of this batch that the chain has finished.
    strips_done: u32,
    /// The sum of the low 16 bits of the edges' lengths.
    length_low: u32,
    /// The sum of their higher bits.
    length_high: u32,
}

impl ChainStatus {
    fn length(&self) -> u64 {
        u64::from(self.length_low) + (u64::from(self.length_high) << 16)
    }
}

pub(super) struct GpuBackend {
    gpu: Arc<Gpu>,
    pipeline: Pipeline,
    shared: SharedBuffers,
    blocks: Vec<Block>,
    /// Each chain's length after the latest dispatch.
    lengths: Vec<u64>,
}

/// The buffers that every block binds.
struct SharedBuffers {
    cells: Buffer,
    neighbours: Buffer,
    sweeps: Buffer,
    /// Holds the number of sweeps in the batch.
    batch: Buffer,
}

/// Consecutive chains that share a buffer and a dispatch.
struct Block {
    first_chain: usize,
    chains: Vec<ChainRecord>,
    states: Buffer,
    statuses: Buffer,
    bind_group: BindGroup,
}

impl SharedBuffers {
    fn new(gpu: &Gpu, space: &Space) -> Result<Self> {
        let cell_bytes = size_of_val(&*space.cells).next_multiple_of(VECTOR_BYTES);
        let cells = gpu.storage(cell_bytes as u64)?;
        gpu.upload(&cells, 0, &space.cells)?;
        Ok(Self {
            cells,
            neighbours: gpu.storage_with(&space.neighbours)?,
            sweeps: gpu.storage((MAX_BATCH_SWEEPS * size_of::<Sweep>()) as u64)?,
            batch: gpu.uniform(VECTOR_BYTES as u64)?,
        })
    }
}

impl Block {
    fn new(
        gpu: &Gpu,
        pipeline: &Pipeline,
        shared: &SharedBuffers,
        first_chain: usize,
        chains: &[Chain],
    ) -> Result<Self> {
        let mut words = Vec::new();
        let mut records = Vec::new();
        for chain in chains {
            records.push(ChainRecord {
                id: chain.id,
                first_city: chain.first_city as u32,
                cities: chain.cities() as u32,
                state_start: words.len() as u32,
                padding: 0,
            });
            words.extend_from_slice(&chain.state);
        }

        let states = gpu.storage_with(&words)?;
        let statuses = gpu.storage((chains.len() * size_of::<ChainStatus>()) as u64)?;
        let record_buffer = gpu.storage_with(&records)?;
        let buffers = [
            &shared.cells,
            &states,
            &shared.neighbours,
            &record_buffer,
            &shared.sweeps,
            &shared.batch,
            &statuses,
        ];
        let bind_group = gpu.bind(pipeline, &buffers)?;
        Ok(Self {
            first_chain,
            chains: records,
            states,
            statuses,
            bind_group,
        })
    }

    /// The record of the backend's chain with this index, if the chain is in this block.
    fn record_of(&self, chain: usize) -> Option<&ChainRecord> {
        self.chains.get(chain.checked_sub(self.first_chain)?)
    }

    /// Reads the tours of those `chains` that are in this block into their places in `orders`.
    fn read_orders(&self, gpu: &Gpu, chains: &[usize], orders: &mut [Vec<u32>]) -> Result<()> {
        let ranges: Vec<_> = chains
            .iter()
            .filter_map(|&chain| self.record_of(chain))
            .map(ChainRecord::order_bytes)
            .collect();
        if ranges.is_empty() {
            return Ok(());
        }
        let download = gpu.download(&self.states, ranges)?;
        let mut words = gpu.receive::<u32>(download)?.into_iter();
        for (order, &chain) in orders.iter_mut().zip(chains) {
            if let Some(record) = self.record_of(chain) {
                order.extend(words.by_ref().take(record.cities as usize));
            }
        }
        Ok(())
    }
}

impl GpuBackend {
    pub fn new(gpu: Arc<Gpu>, space: &Space, chains: &[Chain]) -> Result<Self> {
        let max_cities = chains.iter().map(Chain::cities).max().unwrap_or(0);
        let chain_bytes = BYTES_PER_CITY * max_cities;
        let space_bytes = size_of_val(&*space.cells) + size_of_val(&*space.neighbours);
        let total_bytes = chain_bytes * chains.len() + space_bytes;
        gpu.ensure_fits(total_bytes as u128, "the tours")?;

        let pipeline = gpu.pipeline(&kernel(space.metric, capacity_for(&gpu, max_cities)))?;
        let shared = SharedBuffers::new(&gpu, space)?;

        let block_bytes = gpu.info.binding_bytes.min(MAX_BLOCK_BYTES) as usize;
        let chains_per_block = (block_bytes / chain_bytes).clamp(1, Gpu::MAX_GROUPS);
        let mut blocks = Vec::new();
        for (index, members) in chains.chunks(chains_per_block).enumerate() {
            let first_chain = index * chains_per_block;
            blocks.push(Block::new(&gpu, &pipeline, &shared, first_chain, members)?);
        }
        Ok(Self {
            gpu,
            pipeline,
            shared,
            blocks,
            lengths: chains.iter().map(Chain::length).collect(),
        })
    }

    /// The strips that one sweep of all chains holds.
    fn strips_per_sweep(&self) -> u64 {
        self.blocks
            .iter()
            .flat_map(|block| &block.chains)
            .map(|chain| (chain.cities as usize).div_ceil(STRIP_CITIES) as u64)
            .sum()
    }

    /// Dispatches every block once. Chains that have finished the batch leave at once.
    fn dispatch(&self) -> Result<Vec<ChainStatus>> {
        // Each dispatch counts as all the work that a submission may hold, so it is sent at once.
        let work = 1;
        let mut submissions = Submissions::new(&self.gpu, work);
        let mut downloads = Vec::new();
        for block in &self.blocks {
            let workgroups = [block.chains.len() as u32, 1];
            submissions.dispatch(&self.pipeline, &block.bind_group, &[], workgroups, work)?;
            // The buffer of a lone chain is padded, and its padding is no second status.
            let used_bytes = 0..(block.chains.len() * size_of::<ChainStatus>()) as u64;
            downloads.push(
                self.gpu
                    .download(&block.statuses, std::iter::once(used_bytes))?,
            );
        }

        let mut statuses = Vec::new();
        for download in downloads {
            statuses.extend(self.gpu.receive::<ChainStatus>(download)?);
        }
        Ok(statuses)
    }
}

impl Backend for GpuBackend {
    fn advance(&mut self, sweeps: &[Sweep]) -> Result<()> {
        let sweep_count = sweeps.len() as u32;
        self.gpu.upload(&self.shared.sweeps, 0, sweeps)?;
        self.gpu.upload(&self.shared.batch, 0, &[sweep_count])?;
        for block in &self.blocks {
            self.gpu.clear(&block.statuses, block.statuses.size())?;
        }

        // A workgroup stops after a bounded amount of work, so a batch may take several dispatches.
        let total_strips = u64::from(sweep_count) * self.strips_per_sweep();
        let mut strips_done = 0;
        while strips_done < total_strips {
            let statuses = self.dispatch()?;
            let reported: u64 = statuses
                .iter()
                .map(|status| u64::from(status.strips_done))
                .sum();
            let has_advanced = strips_done < reported && reported <= total_strips;
            self.gpu.expect_done(has_advanced)?;
            strips_done = reported;
            self.lengths = statuses.iter().map(ChainStatus::length).collect();
        }
        Ok(())
    }

    fn lengths(&self) -> Vec<u64> {
        self.lengths.clone()
    }

    fn orders(&self, chains: &[usize]) -> Result<Vec<Vec<u32>>> {
        let mut orders = vec![Vec::new(); chains.len()];
        for block in &self.blocks {
            block.read_orders(&self.gpu, chains, &mut orders)?;
        }
        Ok(orders)
    }
}
