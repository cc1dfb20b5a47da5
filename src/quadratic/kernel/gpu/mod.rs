//! The GPU backend: a workgroup takes one pack of chains through many steps in one dispatch.

mod shaders;

pub(crate) use shaders::kernels;

use super::backend::{Backend, LANES};
use super::moves::MAX_SLOTS;
use super::program::{Dynamics, MAX_BATCH_RECORDS, Program, Step};
use crate::gpu::{AdapterKind, Gpu, Pipeline, RECORD_BYTES, Submissions};
use crate::random::SweepParams;
use crate::{Error, Result};
use shaders::{ChainRecord, Shape, Span, measure_kernel, sweep_kernel};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

/// The shader loop iterations that a dispatch aims for. That is milliseconds on a GPU.
const DISPATCH_COST: usize = 30_000;
/// The longest step that is safe on Mesa's software adapter, which ends loops after 65,535 iterations.
const MAX_SOFTWARE_STEP_COST: usize = 2 * DISPATCH_COST;
/// The most dispatches whose spans are uploaded together.
const MAX_SPANS: usize = 256;
/// The most packs in a dispatch, which is a few times what the largest GPU holds at once.
const MAX_BLOCK_PACKS: usize = 4096;
/// The variables that a slot sums in a measurement, if their fields are cheap.
const VARIABLES_PER_SLOT: usize = 64;

const WORD_BYTES: usize = size_of::<u32>();
/// The device memory for an edge and its weight's high half.
const BYTES_PER_EDGE: usize = 12;
/// The device memory for a variable's row and its move.
const BYTES_PER_VARIABLE: usize = 28;

pub(super) struct GpuBackend {
    gpu: Arc<Gpu>,
    sweep: Pipeline,
    measure: Pipeline,
    variables: usize,
    /// The workgroups that share the measurement of one pack.
    measure_workgroups: u32,
    steps: Buffer,
    sweep_params: Buffer,
    spans: Buffer,
    blocks: Vec<Block>,
}

/// As many packs as fit in one binding and one dispatch.
struct Block {
    /// The block's packs, counted from the backend's first.
    packs: Range<usize>,
    /// The states, by pack and variable.
    words: Buffer,
    /// The count of finished work, and then a [`ChainRecord`] for each lane of each pack.
    records: Buffer,
    bind_group: BindGroup,
}

/// The graph and its moves on the device, which all blocks read.
struct GraphBuffers {
    rows: Buffer,
    edges: Buffer,
    /// The moves, the weights' high halves and the groups' members, end to end.
    tables: Buffer,
    /// The word of `tables` at which the high halves start.
    highs_offset: u32,
    /// The word of `tables` at which the members start.
    members_offset: u32,
}

impl GraphBuffers {
    fn upload(gpu: &Gpu, dynamics: Dynamics) -> Result<Self> {
        let Dynamics { graph, table, .. } = dynamics;
        let moves: &[u32] = bytemuck::cast_slice(&table.moves);
        let highs: &[u32] = bytemuck::cast_slice(&graph.highs);
        Ok(Self {
            rows: gpu.storage_with(&graph.rows)?,
            edges: gpu.storage_with(&graph.edges)?,
            tables: gpu.storage_with(&[moves, highs, &table.members].concat())?,
            highs_offset: moves.len() as u32,
            members_offset: (moves.len() + highs.len()) as u32,
        })
    }
}

