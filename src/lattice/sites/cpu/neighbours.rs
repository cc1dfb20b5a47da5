//! Finds a chain's neighbours, local fields and random streams. Twin of neighbours.wgsl.

use super::lanes::{LANES, half_mask, load};
use crate::lattice::sites::stencil::{Link, MAX_BOND_SLOTS, SPAN};
use crate::lattice::sites::system::System;
use crate::lattice::sites::weights::slot_start;
use crate::random::{Key, Purpose, Xoshiro, threefry};
use fearless_simd::{i32x16, prelude::*, u32x16};

/// The words before and after a chain's spins, for loads whose lanes are then masked away. Every
/// slice of `spins` in the kernels includes both margins.
pub(super) const MARGIN: usize = SPAN;

/// All that the kernels read of one chain, apart from its spins.
pub(super) struct Chain<'a> {
    pub system: &'a System,
    /// The weights of the chain's sample of the disorder. With no disorder the slice is empty.
    pub weights: &'a [i32],
    pub number: u32,
}

/// The neighbours of the sites of a span, by slot and word. An absent one is neither up nor down.
#[derive(Default)]
pub(super) struct Neighbours {
    /// The sites whose neighbour in the slot is up.
    pub up: [[u32; SPAN]; MAX_BOND_SLOTS],
    /// The sites whose neighbour in the slot is down.
    pub down: [[u32; SPAN]; MAX_BOND_SLOTS],
}

/// The spins across a link from the span that starts at word `first`, or `None` if none of the
/// span's sites has that link.
#[inline(always)]
pub(super) fn spins_across<S: Simd>(
    simd: S,
    link: &Link,
    spins: &[u32],
    first: usize,
) -> Option<u32x16<S>> {
    if !load(simd, &link.mask, first).simd_ne(0).any_true() {
        return None;
    }
    // The offset splits into whole words, rounded down, and 0 to 31 further bits.
    let at = (MARGIN + first).wrapping_add_signed(link.offset >> 5);
    let shift = link.offset as u32 % 32;
    let low = load(simd, spins, at) >> shift;
    // Shifting twice avoids a shift by 32, which would not clear the word.
    let high = (load(simd, spins, at + 1) << 1) << (31 - shift);
    Some(low | high)
}

impl Chain<'_> {
    /// Whether each bond and site has a weight of its own.
    #[inline(always)]
    pub fn is_weighted(&self) -> bool {
        !self.weights.is_empty()
    }

    /// Gathers the neighbours of the span that starts at word `first`.
    #[inline(always)]
    pub fn neighbours<S: Simd>(&self, simd: S, spins: &[u32], first: usize) -> Neighbours {
        let mut neighbours = Neighbours::default();
        for link in &self.system.stencil.links {
            if let Some(others) = spins_across(simd, link, spins, first) {
                let linked = load(simd, &link.mask, first);
                let up = &mut neighbours.up[link.slot];
                let down = &mut neighbours.down[link.slot];
                (load(simd, up, 0) | (linked & others)).store_slice(up);
                (load(simd, down, 0) | (linked & !others)).store_slice(down);
            }
        }
        neighbours
    }

    /// Loads the weights in one slot of the sites of half a word. The chain must be weighted.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, simd: S, word: usize, half: usize, slot: usize) -> i32x16<S> {
        let start = slot_start(&self.system.stencil, word, slot) + LANES * half;
        i32x16::from_slice(simd, &self.weights[start..][..LANES])
    }

    /// The local fields of the sites of each half of a word, given the neighbours of its span.
    #[inline(always)]
    pub fn local_fields<S: Simd, const WEIGHTED: bool>(
        &self,
        simd: S,
        neighbours: &Neighbours,
        word: usize,
    ) -> [i32x16<S>; 2] {
        let stencil = &self.system.stencil;
        let uniform = &self.system.weights;
        let mut fields = if WEIGHTED {
            [
                self.weights(simd, word, 0, stencil.field_slot()),
                self.weights(simd, word, 1, stencil.field_slot()),
            ]
        } else {
            [i32x16::splat(simd, uniform.field); 2]
        };
        // The `min` changes nothing, but lets the compiler drop the bounds checks.
        for slot in 0..stencil.bond_slots.min(MAX_BOND_SLOTS) {
            for (half, field) in fields.iter_mut().enumerate() {
                let is_up = half_mask(simd, neighbours.up[slot][word % SPAN], half);
                if WEIGHTED {
                    // An absent bond has the weight 0, so its neighbour may count as down.
                    let weight = self.weights(simd, word, half, slot);
                    *field = is_up.select(*field + weight, *field - weight);
                } else {
                    *field = is_up.select(*field + uniform.coupling, *field);
                    let is_down = half_mask(simd, neighbours.down[slot][word % SPAN], half);
                    *field = is_down.select(*field - uniform.coupling, *field);
                }
            }
        }
        fields
    }

    /// Seeds a tile's random streams, for the lower and the upper half of its words.
    #[inline(always)]
    pub fn seed_streams<S: Simd>(&self, simd: S, key: Key, tile: usize) -> [Xoshiro<u32x16<S>>; 2] {
        let tile = u32x16::splat(simd, tile as u32);
        let chain = u32x16::splat(simd, self.number);
        let lower_bits = u32x16::from_fn(simd, |lane| lane as u32);
        let upper_bits = lower_bits + LANES as u32;
        let purpose = u32x16::splat(simd, Purpose::SiteSweep as u32);
        [
            Xoshiro(threefry(simd, key, [lower_bits, tile, chain, purpose])),
            Xoshiro(threefry(simd, key, [upper_bits, tile, chain, purpose])),
        ]
    }
}
