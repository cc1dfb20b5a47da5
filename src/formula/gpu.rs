//! Runs a program in f32 on a GPU. The state comes back to the host after each pass.

use super::program::{Grid, LANES, MAX_TRIES, Pass, Program, Routine, Step};
use super::wgsl::{generate, narrowed};
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::random::{self, Key, Purpose};
use crate::{Error, Result};
use std::sync::Arc;

/// Drivers take minutes over longer shaders.
const MAX_STEPS: usize = 30_000;
/// Mesa's software adapter ends a thread's loops after 65,535 turns in all.
const SOFTWARE_LOOPS: usize = 60_000;
/// Operations in one dispatch, of a thread and of all threads: some tens of milliseconds on a small GPU.
const THREAD_WORK: f64 = 4e6;
const DISPATCH_WORK: f64 = 4e9;

/// Mirrored by `Turn` in run.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct DeviceTurn {
    key: Key,
    action: u32,
    place: u32,
    temperature: f32,
    record: u32,
}

/// Mirrored by `Span` in run.wgsl, which names its words.
type Span = [u32; 8];

pub(crate) struct Shader {
    pub gpu: Arc<Gpu>,
    pipeline: Pipeline,
    data: wgpu::Buffer,
    /// For each move, the part of a thread's allowance that it takes, and its cost.
    loads: Vec<(f64, f64)>,
}

fn loops(routine: &Routine) -> usize {
    let of = |step: &Step| match step {
        Step::BeginRows { rows, .. } => *rows as usize + 1,
        Step::BeginTries => MAX_TRIES as usize + 1,
        _ => 0,
    };
    2 + routine.steps.iter().map(of).sum::<usize>()
}

impl Shader {
    pub fn kernel(program: &Program) -> (Kernel, Vec<f32>) {
        use Binding::{Read, Write};
        let (generated, data) = generate(program);
        let sources = &[random::WGSL, include_str!("../../shaders/formula/run.wgsl")];
        let bindings = &[
            Binding::Step(size_of::<Span>() as u64),
            Read,
            Read,
            Read,
            Write,
            Write,
        ];
        (
            Kernel {
                name: "take_turns",
                constants: Vec::new(),
                sources,
                generated,
                bindings,
            },
            data,
        )
    }

    /// A program that the device cannot take gives [`Error::Invalid`].
    pub fn new(program: &Program, gpu: Arc<Gpu>) -> Result<Self> {
        let load = |(action, routine)| {
            let cost = program.cost(action);
            let loops = if gpu.info.is_hardware() {
                0.0
            } else {
                loops(routine) as f64 / SOFTWARE_LOOPS as f64
            };
            (loops.max((cost / THREAD_WORK).min(1.0)), cost)
        };
        let loads: Vec<_> = program.routines.iter().enumerate().map(load).collect();
        if program.size() > MAX_STEPS {
            return Err(Error::Invalid(format!(
                "its moves have {} operations, and a shader at most {MAX_STEPS}",
                program.size()
            )));
        }
        if loads
            .iter()
            .any(|&(part, cost)| part > 1.0 || cost > 25.0 * THREAD_WORK)
        {
            return Err(Error::Invalid(format!(
                "one move reads more rows than a thread of {} may",
                gpu.info.name
            )));
        }
        let (kernel, data) = Self::kernel(program);
        Ok(Self {
            pipeline: gpu.pipeline(&kernel)?,
            data: gpu.storage_with(&data)?,
            gpu,
            loads,
        })
    }

    /// Takes the turns, and returns what they recorded.
    pub fn run(&self, program: &Program, pass: &Pass, state: &mut Grid) -> Result<Grid> {
        let (gpu, chains, width) = (&*self.gpu, state.chains(), program.recorded(pass.turns) + 1);
        let (mut turns, mut starts, mut record, mut taken) = (Vec::new(), vec![0], 0, 0.0);
        for (index, turn) in pass.turns.iter().enumerate() {
            let (part, cost) = self.loads[turn.action];
            let part = part.max(cost * chains as f64 / DISPATCH_WORK);
            if taken + part > 1.0 && index > 0 {
                starts.push(index);
                taken = 0.0;
            }
            taken += part;
            let (action, temperature) = (turn.action as u32, narrowed(turn.temperature));
            turns.push(DeviceTurn {
                key: turn.key,
                action,
                place: turn.place,
                temperature,
                record,
            });
            record += program.recorded(&[*turn]) as u32;
        }
        starts.push(turns.len());
        let (first_chain, purpose) = (pass.first_chain as usize, Purpose::Formula as usize);
        let span = |ends: &[usize]| {
            [
                ends[0],
                ends[1],
                first_chain,
                state.width,
                pass.parameters[0].len(),
                width,
                purpose,
                0,
            ]
            .map(|word| word as u32)
        };
        let spans: Vec<Span> = starts.windows(2).map(span).collect();

        let narrow = |numbers: &[f64]| {
            gpu.storage_with(&Vec::from_iter(numbers.iter().copied().map(narrowed)))
        };
        let steps = gpu.uniform((spans.len() * RECORD_BYTES) as u64)?;
        gpu.upload_records(&steps, &spans)?;
        let (turns, parameters) = (
            gpu.storage_with(&turns)?,
            narrow(&pass.parameters.concat())?,
        );
        let (slots, records) = (
            narrow(&state.numbers)?,
            gpu.storage((4 * chains * width) as u64)?,
        );
        let buffers = gpu.bind(
            &self.pipeline,
            &[&steps, &turns, &parameters, &self.data, &slots, &records],
        )?;
        let (mut submissions, rungs) = (Submissions::new(gpu, 1), pass.parameters.len());
        for index in 0..spans.len() {
            let groups = [(chains / LANES / rungs) as u32, rungs as u32];
            submissions.dispatch(
                &self.pipeline,
                &buffers,
                &[(index * RECORD_BYTES) as u32],
                groups,
                1,
            )?;
        }

        let fetch = |buffer: &wgpu::Buffer, width: usize| {
            gpu.download(buffer, std::iter::once(0..(4 * chains * width) as u64))
        };
        let widen = |download| {
            Ok(gpu
                .receive::<f32>(download)?
                .into_iter()
                .map(f64::from)
                .collect())
        };
        let downloads = (fetch(&slots, state.width)?, fetch(&records, width)?);
        let (numbers, recorded): (Result<_>, Result<_>) = (widen(downloads.0), widen(downloads.1));
        let records = Grid {
            width,
            numbers: recorded?,
        };
        state.numbers = numbers?;
        gpu.expect_done(
            records
                .column(width - 1)
                .all(|taken| taken == pass.turns.len() as f64),
        )?;
        Ok(records)
    }
}
