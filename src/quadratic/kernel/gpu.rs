//! The GPU backend: a workgroup takes a word of chains through many turns in one dispatch.

use super::graph::Width;
use super::turns::MAX_SLOTS;
use super::{BATCH_RECORDS, Backend, Bench, Heat, LANES, Program, SAME_PART, Step};
use crate::gpu::{AdapterKind, Binding, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::{Error, Result, Rule, random};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use std::sync::Arc;
use wgpu::{BindGroup, Buffer};

/// Shader loop turns in a dispatch: milliseconds on a GPU, and within the 65,535 of Mesa's software adapter.
const DISPATCH_COST: usize = 30_000;
/// Dispatches whose spans are uploaded together.
const MAX_SPANS: usize = 256;
/// Words of chains in a dispatch, a few times what the largest GPU holds at once.
const BLOCK_GROUPS: usize = 4096;

const GRAPH: &str = include_str!("../../../shaders/quadratic/graph.wgsl");
const SWEEP: &[&str] = &[
    random::WGSL,
    GRAPH,
    include_str!("../../../shaders/quadratic/moves.wgsl"),
    include_str!("../../../shaders/quadratic/sweep.wgsl"),
];
const MEASURE: &[&str] = &[
    GRAPH,
    include_str!("../../../shaders/quadratic/measure.wgsl"),
];
const BINDINGS: &[Binding] = &[
    Binding::Uniform,
    Binding::Read,
    Binding::Read,
    Binding::Read,
    Binding::Write,
    Binding::Write,
    Binding::Read,
    Binding::Read,
    Binding::Step(16),
];

fn sweep_kernel(wide: bool, metropolis: bool) -> Kernel {
    Kernel {
        name: "sweep_graph",
        constants: vec![("WIDE", wide.into()), ("METROPOLIS", metropolis.into())],
        sources: SWEEP,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

fn measure_kernel(wide: bool) -> Kernel {
    Kernel {
        name: "measure_graph",
        constants: vec![("WIDE", wide.into())],
        sources: MEASURE,
        generated: String::new(),
        bindings: BINDINGS,
    }
}

/// Every variant of the graph shaders.
pub(crate) fn kernels() -> Vec<Kernel> {
    [false, true]
        .into_iter()
        .flat_map(|wide| {
            [
                sweep_kernel(wide, false),
                sweep_kernel(wide, true),
                measure_kernel(wide),
            ]
        })
        .collect()
}

/// Mirrored in graph.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Shape {
    variables: u32,
    first_group: u32,
    highs: u32,
    members: u32,
    measured: u32,
}

/// An entry of `chains` in graph.wgsl. The first is no chain: its `rung` counts finished work.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct ChainRecord {
    rung: u32,
    padding: u32,
    twice_energy: i64,
}

pub(super) struct Device {
    gpu: Arc<Gpu>,
    sweep: Pipeline,
    measure: Pipeline,
    variables: usize,
    /// Workgroups that measure one word of chains.
    measuring: u32,
    steps: Buffer,
    heats: Buffer,
    spans: Buffer,
    blocks: Vec<Block>,
}

struct Block {
    /// Counted from the first that runs.
    groups: Range<usize>,
    words: Buffer,
    chains: Buffer,
    bound: BindGroup,
}

impl Device {
    pub fn new(
        gpu: Arc<Gpu>,
        bench: &Bench,
        first_group: usize,
        words: &[Vec<u32>],
    ) -> Result<Self> {
        let (graph, turns, variables) = (&bench.graph, &bench.turns, bench.graph.variables());
        let longest = turns.turns.iter().map(|turn| turn.cost).max().unwrap_or(1);
        if gpu.info.kind == AdapterKind::Software && longest > 2 * DISPATCH_COST {
            return Err(Error::Gpu(format!(
                "{} cuts loops short, and this graph has too large a hub for it",
                gpu.info.name
            )));
        }
        gpu.reserve(
            (4 * variables * words.len() + 12 * graph.edges.len() + 28 * variables) as u128,
            "the graph and its chains",
        )?;
        let extras: [&[u32]; 3] = [
            bytemuck::cast_slice(&turns.moves),
            bytemuck::cast_slice(&graph.highs),
            &turns.members,
        ];
        let tables = [
            gpu.storage_with(&graph.rows)?,
            gpu.storage_with(&graph.edges)?,
            gpu.storage_with(&extras.concat())?,
        ];
        let measured = (DISPATCH_COST / longest)
            .clamp(1, 64)
            .max(variables.div_ceil(MAX_SLOTS * Gpu::MAX_GROUPS));
        let wide = graph.width == Width::Wide;
        let mut device = Self {
            sweep: gpu.pipeline(&sweep_kernel(wide, bench.rule == Rule::Metropolis))?,
            measure: gpu.pipeline(&measure_kernel(wide))?,
            variables,
            measuring: variables.div_ceil(MAX_SLOTS * measured) as u32,
            steps: gpu
                .storage((BATCH_RECORDS.max(turns.turns.len()) * size_of::<Step>()) as u64)?,
            heats: gpu.storage((BATCH_RECORDS * size_of::<Heat>()) as u64)?,
            spans: gpu.uniform((MAX_SPANS * RECORD_BYTES) as u64)?,
            blocks: Vec::new(),
            gpu: gpu.clone(),
        };
        let group_bytes = (4 * variables).max(2 * LANES * size_of::<ChainRecord>());
        let per_block = (gpu.info.binding_bytes as usize / group_bytes).clamp(1, BLOCK_GROUPS);
        for (index, words) in words.chunks(per_block).enumerate() {
            let groups = index * per_block..index * per_block + words.len();
            let shape = gpu.uniform_with(&Shape {
                variables: variables as u32,
                first_group: (first_group + groups.start) as u32,
                highs: extras[0].len() as u32,
                members: (extras[0].len() + extras[1].len()) as u32,
                measured: measured as u32,
            })?;
            let words = gpu.storage_with(&words.concat())?;
            let chains =
                gpu.storage(((1 + groups.len() * LANES) * size_of::<ChainRecord>()) as u64)?;
            let [rows, edges, extras] = &tables;
            let bound = gpu.bind(
                &device.sweep,
                &[
                    &shape,
                    rows,
                    edges,
                    extras,
                    &words,
                    &chains,
                    &device.steps,
                    &device.heats,
                    &device.spans,
                ],
            )?;
            device.blocks.push(Block {
                groups,
                words,
                chains,
                bound,
            });
        }
        Ok(device)
    }

    /// Waits for the chains' records, and checks that each word of chains has had this much work.
    fn finish(&self, work: usize) -> Result<Vec<ChainRecord>> {
        let mut all = Vec::new();
        for block in &self.blocks {
            let records: Vec<ChainRecord> = self.gpu.receive(
                self.gpu
                    .download(&block.chains, Some(0..block.chains.size()))?,
            )?;
            self.gpu
                .expect_done(records[0].rung == (work * block.groups.len()) as u32)?;
            all.extend(&records[1..]);
        }
        Ok(all)
    }
}

/// Whole parts, as many to a dispatch as its cost allows. Each is its first step and its end.
fn spans(program: &Program) -> Vec<[u32; 4]> {
    let starts = (0..)
        .zip(&program.steps)
        .filter(|step| step.1.part != SAME_PART)
        .map(|step| step.0);
    let (mut cuts, mut cost) = (Vec::new(), DISPATCH_COST);
    for (start, part_cost) in starts.zip(&program.part_costs) {
        if cost + part_cost > DISPATCH_COST {
            cuts.push(start);
            cost = 0;
        }
        cost += part_cost;
    }
    cuts.push(program.steps.len() as u32);
    cuts.windows(2)
        .map(|pair| [pair[0], pair[1], 0, 0])
        .collect()
}

impl Backend for Device {
    fn run(&mut self, program: &Program, rungs: &[u32]) -> Result<()> {
        self.gpu.upload(&self.steps, 0, &program.steps)?;
        self.gpu.upload(&self.heats, 0, &program.heats)?;
        for block in &self.blocks {
            let rungs = [0]
                .iter()
                .chain(&rungs[block.groups.start * LANES..block.groups.end * LANES]);
            self.gpu.upload(
                &block.chains,
                0,
                &rungs
                    .map(|&rung| ChainRecord {
                        rung,
                        ..Default::default()
                    })
                    .collect::<Vec<_>>(),
            )?;
        }
        for spans in spans(program).chunks(MAX_SPANS) {
            self.gpu.upload_records(&self.spans, spans)?;
            let mut queue = Submissions::new(&self.gpu, 1);
            for (span, block) in
                (0..spans.len()).flat_map(|span| self.blocks.iter().map(move |block| (span, block)))
            {
                queue.dispatch(
                    &self.sweep,
                    &block.bound,
                    &[(span * RECORD_BYTES) as u32],
                    [block.groups.len() as u32, 1],
                    1,
                )?;
            }
        }
        self.finish(program.steps.len()).map(drop)
    }

    fn energies(&mut self) -> Result<Vec<i64>> {
        let mut queue = Submissions::new(&self.gpu, 1);
        for block in &self.blocks {
            self.gpu.clear(&block.chains, block.chains.size())?;
            queue.dispatch(
                &self.measure,
                &block.bound,
                &[0],
                [block.groups.len() as u32, self.measuring],
                1,
            )?;
        }
        Ok(self
            .finish(self.measuring as usize)?
            .iter()
            .map(|chain| chain.twice_energy / 2)
            .collect())
    }

    fn store(&mut self, words: &[u32]) -> Result<()> {
        let of = |block: &Block| {
            &words[block.groups.start * self.variables..block.groups.end * self.variables]
        };
        self.blocks
            .iter()
            .try_for_each(|block| self.gpu.upload(&block.words, 0, of(block)))
    }

    fn words(&self, groups: Range<usize>) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        for block in &self.blocks {
            let byte = |group: usize| {
                (4 * self.variables
                    * (group.clamp(block.groups.start, block.groups.end) - block.groups.start))
                    as u64
            };
            if byte(groups.start) < byte(groups.end) {
                words.extend(
                    self.gpu.receive::<u32>(
                        self.gpu
                            .download(&block.words, Some(byte(groups.start)..byte(groups.end)))?,
                    )?,
                );
            }
        }
        Ok(words)
    }
}
