//! Takes blocks of chains through the moves of a pass, on as many threads as there are.

use super::code::{Code, Layout, Register, VECTORS};
use super::compile::Compiler;
use super::machine::{Machine, STREAM_LANES, Streams};
use crate::SimdLevel;
use crate::formula::program::{Grid, LANES, MAX_TRIES, MoveRequest, Pass, Program};
use crate::random::{Purpose, Xoshiro, threefry};
use fearless_simd::{dispatch, mask64x8, prelude::*, u32x16};
use rayon::prelude::*;

/// A program, compiled for the CPU.
pub(crate) struct Interpreter {
    /// The code of each of the program's moves.
    codes: Vec<Code>,
    layout: Layout,
}

/// What a block of chains adds to the address of its random numbers.
#[derive(Clone, Copy)]
struct BlockAddress {
    first_chain: u32,
    rung: u32,
}

impl Interpreter {
    pub fn new(program: &Program, slots: usize, parameters: usize) -> Self {
        let mut compiler = Compiler::new(Layout::new(slots, parameters));
        let codes = program
            .routines
            .iter()
            .map(|routine| compiler.compile(routine))
            .collect();
        Self {
            codes,
            layout: compiler.layout,
        }
    }

    /// Makes the moves of the pass in all chains, and returns what they recorded.
    pub fn run(&self, program: &Program, pass: &Pass, state: &mut Grid, simd: SimdLevel) -> Grid {
        let layout = &self.layout;
        let blocks_per_rung = state.chains() / LANES / pass.parameters.len();
        // The records are split into blocks like the state, which needs at least one column.
        let record_width = program.record_width(pass.requests).max(1);
        let mut records = Grid::new(state.chains(), record_width);

        // Outside an engine's thread pool, all blocks stay on the calling thread.
        let is_in_pool = rayon::current_thread_index().is_some();
        let min_blocks_per_task = if is_in_pool { 1 } else { usize::MAX };

        let state_blocks = state.numbers.par_chunks_mut(state.width * LANES);
        let record_blocks = records.numbers.par_chunks_mut(record_width * LANES);
        let blocks = state_blocks.zip(record_blocks).enumerate();
        blocks.with_min_len(min_blocks_per_task).for_each_init(
            || Machine::new(layout),
            |machine, (block, (slots, records))| {
                let rung = block / blocks_per_rung;
                let address = BlockAddress {
                    first_chain: pass.first_chain + (block % blocks_per_rung * LANES) as u32,
                    rung: rung as u32,
                };
                machine.set_parameters(layout, &pass.parameters[rung]);
                machine.slots_mut(layout).copy_from_slice(slots);
                dispatch!(simd.level, simd => {
                    self.run_pass(simd, program, pass.requests, address, machine, records)
                });
                slots.copy_from_slice(machine.slots_mut(layout));
            },
        );
        records
    }

    /// Runs the pass for one block. Its twin on the GPU is `run_pass` in run.wgsl.
    #[inline(always)]
    fn run_pass<S: Simd>(
        &self,
        simd: S,
        program: &Program,
        requests: &[MoveRequest],
        address: BlockAddress,
        machine: &mut Machine,
        records: &mut [f64],
    ) {
        let mut records = records.chunks_mut(LANES);
        for request in requests {
            let code = &self.codes[request.action];
            let slots = &program.routines[request.action].definition.slots;
            machine.set_temperature(&self.layout, request.temperature);
            let mut streams = seed_streams(simd, request, address);

            // Round 0 runs the instructions that run once, and each later round is a try. They
            // share a loop so that `execute`, which is large, is inlined only once.
            let mut pending = [mask64x8::splat(simd, true); VECTORS];
            for round in 0..=MAX_TRIES {
                let instructions = if round == 0 {
                    &code.once
                } else {
                    &code.each_try
                };
                machine.execute(simd, instructions, &program.columns, &mut streams);
                let Some(until) = code.until else { break };
                if round > 0 {
                    store_passed(simd, machine, slots, &code.values, until, &mut pending);
                }
                if pending.iter().all(|chains| chains.all_false()) {
                    break;
                }
            }

            if code.until.is_none() {
                for (index, &value) in code.values.iter().enumerate() {
                    match slots.get(index) {
                        Some(&slot) => machine.store(slot, value),
                        None => {
                            machine.record(value, records.next().expect("each record has room"))
                        }
                    }
                }
            }
        }
    }
}

/// Seeds each chain's xoshiro stream for one move, by Threefry.
#[inline(always)]
fn seed_streams<S: Simd>(simd: S, request: &MoveRequest, address: BlockAddress) -> Streams<S> {
    let mut streams = [Xoshiro([u32x16::splat(simd, 0); 4]); LANES / STREAM_LANES];
    for (index, stream) in streams.iter_mut().enumerate() {
        let chains = u32x16::from_fn(simd, |lane| {
            address.first_chain + (STREAM_LANES * index + lane) as u32
        });
        let counter = [
            chains,
            u32x16::splat(simd, request.place),
            u32x16::splat(simd, address.rung),
            u32x16::splat(simd, Purpose::Formula as u32),
        ];
        *stream = Xoshiro(threefry(simd, request.key, counter));
    }
    streams
}

/// Stores the values of the pending chains whose try has passed. Those are then no longer pending.
#[inline(always)]
fn store_passed<S: Simd>(
    simd: S,
    machine: &mut Machine,
    slots: &[usize],
    values: &[Register],
    until: Register,
    pending: &mut [mask64x8<S>; VECTORS],
) {
    for (vector, pending) in pending.iter_mut().enumerate() {
        let passed = machine.load(simd, until, vector).simd_eq(1.0) & *pending;
        for (&slot, &value) in slots.iter().zip(values) {
            machine.store_where(simd, slot, value, vector, passed);
        }
        *pending &= !passed;
    }
}
