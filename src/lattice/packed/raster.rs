//! Unpacks spins into rows along x, holding only a window of the lattice on the host.

use super::Packed;
use super::backend::Region;
use super::layout::Layout;
use crate::lattice::kernel::Rows;
use crate::{Result, memory};

/// Lattices up to this size are fetched whole. Larger ones are fetched once for each strip.
const WHOLE_BYTES: u128 = 32 << 20;
/// Words of one colour in a window.
const WINDOW_WORDS: usize = 1 << 18;

/// The largest region that starts at a group and row and is worth moving in one piece.
pub(super) fn window(layout: &Layout, groups: std::ops::Range<usize>, row: usize) -> Region {
    let fit = (WINDOW_WORDS / (layout.rows * layout.plane())).max(1);
    let rows = match layout.group_bytes() <= WHOLE_BYTES || !layout.reads_in_order() {
        true => 0..layout.rows,
        false => row..layout.rows.min(row + WINDOW_WORDS.div_ceil(layout.plane())),
    };
    Region {
        groups: groups.start..groups.end.min(groups.start + fit),
        rows,
    }
}

pub(super) struct Raster<'a> {
    lattice: &'a Packed,
    held: Region,
    colours: [Vec<u32>; 2],
    /// The spins of a row, even x first in each pair.
    pairs: Vec<[i8; 2]>,
}

impl<'a> Raster<'a> {
    pub fn new(lattice: &'a Packed) -> Result<Self> {
        let layout = &lattice.layout;
        memory::reserve(
            8 * window(layout, 0..1, 0).words(layout.plane()) as u128,
            "reading the spins",
        )?;
        let held = Region {
            groups: 0..0,
            rows: 0..0,
        };
        Ok(Self {
            lattice,
            held,
            colours: Default::default(),
            pairs: vec![[0; 2]; layout.columns],
        })
    }
}

impl Rows for Raster<'_> {
    fn row(&mut self, chain: u32, y: usize, z: usize) -> Result<&[i8]> {
        let layout = &self.lattice.layout;
        let (place, group) = (layout.place(y, z), chain as usize / layout.members);
        if !(self.held.groups.contains(&group) && self.held.rows.contains(&place.row)) {
            self.held = window(
                layout,
                group..layout.groups(&self.lattice.chains).end,
                place.row,
            );
            for (colour, words) in self.colours.iter_mut().enumerate() {
                words.resize(self.held.words(layout.plane()), 0);
                self.lattice.backend.fetch(&self.held, colour, words)?;
            }
        }
        let start = self.held.index(place.row, group, layout.plane()) + place.line * layout.columns;
        let (even, odd) = (
            &self.colours[place.colour][start..],
            &self.colours[1 - place.colour][start..],
        );
        let bit = place.bit + chain as usize % layout.members;
        for (pair, (even, odd)) in self.pairs.iter_mut().zip(even.iter().zip(odd)) {
            // Both bytes at once: a set bit turns 0xFF (-1) into 0x01.
            let ups = ((even >> bit) & 1) | (((odd >> bit) & 1) << 8);
            *pair = bytemuck::cast((!((ups as u16) * 0xFE)).to_le_bytes());
        }
        Ok(&self.pairs.as_flattened()[..layout.width])
    }
}
