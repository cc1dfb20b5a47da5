//! The shape of a block's arrays in memory, and a table that says where each word of a row lies.

use crate::lattice::packed::layout::{Layout, Seams};

/// The words in a cache line. No vector is longer.
pub(super) const CACHE_LINE_WORDS: usize = 16;
/// Rows of at least this many cache lines are padded to an odd number of them, which keeps the rows
/// of a tile from competing for the same cache sets.
const MIN_PADDED_CACHE_LINES: usize = 8;

// A word's *place* is these flags, with its group's number in the block above them.
pub(super) const FIRST_COLUMN: u32 = 1 << 0;
pub(super) const LAST_COLUMN: u32 = 1 << 1;
pub(super) const FIRST_LINE: u32 = 1 << 2;
pub(super) const LAST_LINE: u32 = 1 << 3;
pub(super) const ODD_LINE: u32 = 1 << 4;
/// The column has a site with odd x. The last column of an odd width has none.
pub(super) const PAIRED: u32 = 1 << 5;
pub(super) const GROUP_SHIFT: u32 = 6;

/// The shape that the arrays of both colours have in every block.
pub(super) struct Grid {
    pub layout: Layout,
    pub seams: Seams,
    /// The words from one row to the next.
    pub stride: usize,
    /// The words before the first row and after the last, for lanes that load what they then
    /// discard.
    pub margin: usize,
    /// The place of each word of a row.
    pub places: Vec<u32>,
}

impl Grid {
    /// Makes the grid for blocks of so many groups.
    pub fn new(layout: Layout, groups: usize) -> Self {
        let stride = Self::stride_for(&layout, groups);
        Self {
            layout,
            seams: layout.seams(),
            stride,
            margin: Self::margin_for(&layout),
            places: (0..stride).map(|word| place_of(&layout, word)).collect(),
        }
    }

    /// The stride of blocks of so many groups, which is a whole number of cache lines.
    pub fn stride_for(layout: &Layout, groups: usize) -> usize {
        let mut cache_lines = (groups * layout.plane()).div_ceil(CACHE_LINE_WORDS);
        if cache_lines >= MIN_PADDED_CACHE_LINES {
            cache_lines |= 1;
        }
        cache_lines * CACHE_LINE_WORDS
    }

    /// The margin, which is a whole number of cache lines. No load reaches further than one plane.
    pub fn margin_for(layout: &Layout) -> usize {
        layout.plane().next_multiple_of(CACHE_LINE_WORDS)
    }
}

fn place_of(layout: &Layout, word: usize) -> u32 {
    let column = word % layout.columns;
    let line = word / layout.columns % layout.lines;
    let group = (word / layout.plane()) as u32;
    let flag_if = |condition: bool, flag: u32| if condition { flag } else { 0 };
    (group << GROUP_SHIFT)
        | flag_if(column == 0, FIRST_COLUMN)
        | flag_if(column + 1 == layout.columns, LAST_COLUMN)
        | flag_if(line == 0, FIRST_LINE)
        | flag_if(line + 1 == layout.lines, LAST_LINE)
        | flag_if(line % 2 == 1, ODD_LINE)
        | flag_if(2 * column + 1 < layout.width, PAIRED)
}
