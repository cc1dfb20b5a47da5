//! Walks a vector of words down the rows of a tile, gathering neighbours. Twin of walk.wgsl.

use crate::lattice::layout::{Layout, Seams};
use crate::random::rotate_left;
use fearless_simd::prelude::*;

/// Flags of a word's place in its row. Above them stands its group's number in the block.
const FIRST_COLUMN: u32 = 1;
const LAST_COLUMN: u32 = 2;
const FIRST_LINE: u32 = 4;
const LAST_LINE: u32 = 8;
const ODD_LINE: u32 = 16;
/// The column has a site with odd x. The last column of an odd width has none.
const PAIRED: u32 = 32;
pub(super) const GROUP_SHIFT: u32 = 6;

/// The shape of a block's two arrays.
pub(super) struct Grid {
    pub layout: Layout,
    pub seams: Seams,
    /// Words from one row to the next.
    pub stride: usize,
    /// Words before the first row and after the last, for lanes that load what they then discard.
    pub margin: usize,
    /// The flags and group of each word of a row.
    pub places: Vec<u32>,
}

impl Grid {
    pub fn new(layout: Layout, groups: usize) -> Self {
        let (stride, margin) = Self::padding(&layout, groups);
        let place = |word: usize| {
            let (column, line) = (word % layout.columns, word / layout.columns % layout.lines);
            let flags = [
                (column == 0, FIRST_COLUMN),
                (column + 1 == layout.columns, LAST_COLUMN),
                (line == 0, FIRST_LINE),
                (line + 1 == layout.lines, LAST_LINE),
                (line % 2 == 1, ODD_LINE),
                (2 * column + 1 < layout.width, PAIRED),
            ];
            let group = (word / layout.plane()) as u32;
            flags.iter().filter(|flag| flag.0).fold(group << GROUP_SHIFT, |place, flag| place | flag.1)
        };
        Self { layout, seams: layout.seams(), stride, margin, places: (0..stride).map(place).collect() }
    }

    /// The stride and the margin, in whole cache lines.
    pub fn padding(layout: &Layout, groups: usize) -> (usize, usize) {
        let lines = (groups * layout.plane()).div_ceil(16);
        // An odd number of lines keeps a tile's rows from competing for the same cache sets.
        (16 * if lines >= 8 { lines | 1 } else { lines }, layout.plane().next_multiple_of(16))
    }
}

/// The other colour's words around one vector. Those past the coordination number are zero.
pub(super) struct Neighbours<V> {
    pub words: [V; 6],
    /// With open boundaries, the bits of `words` that are sites.
    pub present: [V; 6],
    /// Lanes whose own site has odd x.
    pub odd_x: V,
}

/// Bit planes of the number of set bits among up to six words.
#[derive(Clone, Copy)]
pub(super) struct Tally<V> {
    pub ones: V,
    pub twos: V,
    pub fours: V,
}

/// `yes` where `mask` has a 1, and `no` elsewhere.
#[inline(always)]
pub(super) fn choose<S: Simd, V: SimdInt<S>>(mask: V, yes: V, no: V) -> V {
    no ^ (mask & (yes ^ no))
}

#[inline(always)]
pub(super) fn tally<S: Simd, V: SimdInt<S>>([a, b, c, d, e, f]: [V; 6]) -> Tally<V> {
    let (low, low_carry) = (a ^ b ^ c, choose(a ^ b, c, a));
    let (high, high_carry) = (d ^ e ^ f, choose(d ^ e, f, d));
    let carry = low & high;
    Tally {
        ones: low ^ high,
        twos: low_carry ^ high_carry ^ carry,
        fours: choose(low_carry ^ high_carry, carry, low_carry),
    }
}

pub(super) struct Walk<'a, S: Simd, const CUBIC: bool, const OPEN: bool> {
    simd: S,
    grid: &'a Grid,
    other: &'a [u32],
    colour: usize,
    /// The index of the vector in row 0.
    top: usize,
    pub places: S::u32s,
    above: S::u32s,
    centre: S::u32s,
}

impl<'a, S: Simd, const CUBIC: bool, const OPEN: bool> Walk<'a, S, CUBIC, OPEN> {
    /// Starts at `word` of `row`, for sites of `colour`.
    #[inline(always)]
    pub fn new(simd: S, grid: &'a Grid, other: &'a [u32], colour: usize, word: usize, row: usize) -> Self {
        let zero = S::u32s::splat(simd, 0);
        let places = S::u32s::from_slice(simd, &grid.places[word..word + S::u32s::LEN]);
        let mut walk = Self { simd, grid, other, colour, top: grid.margin + word, places, above: zero, centre: zero };
        walk.centre = walk.load(walk.index(row));
        walk.above = if row > 0 {
            walk.load(walk.index(row - 1))
        } else {
            let long_end = walk.load(walk.index(grid.layout.rows - 1));
            let short_end = walk.load(walk.index(grid.layout.rows.saturating_sub(3)));
            rotate_left(choose(walk.splat(grid.seams.long), long_end, short_end), grid.seams.strip_bits)
        };
        walk
    }

