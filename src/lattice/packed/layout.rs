//! Where each spin lives. The layout follows from the lattice's shape alone.
//!
//! One axis is cut into at most 32 *strips* of even length, which are laid on top of each other as
//! the bits of a word. So a spin's neighbours are the same bit of other words, and only a strip's
//! ends rotate. Where the axis is too short for 32 strips, the spare bits hold other chains: the
//! *members* of a *group*. Each colour of the checkerboard has its own array:
//!
//! ```text
//! word = [row in strip][group][line][column]      bit = strip * members + member
//! ```
//!
//! A column is x / 2. Lines are the third axis; there is one in two dimensions.

use crate::lattice::{Boundary, Model};
use std::ops::Range;

/// Shorter axes cannot fill a word with strips of two rows.
const FULL_AXIS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub width: usize,
    pub columns: usize,
    pub lines: usize,
    /// Rows of a long strip. The other strips have two fewer.
    pub rows: usize,
    /// Rows that one random stream serves.
    pub tile_rows: usize,
    /// Chains in a word.
    pub members: usize,
    pub cubic: bool,
    pub open: bool,
    /// Arrays of the signs of bonds that each colour has: none, or one for each neighbour.
    pub bond_arrays: usize,
    /// Sites along the axis that is cut.
    length: usize,
    /// The first strips are the long ones.
    long_strips: usize,
    /// The strips cut z and lines run along y; otherwise it is the other way round.
    pub cuts_z: bool,
}

/// The place of a line of sites along x.
pub(super) struct Place {
    pub row: usize,
    pub line: usize,
    /// Of member 0.
    pub bit: usize,
    /// Of the sites with even x.
    pub colour: usize,
}

impl Layout {
    pub fn new(model: &Model) -> Self {
        let size = model.size;
        let cuts_z = size
            .depth
            .is_some_and(|depth| depth >= size.height.min(FULL_AXIS));
        let (length, lines) = if cuts_z {
            (size.layers(), size.height)
        } else {
            (size.height, size.layers())
        };
        let (columns, pairs) = (size.width.div_ceil(2), length.div_ceil(2));
        let strips = 1 << pairs.min(32).ilog2();
        let rows = 2 * pairs.div_ceil(strips);
        // Taller tiles spread the cost of seeding, and shorter ones give a GPU more threads. A tile
        // of whole planes should also fit in 128 MiB, the least that a binding holds.
        let wanted = if rows * columns * lines >= 1 << 23 {
            32
        } else {
            16
        };
        let tile_rows = wanted.min((1 << 25) / (columns * lines)).max(4) & !1;
        Self {
            width: size.width,
            columns,
            lines,
            rows,
            tile_rows,
            members: 32 / strips,
            cubic: size.depth.is_some(),
            open: model.boundary == Boundary::Open,
            bond_arrays: if model.disorder.bonds.is_some() {
                2 * model.directions().len()
            } else {
                0
            },
            length,
            long_strips: pairs - strips * (rows / 2 - 1),
            cuts_z,
        }
    }

    /// Words in one row of one colour of one group.
    pub fn plane(&self) -> usize {
        self.columns * self.lines
    }

    /// Bytes of both colours of one group.
    pub fn group_bytes(&self) -> u128 {
        8 * self.rows as u128 * self.plane() as u128
    }

    /// The groups that hold these chains. Groups are numbered from chain 0, whichever chains run.
    pub fn groups(&self, chains: &Range<u32>) -> Range<usize> {
        chains.start as usize / self.members..(chains.end as usize).div_ceil(self.members)
    }

    pub fn tiles(&self) -> usize {
        self.rows.div_ceil(self.tile_rows)
    }

    /// Rows missing from the first tile. The last one is whole, and so holds the ends of all strips.
    pub fn tile_shortfall(&self) -> usize {
        self.tiles() * self.tile_rows - self.rows
    }

    pub fn rows_of(&self, tiles: Range<usize>) -> Range<usize> {
        let start = |tile: usize| (tile * self.tile_rows).saturating_sub(self.tile_shortfall());
        start(tiles.start)..start(tiles.end)
    }

    /// Whether reading in the order z, y, x finishes each row of words before the next.
    pub fn reads_in_order(&self) -> bool {
        self.cuts_z || self.lines == 1
    }

    pub fn place(&self, y: usize, z: usize) -> Place {
        let (along, line) = if self.cuts_z { (z, y) } else { (y, z) };
        let (strip, row) = match along.checked_sub(self.long_strips * self.rows) {
            None => (along / self.rows, along % self.rows),
            Some(past) => (
                self.long_strips + past / (self.rows - 2),
                past % (self.rows - 2),
            ),
        };
        Place {
            row,
            line,
            bit: strip * self.members,
            colour: (y + z) % 2,
        }
    }

    /// The bits of member 0.
    pub fn member_mask(&self) -> u32 {
        (u64::from(u32::MAX) / ((1 << self.members) - 1)) as u32
    }

    pub fn seams(&self) -> Seams {
        let low_bits = |count: usize| ((1u64 << count) - 1) as u32;
        let last = if self.cuts_z {
            self.place(0, self.length - 1)
        } else {
            self.place(self.length - 1, 0)
        };
        Seams {
            rows: self.rows as u32,
            strip_bits: self.members as u32 % 32,
            long: low_bits(self.long_strips * self.members),
            first: low_bits(self.members),
            last: low_bits(self.members) << last.bit,
            last_row: last.row as u32,
        }
    }
}

/// Where strips end. Masks have the bits of every member. Mirrored by `Shard` in walk.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Seams {
    pub rows: u32,
    /// The rotation from one strip to the next.
    pub strip_bits: u32,
    pub long: u32,
    pub first: u32,
    pub last: u32,
    /// The row of the last strip that holds the lattice's last sites.
    pub last_row: u32,
}
