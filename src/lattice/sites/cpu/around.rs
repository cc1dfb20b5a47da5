//! Neighbours, local fields and random streams. Twin of stencil.wgsl.

use crate::lattice::sites::Fabric;
use crate::lattice::sites::stencil::{Link, SPAN};
use crate::random::{Key, Purpose, Xoshiro, threefry};
use fearless_simd::{i32x16, mask32x16, prelude::*, u32x16};

pub(super) struct Chain<'a> {
    pub fabric: &'a Fabric,
    /// Empty with no disorder.
    pub weights: &'a [i32],
    pub number: u32,
}

/// For each way and each word of a span, the sites whose neighbour that way is up, and is down.
#[derive(Default)]
pub(super) struct Around {
    pub up: [[u32; SPAN]; 6],
    pub down: [[u32; SPAN]; 6],
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, words: &[u32], at: usize) -> u32x16<S> {
    u32x16::from_slice(simd, &words[at..at + SPAN])
}

/// The lanes of one half of a word.
#[inline(always)]
pub(super) fn lanes<S: Simd>(simd: S, word: u32, half: usize) -> mask32x16<S> {
    mask32x16::from_bitmask(simd, u64::from((word >> (16 * half)) as u16))
}

/// The spins across a link from the span at `first`, if any of its sites has that link.
#[inline(always)]
pub(super) fn across<S: Simd>(
    simd: S,
    link: &Link,
    spins: &[u32],
    first: usize,
) -> Option<u32x16<S>> {
    if !load(simd, &link.mask, first).simd_ne(0).any_true() {
        return None;
    }
    let (at, shift) = (
        (SPAN + first).wrapping_add_signed(link.offset >> 5),
        link.offset as u32 % 32,
    );
    Some((load(simd, spins, at) >> shift) | ((load(simd, spins, at + 1) << 1) << (31 - shift)))
}

impl Chain<'_> {
    #[inline(always)]
    pub fn around<S: Simd>(&self, simd: S, spins: &[u32], first: usize) -> Around {
        let mut around = Around::default();
        for link in &self.fabric.stencil.links {
            if let Some(others) = across(simd, link, spins, first) {
                let (mask, up, down) = (
                    load(simd, &link.mask, first),
                    &mut around.up[link.way],
                    &mut around.down[link.way],
                );
                (load(simd, up, 0) | (mask & others)).store_slice(up);
                (load(simd, down, 0) | (mask & !others)).store_slice(down);
            }
        }
        around
    }

    /// The couplings one way from half a word's sites or, past the last way, their fields.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, simd: S, word: usize, half: usize, way: usize) -> i32x16<S> {
        i32x16::from_slice(
            simd,
            &self.weights[32 * ((self.fabric.stencil.ways + 1) * word + way) + 16 * half..][..16],
        )
    }

    /// The local fields of a word's sites, by halves.
    #[inline(always)]
    pub fn fields<S: Simd, const WEIGHTED: bool>(
        &self,
        simd: S,
        around: &Around,
        word: usize,
    ) -> [i32x16<S>; 2] {
        let (ways, uniform) = (self.fabric.stencil.ways, &self.fabric.weights);
        let mut fields = [i32x16::splat(simd, uniform.field); 2];
        if WEIGHTED {
            fields = [
                self.weights(simd, word, 0, ways),
                self.weights(simd, word, 1, ways),
            ];
        }
        for way in 0..ways.min(6) {
            for (half, field) in fields.iter_mut().enumerate() {
                let is_up = lanes(simd, around.up[way][word % SPAN], half);
                if WEIGHTED {
                    // An absent bond weighs nothing.
                    let weight = self.weights(simd, word, half, way);
                    *field = is_up.select(*field + weight, *field - weight);
                } else {
                    *field = is_up.select(*field + uniform.coupling, *field);
                    *field = lanes(simd, around.down[way][word % SPAN], half)
                        .select(*field - uniform.coupling, *field);
                }
            }
        }
        fields
    }

    /// A tile's streams for the lower and the upper half of its words.
    #[inline(always)]
    pub fn streams<S: Simd>(&self, simd: S, key: Key, tile: usize) -> [Xoshiro<u32x16<S>>; 2] {
        let (tile, chain) = (
            u32x16::splat(simd, tile as u32),
            u32x16::splat(simd, self.number),
        );
        let (bits, purpose) = (
            u32x16::from_fn(simd, |lane| lane as u32),
            u32x16::splat(simd, Purpose::SiteSweep as u32),
        );
        [
            Xoshiro(threefry(simd, key, [bits, tile, chain, purpose])),
            Xoshiro(threefry(simd, key, [bits + 16, tile, chain, purpose])),
        ]
    }
}