    #[inline(always)]
    pub fn index(&self, row: usize) -> usize {
        self.top + row * self.grid.stride
    }

    /// The neighbours in `row`. Rows must be taken in turn.
    #[inline(always)]
    pub fn step(&mut self, row: usize) -> Neighbours<S::u32s> {
        let Grid { layout, seams, .. } = self.grid;
        let (at, zero) = (self.index(row), self.splat(0));
        let below = self.below(row);

        // A site with even x has its neighbours in this column and the one before; with odd x, the one after.
        let odd_row = (self.colour + row) % 2 == 1;
        let odd_x = self.splat(u32::from(odd_row).wrapping_neg()) ^ if CUBIC { self.mask(ODD_LINE) } else { zero };
        let across = layout.columns - 1;
        let side = match (CUBIC, odd_row) {
            (false, false) => self.wrapped(FIRST_COLUMN, at + across, at - 1),
            (false, true) => self.wrapped(LAST_COLUMN, at - across, at + 1),
            (true, _) => {
                let before = self.wrapped(FIRST_COLUMN, at + across, at - 1);
                choose(odd_x, self.wrapped(LAST_COLUMN, at - across, at + 1), before)
            }
        };
        let mut words = [self.centre, self.above, below, side, zero, zero];
        if CUBIC {
            let through = layout.plane() - layout.columns;
            words[4] = self.wrapped(FIRST_LINE, at + through, at - layout.columns);
            words[5] = self.wrapped(LAST_LINE, at - through, at + layout.columns);
        }
        (self.above, self.centre) = (self.centre, below);

        let mut present = [!zero; 6];
        if OPEN {
            present = [
                self.mask(PAIRED),
                self.splat(if row == 0 { !seams.first } else { !0 }),
                self.splat(if row == seams.last_row as usize { !seams.last } else { !0 }),
                !choose(odd_x, self.mask(LAST_COLUMN), self.mask(FIRST_COLUMN)),
                !self.mask(FIRST_LINE),
                !self.mask(LAST_LINE),
            ];
        }
        Neighbours { words, present, odd_x }
    }

    /// The bits of `row` that are sites, given the lanes that stand for odd x.
    #[inline(always)]
    pub fn sites(&self, row: usize, odd_x: S::u32s) -> S::u32s {
        let seams = &self.grid.seams;
        let strips = if row + 2 >= seams.rows as usize { seams.long } else { !0 };
        let strips = self.splat(if row > seams.last_row as usize { strips & !seams.last } else { strips });
        if OPEN { strips & (self.mask(PAIRED) | !odd_x) } else { strips }
    }

    #[inline(always)]
    fn below(&self, row: usize) -> S::u32s {
        let Grid { layout, seams, .. } = self.grid;
        let rows_left = layout.rows - row;
        if rows_left > 3 || rows_left == 2 {
            return self.load(self.index(row + 1));
        }
        let next_strip = rotate_left(self.load(self.top), (32 - seams.strip_bits) % 32);
        if rows_left == 1 {
            return next_strip;
        }
        choose(self.splat(seams.long), self.load(self.index(row + 1)), next_strip)
    }

    /// The words at `inner`, but those at `outer` in lanes that have the flag.
    #[inline(always)]
    fn wrapped(&self, flag: u32, outer: usize, inner: usize) -> S::u32s {
        if OPEN {
            return self.load(inner);
        }
        self.has(flag).select(self.load(outer), self.load(inner))
    }

    #[inline(always)]
    fn has(&self, flag: u32) -> S::mask32s {
        (self.places & flag).simd_ne(0)
    }

    #[inline(always)]
    fn mask(&self, flag: u32) -> S::u32s {
        self.has(flag).select(self.splat(!0), self.splat(0))
    }

    #[inline(always)]
    fn load(&self, at: usize) -> S::u32s {
        S::u32s::from_slice(self.simd, &self.other[at..at + S::u32s::LEN])
    }

    #[inline(always)]
    fn splat(&self, word: u32) -> S::u32s {
        S::u32s::splat(self.simd, word)
    }
}
