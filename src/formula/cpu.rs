//! Runs a program in f64. Each instruction serves a block of chains, which repays its decoding.

use super::graph::{Id, Node, Op};
use super::math::{self, WHOLE};
use super::program::{Grid, LANES, MAX_TRIES, Pass, Program, Routine, Step};
use crate::SimdLevel;
use crate::random::{Purpose, Xoshiro, threefry};
use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*, u32x16};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

const VECTORS: usize = LANES / 8;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Cell([f64; 8]);

/// Cells of the memory. A number that all chains share has one cell, and a stride of 0.
#[derive(Clone, Copy, Default)]
struct Place {
    cell: u32,
    stride: u32,
}

enum Instruction {
    Apply(Op, Place, [Place; 3]),
    Uniform(Place),
    Column(Place, u32),
    BeginRows(Place, u32),
    EndRows(Place, Place),
}

#[derive(Default)]
struct Code {
    /// Before the tries, and in each.
    parts: [Vec<Instruction>; 2],
    values: Vec<Place>,
    until: Option<Place>,
}

/// The memory holds the slots, the parameters, the temperature, and then constants and registers as they are needed.
pub(crate) struct Interpreter {
    codes: Vec<Code>,
    constants: FxHashMap<u64, Place>,
    slots: usize,
    temperature: usize,
    cells: usize,
    /// Those that are not in use, for all chains alike and for each.
    spare: [Vec<Place>; 2],
}

impl Interpreter {
    pub fn new(program: &Program, slots: usize, parameters: usize) -> Self {
        let temperature = slots * VECTORS + parameters;
        let (codes, constants, spare) = Default::default();
        let mut interpreter = Self {
            codes,
            constants,
            slots,
            temperature,
            cells: temperature + 1,
            spare,
        };
        interpreter.codes = program
            .routines
            .iter()
            .map(|routine| interpreter.compile(routine))
            .collect();
        interpreter
    }

    fn fresh(&mut self, stride: usize) -> Place {
        let cell = self.cells as u32;
        self.cells += [1, VECTORS][stride];
        Place {
            cell,
            stride: stride as u32,
        }
    }

    /// Goes backward, so that a register is taken at a value's last use and given up where it is made.
    fn compile(&mut self, Routine { action, steps }: &Routine) -> Code {
        let (mut fixed, mut strides) = (FxHashMap::default(), FxHashMap::default());
        for step in steps {
            let Step::Compute(id, node) = step else {
                continue;
            };
            let shared = |cell: usize| Place {
                cell: cell as u32,
                stride: 0,
            };
            let place = match *node {
                Node::Slot(slot) if (slot as usize) < self.slots => Place {
                    cell: slot * VECTORS as u32,
                    stride: 1,
                },
                Node::Parameter(index)
                    if self.slots * VECTORS + (index as usize) < self.temperature =>
                {
                    shared(self.slots * VECTORS + index as usize)
                }
                Node::Temperature => shared(self.temperature),
                Node::Constant(bits) => self.constants.get(&bits).copied().unwrap_or_else(|| {
                    let place = self.fresh(0);
                    *self.constants.entry(bits).or_insert(place)
                }),
                _ => {
                    strides.insert(*id, usize::from(!matches!(node, Node::Column(_))));
                    continue;
                }
            };
            fixed.insert(*id, place);
        }
        let mut registers = Registers {
            interpreter: self,
            fixed,
            strides,
            live: FxHashMap::default(),
        };
        let mut code = Code {
            values: action.values.iter().map(|&id| registers.read(id)).collect(),
            until: action.until.map(|id| registers.read(id)),
            ..Default::default()
        };
        let mut part = usize::from(code.until.is_some());
        if part == 1 {
            registers.hold_for_loop(steps);
        }
        for (index, step) in steps.iter().enumerate().rev() {
            code.parts[part].push(match *step {
                Step::Compute(id, _) if registers.fixed.contains_key(&id) => continue,
                Step::Compute(id, Node::Apply(op, operands)) => Instruction::Apply(
                    op,
                    registers.write(id),
                    operands.map(|id| registers.read(id)),
                ),
                Step::Compute(id, Node::Uniform(_)) => Instruction::Uniform(registers.write(id)),
                Step::Compute(id, Node::Column(column)) => {
                    Instruction::Column(registers.write(id), column)
                }
                Step::Compute(_, ref node) => unreachable!("a program holds no {node:?}"),
                Step::BeginRows { sum, rows } => Instruction::BeginRows(registers.write(sum), rows),
                Step::EndRows { sum, term } => {
                    registers.hold_for_loop(&steps[..index]);
                    Instruction::EndRows(registers.read(sum), registers.read(term))
                }
                Step::BeginTries => {
                    part = 0;
                    continue;
                }
            });
        }
        code.parts.iter_mut().for_each(|part| part.reverse());
        code
    }

