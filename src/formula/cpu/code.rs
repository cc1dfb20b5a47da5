//! The register machine's instructions, and the layout of its memory.

use crate::formula::expr::Op;
use crate::formula::program::LANES;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The numbers in a vector. The memory is made of cells that each hold one vector.
pub(super) const VECTOR_LANES: usize = 8;

/// The vectors that hold a number for each chain of a block.
pub(super) const VECTORS: usize = LANES / VECTOR_LANES;

/// Where a value lies in the memory. Its vector `v` is the cell `cell + v * stride`.
#[derive(Clone, Copy)]
pub(super) struct Register {
    pub cell: u32,
    pub stride: u32,
}

impl Register {
    /// A number for each chain, in the `VECTORS` cells from this one on.
    pub fn per_chain(cell: usize) -> Self {
        Self {
            cell: cell as u32,
            stride: 1,
        }
    }

    /// A number that all chains share, which fills this one cell.
    pub fn shared(cell: usize) -> Self {
        Self {
            cell: cell as u32,
            stride: 0,
        }
    }

    pub fn is_shared(self) -> bool {
        self.stride == 0
    }

    #[inline(always)]
    pub fn cell_of(self, vector: usize) -> usize {
        self.cell as usize + vector * self.stride as usize
    }
}

pub(super) enum Instruction {
    Apply {
        op: Op,
        result: Register,
        operands: [Register; 3],
    },
    /// Draws a random number between 0 and 1 for each chain.
    Uniform { result: Register },
    /// Loads the current row's value of a column into a shared register.
    Column { result: Register, column: u32 },
    /// Sets the sum to 0, and starts a loop over the rows. Such loops do not nest.
    BeginRows { sum: Register, rows: u32 },
    /// Adds the term to the sum, and jumps back unless the row was the last.
    EndRows { sum: Register, term: Register },
}

/// A compiled move.
pub(super) struct Code {
    /// The instructions that run once. They are all that a move without an `until` has.
    pub once: Vec<Instruction>,
    /// The instructions that then run for each try.
    pub each_try: Vec<Instruction>,
    pub values: Vec<Register>,
    pub until: Option<Register>,
}

/// The memory holds the slots, the parameters, the temperature, and then constants and temporaries
/// in the order in which the compiler needed them.
pub(super) struct Layout {
    pub slots: usize,
    pub parameters: usize,
    /// The register of each constant, by the constant's bits.
    pub constants: FxHashMap<u64, Register>,
    /// The size of the whole memory, in cells.
    pub cells: usize,
}

impl Layout {
    pub fn new(slots: usize, parameters: usize) -> Self {
        let mut layout = Self {
            slots,
            parameters,
            constants: FxHashMap::default(),
            cells: 0,
        };
        layout.cells = layout.temperature_cell() + 1;
        layout
    }

    #[inline(always)]
    pub fn slot_cells(&self) -> Range<usize> {
        0..self.slots * VECTORS
    }

    #[inline(always)]
    pub fn parameter_cells(&self) -> Range<usize> {
        let start = self.slot_cells().end;
        start..start + self.parameters
    }

    #[inline(always)]
    pub fn temperature_cell(&self) -> usize {
        self.parameter_cells().end
    }

    /// Panics if there is no such slot, since the machine does not check its registers' bounds.
    pub fn slot(&self, slot: usize) -> Register {
        assert!(slot < self.slots, "a program reads the absent slot {slot}");
        Register::per_chain(slot * VECTORS)
    }

    /// Panics if there is no such parameter, for the same reason as [`Self::slot`].
    pub fn parameter(&self, index: usize) -> Register {
        assert!(
            index < self.parameters,
            "a program reads the absent parameter {index}"
        );
        Register::shared(self.parameter_cells().start + index)
    }

    /// Returns the register of a constant, and adds one if the constant is new.
    pub fn constant(&mut self, bits: u64) -> Register {
        if let Some(&register) = self.constants.get(&bits) {
            return register;
        }
        let register = self.add_shared();
        self.constants.insert(bits, register);
        register
    }

    pub fn add_shared(&mut self) -> Register {
        let register = Register::shared(self.cells);
        self.cells += 1;
        register
    }

    pub fn add_per_chain(&mut self) -> Register {
        let register = Register::per_chain(self.cells);
        self.cells += VECTORS;
        register
    }
}
