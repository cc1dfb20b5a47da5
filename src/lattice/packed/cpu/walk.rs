//! Gathers the neighbours of a vector of words. Twin of walk.wgsl, but rows are walked from end to
//! end, which suits a CPU's prefetcher as walking down columns suits a GPU.

use super::bitwise::{choose, load, spread};
use super::grid::{FIRST_COLUMN, FIRST_LINE, Grid, LAST_COLUMN, LAST_LINE, ODD_LINE, PAIRED};
use crate::lattice::packed::layout::{Seams, neighbour};
use crate::random::rotate_left;
use fearless_simd::prelude::*;

/// The other colour's words around one vector, in the order of `layout::neighbour`.
pub(super) struct Neighbours<V> {
    /// The spins. In two dimensions the last two are zero.
    pub words: [V; neighbour::MAX],
    /// The bits of `words` that are sites. Only an open boundary clears any.
    pub present: [V; neighbour::MAX],
    /// A mask of the lanes whose own sites have odd x.
    pub odd_x: V,
}

/// One row of sites of one colour. It copies what it needs from the grid, so that the compiler can
/// keep that in registers.
#[derive(Clone, Copy)]
pub(super) struct Row<'a, S: Simd, const CUBIC: bool, const OPEN: bool> {
    simd: S,
    /// The whole array of the other colour.
    other: &'a [u32],
    seams: Seams,
    row: u32,
    /// Whether the sites of even lines have odd x.
    odd: bool,
    /// The index at which this row starts in the array of either colour.
    pub start: usize,
    /// The index at which row 0 starts.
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

    /// The neighbours of the vector that starts at `word` of the row, whose lanes have `places`.
    #[inline(always)]
    pub fn neighbours(&self, word: usize, places: S::u32s) -> Neighbours<S::u32s> {
        let at = self.start + word;
        let odd_x = self.odd_x(places);

        let mut words = [self.splat(0); neighbour::MAX];
        words[neighbour::SIDE] = self.side(at, places, odd_x);
        words[neighbour::CENTRE] = self.load(at);
        words[neighbour::ABOVE] = self.above(word);
        words[neighbour::BELOW] = self.below(word);
        if CUBIC {
            words[neighbour::LINE_BEFORE] = self.line_before(at, places);
            words[neighbour::LINE_AFTER] = self.line_after(at, places);
        }
        Neighbours {
            words,
            present: self.present(places, odd_x),
            odd_x,
        }
    }

    /// Inverts each neighbour to which the bond is negative. `bonds` holds this colour's signs by
    /// row, neighbour and word.
    #[inline(always)]
    pub fn apply_bond_signs(
        &self,
        mut neighbours: [S::u32s; neighbour::MAX],
        bonds: &[u32],
        word: usize,
    ) -> [S::u32s; neighbour::MAX] {
        let count = neighbour::count(CUBIC);
        for (index, neighbour) in neighbours.iter_mut().enumerate().take(count) {
            let at = (self.row as usize * count + index) * self.stride + word;
            *neighbour ^= load(self.simd, bonds, at);
        }
        neighbours
    }

    /// The bits of a vector that are sites, given a mask of the lanes that stand for odd x.
    #[inline(always)]
    pub fn sites(&self, places: S::u32s, odd_x: S::u32s) -> S::u32s {
        let mut strips = !0;
        // Short strips end two rows early.
        if self.row + 2 >= self.seams.rows {
            strips = self.seams.long_strips;
        }
        if self.row > self.seams.last_row {
            strips &= !self.seams.last_strip;
        }
        let strips = self.splat(strips);
        if OPEN {
            strips & (self.flagged(places, PAIRED) | !odd_x)
        } else {
            strips
        }
    }

    /// A mask of the lanes whose sites have odd x.
    #[inline(always)]
    fn odd_x(&self, places: S::u32s) -> S::u32s {
        let on_even_lines = self.splat(u32::from(self.odd).wrapping_neg());
        if CUBIC {
            on_even_lines ^ self.flagged(places, ODD_LINE)
        } else {
            on_even_lines
        }
    }

    /// For each neighbour, the bits that do not lie beyond an open face.
    #[inline(always)]
    fn present(&self, places: S::u32s, odd_x: S::u32s) -> [S::u32s; neighbour::MAX] {
        let mut present = [self.splat(!0); neighbour::MAX];
        if !OPEN {
            return present;
        }
        let seams = self.seams;
        let top_face = if self.row == 0 { seams.first_strip } else { 0 };
        let is_last_row = self.row == seams.last_row;
        let bottom_face = if is_last_row { seams.last_strip } else { 0 };
        let side_face = choose(
            odd_x,
            self.flagged(places, LAST_COLUMN),
            self.flagged(places, FIRST_COLUMN),
        );
        present[neighbour::CENTRE] = self.flagged(places, PAIRED);
        present[neighbour::ABOVE] = self.splat(!top_face);
        present[neighbour::BELOW] = self.splat(!bottom_face);
        present[neighbour::SIDE] = !side_face;
        present[neighbour::LINE_BEFORE] = !self.flagged(places, FIRST_LINE);
        present[neighbour::LINE_AFTER] = !self.flagged(places, LAST_LINE);
        present
    }

    /// The neighbours in the column before for sites with even x, and after for those with odd x.
    #[inline(always)]
    fn side(&self, at: usize, places: S::u32s, odd_x: S::u32s) -> S::u32s {
        if CUBIC {
            // A vector can span lines, and so hold both kinds of site.
            let before = self.column_before(at, places);
            let after = self.column_after(at, places);
            choose(odd_x, after, before)
        } else if self.odd {
            self.column_after(at, places)
        } else {
            self.column_before(at, places)
        }
    }

    #[inline(always)]
    fn column_before(&self, at: usize, places: S::u32s) -> S::u32s {
        let across = self.columns - 1;
        self.load_wrapping(at - 1, places & FIRST_COLUMN, at + across)
    }

    #[inline(always)]
    fn column_after(&self, at: usize, places: S::u32s) -> S::u32s {
        let across = self.columns - 1;
        self.load_wrapping(at + 1, places & LAST_COLUMN, at - across)
    }

    #[inline(always)]
    fn line_before(&self, at: usize, places: S::u32s) -> S::u32s {
        let across = self.plane - self.columns;
        self.load_wrapping(at - self.columns, places & FIRST_LINE, at + across)
    }

    #[inline(always)]
    fn line_after(&self, at: usize, places: S::u32s) -> S::u32s {
        let across = self.plane - self.columns;
        self.load_wrapping(at + self.columns, places & LAST_LINE, at - across)
    }

    /// The neighbours in the previous row. Above a strip's first row lies the end of the strip
    /// before it.
    #[inline(always)]
    fn above(&self, word: usize) -> S::u32s {
        if self.row > 0 {
            return self.load(self.start + word - self.stride);
        }
        let rows = self.seams.rows as usize;
        let long_end = self.load(self.top + (rows - 1) * self.stride + word);
        let short_end = self.load(self.top + rows.saturating_sub(3) * self.stride + word);
        let ends = choose(self.splat(self.seams.long_strips), long_end, short_end);
        rotate_left(ends, self.seams.strip_bits)
    }

    /// The neighbours in the next row. Below a strip's last row lies the start of the next strip.
    #[inline(always)]
    fn below(&self, word: usize) -> S::u32s {
        // Counting this one, long strips end with one row left, and short strips with three.
        let rows_left = self.seams.rows - self.row;
        let next_row = self.start + self.stride + word;
        if rows_left > 3 || rows_left == 2 {
            return self.load(next_row);
        }
        let starts = self.load(self.top + word);
        let next_strip = rotate_left(starts, (32 - self.seams.strip_bits) % 32);
        if rows_left == 1 {
            next_strip
        } else {
            let long_strips = self.splat(self.seams.long_strips);
            choose(long_strips, self.load(next_row), next_strip)
        }
    }

    /// Loads from `inner`. Under periodic boundaries, the lanes in which `on_face` is not zero load
    /// from `opposite` instead.
    #[inline(always)]
    fn load_wrapping(&self, inner: usize, on_face: S::u32s, opposite: usize) -> S::u32s {
        if OPEN {
            return self.load(inner);
        }
        let wraps = on_face.simd_ne(0);
        wraps.select(self.load(opposite), self.load(inner))
    }

    /// A mask of the lanes whose place has a flag.
    #[inline(always)]
    fn flagged(&self, places: S::u32s, flag: u32) -> S::u32s {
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