    /// Takes the turns, and returns what they recorded.
    pub fn run(&self, program: &Program, pass: &Pass, state: &mut Grid, simd: SimdLevel) -> Grid {
        let (width, blocks_per_rung) = (
            program.recorded(pass.turns),
            state.chains() / LANES / pass.parameters.len(),
        );
        let mut records = Grid::new(state.chains(), width.max(1));
        let blocks = state
            .numbers
            .par_chunks_mut(state.width * LANES)
            .zip(records.numbers.par_chunks_mut(records.width * LANES));
        let memory = || {
            let mut cells = vec![Cell([0.0; 8]); self.cells];
            self.constants.iter().for_each(|(&bits, place)| {
                cells[place.cell as usize] = Cell([f64::from_bits(bits); 8])
            });
            Memory(cells)
        };
        // Outside an engine's threads there are none to share with.
        let least = if rayon::current_thread_index().is_some() {
            1
        } else {
            usize::MAX
        };
        blocks.enumerate().with_min_len(least).for_each_init(memory, |memory, (block, (slots, records))| {
            let (rung, first) = (block / blocks_per_rung, pass.first_chain + (block % blocks_per_rung * LANES) as u32);
            let parameters = &mut memory.0[self.slots * VECTORS..self.temperature];
            parameters.iter_mut().zip(&pass.parameters[rung]).for_each(|(cell, &value)| *cell = Cell([value; 8]));
            memory.slots(self.slots).copy_from_slice(slots);
            dispatch!(simd.level, simd => self.take_turns(simd, program, pass, [first, rung as u32], memory, records));
            slots.copy_from_slice(memory.slots(self.slots));
        });
        records
    }

    #[inline(always)]
    fn take_turns<S: Simd>(
        &self,
        simd: S,
        program: &Program,
        pass: &Pass,
        [first, rung]: [u32; 2],
        memory: &mut Memory,
        records: &mut [f64],
    ) {
        let (mut records, splat) = (records.chunks_mut(LANES), |word: u32| {
            u32x16::splat(simd, word)
        });
        for turn in pass.turns {
            let (code, slots) = (
                &self.codes[turn.action],
                &program.routines[turn.action].action.slots,
            );
            memory.0[self.temperature] = Cell([turn.temperature; 8]);
            let mut streams = [Xoshiro([splat(0); 4]); LANES / 16];
            for (index, stream) in streams.iter_mut().enumerate() {
                let chains = u32x16::from_fn(simd, |lane| first + (16 * index + lane) as u32);
                stream.0 = threefry(
                    simd,
                    turn.key,
                    [
                        chains,
                        splat(turn.place),
                        splat(rung),
                        splat(Purpose::Formula as u32),
                    ],
                );
            }
            let mut open = [mask64x8::splat(simd, true); VECTORS];
            for attempt in 0..=MAX_TRIES {
                memory.execute(
                    simd,
                    &code.parts[usize::from(attempt > 0)],
                    program,
                    &mut streams,
                );
                let Some(until) = code.until else { break };
                for (vector, open) in open.iter_mut().enumerate().filter(|_| attempt > 0) {
                    let passes = memory.load(simd, until, vector).simd_eq(1.0) & *open;
                    for (&slot, &value) in slots.iter().zip(&code.values) {
                        let cell = slot * VECTORS + vector;
                        let old = f64x8::load_array(simd, memory.0[cell].0);
                        memory.0[cell].0 = passes
                            .select(memory.load(simd, value, vector), old)
                            .to_array();
                    }
                    *open &= !passes;
                }
                if open.iter().all(|open| open.all_false()) {
                    break;
                }
            }
            for (index, &value) in code
                .values
                .iter()
                .enumerate()
                .filter(|_| code.until.is_none())
            {
                let mut cells = [Cell([0.0; 8]); VECTORS];
                (0..VECTORS).for_each(|vector| {
                    cells[vector].0 = memory.load(simd, value, vector).to_array()
                });
                match slots.get(index) {
                    Some(slot) => memory.0[slot * VECTORS..][..VECTORS].copy_from_slice(&cells),
                    None => records
                        .next()
                        .expect("each record has room")
                        .copy_from_slice(bytemuck::cast_slice(&cells)),
                }
            }
        }
    }
}

