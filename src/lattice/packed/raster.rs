//! Unpacks spins into rows along x, holding only a window of the lattice on the host.

use super::backend::Backend;
use super::layout::{COLOURS, Layout};
use super::region::Region;
use crate::lattice::kernel::Rows;
use crate::{Result, memory};
use std::ops::Range;

/// Lattices up to this size are fetched whole. Larger ones are fetched once for each strip.
const WHOLE_BYTES: u128 = 32 << 20;
/// The words of one colour in a window, 1 MiB.
const WINDOW_WORDS: usize = 1 << 18;

/// The largest region that is worth moving in one piece, from one row of the first of `groups` on.
pub(super) fn window(layout: &Layout, groups: Range<usize>, row: usize) -> Region {
    let groups_that_fit = (WINDOW_WORDS / layout.group_words()).max(1);
    let rows = if layout.group_bytes() <= WHOLE_BYTES || !layout.reads_in_order() {
        0..layout.rows
    } else {
        let window_rows = WINDOW_WORDS.div_ceil(layout.plane());
        row..layout.rows.min(row + window_rows)
    };
    Region {
        groups: groups.start..groups.end.min(groups.start + groups_that_fit),
        rows,
    }
}

/// Reads rows of spins from a backend.
pub(super) struct Raster<'a> {
    layout: &'a Layout,
    backend: &'a dyn Backend,
    /// All groups that the backend holds.
    groups: Range<usize>,
    /// The window that is on the host.
    held: Region,
    /// The words of that window.
    colours: [Vec<u32>; COLOURS],
    /// The spins of a row, by column and the parity of x.
    pairs: Vec<[i8; 2]>,
}

impl<'a> Raster<'a> {
    pub fn new(layout: &'a Layout, backend: &'a dyn Backend, groups: Range<usize>) -> Result<Self> {
        let window_words = window(layout, 0..1, 0).words(layout.plane());
        let bytes = (COLOURS * size_of::<u32>()) as u128 * window_words as u128;
        memory::ensure_fits(bytes, "reading the spins")?;
        Ok(Self {
            layout,
            backend,
            groups,
            held: Region::EMPTY,
            colours: Default::default(),
            pairs: vec![[0; 2]; layout.columns],
        })
    }

    /// Moves the window to one row of one group, unless it holds that already.
    fn fetch_window(&mut self, group: usize, row: usize) -> Result<()> {
        if self.held.groups.contains(&group) && self.held.rows.contains(&row) {
            return Ok(());
        }
        self.held = window(self.layout, group..self.groups.end, row);
        for (colour, words) in self.colours.iter_mut().enumerate() {
            words.resize(self.held.words(self.layout.plane()), 0);
            self.backend.fetch(&self.held, colour, words)?;
        }
        Ok(())
    }
}

impl Rows for Raster<'_> {
    fn row(&mut self, chain: u32, y: usize, z: usize) -> Result<&[i8]> {
        let layout = self.layout;
        let place = layout.place(y, z);
        let group = chain as usize / layout.members;
        let member = chain as usize % layout.members;
        self.fetch_window(group, place.row)?;

        let start = layout.line_start(&self.held, group, &place);
        let even_x = &self.colours[place.colour][start..];
        let odd_x = &self.colours[1 - place.colour][start..];
        let bit = place.bit + member;
        for (pair, (even, odd)) in self.pairs.iter_mut().zip(even_x.iter().zip(odd_x)) {
            // This makes both bytes at once: 0xFF (-1) from a clear bit, and 0x01 from a set one.
            let ups = ((even >> bit) & 1) | (((odd >> bit) & 1) << 8);
            let bytes = !((ups as u16) * 0xFE);
            *pair = bytemuck::cast(bytes.to_le_bytes());
        }
        Ok(&self.pairs.as_flattened()[..layout.width])
    }
}