impl GpuBackend {
    /// `states` has the words of each pack, from number `first_pack` on.
    pub fn new(
        gpu: Arc<Gpu>,
        dynamics: Dynamics,
        first_pack: usize,
        states: &[Vec<u32>],
    ) -> Result<Self> {
        let Dynamics { graph, table, .. } = dynamics;
        let variables = graph.variables();
        let step_costs = table.groups.iter().map(|group| group.cost);
        let longest_step = step_costs.max().unwrap_or(1);
        if gpu.info.kind == AdapterKind::Software && longest_step > MAX_SOFTWARE_STEP_COST {
            return Err(Error::Gpu(format!(
                "{} cuts loops short, and this graph has too large a hub for it",
                gpu.info.name
            )));
        }
        let state_bytes = WORD_BYTES * variables * states.len();
        let graph_bytes = BYTES_PER_EDGE * graph.edges.len() + BYTES_PER_VARIABLE * variables;
        gpu.ensure_fits(
            (state_bytes + graph_bytes) as u128,
            "the graph and its chains",
        )?;

        let buffers = GraphBuffers::upload(&gpu, dynamics)?;
        let variables_per_slot = variables_per_slot(variables, longest_step);
        let max_steps = MAX_BATCH_RECORDS.max(table.groups.len());
        let packs_per_block = packs_per_block(&gpu, variables);
        let mut backend = Self {
            sweep: gpu.pipeline(&sweep_kernel(graph.width, dynamics.rule))?,
            measure: gpu.pipeline(&measure_kernel(graph.width))?,
            variables,
            measure_workgroups: variables.div_ceil(MAX_SLOTS * variables_per_slot) as u32,
            steps: gpu.storage((max_steps * size_of::<Step>()) as u64)?,
            sweep_params: gpu.storage((MAX_BATCH_RECORDS * size_of::<SweepParams>()) as u64)?,
            spans: gpu.uniform((MAX_SPANS * RECORD_BYTES) as u64)?,
            blocks: Vec::new(),
            gpu,
        };

        for (index, states) in states.chunks(packs_per_block).enumerate() {
            let start = index * packs_per_block;
            let shape = Shape {
                variables: variables as u32,
                first_pack: (first_pack + start) as u32,
                highs_offset: buffers.highs_offset,
                members_offset: buffers.members_offset,
                variables_per_slot: variables_per_slot as u32,
            };
            let block = backend.upload_block(&buffers, &shape, start, states)?;
            backend.blocks.push(block);
        }
        Ok(backend)
    }

    /// Makes the block that holds `states`, as the backend's packs from `start` on.
    fn upload_block(
        &self,
        graph: &GraphBuffers,
        shape: &Shape,
        start: usize,
        states: &[Vec<u32>],
    ) -> Result<Block> {
        let shape = self.gpu.uniform_with(shape)?;
        let words = self.gpu.storage_with(&states.concat())?;
        let record_bytes = (1 + states.len() * LANES) * size_of::<ChainRecord>();
        let records = self.gpu.storage(record_bytes as u64)?;
        let buffers = [
            &shape,
            &graph.rows,
            &graph.edges,
            &graph.tables,
            &words,
            &records,
            &self.steps,
            &self.sweep_params,
            &self.spans,
        ];
        let bind_group = self.gpu.bind(&self.sweep, &buffers)?;
        Ok(Block {
            packs: start..start + states.len(),
            words,
            records,
            bind_group,
        })
    }

    /// Gives a block's chains their rungs, and zeroes its count of finished work.
    fn upload_rungs(&self, block: &Block, rungs: &[u32]) -> Result<()> {
        let rungs = &rungs[block.packs.start * LANES..block.packs.end * LANES];
        let mut records = vec![ChainRecord::default(); 1 + rungs.len()];
        for (record, &rung) in records[1..].iter_mut().zip(rungs) {
            record.rung = rung;
        }
        self.gpu.upload(&block.records, 0, &records)
    }

    /// Queues a sweep dispatch for each span and block, each in a submission of its own.
    fn dispatch_spans(&self, spans: &[Span]) -> Result<()> {
        self.gpu.upload_records(&self.spans, spans)?;
        let mut queue = Submissions::new(&self.gpu, 1);
        for span in 0..spans.len() {
            let offset = (span * RECORD_BYTES) as u32;
            for block in &self.blocks {
                let workgroups = [block.packs.len() as u32, 1];
                queue.dispatch(&self.sweep, &block.bind_group, &[offset], workgroups, 1)?;
            }
        }
        Ok(())
    }

    /// Waits for the chains' records, and checks that each pack has counted this much work.
    fn read_records(&self, work_per_pack: usize) -> Result<Vec<ChainRecord>> {
        let mut chains = Vec::new();
        for block in &self.blocks {
            let bytes = 0..block.records.size();
            let download = self.gpu.download(&block.records, [bytes])?;
            let records: Vec<ChainRecord> = self.gpu.receive(download)?;
            let finished_work = records[0].rung;
            let expected_work = (work_per_pack * block.packs.len()) as u32;
            self.gpu.expect_done(finished_work == expected_work)?;
            chains.extend(&records[1..]);
        }
        Ok(chains)
    }
}