struct Registers<'a> {
    interpreter: &'a mut Interpreter,
    fixed: FxHashMap<Id, Place>,
    strides: FxHashMap<Id, usize>,
    live: FxHashMap<Id, Place>,
}

impl Registers<'_> {
    fn read(&mut self, id: Id) -> Place {
        let (interpreter, stride) = (&mut *self.interpreter, *self.strides.get(&id).unwrap_or(&1));
        let take = || {
            interpreter.spare[stride]
                .pop()
                .unwrap_or_else(|| interpreter.fresh(stride))
        };
        self.fixed
            .get(&id)
            .copied()
            .unwrap_or_else(|| *self.live.entry(id).or_insert_with(take))
    }

    fn write(&mut self, id: Id) -> Place {
        let place = self.read(id);
        self.live.remove(&id);
        self.interpreter.spare[place.stride as usize].push(place);
        place
    }

    /// Whatever the loop that ends these steps reads from before it must last to its end.
    fn hold_for_loop(&mut self, steps: &[Step]) {
        let body = steps.iter().rev().map_while(|step| {
            if let Step::Compute(id, node) = step {
                Some((*id, node))
            } else {
                None
            }
        });
        let made: FxHashMap<Id, &Node> = body.collect();
        for &id in made
            .values()
            .flat_map(|node| node.operands())
            .filter(|id| !made.contains_key(id))
        {
            self.read(id);
        }
    }
}

struct Memory(Vec<Cell>);

