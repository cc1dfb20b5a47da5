//! Dispatches learn.wgsl. The runs' words come back to the host after each stretch.

use super::layout::RunView;
use super::tables::{Stretch, Tables, Threshold};
use crate::Result;
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::random::{self, Key, Purpose};
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;

/// The runs of a workgroup, as learn.wgsl declares it.
pub(super) const WORKGROUP_SIZE: usize = 64;
/// The loop iterations of one thread in a dispatch, within what Mesa's software adapter allows.
const MAX_THREAD_ITERATIONS: usize = 50_000;
/// The loop iterations of all threads in a dispatch, which bound its time.
const MAX_DISPATCH_ITERATIONS: usize = 1 << 30;
/// A bound on the loop iterations of a step: so many, so many for each agent, and one a link.
const ITERATIONS_PER_STEP: usize = 8;
const ITERATIONS_PER_AGENT: usize = 6;

/// The steps and runs of one dispatch. learn.wgsl has the same struct.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Span {
    key: Key,
    first_step: u32,
    end_step: u32,
    first_chain: u32,
    first_run: u32,
    agent_count: u32,
    purpose: u32,
    padding: [u32; 2],
}

pub(crate) fn kernel() -> Kernel {
    use Binding::{Read, Step, Write};
    Kernel {
        name: "learn",
        constants: Vec::new(),
        sources: &[
            random::WGSL,
            include_str!("../../../shaders/game/learn.wgsl"),
        ],
        generated: String::new(),
        bindings: &[
            Step(size_of::<Span>() as u64),
            Read,
            Read,
            Read,
            Read,
            Read,
            Write,
        ],
    }
}

/// The compiled kernel, with a buffer for each of its storage bindings.
pub(super) struct Shader {
    gpu: Arc<Gpu>,
    pipeline: Pipeline,
    agents: wgpu::Buffer,
    links: wgpu::Buffer,
    payoff_levels: wgpu::Buffer,
    worths: wgpu::Buffer,
    thresholds: wgpu::Buffer,
    words: wgpu::Buffer,
}

impl Shader {
    pub fn new(tables: &Tables, word_count: usize, gpu: Arc<Gpu>) -> Result<Self> {
        Ok(Self {
            agents: gpu.storage_with(&tables.agents)?,
            links: gpu.storage_with(&tables.links)?,
            payoff_levels: gpu.storage_with(&tables.payoff_levels)?,
            worths: gpu.storage_with(&tables.worths)?,
            thresholds: gpu.storage((size_of::<Threshold>() * tables.threshold_count()) as u64)?,
            words: gpu.storage((size_of::<u32>() * word_count) as u64)?,
            pipeline: gpu.pipeline(&kernel())?,
            gpu,
        })
    }

    /// Takes the runs in `words` through a stretch.
    pub fn run(&self, stretch: &Stretch, words: &mut Vec<u32>) -> Result<()> {
        let gpu = &*self.gpu;
        let runs = words.len() / stretch.tables.words_per_run();
        let runs_per_dispatch = runs.min(Gpu::MAX_GROUPS * WORKGROUP_SIZE);
        let spans = split_stretch(stretch, runs, runs_per_dispatch);

        let span_buffer = gpu.uniform((spans.len() * RECORD_BYTES) as u64)?;
        gpu.upload_records(&span_buffer, &spans)?;
        gpu.upload(&self.thresholds, 0, stretch.thresholds)?;
        gpu.upload(&self.words, 0, words)?;
        let bind_group = gpu.bind(
            &self.pipeline,
            &[
                &span_buffer,
                &self.agents,
                &self.links,
                &self.payoff_levels,
                &self.worths,
                &self.thresholds,
                &self.words,
            ],
        )?;

        // Each dispatch is as long as a submission should be, so it is submitted alone.
        let mut submissions = Submissions::new(gpu, 1);
        for (index, span) in spans.iter().enumerate() {
            let offset = (index * RECORD_BYTES) as u32;
            let span_runs = (runs - span.first_run as usize).min(runs_per_dispatch);
            let workgroups = (span_runs / WORKGROUP_SIZE) as u32;
            submissions.dispatch(&self.pipeline, &bind_group, &[offset], [workgroups, 1], 1)?;
        }

        let bytes = size_of_val(words.as_slice()) as u64;
        let download = gpu.download(&self.words, std::iter::once(0..bytes))?;
        *words = gpu.receive(download)?;

        // A driver may cut a long loop short without an error.
        let agent_count = stretch.tables.agents.len();
        let is_complete =
            (0..runs).all(|run| RunView::new(words, run, agent_count).steps() == stretch.steps);
        gpu.expect_done(is_complete)
    }
}

/// Splits a stretch into dispatches that keep within the limits on loop iterations.
fn split_stretch(stretch: &Stretch, runs: usize, runs_per_dispatch: usize) -> Vec<Span> {
    let agent_count = stretch.tables.agents.len();
    let step_iterations =
        ITERATIONS_PER_STEP + ITERATIONS_PER_AGENT * agent_count + stretch.tables.links.len();
    let thread_iterations = MAX_THREAD_ITERATIONS.min(MAX_DISPATCH_ITERATIONS / runs_per_dispatch);
    let steps_per_dispatch = (thread_iterations / step_iterations).max(1);
    let steps = stretch.steps as usize;

    let mut spans = Vec::new();
    for first_run in (0..runs).step_by(runs_per_dispatch) {
        for first_step in (0..steps).step_by(steps_per_dispatch) {
            spans.push(Span {
                key: stretch.key,
                first_step: first_step as u32,
                end_step: (first_step + steps_per_dispatch).min(steps) as u32,
                first_chain: stretch.first_chain,
                first_run: first_run as u32,
                agent_count: agent_count as u32,
                purpose: Purpose::Learning as u32,
                padding: [0; 2],
            });
        }
    }
    spans
}
