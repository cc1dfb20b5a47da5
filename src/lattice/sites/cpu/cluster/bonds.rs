//! Draws the Fortuin-Kasteleyn bonds of one tile: a satisfied bond of weight w *holds* with
//! probability 1 - exp(-2|w| / T).
//!
//! A bond belongs to the later of its two sites. The field acts as a bond to a spin that is always
//! up.

use crate::lattice::sites::backend::StepRecord;
use crate::lattice::sites::cpu::lanes::{LANES, half_mask, into_half, load};
use crate::lattice::sites::cpu::neighbours::{Chain, MARGIN, spins_across};
use crate::lattice::sites::stencil::{Link, MAX_LINKS, SPAN, TILE};
use crate::random::Xoshiro;
use fearless_simd::{i32x16, mask32x16, prelude::*, u32x16};
use std::ops::Range;

/// Half of the links lead to earlier sites.
pub(super) const MAX_BACKWARD_LINKS: usize = MAX_LINKS / 2;

/// A bit for each site of a tile.
pub(super) type TileMask = [u32; TILE];

/// A fair coin for each site of a tile. Bit k of entry j is for site j of word k.
pub(super) type Coins = [u32; 32];

/// The bonds that hold in one tile.
#[derive(Default)]
pub(super) struct TileBonds {
    /// The sites that are bonded to the site just before them, and so continue a *run*.
    pub runs: TileMask,
    /// The sites that are bonded to the field.
    pub pinned: TileMask,
    /// The bonds that reach further back. Only the first `far_count` entries are in use.
    far: [LinkBonds; MAX_BACKWARD_LINKS],
    far_count: usize,
}

/// The bonds of one link in one tile.
#[derive(Default)]
pub(super) struct LinkBonds {
    /// How many sites earlier the other end is.
    pub distance: usize,
    /// The sites whose bond holds.
    pub holds: TileMask,
    /// The sites that have such a bond at all.
    pub present: TileMask,
}

impl TileBonds {
    /// The links of the tile that reach back by more than one site.
    #[inline(always)]
    pub fn far_links(&self) -> &[LinkBonds] {
        &self.far[..self.far_count]
    }

    /// Draws the bonds of a tile, and returns its sites' coins.
    #[inline(always)]
    pub fn draw<S: Simd, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        chain: &Chain,
        step: &StepRecord,
        spins: &[u32],
        tile: usize,
    ) -> Coins {
        let stencil = &chain.system.stencil;
        let words = stencil.tile_words(tile);
        let mut sampler = BondSampler::<S, WEIGHTED> {
            simd,
            chain,
            step,
            streams: chain.seed_streams(simd, step.params.key, tile),
        };
        let coins = sampler.draw_coins();

        self.runs = [0; TILE];
        self.far_count = 0;
        for link in stencil.links.iter().filter(|link| link.offset < 0) {
            let bonds = &mut self.far[self.far_count];
            sampler.draw_link(link, spins, words.clone(), bonds);
            if bonds.distance == 1 {
                for (runs, holds) in self.runs.iter_mut().zip(&bonds.holds) {
                    *runs |= *holds;
                }
            } else if bonds.present != [0; TILE] {
                self.far_count += 1;
            }
        }

        if chain.system.model.has_field() {
            for word in words {
                let up = spins[MARGIN + word];
                self.pinned[word % TILE] = sampler.draw_word(word, stencil.field_slot(), up);
            }
        }
        coins
    }
}

/// Draws from a tile's random streams, in the same order as cluster.wgsl.
struct BondSampler<'a, S: Simd, const WEIGHTED: bool> {
    simd: S,
    chain: &'a Chain<'a>,
    step: &'a StepRecord,
    /// The streams of each half of a word.
    streams: [Xoshiro<u32x16<S>>; 2],
}

impl<S: Simd, const WEIGHTED: bool> BondSampler<'_, S, WEIGHTED> {
    #[inline(always)]
    fn draw_coins(&mut self) -> Coins {
        let mut coins = [0; 32];
        self.streams[0].draw().store_slice(&mut coins[..LANES]);
        self.streams[1].draw().store_slice(&mut coins[LANES..]);
        coins
    }

    /// Overwrites `bonds` with those of one link in the tile that has these words.
    #[inline(always)]
    fn draw_link(
        &mut self,
        link: &Link,
        spins: &[u32],
        words: Range<usize>,
        bonds: &mut LinkBonds,
    ) {
        let simd = self.simd;
        bonds.distance = link.offset.unsigned_abs();
        bonds.holds = [0; TILE];
        bonds.present = [0; TILE];
        for first in words.clone().step_by(SPAN) {
            let Some(others) = spins_across(simd, link, spins, first) else {
                continue;
            };
            let alike = !(others ^ load(simd, spins, MARGIN + first));
            load(simd, &link.mask, first).store_slice(&mut bonds.present[first % TILE..][..SPAN]);
            for (word, &alike) in (first..words.end).zip(alike.as_slice()) {
                // All 32 sites of a word draw for a link that any of them has.
                let present = bonds.present[word % TILE];
                if present != 0 {
                    bonds.holds[word % TILE] = present & self.draw_word(word, link.slot, alike);
                }
            }
        }
    }

    /// The sites of a word whose bond in one slot is satisfied and holds. `alike` has the sites
    /// whose spin equals that at the bond's other end.
    #[inline(always)]
    fn draw_word(&mut self, word: usize, slot: usize, alike: u32) -> u32 {
        if WEIGHTED {
            self.draw_weighted_word(word, slot, alike)
        } else {
            self.draw_uniform_word(slot, alike)
        }
    }

    #[inline(always)]
    fn draw_uniform_word(&mut self, slot: usize, alike: u32) -> u32 {
        let system = self.chain.system;
        let weight;
        let threshold;
        if slot == system.stencil.field_slot() {
            weight = system.model.field;
            threshold = self.step.field_threshold;
        } else {
            weight = system.model.coupling;
            threshold = self.step.bond_threshold;
        }

        let mut unbroken = 0;
        for half in 0..2 {
            let random = self.streams[half].draw();
            unbroken |= into_half(random.simd_ge(threshold), half);
        }
        let satisfied = if weight < 0.0 { !alike } else { alike };
        unbroken & satisfied
    }

    #[inline(always)]
    fn draw_weighted_word(&mut self, word: usize, slot: usize, alike: u32) -> u32 {
        let mut holds = 0;
        for half in 0..2 {
            let random = self.streams[half].draw();
            let weights = self.chain.weights(self.simd, word, half, slot);
            // Breaking an unsatisfied bond has a negative cost, so such a bond never holds.
            let cost = half_mask(self.simd, alike, half).select(weights, -weights) << 1;
            holds |= into_half(self.exceeds_threshold(cost, random), half);
        }
        holds
    }

    /// The lanes whose cost is greater than T times the exponential variate of their random word.
    #[inline(always)]
    fn exceeds_threshold(&self, cost: i32x16<S>, random: u32x16<S>) -> mask32x16<S> {
        let params = &self.step.params;
        let mut thresholds = [0; LANES];
        for (threshold, &random) in thresholds.iter_mut().zip(random.as_slice()) {
            *threshold = params.scale.threshold(random) as i32;
        }
        (cost >> params.cost_shift.min(31)).simd_gt(i32x16::from_slice(self.simd, &thresholds))
    }
}
