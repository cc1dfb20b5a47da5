//! Swendsen-Wang sweeps. Twin of cluster.wgsl, but most joins are made by vectors, in the order of the sites.
//!
//! A label is twice a place in the array of labels, plus the coin of the site there. Each site holds
//! a label of its cluster that is no later than its own, so a cluster takes the coin of its first
//! site however it was joined. Label 0 stands for the field, and never flips.

use super::around::{Chain, across, lanes, load};
use crate::lattice::sites::stencil::{MAX_LINKS, SPAN};
use crate::lattice::sites::{Sweep, TILE};
use crate::random::Xoshiro;
use fearless_simd::{Level, dispatch, i32x16, prelude::*, u32x16};
use std::ops::Range;

/// The place of site 0. Before it lie the field's label, and room for loads that are masked away.
const FIRST: usize = 32;

#[derive(Default)]
pub(super) struct Scratch {
    labels: Vec<u32>,
    /// Pairs of labels that a tile has found to be one cluster.
    clashes: [Vec<u32>; 2],
}

/// For each word of a tile, the sites whose bond of some kind holds.
type Holds = [u32; TILE];

#[derive(Default)]
struct Bonds {
    /// To the site before.
    runs: Holds,
    /// To the field.
    pinned: Holds,
    /// To other earlier sites, each with how much earlier, and with the sites that have such a bond at all.
    others: [(usize, Holds, Holds); MAX_LINKS / 2],
    count: usize,
}

impl Scratch {
    pub fn sweep(&mut self, level: Level, chain: &Chain, sweep: &Sweep, spins: &mut [u32]) {
        let stencil = &chain.fabric.stencil;
        self.labels.resize(FIRST + 32 * stencil.words, 0);
        self.clashes
            .iter_mut()
            .for_each(|labels| labels.resize(32 * TILE.min(stencil.words) * MAX_LINKS / 2 + 16, 0));
        let mut bonds = Bonds::default();
        for tile in 0..stencil.words.div_ceil(TILE) {
            let words = tile * TILE..stencil.words.min((tile + 1) * TILE);
            let coins = match chain.weights.is_empty() {
                true => {
                    dispatch!(level, simd => bonds.draw::<_, false>(simd, chain, sweep, spins, words.clone()))
                }
                false => {
                    dispatch!(level, simd => bonds.draw::<_, true>(simd, chain, sweep, spins, words.clone()))
                }
            };
            let clashes = dispatch!(level, simd => self.label(simd, &bonds, &coins, words));
            let [first, second] = &self.clashes;
            first[..clashes]
                .iter()
                .zip(second)
                .for_each(|(&a, &b)| join(&mut self.labels, a, b));
        }
        dispatch!(level, simd => self.flip(simd, chain, spins));
    }

    /// Labels a tile's sites, and returns the number of clashes.
    #[inline(always)]
    fn label<S: Simd>(
        &mut self,
        simd: S,
        bonds: &Bonds,
        coins: &[u32; 32],
        words: Range<usize>,
    ) -> usize {
        let (labels, others, first) = (
            self.labels.as_mut_slice(),
            &bonds.others[..bonds.count],
            FIRST + 32 * words.start,
        );
        let mut places = u32x16::from_fn(simd, |lane| 2 * (first + lane) as u32);
        let mut before = load(simd, labels, first - 16);
        for (at, place) in (first..FIRST + 32 * words.end).step_by(16).enumerate() {
            let (word, half) = (at / 2 % TILE, at % 2);
            let own = places | ((load(simd, coins, 16 * half) >> word as u32) & 1);
            let mut label =
                lanes(simd, bonds.pinned[word], half).select(u32x16::splat(simd, 0), own);
            for (distance, holds, present) in others {
                if *distance >= 16 && (present[word] >> (16 * half)) as u16 != 0 {
                    label = lanes(simd, holds[word], half)
                        .select(label.min(load(simd, labels, place - distance)), label);
                }
            }
            before = along_runs(simd, label, before, bonds.runs[word] >> (16 * half));
            before.store_slice(&mut labels[place..place + 16]);
            places += 32;
        }

        let ([own, other], mut count) = (self.clashes.each_mut().map(Vec::as_mut_slice), 0);
        let runs = (1, bonds.runs, [!0; TILE]);
        for (distance, holds, present) in [&runs].into_iter().chain(others) {
            for (at, place) in (first..FIRST + 32 * words.end).step_by(16).enumerate() {
                let (word, half) = (at / 2 % TILE, at % 2);
                if (present[word] >> (16 * half)) as u16 != 0 {
                    let (label, earlier) = (
                        load(simd, labels, place),
                        load(simd, labels, place - distance),
                    );
                    let clash = lanes(simd, holds[word], half) & label.simd_ne(earlier);
                    label
                        .compress(clash)
                        .store_slice(&mut own[count..count + 16]);
                    earlier
                        .compress(clash)
                        .store_slice(&mut other[count..count + 16]);
                    count += clash.to_bitmask().count_ones() as usize;
                }
            }
        }
        count
    }

    #[inline(always)]
    fn flip<S: Simd>(&mut self, simd: S, chain: &Chain, spins: &mut [u32]) {
        let (stencil, labels) = (&chain.fabric.stencil, self.labels.as_mut_slice());
        // The label that a site holds is earlier, and so already final.
        let cells = std::cell::Cell::from_mut(labels).as_slice_of_cells();
        for eight in cells[FIRST..].as_chunks::<8>().0 {
            eight
                .iter()
                .for_each(|label| label.set(cells[label.get() as usize / 2].get()));
        }
        for (word, (spins, labels)) in spins[SPAN..]
            .iter_mut()
            .zip(labels[FIRST..].chunks_exact(32))
            .enumerate()
        {
            let (low, high) = (
                (load(simd, labels, 0) & 1).simd_ne(0),
                (load(simd, labels, 16) & 1).simd_ne(0),
            );
            *spins ^= (low.to_bitmask() | high.to_bitmask() << 16) as u32 & stencil.sites(word);
        }
    }
}

