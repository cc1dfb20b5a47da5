//! The register machine, which executes instructions for one block of chains.

use super::code::{Instruction, Layout, Register, VECTOR_LANES, VECTORS};
use super::math::{self, TWO_TO_52};
use crate::formula::expr::Op;
use crate::formula::program::LANES;
use crate::random::Xoshiro;
use fearless_simd::{f64x8, mask64x8, prelude::*, u32x16};
use std::sync::Arc;

/// The chains whose random streams share one vector of 32-bit words.
pub(super) const STREAM_LANES: usize = 16;

/// A random stream for each chain of a block.
pub(super) type Streams<S> = [Xoshiro<u32x16<S>>; LANES / STREAM_LANES];

/// One vector, aligned to a cache line.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Cell {
    lanes: [f64; VECTOR_LANES],
}

impl Cell {
    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self {
            lanes: [value; VECTOR_LANES],
        }
    }
}

/// The machine's memory. It must run only code that was compiled for its layout.
pub(super) struct Machine {
    cells: Vec<Cell>,
}

impl Machine {
    pub fn new(layout: &Layout) -> Self {
        let mut cells = vec![Cell::splat(0.0); layout.cells];
        for (&bits, register) in &layout.constants {
            cells[register.cell as usize] = Cell::splat(f64::from_bits(bits));
        }
        Self { cells }
    }

