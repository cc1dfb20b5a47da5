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
//! A column is x / 2. Lines are the third axis; there is one in two dimensions. A *plane* is the
//! words of one row of one group, and a *tile* is the consecutive rows that one random stream
//! serves.

use super::region::Region;
use crate::lattice::model::{Boundary, Model};
use std::ops::Range;

/// The colours of the checkerboard. A site has the colour (x + y + z) mod 2.
pub(super) const COLOURS: usize = 2;

/// The shortest axis that fills a word with strips of two rows.
const FULL_AXIS: usize = 64;

// Taller tiles spread the cost of seeding, and shorter ones give a GPU more threads.
const MIN_TILE_ROWS: usize = 4;
const SHORT_TILE_ROWS: usize = 16;
const TALL_TILE_ROWS: usize = 32;
/// A colour of this many words, 2^29 spins in both, keeps a GPU full even with tall tiles.
const TALL_TILE_LATTICE_WORDS: usize = 1 << 23;
/// A tile should fit in 128 MiB, the least that a GPU's binding holds.
const MAX_TILE_WORDS: usize = 1 << 25;

/// The order in which the kernels gather a site's neighbours, all of which have the other colour.
pub(super) mod neighbour {
    /// The neighbour along x that is in the site's own column.
    pub const CENTRE: usize = 0;
    /// The neighbour in the previous row.
    pub const ABOVE: usize = 1;
    /// The neighbour in the next row.
    pub const BELOW: usize = 2;
    /// The other neighbour along x: in the column before if x is even, and after if x is odd.
    pub const SIDE: usize = 3;
    /// The neighbour in the previous line, in three dimensions only.
    pub const LINE_BEFORE: usize = 4;
    /// The neighbour in the next line, in three dimensions only.
    pub const LINE_AFTER: usize = 5;

    /// The most neighbours that a site can have.
    pub const MAX: usize = 6;

    /// The coordination number of the cubic or the square lattice.
    #[inline(always)]
    pub const fn count(cubic: bool) -> usize {
        if cubic { 6 } else { 4 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub width: usize,
    pub columns: usize,
    pub lines: usize,
    /// The rows of a long strip. The other strips have two fewer.
    pub rows: usize,
    /// The rows of a whole tile.
    pub tile_rows: usize,
    /// The number of chains in a word.
    pub members: usize,
    pub cubic: bool,
    pub open: bool,
    /// The arrays of bond signs that each colour has: none, or one for each neighbour.
    pub bond_arrays: usize,
    /// The number of sites along the axis that is cut into strips.
    cut_length: usize,
    /// The number of long strips, which come first.
    long_strips: usize,
    /// Whether the strips cut z and lines run along y. Otherwise it is the other way round.
    pub cuts_z: bool,
}

/// Where the sites with one y and z live.
pub(super) struct Place {
    pub row: usize,
    pub line: usize,
    /// The bit that member 0 has.
    pub bit: usize,
    /// The colour of the sites with even x.
    pub colour: usize,
}

/// Where strips end. Masks have the bits of every member. Mirrored by `Shard` in walk.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Seams {
    /// The rows of a long strip.
    pub rows: u32,
    /// The rotation, in bits, from one strip to the next.
    pub strip_bits: u32,
    /// The mask of the long strips.
    pub long_strips: u32,
    /// The mask of the first strip.
    pub first_strip: u32,
    /// The mask of the last strip.
    pub last_strip: u32,
    /// The row of the last strip that holds the lattice's last sites.
    pub last_row: u32,
}

impl Layout {
    pub fn new(model: &Model) -> Self {
        let size = model.size;
        let cuts_z = size
            .depth
            .is_some_and(|depth| depth >= size.height.min(FULL_AXIS));
        let cut_length = if cuts_z { size.layers() } else { size.height };
        let lines = if cuts_z { size.height } else { size.layers() };
        let columns = size.width.div_ceil(2);

        // Rows are dealt to the strips in pairs, so that a row has the same colours in all strips.
        let row_pairs = cut_length.div_ceil(2);
        let strips = 1 << row_pairs.min(32).ilog2();
        let rows = 2 * row_pairs.div_ceil(strips);
        let short_strip_pairs = rows / 2 - 1;

        let bond_arrays = if model.disorder.bonds.is_some() {
            2 * model.directions().len()
        } else {
            0
        };
        Self {
            width: size.width,
            columns,
            lines,
            rows,
            tile_rows: choose_tile_rows(rows, columns * lines),
            members: 32 / strips,
            cubic: size.depth.is_some(),
            open: model.boundary == Boundary::Open,
            bond_arrays,
            cut_length,
            long_strips: row_pairs - strips * short_strip_pairs,
            cuts_z,
        }
    }