impl Bonds {
    /// Draws the bonds of a tile's words, and returns their coins: bit k of coin j is for site j of word k.
    #[inline(always)]
    fn draw<S: Simd, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        chain: &Chain,
        sweep: &Sweep,
        spins: &[u32],
        words: Range<usize>,
    ) -> [u32; 32] {
        let mut dice = Dice::<S, WEIGHTED> {
            simd,
            chain,
            sweep,
            streams: chain.streams(simd, sweep.heat.key, words.start / TILE),
        };
        let mut coins = [0; 32];
        dice.streams[0].draw().store_slice(&mut coins[..16]);
        dice.streams[1].draw().store_slice(&mut coins[16..]);
        (self.runs, self.count) = ([0; TILE], 0);
        for link in chain
            .fabric
            .stencil
            .links
            .iter()
            .filter(|link| link.offset < 0)
        {
            let (distance, holds, present) = &mut self.others[self.count];
            (*distance, *holds, *present) = (link.offset.unsigned_abs(), [0; TILE], [0; TILE]);
            for first in words.clone().step_by(SPAN) {
                let Some(others) = across(simd, link, spins, first) else {
                    continue;
                };
                let alike = !(others ^ load(simd, spins, SPAN + first));
                load(simd, &link.mask, first).store_slice(&mut present[first % TILE..][..SPAN]);
                for (word, &alike) in (first..words.end).zip(alike.as_slice()) {
                    if present[word % TILE] != 0 {
                        holds[word % TILE] =
                            present[word % TILE] & dice.holding(word, link.way, alike);
                    }
                }
            }
            if *distance == 1 {
                self.runs
                    .iter_mut()
                    .zip(holds)
                    .for_each(|(runs, holds)| *runs |= *holds);
            } else if *present != [0; TILE] {
                self.count += 1;
            }
        }
        if chain.fabric.model.has_field() {
            for word in words {
                self.pinned[word % TILE] =
                    dice.holding(word, chain.fabric.stencil.ways, spins[SPAN + word]);
            }
        }
        coins
    }
}

/// Carries the least label forward along runs of sites, each bonded to the one before.
#[inline(always)]
fn along_runs<S: Simd>(simd: S, mut label: u32x16<S>, before: u32x16<S>, runs: u32) -> u32x16<S> {
    let mut joined = runs & !1;
    label = lanes(simd, joined, 0).select(label.min(label.slide::<15>(label)), label);
    joined &= joined << 1;
    label = lanes(simd, joined, 0).select(label.min(label.slide::<14>(label)), label);
    joined &= joined << 2;
    label = lanes(simd, joined, 0).select(label.min(label.slide::<12>(label)), label);
    joined &= joined << 4;
    label = lanes(simd, joined, 0).select(label.min(label.slide::<8>(label)), label);
    // The swizzle copies the last lane to all, without leaving the vector registers.
    lanes(simd, runs & !runs.wrapping_add(1), 0).select(
        label.min(before.swizzle_dyn(u32x16::splat(simd, 0x3F3E_3D3C).to_bytes())),
        label,
    )
}

#[inline(always)]
fn join(labels: &mut [u32], a: u32, b: u32) {
    // Two steps reach nearly every root, with no branch to mispredict.
    let up = |label: u32| labels[label as usize / 2];
    let (mut first, mut second) = (up(up(a)), up(up(b)));
    while (up(first) != first) | (up(second) != second) {
        (first, second) = (up(first), up(second));
    }
    let root = first.min(second);
    for label in [first.max(second), a, b] {
        labels[label as usize / 2] = root;
    }
}

struct Dice<'a, S: Simd, const WEIGHTED: bool> {
    simd: S,
    chain: &'a Chain<'a>,
    sweep: &'a Sweep,
    streams: [Xoshiro<u32x16<S>>; 2],
}

impl<S: Simd, const WEIGHTED: bool> Dice<'_, S, WEIGHTED> {
    /// The sites of a word whose bond one way, or past the last way whose field, is satisfied and holds.
    /// A positive weight satisfies those that are `alike`.
    #[inline(always)]
    fn holding(&mut self, word: usize, way: usize, alike: u32) -> u32 {
        let (simd, fabric, mut holds) = (self.simd, self.chain.fabric, 0);
        let (weight, threshold) = match way == fabric.stencil.ways {
            true => (fabric.model.field, self.sweep.field_threshold),
            false => (fabric.model.coupling, self.sweep.bond_threshold),
        };
        for half in 0..2 {
            let random = self.streams[half].draw();
            let mut held = random.simd_ge(threshold);
            if WEIGHTED {
                let (weights, mut allowances) =
                    (self.chain.weights(simd, word, half, way), [0; 16]);
                for (allowance, &random) in allowances.iter_mut().zip(random.as_slice()) {
                    *allowance = self.sweep.heat.scale.allowance(random) as i32;
                }
                let cost = lanes(simd, alike, half).select(weights, -weights) << 1;
                held = (cost >> self.sweep.heat.lift.min(31))
                    .simd_gt(i32x16::from_slice(simd, &allowances));
            }
            holds |= (held.to_bitmask() as u32) << (16 * half);
        }
        if WEIGHTED {
            holds
        } else {
            holds & if weight < 0.0 { !alike } else { alike }
        }
    }
}
