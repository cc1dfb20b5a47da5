//! Compiles a routine's steps to instructions, and allocates their registers.
//!
//! The allocator is a linear scan that goes backward: a value takes a register at its last use,
//! and gives it up at the step that computes it.

use super::code::{Code, Instruction, Layout, Register};
use crate::formula::expr::{Id, Node};
use crate::formula::program::{Routine, Step};
use rustc_hash::{FxHashMap, FxHashSet};

/// Compiles the routines of a program, which share one memory.
pub(super) struct Compiler {
    pub layout: Layout,
    /// The temporary registers that hold no live value.
    free_shared: Vec<Register>,
    free_per_chain: Vec<Register>,
}

impl Compiler {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            free_shared: Vec::new(),
            free_per_chain: Vec::new(),
        }
    }

    pub fn compile(&mut self, routine: &Routine) -> Code {
        let Routine { definition, steps } = routine;
        let mut allocator = Allocator::new(self, steps);

        // The move's results are read after its last step.
        let values = definition
            .values
            .iter()
            .map(|&id| allocator.read(id))
            .collect();
        let until = definition.until.map(|id| allocator.read(id));
        if until.is_some() {
            allocator.keep_loop_inputs(steps);
        }

        let mut reversed = Vec::new();
        let mut each_try = Vec::new();
        for (index, step) in steps.iter().enumerate().rev() {
            match *step {
                Step::Compute { id, .. } if allocator.inputs.contains_key(&id) => {}
                Step::Compute { id, ref node } => reversed.push(allocator.compute(id, node)),
                Step::BeginRows { sum, rows } => {
                    let sum = allocator.write(sum);
                    reversed.push(Instruction::BeginRows { sum, rows });
                }
                Step::EndRows { sum, term } => {
                    allocator.keep_loop_inputs(&steps[..index]);
                    let sum = allocator.read(sum);
                    let term = allocator.read(term);
                    reversed.push(Instruction::EndRows { sum, term });
                }
                Step::BeginTries => each_try = reversed.drain(..).rev().collect(),
            }
        }
        let once = reversed.into_iter().rev().collect();
        Code {
            once,
            each_try,
            values,
            until,
        }
    }

    fn take_shared(&mut self) -> Register {
        self.free_shared
            .pop()
            .unwrap_or_else(|| self.layout.add_shared())
    }

    fn take_per_chain(&mut self) -> Register {
        self.free_per_chain
            .pop()
            .unwrap_or_else(|| self.layout.add_per_chain())
    }

    fn release(&mut self, register: Register) {
        if register.is_shared() {
            self.free_shared.push(register);
        } else {
            self.free_per_chain.push(register);
        }
    }
}

/// The registers of one routine's nodes.
struct Allocator<'a> {
    compiler: &'a mut Compiler,
    /// Slots, parameters, the temperature and constants have fixed registers and no instructions.
    inputs: FxHashMap<Id, Register>,
    /// The nodes that load a column. They are the only temporaries that all chains share.
    columns: FxHashSet<Id>,
    /// The temporaries that a later step reads.
    live: FxHashMap<Id, Register>,
}

impl<'a> Allocator<'a> {
    fn new(compiler: &'a mut Compiler, steps: &[Step]) -> Self {
        let layout = &mut compiler.layout;
        let mut inputs = FxHashMap::default();
        let mut columns = FxHashSet::default();
        for step in steps {
            let Step::Compute { id, node } = step else {
                continue;
            };
            let register = match *node {
                Node::Slot(slot) => layout.slot(slot as usize),
                Node::Parameter(index) => layout.parameter(index as usize),
                Node::Temperature => Register::shared(layout.temperature_cell()),
                Node::Constant(bits) => layout.constant(bits),
                Node::Column(_) => {
                    columns.insert(*id);
                    continue;
                }
                _ => continue,
            };
            inputs.insert(*id, register);
        }
        Self {
            compiler,
            inputs,
            columns,
            live: FxHashMap::default(),
        }
    }

    /// The instruction that computes a temporary. Its result may overwrite one of its operands.
    fn compute(&mut self, id: Id, node: &Node) -> Instruction {
        let result = self.write(id);
        match *node {
            Node::Apply(op, operands) => {
                let operands = operands.map(|id| self.read(id));
                Instruction::Apply {
                    op,
                    result,
                    operands,
                }
            }
            Node::Uniform(_) => Instruction::Uniform { result },
            Node::Column(column) => Instruction::Column { result, column },
            _ => unreachable!("a program holds no {node:?}"),
        }
    }

    /// The register from which a step reads a node. It is reserved back to the step that writes it.
    fn read(&mut self, id: Id) -> Register {
        if let Some(&register) = self.inputs.get(&id) {
            return register;
        }
        *self.live.entry(id).or_insert_with(|| {
            if self.columns.contains(&id) {
                self.compiler.take_shared()
            } else {
                self.compiler.take_per_chain()
            }
        })
    }

    /// The register to which a step writes a node. Earlier steps may use it for other nodes.
    fn write(&mut self, id: Id) -> Register {
        let register = self.read(id);
        self.live.remove(&id);
        self.compiler.release(register);
        register
    }

    /// Keeps what a loop reads from outside alive to the loop's end, since each repeat
    /// reads it again.
    ///
    /// The loop's body is the run of `Compute` steps with which `steps` end.
    fn keep_loop_inputs(&mut self, steps: &[Step]) {
        let mut body = FxHashMap::default();
        for step in steps.iter().rev() {
            let Step::Compute { id, node } = step else {
                break;
            };
            body.insert(*id, node);
        }
        for node in body.values() {
            for &operand in node.operands() {
                if !body.contains_key(&operand) {
                    self.read(operand);
                }
            }
        }
    }
}