impl Memory {
    fn slots(&mut self, slots: usize) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0[..slots * VECTORS])
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, place: Place, vector: usize) -> f64x8<S> {
        f64x8::load_array(
            simd,
            self.0[place.cell as usize + vector * place.stride as usize].0,
        )
    }

    #[inline(always)]
    fn map<S: Simd>(
        &mut self,
        simd: S,
        to: Place,
        from: [Place; 3],
        function: impl Fn([f64x8<S>; 3]) -> f64x8<S>,
    ) {
        let cells = self.0.as_mut_ptr();
        for vector in 0..VECTORS {
            // SAFETY: `compile` makes every place lie within the interpreter's cells, which the memory
            // has, and gives the result of an operation a whole register.
            unsafe {
                let at = |place: Place| {
                    cells
                        .add(place.cell as usize + vector * place.stride as usize)
                        .read()
                        .0
                };
                let operands = [
                    f64x8::load_array(simd, at(from[0])),
                    f64x8::load_array(simd, at(from[1])),
                    f64x8::load_array(simd, at(from[2])),
                ];
                cells
                    .add(to.cell as usize + vector)
                    .write(Cell(function(operands).to_array()));
            }
        }
    }

    #[inline(always)]
    fn execute<S: Simd>(
        &mut self,
        simd: S,
        code: &[Instruction],
        program: &Program,
        streams: &mut [Xoshiro<u32x16<S>>],
    ) {
        let (mut next, mut row, mut rows, mut top) = (0, 0, 0, 0);
        while let Some(instruction) = code.get(next) {
            next += 1;
            match *instruction {
                Instruction::Apply(op, to, from) => self.apply(simd, op, to, from),
                Instruction::Uniform(to) => {
                    for (cells, stream) in
                        self.0[to.cell as usize..].chunks_mut(2).zip(&mut *streams)
                    {
                        let (low, high) = stream.draw().widen();
                        for (cell, words) in cells.iter_mut().zip([low, high]) {
                            let whole = f64x8::from_bits(words | WHOLE.to_bits()) - (WHOLE - 0.5);
                            cell.0 = (whole * 0.5f64.powi(32)).to_array();
                        }
                    }
                }
                Instruction::Column(to, column) => {
                    self.0[to.cell as usize] = Cell([program.columns[column as usize][row]; 8])
                }
                Instruction::BeginRows(sum, count) => {
                    self.0[sum.cell as usize..][..VECTORS].fill(Cell([0.0; 8]));
                    (row, rows, top) = (0, count as usize, next);
                }
                Instruction::EndRows(sum, term) => {
                    self.map(
                        simd,
                        sum,
                        [sum, term, term],
                        #[inline(always)]
                        |[a, b, _]| a + b,
                    );
                    row += 1;
                    next = if row < rows { top } else { next };
                }
            }
        }
    }

    /// Twin of `wgsl::operation`.
    #[inline(always)]
    fn apply<S: Simd>(&mut self, simd: S, op: Op, to: Place, from: [Place; 3]) {
        let [zero, one, nan] = [
            f64x8::splat(simd, 0.0),
            f64x8::splat(simd, 1.0),
            f64x8::splat(simd, f64::NAN),
        ];
        macro_rules! each {
            ($operands:pat => $value:expr) => {
                self.map(
                    simd,
                    to,
                    from,
                    #[inline(always)]
                    |$operands| $value,
                )
            };
        }
        match op {
            Op::Add => each!([a, b, _] => a + b),
            Op::Sub => each!([a, b, _] => a - b),
            Op::Mul => each!([a, b, _] => a * b),
            Op::Div => each!([a, b, _] => a / b),
            Op::MulAdd => each!([a, b, c] => a * b + c),
            Op::Min => each!([a, b, _] => a.simd_lt(b).select(a, a.simd_ge(b).select(b, nan))),
            Op::Max => each!([a, b, _] => a.simd_lt(b).select(b, a.simd_ge(b).select(a, nan))),
            Op::Less => {
                each!([a, b, _] => a.simd_lt(b).select(one, a.simd_ge(b).select(zero, nan)))
            }
            Op::Equal => {
                each!([a, b, _] => a.simd_eq(b).select(one, (a.simd_lt(b) | a.simd_gt(b)).select(zero, nan)))
            }
            Op::Select => each!([a, b, c] => a.simd_eq(0.0).select(c, a.simd_eq(a).select(b, nan))),
            Op::Neg => each!([a, ..] => -a),
            Op::Abs => each!([a, ..] => a.abs()),
            Op::Sqrt => each!([a, ..] => a.sqrt()),
            Op::Floor => each!([a, ..] => a.floor()),
            Op::Exp => each!([a, ..] => math::exp(a)),
            Op::Log => each!([a, ..] => math::ln(a)),
            Op::Sin => each!([a, ..] => math::sin(a, 0.0)),
            Op::Cos => each!([a, ..] => math::sin(a, 0.5)),
            Op::IsFinite => each!([a, ..] => a.abs().simd_le(f64::MAX).select(one, zero)),
        }
    }
}