    /// The slots of the block, laid out as in a `Grid`.
    pub fn slots_mut(&mut self, layout: &Layout) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.cells[layout.slot_cells()])
    }

    pub fn set_parameters(&mut self, layout: &Layout, values: &[f64]) {
        let cells = &mut self.cells[layout.parameter_cells()];
        for (cell, &value) in cells.iter_mut().zip(values) {
            *cell = Cell::splat(value);
        }
    }

    #[inline(always)]
    pub fn set_temperature(&mut self, layout: &Layout, temperature: f64) {
        self.cells[layout.temperature_cell()] = Cell::splat(temperature);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, register: Register, vector: usize) -> f64x8<S> {
        f64x8::load_array(simd, self.cells[register.cell_of(vector)].lanes)
    }

    /// A register's value for each chain.
    #[inline(always)]
    fn read(&self, register: Register) -> [Cell; VECTORS] {
        let mut cells = [Cell::splat(0.0); VECTORS];
        for (vector, cell) in cells.iter_mut().enumerate() {
            *cell = self.cells[register.cell_of(vector)];
        }
        cells
    }

    /// Copies a register to a slot, for all chains.
    #[inline(always)]
    pub fn store(&mut self, slot: usize, value: Register) {
        let cells = self.read(value);
        self.cells[slot * VECTORS..][..VECTORS].copy_from_slice(&cells);
    }

    /// Copies one vector of a register to a slot, for the chains of the mask.
    #[inline(always)]
    pub fn store_where<S: Simd>(
        &mut self,
        simd: S,
        slot: usize,
        value: Register,
        vector: usize,
        mask: mask64x8<S>,
    ) {
        let new = self.load(simd, value, vector);
        let cell = &mut self.cells[slot * VECTORS + vector];
        let old = f64x8::load_array(simd, cell.lanes);
        cell.lanes = mask.select(new, old).to_array();
    }

    /// Copies a register to a record, which has a number for each chain.
    #[inline(always)]
    pub fn record(&self, value: Register, record: &mut [f64]) {
        let cells = self.read(value);
        record.copy_from_slice(bytemuck::cast_slice(&cells));
    }

    #[inline(always)]
    pub fn execute<S: Simd>(
        &mut self,
        simd: S,
        instructions: &[Instruction],
        columns: &[Arc<[f64]>],
        streams: &mut Streams<S>,
    ) {
        let mut next = 0;
        // These describe the current loop over rows.
        let mut row = 0;
        let mut row_count = 0;
        let mut loop_start = 0;
        while let Some(instruction) = instructions.get(next) {
            next += 1;
            match *instruction {
                Instruction::Apply {
                    op,
                    result,
                    operands,
                } => self.apply(simd, op, result, operands),
                Instruction::Uniform { result } => self.draw_uniform(result, streams),
                Instruction::Column { result, column } => {
                    self.cells[result.cell as usize] = Cell::splat(columns[column as usize][row]);
                }
                Instruction::BeginRows { sum, rows } => {
                    self.cells[sum.cell as usize..][..VECTORS].fill(Cell::splat(0.0));
                    row = 0;
                    row_count = rows as usize;
                    loop_start = next;
                }
                Instruction::EndRows { sum, term } => {
                    self.map(
                        simd,
                        sum,
                        [sum, term, term],
                        #[inline(always)]
                        |[sum, term, _]| sum + term,
                    );
                    row += 1;
                    if row < row_count {
                        next = loop_start;
                    }
                }
            }
        }
    }

    /// Draws a 32-bit word for each chain, and gives (word + 1/2) / 2^32.
    #[inline(always)]
    fn draw_uniform<S: Simd>(&mut self, result: Register, streams: &mut Streams<S>) {
        let cells_by_stream =
            self.cells[result.cell as usize..].chunks_mut(STREAM_LANES / VECTOR_LANES);
        for (cells, stream) in cells_by_stream.zip(streams) {
            let (low, high) = stream.draw().widen();
            for (cell, words) in cells.iter_mut().zip([low, high]) {
                let centred = f64x8::from_bits(words | TWO_TO_52.to_bits()) - (TWO_TO_52 - 0.5);
                cell.lanes = (centred * 0.5f64.powi(32)).to_array();
            }
        }
    }

    /// Computes a primitive operation. Its twin on the GPU is `wgsl::operation`.
    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, op: Op, result: Register, operands: [Register; 3]) {
        let zero = f64x8::splat(simd, 0.0);
        let one = f64x8::splat(simd, 1.0);
        let nan = f64x8::splat(simd, f64::NAN);
        // This spares each arm the attribute, without which its closure might lose the
        // instruction set.
        macro_rules! map {
            ($vectors:pat => $value:expr) => {
                self.map(
                    simd,
                    result,
                    operands,
                    #[inline(always)]
                    |$vectors| $value,
                )
            };
        }
        // Every comparison with NaN is false. So where a condition and its opposite both fail, an
        // operand is NaN, and the result is too.
        match op {
            Op::Add => map!([a, b, _] => a + b),
            Op::Sub => map!([a, b, _] => a - b),
            Op::Mul => map!([a, b, _] => a * b),
            Op::Div => map!([a, b, _] => a / b),
            Op::MulAdd => map!([a, b, c] => a * b + c),
            Op::Min => map!([a, b, _] => a.simd_lt(b).select(a, a.simd_ge(b).select(b, nan))),
            Op::Max => map!([a, b, _] => a.simd_lt(b).select(b, a.simd_ge(b).select(a, nan))),
            Op::Less => map!([a, b, _] => a.simd_lt(b).select(one, a.simd_ge(b).select(zero, nan))),
            Op::Equal => map!([a, b, _] => {
                let differs = a.simd_lt(b) | a.simd_gt(b);
                a.simd_eq(b).select(one, differs.select(zero, nan))
            }),
            Op::Select => map!([a, b, c] => a.simd_eq(0.0).select(c, a.simd_eq(a).select(b, nan))),
            Op::Neg => map!([a, ..] => -a),
            Op::Abs => map!([a, ..] => a.abs()),
            Op::Sqrt => map!([a, ..] => a.sqrt()),
            Op::Floor => map!([a, ..] => a.floor()),
            Op::Exp => map!([a, ..] => math::exp(a)),
            Op::Log => map!([a, ..] => math::ln(a)),
            Op::Sin => map!([a, ..] => math::sin(a)),
            Op::Cos => map!([a, ..] => math::cos(a)),
            Op::IsFinite => map!([a, ..] => a.abs().simd_le(f64::MAX).select(one, zero)),
        }
    }

    /// Sets each vector of the result to a function of the operands' vectors.
    #[inline(always)]
    fn map<S: Simd>(
        &mut self,
        simd: S,
        result: Register,
        [a, b, c]: [Register; 3],
        function: impl Fn([f64x8<S>; 3]) -> f64x8<S>,
    ) {
        let cells = self.cells.as_mut_ptr();
        for vector in 0..VECTORS {
            // SAFETY: The layout gives out only registers that lie within its cells, and the
            // machine has that many.
            let load = |register: Register| unsafe { cells.add(register.cell_of(vector)).read() };
            let value = function([
                f64x8::load_array(simd, load(a).lanes),
                f64x8::load_array(simd, load(b).lanes),
                f64x8::load_array(simd, load(c).lanes),
            ]);
            let cell = Cell {
                lanes: value.to_array(),
            };
            // SAFETY: The compiler gives each operation and each sum a register of `VECTORS` cells.
            unsafe { cells.add(result.cell as usize + vector).write(cell) };
        }
    }
}
