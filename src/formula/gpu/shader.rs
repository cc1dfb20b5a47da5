//! The host's side of a program's shader.
//!
//! A pass is split into dispatches that are short enough for any device. The chains' state is
//! uploaded before each pass, and comes back after it.

use super::wgsl::{Generated, generate, to_device};
use crate::formula::program::{Grid, LANES, MAX_TRIES, MoveRequest, Pass, Program, Routine, Step};
use crate::gpu::{Binding, Gpu, Kernel, Pipeline, RECORD_BYTES, Submissions};
use crate::random::{self, Key, Purpose};
use crate::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// The most steps of a program. Drivers take minutes to compile longer shaders.
const MAX_STEPS: usize = 30_000;

/// The loop iterations of a thread in one dispatch on a software adapter. Mesa's ends all of a
/// thread's loops after 65,535.
const SOFTWARE_ITERATIONS: usize = 60_000;

/// The work of one dispatch, in additions, for each thread and for all threads together.
/// Either takes a small GPU some tens of milliseconds.
const THREAD_WORK: f64 = 4e6;
const DISPATCH_WORK: f64 = 4e9;

/// A move cannot be split, so one that has a dispatch to itself may cost a thread up to this.
const MAX_MOVE_WORK: f64 = 25.0 * THREAD_WORK;

/// A [`MoveRequest`] as the shader reads it. It mirrors `MoveRequest` in run.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct DeviceRequest {
    key: Key,
    action: u32,
    place: u32,
    temperature: f32,
    /// The first column of the records that this move writes to.
    first_record: u32,
}

/// The uniforms of one dispatch. They mirror `Dispatch` in run.wgsl, which describes them.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Dispatch {
    first_request: u32,
    end_request: u32,
    first_chain: u32,
    state_width: u32,
    parameter_count: u32,
    record_width: u32,
    purpose: u32,
    padding: u32,
}

/// What one move asks of a thread.
struct Load {
    /// The work in additions.
    cost: f64,
    /// The fraction that the move takes of what a thread may do in one dispatch.
    thread_share: f64,
}

impl Load {
    fn new(program: &Program, index: usize, gpu: &Gpu) -> Self {
        let cost = program.cost(index);
        let mut thread_share = (cost / THREAD_WORK).min(1.0);
        if !gpu.info.is_hardware() {
            let iterations = max_iterations(&program.routines[index]);
            thread_share = thread_share.max(iterations as f64 / SOFTWARE_ITERATIONS as f64);
        }
        Self { cost, thread_share }
    }

    fn is_too_heavy(&self) -> bool {
        self.thread_share > 1.0 || self.cost > MAX_MOVE_WORK
    }

    /// The fraction of a dispatch that the move takes when so many chains make it.
    fn dispatch_share(&self, chains: usize) -> f64 {
        self.thread_share
            .max(self.cost * chains as f64 / DISPATCH_WORK)
    }
}

/// A bound on the loop iterations of a move. The test that ends a loop counts as one more.
fn max_iterations(routine: &Routine) -> usize {
    // The loop over the requests accounts for the first two.
    let mut iterations = 2;
    for step in &routine.steps {
        match *step {
            Step::BeginRows { rows, .. } => iterations += rows as usize + 1,
            Step::BeginTries => iterations += MAX_TRIES as usize + 1,
            _ => {}
        }
    }
    iterations
}

/// A program, compiled for a GPU.
pub(crate) struct Shader {
    pub gpu: Arc<Gpu>,
    pipeline: Pipeline,
    /// The columns of data that the moves read.
    data: wgpu::Buffer,
    /// The load of each move.
    loads: Vec<Load>,
}

impl Shader {
    /// The kernel that runs a program.
    pub fn kernel(program: &Program) -> Kernel {
        Self::kernel_around(generate(program).source)
    }

    fn kernel_around(generated: String) -> Kernel {
        const BINDINGS: &[Binding] = &[
            Binding::Step(size_of::<Dispatch>() as u64),
            Binding::Read,  // requests
            Binding::Read,  // parameters
            Binding::Read,  // data
            Binding::Write, // state
            Binding::Write, // records
        ];
        Kernel {
            name: "run_pass",
            constants: Vec::new(),
            sources: &[
                random::WGSL,
                include_str!("../../../shaders/formula/run.wgsl"),
            ],
            generated,
            bindings: BINDINGS,
        }
    }

