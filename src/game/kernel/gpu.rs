//! Dispatches learn.wgsl. The runs' words come back to the host after each stretch.

use super::{LANES, STEPS, Stretch, Tables};
use crate::Result;
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::random::{self, Key, Purpose};
use std::sync::Arc;

const WORKGROUP: usize = 64;
/// Turns of a thread's loops in one dispatch: within what Mesa's software adapter allows. And those of all threads.
const THREAD_LOOPS: usize = 50_000;
const DISPATCH_LOOPS: usize = 1 << 30;

/// Mirrored by `Span` in learn.wgsl, which names the words after the key.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Span(Key, [u32; 8]);

pub(crate) fn kernel() -> Kernel {
    use Binding::{Read, Step, Write};
    let sources = &[
        random::WGSL,
        include_str!("../../../shaders/game/learn.wgsl"),
    ];
    let bindings = &[
        Step(size_of::<Span>() as u64),
        Read,
        Read,
        Read,
        Read,
        Read,
        Write,
    ];
    Kernel {
        name: "learn",
        constants: Vec::new(),
        sources,
        generated: String::new(),
        bindings,
    }
}

pub(super) struct Shader {
    gpu: Arc<Gpu>,
    pipeline: Pipeline,
    /// Bindings 1 to 6.
    buffers: [wgpu::Buffer; 6],
}

impl Shader {
    pub fn new(tables: &Tables, words: usize, gpu: Arc<Gpu>) -> Result<Self> {
        let buffers = [
            gpu.storage_with(&tables.agents)?,
            gpu.storage_with(&tables.links)?,
            gpu.storage_with(&tables.entries)?,
            gpu.storage_with(&tables.worths)?,
            gpu.storage(8 * (2 * tables.agents.len() + tables.worths.len()) as u64)?,
            gpu.storage(4 * words as u64)?,
        ];
        Ok(Self {
            pipeline: gpu.pipeline(&kernel())?,
            gpu,
            buffers,
        })
    }

    pub fn run(&self, stretch: &Stretch, words: &mut Vec<u32>) -> Result<()> {
        let (gpu, tables, [.., chances, state]) = (&*self.gpu, stretch.tables, &self.buffers);
        let (runs, loops) = (
            words.len() / tables.words(),
            8 + 6 * tables.agents.len() + tables.links.len(),
        );
        let width = runs.min(Gpu::MAX_GROUPS * WORKGROUP);
        let length = (THREAD_LOOPS.min(DISPATCH_LOOPS / width) / loops).max(1);
        let span = |(first_run, step): (usize, usize)| {
            let (end, first_chain) = (
                (step + length).min(stretch.steps as usize),
                stretch.first_chain as usize,
            );
            Span(
                stretch.key,
                [
                    step,
                    end,
                    first_chain,
                    first_run,
                    tables.agents.len(),
                    Purpose::Learning as usize,
                    0,
                    0,
                ]
                .map(|word| word as u32),
            )
        };
        let starts = (0..runs).step_by(width).flat_map(|run| {
            (0..stretch.steps as usize)
                .step_by(length)
                .map(move |step| (run, step))
        });
        let spans: Vec<Span> = starts.map(span).collect();
        let steps = gpu.uniform((spans.len() * RECORD_BYTES) as u64)?;
        gpu.upload_records(&steps, &spans)?;
        gpu.upload(chances, 0, stretch.chances)?;
        gpu.upload(state, 0, words)?;
        let buffers = gpu.bind(
            &self.pipeline,
            &Vec::from_iter([&steps].into_iter().chain(&self.buffers)),
        )?;
        let mut submissions = Submissions::new(gpu, 1);
        for (index, Span(_, [_, _, _, first_run, ..])) in spans.into_iter().enumerate() {
            let groups = (runs - first_run as usize).min(width) / WORKGROUP;
            submissions.dispatch(
                &self.pipeline,
                &buffers,
                &[(index * RECORD_BYTES) as u32],
                [groups as u32, 1],
                1,
            )?;
        }
        *words = gpu.receive(gpu.download(state, std::iter::once(0..4 * words.len() as u64))?)?;
        let mut counts = words
            .chunks(LANES)
            .skip(STEPS)
            .step_by(tables.words())
            .flatten();
        gpu.expect_done(counts.all(|&steps| steps == stretch.steps))
    }
}