impl Backend for GpuBackend {
    fn run(&mut self, program: &Program, rungs: &[u32]) -> Result<()> {
        self.gpu.upload(&self.steps, 0, &program.steps)?;
        self.gpu
            .upload(&self.sweep_params, 0, &program.sweep_params)?;
        for block in &self.blocks {
            self.upload_rungs(block, rungs)?;
        }
        for spans in cut_into_spans(program).chunks(MAX_SPANS) {
            self.dispatch_spans(spans)?;
        }
        self.read_records(program.steps.len())?;
        Ok(())
    }

    fn energies(&mut self) -> Result<Vec<i64>> {
        let mut queue = Submissions::new(&self.gpu, 1);
        for block in &self.blocks {
            self.gpu.clear(&block.records, block.records.size())?;
            let workgroups = [block.packs.len() as u32, self.measure_workgroups];
            queue.dispatch(&self.measure, &block.bind_group, &[0], workgroups, 1)?;
        }
        let chains = self.read_records(self.measure_workgroups as usize)?;
        Ok(chains.iter().map(|chain| chain.twice_energy / 2).collect())
    }

    fn read_words(&self, packs: Range<usize>) -> Result<Vec<u32>> {
        let pack_bytes = WORD_BYTES * self.variables;
        let mut words = Vec::new();
        for block in &self.blocks {
            let Range { start, end } = block.packs;
            let byte_offset = |pack: usize| ((pack.clamp(start, end) - start) * pack_bytes) as u64;
            let bytes = byte_offset(packs.start)..byte_offset(packs.end);
            if !bytes.is_empty() {
                let download = self.gpu.download(&block.words, [bytes])?;
                words.extend(self.gpu.receive::<u32>(download)?);
            }
        }
        Ok(words)
    }

    fn write_words(&mut self, words: &[u32]) -> Result<()> {
        for block in &self.blocks {
            let start = block.packs.start * self.variables;
            let end = block.packs.end * self.variables;
            self.gpu.upload(&block.words, 0, &words[start..end])?;
        }
        Ok(())
    }
}

/// The variables that a slot sums in a measurement: few enough for one dispatch's cost, but enough
/// to keep the number of workgroups within the device's limit.
fn variables_per_slot(variables: usize, longest_step: usize) -> usize {
    let affordable = (DISPATCH_COST / longest_step).clamp(1, VARIABLES_PER_SLOT);
    let needed = variables.div_ceil(MAX_SLOTS * Gpu::MAX_GROUPS);
    affordable.max(needed)
}

/// The packs whose words, and whose records, each fit in one binding.
fn packs_per_block(gpu: &Gpu, variables: usize) -> usize {
    // The factor of two leaves room for the record that counts finished work.
    let record_bytes = 2 * LANES * size_of::<ChainRecord>();
    let pack_bytes = (WORD_BYTES * variables).max(record_bytes);
    (gpu.info.binding_bytes as usize / pack_bytes).clamp(1, MAX_BLOCK_PACKS)
}

/// Cuts a program into dispatches, each with as many whole segments as [`DISPATCH_COST`] allows.
fn cut_into_spans(program: &Program) -> Vec<Span> {
    let steps = &program.steps;
    let segment_starts = (0..steps.len()).filter(|&index| steps[index].begins_segment());
    let mut cuts = Vec::new();
    let mut span_cost = 0;
    for (start, segment_cost) in segment_starts.zip(&program.segment_costs) {
        if cuts.is_empty() || span_cost + segment_cost > DISPATCH_COST {
            cuts.push(start);
            span_cost = 0;
        }
        span_cost += segment_cost;
    }
    cuts.push(steps.len());
    cuts.windows(2)
        .map(|pair| Span {
            first_step: pair[0] as u32,
            end_step: pair[1] as u32,
            padding: [0; 2],
        })
        .collect()
}