    /// The words in one row of one colour of one group.
    pub fn plane(&self) -> usize {
        self.columns * self.lines
    }

    /// The words of one colour of one group.
    pub fn group_words(&self) -> usize {
        self.rows * self.plane()
    }

    /// The bytes of both colours of one group.
    pub fn group_bytes(&self) -> u128 {
        (COLOURS * size_of::<u32>()) as u128 * self.rows as u128 * self.plane() as u128
    }

    /// The groups that hold these chains. Groups are numbered from chain 0, whichever chains run.
    pub fn groups(&self, chains: &Range<u32>) -> Range<usize> {
        let start = chains.start as usize / self.members;
        let end = (chains.end as usize).div_ceil(self.members);
        start..end
    }

    /// The region that holds all rows of these groups.
    pub fn whole(&self, groups: Range<usize>) -> Region {
        Region {
            groups,
            rows: 0..self.rows,
        }
    }

    pub fn tiles(&self) -> usize {
        self.rows.div_ceil(self.tile_rows)
    }

    /// The rows that the first tile lacks. The last tile is whole, so that it holds the ends of all
    /// strips.
    pub fn tile_shortfall(&self) -> usize {
        self.tiles() * self.tile_rows - self.rows
    }

    pub fn rows_of(&self, tiles: Range<usize>) -> Range<usize> {
        let first_row = |tile: usize| (tile * self.tile_rows).saturating_sub(self.tile_shortfall());
        first_row(tiles.start)..first_row(tiles.end)
    }

    /// Whether reading in the order z, y, x finishes each row of words before the next.
    pub fn reads_in_order(&self) -> bool {
        self.cuts_z || self.lines == 1
    }

    pub fn place(&self, y: usize, z: usize) -> Place {
        let along_cut = if self.cuts_z { z } else { y };
        let strip;
        let row;
        if let Some(past_long_strips) = along_cut.checked_sub(self.long_strips * self.rows) {
            let short_rows = self.rows - 2;
            strip = self.long_strips + past_long_strips / short_rows;
            row = past_long_strips % short_rows;
        } else {
            strip = along_cut / self.rows;
            row = along_cut % self.rows;
        }
        Place {
            row,
            line: if self.cuts_z { y } else { z },
            bit: strip * self.members,
            colour: (y + z) % 2,
        }
    }

    /// The index, within a region, of column 0 of one group's sites at a place.
    pub fn line_start(&self, region: &Region, group: usize, place: &Place) -> usize {
        region.index(place.row, group, self.plane()) + place.line * self.columns
    }

    /// The bits of member 0, which has one in each strip.
    pub fn member_mask(&self) -> u32 {
        u32::MAX / low_bits(self.members)
    }

    pub fn seams(&self) -> Seams {
        let last = if self.cuts_z {
            self.place(0, self.cut_length - 1)
        } else {
            self.place(self.cut_length - 1, 0)
        };
        Seams {
            rows: self.rows as u32,
            strip_bits: self.members as u32 % 32,
            long_strips: low_bits(self.long_strips * self.members),
            first_strip: low_bits(self.members),
            last_strip: low_bits(self.members) << last.bit,
            last_row: last.row as u32,
        }
    }
}

fn choose_tile_rows(rows: usize, plane: usize) -> usize {
    let wanted = if rows * plane >= TALL_TILE_LATTICE_WORDS {
        TALL_TILE_ROWS
    } else {
        SHORT_TILE_ROWS
    };
    let tile_rows = wanted.min(MAX_TILE_WORDS / plane).max(MIN_TILE_ROWS);
    // The kernels rely on every tile starting on an even row.
    tile_rows & !1
}

/// A word with its lowest `count` bits set, for counts up to 32.
fn low_bits(count: usize) -> u32 {
    ((1u64 << count) - 1) as u32
}