    /// A program that the device cannot take gives [`Error::Invalid`].
    pub fn new(program: &Program, gpu: Arc<Gpu>) -> Result<Self> {
        if program.size() > MAX_STEPS {
            return Err(Error::Invalid(format!(
                "its moves have {} operations, and a shader at most {MAX_STEPS}",
                program.size()
            )));
        }
        let loads: Vec<_> = (0..program.routines.len())
            .map(|index| Load::new(program, index, &gpu))
            .collect();
        if loads.iter().any(Load::is_too_heavy) {
            return Err(Error::Invalid(format!(
                "one move reads more rows than a thread of {} may",
                gpu.info.name
            )));
        }
        let Generated { source, data } = generate(program);
        let kernel = Self::kernel_around(source);
        Ok(Self {
            pipeline: gpu.pipeline(&kernel)?,
            data: gpu.storage_with(&data)?,
            gpu,
            loads,
        })
    }

    /// Makes the moves of the pass in all chains, and returns what they recorded.
    pub fn run(&self, program: &Program, pass: &Pass, state: &mut Grid) -> Result<Grid> {
        let gpu = &*self.gpu;
        let chains = state.chains();
        // In one more column each chain counts its moves, which shows a dispatch that was
        // cut short.
        let count_column = program.record_width(pass.requests);
        let record_width = count_column + 1;
        let state_bytes = (size_of::<f32>() * chains * state.width) as u64;
        let record_bytes = (size_of::<f32>() * chains * record_width) as u64;

        let dispatches = self.plan_dispatches(pass, state, record_width);
        let dispatch_buffer = gpu.uniform((dispatches.len() * RECORD_BYTES) as u64)?;
        gpu.upload_records(&dispatch_buffer, &dispatches)?;
        let request_buffer = gpu.storage_with(&device_requests(program, pass.requests))?;
        let parameter_buffer = self.upload(&pass.parameters.concat())?;
        let state_buffer = self.upload(&state.numbers)?;
        let record_buffer = gpu.storage(record_bytes)?;
        let bind_group = gpu.bind(
            &self.pipeline,
            &[
                &dispatch_buffer,
                &request_buffer,
                &parameter_buffer,
                &self.data,
                &state_buffer,
                &record_buffer,
            ],
        )?;

        let rungs = pass.parameters.len();
        let workgroups = [(chains / LANES / rungs) as u32, rungs as u32];
        // Each dispatch is as long as a submission may be, so it is submitted alone.
        let mut submissions = Submissions::new(gpu, 1);
        for index in 0..dispatches.len() {
            let offset = (index * RECORD_BYTES) as u32;
            submissions.dispatch(&self.pipeline, &bind_group, &[offset], workgroups, 1)?;
        }

        let state_download = gpu.download(&state_buffer, std::iter::once(0..state_bytes))?;
        let record_download = gpu.download(&record_buffer, std::iter::once(0..record_bytes))?;
        let new_state = gpu.receive::<f32>(state_download).map(widen);
        let recorded = gpu.receive::<f32>(record_download).map(widen);
        let records = Grid {
            width: record_width,
            numbers: recorded?,
        };
        state.numbers = new_state?;

        let move_count = pass.requests.len() as f64;
        gpu.expect_done(
            records
                .column(count_column)
                .all(|count| count == move_count),
        )?;
        Ok(records)
    }

    fn plan_dispatches(&self, pass: &Pass, state: &Grid, record_width: usize) -> Vec<Dispatch> {
        self.split_requests(pass.requests, state.chains())
            .into_iter()
            .map(|requests| Dispatch {
                first_request: requests.start as u32,
                end_request: requests.end as u32,
                first_chain: pass.first_chain,
                state_width: state.width as u32,
                parameter_count: pass.parameters[0].len() as u32,
                record_width: record_width as u32,
                purpose: Purpose::Formula as u32,
                padding: 0,
            })
            .collect()
    }

    /// Splits the requests into runs that each fit in one dispatch, or else hold a single request.
    fn split_requests(&self, requests: &[MoveRequest], chains: usize) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        let mut start = 0;
        let mut filled = 0.0;
        for (index, request) in requests.iter().enumerate() {
            let share = self.loads[request.action].dispatch_share(chains);
            if filled + share > 1.0 && index > 0 {
                runs.push(start..index);
                start = index;
                filled = 0.0;
            }
            filled += share;
        }
        runs.push(start..requests.len());
        runs
    }

    fn upload(&self, numbers: &[f64]) -> Result<wgpu::Buffer> {
        let narrowed: Vec<f32> = numbers.iter().copied().map(to_device).collect();
        self.gpu.storage_with(&narrowed)
    }
}

fn device_requests(program: &Program, requests: &[MoveRequest]) -> Vec<DeviceRequest> {
    let mut device_requests = Vec::with_capacity(requests.len());
    let mut first_record = 0;
    for request in requests {
        device_requests.push(DeviceRequest {
            key: request.key,
            action: request.action as u32,
            place: request.place,
            temperature: to_device(request.temperature),
            first_record,
        });
        first_record += program.routines[request.action].record_width() as u32;
    }
    device_requests
}

fn widen(numbers: Vec<f32>) -> Vec<f64> {
    numbers.into_iter().map(f64::from).collect()
}
