//! Updates the spins of one colour, tile by tile. Twin of sweep.wgsl.

use super::bitwise::load;
use super::decide::Classes;
use super::grid::{GROUP_SHIFT, Grid};
use super::walk::Row;
use crate::cpu::SharedWords;
use crate::lattice::packed::thresholds::Thresholds;
use crate::random::{Key, Purpose, Xoshiro, threefry};
use fearless_simd::{Level, dispatch, prelude::*};
use std::mem::MaybeUninit;
use std::ops::Range;

/// The vectors in a *panel*, which go down a tile side by side. Their random streams stay in the
/// first-level cache.
const PANEL_VECTORS: usize = 64;

/// The update of one colour of one block.
pub(super) struct HalfSweep<'a> {
    pub grid: &'a Grid,
    /// The spins of the colour that is updated.
    pub own: SharedWords<'a>,
    /// The spins of the other colour.
    pub other: &'a [u32],
    /// This colour's signs of bonds, by row, neighbour and word. It is empty if all are positive.
    pub bonds: &'a [u32],
    pub colour: usize,
    /// The number of the block's first group.
    pub first_group: usize,
    pub key: Key,
    pub thresholds: &'a Thresholds,
    /// Whether the model has no field. If it has no faces either, a faster kernel serves.
    pub zero_field: bool,
}

impl HalfSweep<'_> {
    /// Updates these words of each row of a tile.
    ///
    /// # Safety
    ///
    /// Calls that run at the same time must differ in `tile` or have disjoint `words`, each
    /// starting on a multiple of 16.
    pub unsafe fn update(&self, level: Level, tile: usize, words: Range<usize>) {
        if self.bonds.is_empty() {
            self.dispatch::<false>(level, tile, words);
        } else {
            self.dispatch::<true>(level, tile, words);
        }
    }

    /// Picks the variant of the kernel that is compiled for this processor and this lattice.
    fn dispatch<const SIGNED: bool>(&self, level: Level, tile: usize, words: Range<usize>) {
        dispatch!(level, simd => {
            if self.grid.layout.cubic {
                self.dispatch_boundary::<_, true, SIGNED>(simd, tile, words)
            } else {
                self.dispatch_boundary::<_, false, SIGNED>(simd, tile, words)
            }
        });
    }

    #[inline(always)]
    fn dispatch_boundary<S: Simd, const CUBIC: bool, const SIGNED: bool>(
        &self,
        simd: S,
        tile: usize,
        words: Range<usize>,
    ) {
        if self.grid.layout.open {
            self.update_tile::<S, CUBIC, true, false, SIGNED>(simd, tile, words);
        } else if self.zero_field {
            self.update_tile::<S, CUBIC, false, true, SIGNED>(simd, tile, words);
        } else {
            self.update_tile::<S, CUBIC, false, false, SIGNED>(simd, tile, words);
        }
    }

    #[inline(always)]
    fn update_tile<
        S: Simd,
        const CUBIC: bool,
        const OPEN: bool,
        const SYMMETRIC: bool,
        const SIGNED: bool,
    >(
        &self,
        simd: S,
        tile: usize,
        words: Range<usize>,
    ) {
        // With local copies, the compiler need not reload these after each store of spins.
        let bonds = self.bonds;
        let own = self.own;
        let thresholds = *self.thresholds;
        let places = self.grid.places.as_slice();

        let lanes = S::u32s::LEN;
        let mut streams = [const { MaybeUninit::uninit() }; PANEL_VECTORS];
        for panel_start in words.clone().step_by(PANEL_VECTORS * lanes) {
            let vector_starts = (panel_start..words.end).step_by(lanes);
            let vector_count = vector_starts.len().min(PANEL_VECTORS);
            for (stream, word) in streams.iter_mut().zip(vector_starts) {
                stream.write(self.seed_streams(simd, tile, word));
            }
            // SAFETY: the loop has just written the first `vector_count` streams.
            let streams = unsafe { streams[..vector_count].assume_init_mut() };

            for row in self.grid.layout.rows_of(tile..tile + 1) {
                let row = Row::<S, CUBIC, OPEN>::new(simd, self.grid, self.other, self.colour, row);
                // SAFETY: these vectors lie in this call's tile and words, which `update`'s caller
                // gives to no other thread. No vector is longer than 16 words.
                let panel = unsafe { own.slice(row.start + panel_start, vector_count * lanes) };
                let vectors = panel.chunks_exact_mut(lanes).zip(streams.iter_mut());

                for (index, (spins, saved_stream)) in vectors.enumerate() {
                    let word = panel_start + index * lanes;
                    let mut neighbours = row.neighbours(word, load(simd, places, word));
                    if SIGNED {
                        neighbours.words = row.apply_bond_signs(neighbours.words, bonds, word);
                    }
                    let classes = Classes::<S, CUBIC, OPEN, SYMMETRIC>::classify(simd, &neighbours);

                    // A copy of the stream stays in registers between its draws.
                    let mut stream = *saved_stream;
                    let old_spins = S::u32s::from_slice(simd, spins);
                    let new_spins = classes.decide(&thresholds, &mut stream, old_spins);
                    new_spins.store_slice(spins);
                    *saved_stream = stream;
                }
            }
        }
    }

    /// Seeds a tile's random streams for the vector that starts at `word` of a row.
    #[inline(always)]
    fn seed_streams<S: Simd>(&self, simd: S, tile: usize, word: usize) -> Xoshiro<S::u32s> {
        let group_in_block = load(simd, &self.grid.places, word) >> GROUP_SHIFT;
        let word_in_row = S::u32s::from_fn(simd, |lane| lane as u32) + word as u32;
        let word_in_group = word_in_row - group_in_block * self.grid.layout.plane() as u32;
        let purpose = Purpose::LatticeSweep as u32 + self.colour as u32;
        let counter = [
            word_in_group,
            S::u32s::splat(simd, tile as u32),
            group_in_block + self.first_group as u32,
            S::u32s::splat(simd, purpose),
        ];
        Xoshiro(threefry(simd, self.key, counter))
    }
}
