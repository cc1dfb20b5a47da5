//! Gathers the neighbours of a vector of words. Twin of walk.wgsl, but rows are walked from end to
//! end, which suits a CPU's prefetcher as walking down columns suits a GPU.

use crate::lattice::packed::layout::{Layout, Seams};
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
            flags
                .iter()
                .filter(|flag| flag.0)
                .fold(group << GROUP_SHIFT, |place, flag| place | flag.1)
        };
        Self {
            layout,
            seams: layout.seams(),
            stride,
            margin,
            places: (0..stride).map(place).collect(),
        }
    }

    /// The stride and the margin, in whole cache lines.
    pub fn padding(layout: &Layout, groups: usize) -> (usize, usize) {
        let lines = (groups * layout.plane()).div_ceil(16);
        // An odd number of lines keeps a tile's rows from competing for the same cache sets.
        (
            16 * if lines >= 8 { lines | 1 } else { lines },
            layout.plane().next_multiple_of(16),
        )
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

/// One row of sites of one colour. It holds copies, which the compiler can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct Row<'a, S: Simd, const CUBIC: bool, const OPEN: bool> {
    simd: S,
    other: &'a [u32],
    seams: Seams,
    row: u32,
    /// Whether the sites of even lines have odd x.
    odd: bool,
    /// Where this row and row 0 start in the arrays.
    pub start: usize,
    top: usize,
    stride: usize,
    columns: usize,
    plane: usize,
}

impl<'a, S: Simd, const CUBIC: bool, const OPEN: bool> Row<'a, S, CUBIC, OPEN> {
    #[inline(always)]
    pub fn new(simd: S, grid: &Grid, other: &'a [u32], colour: usize, row: usize) -> Self {
        Self {
            simd,
            other,
            seams: grid.seams,
            row: row as u32,
            odd: (colour + row) % 2 == 1,
            start: grid.margin + row * grid.stride,
            top: grid.margin,
            stride: grid.stride,
            columns: grid.layout.columns,
            plane: grid.layout.plane(),
        }
    }

    /// The neighbours of the vector that starts at `word`, whose lanes have these `places`.
    #[inline(always)]
    pub fn neighbours(&self, word: usize, places: S::u32s) -> Neighbours<S::u32s> {
        let (at, zero) = (self.start + word, self.splat(0));
        // A site with even x has its neighbours in this column and the one before; with odd x, the one after.
        let odd_x = self.splat(u32::from(self.odd).wrapping_neg())
            ^ if CUBIC {
                self.mask(places, ODD_LINE)
            } else {
                zero
            };
        let across = self.columns - 1;
        let side = match (CUBIC, self.odd) {
            (false, false) => self.wrapped(places & FIRST_COLUMN, at + across, at - 1),
            (false, true) => self.wrapped(places & LAST_COLUMN, at - across, at + 1),
            (true, _) => {
                let before = self.wrapped(places & FIRST_COLUMN, at + across, at - 1);
                choose(
                    odd_x,
                    self.wrapped(places & LAST_COLUMN, at - across, at + 1),
                    before,
                )
            }
        };
        let mut words = [
            self.load(at),
            self.above(word),
            self.below(word),
            side,
            zero,
            zero,
        ];
        if CUBIC {
            let through = self.plane - self.columns;
            words[4] = self.wrapped(places & FIRST_LINE, at + through, at - self.columns);
            words[5] = self.wrapped(places & LAST_LINE, at - through, at + self.columns);
        }

        let mut present = [!zero; 6];
        if OPEN {
            present = [
                self.mask(places, PAIRED),
                self.splat(if self.row == 0 { !self.seams.first } else { !0 }),
                self.splat(if self.row == self.seams.last_row {
                    !self.seams.last
                } else {
                    !0
                }),
                !choose(
                    odd_x,
                    self.mask(places, LAST_COLUMN),
                    self.mask(places, FIRST_COLUMN),
                ),
                !self.mask(places, FIRST_LINE),
                !self.mask(places, LAST_LINE),
            ];
        }
        Neighbours {
            words,
            present,
            odd_x,
        }
    }

    /// The neighbours, turned over where the bond to them is negative.
    #[inline(always)]
    pub fn signed(&self, mut neighbours: [S::u32s; 6], bonds: &[u32], word: usize) -> [S::u32s; 6] {
        let count = if CUBIC { 6 } else { 4 };
        for (index, neighbour) in neighbours.iter_mut().enumerate().take(count) {
            *neighbour ^= load(
                self.simd,
                bonds,
                (self.row as usize * count + index) * self.stride + word,
            );
        }
        neighbours
    }

    /// The bits that are sites, given the lanes that stand for odd x.
    #[inline(always)]
    pub fn sites(&self, places: S::u32s, odd_x: S::u32s) -> S::u32s {
        let strips = if self.row + 2 >= self.seams.rows {
            self.seams.long
        } else {
            !0
        };
        let strips = self.splat(if self.row > self.seams.last_row {
            strips & !self.seams.last
        } else {
            strips
        });
        if OPEN {
            strips & (self.mask(places, PAIRED) | !odd_x)
        } else {
            strips
        }
    }

    #[inline(always)]
    fn above(&self, word: usize) -> S::u32s {
        if self.row > 0 {
            return self.load(self.start + word - self.stride);
        }
        let rows = self.seams.rows as usize;
        let long_end = self.load(self.top + (rows - 1) * self.stride + word);
        let short_end = self.load(self.top + rows.saturating_sub(3) * self.stride + word);
        rotate_left(
            choose(self.splat(self.seams.long), long_end, short_end),
            self.seams.strip_bits,
        )
    }

    #[inline(always)]
    fn below(&self, word: usize) -> S::u32s {
        let (rows_left, next_row) = (self.seams.rows - self.row, self.start + self.stride + word);
        if rows_left > 3 || rows_left == 2 {
            return self.load(next_row);
        }
        let next_strip = rotate_left(
            self.load(self.top + word),
            (32 - self.seams.strip_bits) % 32,
        );
        // Short strips end two rows early.
        if rows_left == 1 {
            next_strip
        } else {
            choose(self.splat(self.seams.long), self.load(next_row), next_strip)
        }
    }

    /// The words at `inner`, but those at `outer` in lanes that are flagged.
    #[inline(always)]
    fn wrapped(&self, flagged: S::u32s, outer: usize, inner: usize) -> S::u32s {
        if OPEN {
            self.load(inner)
        } else {
            flagged
                .simd_ne(0)
                .select(self.load(outer), self.load(inner))
        }
    }

    #[inline(always)]
    fn mask(&self, places: S::u32s, flag: u32) -> S::u32s {
        spread(self.simd, places & flag)
    }

    #[inline(always)]
    fn load(&self, at: usize) -> S::u32s {
        load(self.simd, self.other, at)
    }

    #[inline(always)]
    fn splat(&self, word: u32) -> S::u32s {
        S::u32s::splat(self.simd, word)
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, words: &[u32], at: usize) -> S::u32s {
    // One comparison, against a bound that does not change in the loop.
    assert!(words.len() >= S::u32s::LEN && at <= words.len() - S::u32s::LEN);
    S::u32s::from_slice(simd, &words[at..at + S::u32s::LEN])
}

/// All ones in the lanes that are not zero.
#[inline(always)]
pub(super) fn spread<S: Simd>(simd: S, words: S::u32s) -> S::u32s {
    words
        .simd_ne(0)
        .select(S::u32s::splat(simd, !0), S::u32s::splat(simd, 0))
}
