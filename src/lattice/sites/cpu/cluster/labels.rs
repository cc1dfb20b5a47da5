//! Finds clusters by Hoshen-Kopelman labelling: a scan in the order of the sites, and union-find
//! for the labels that turn out to be one cluster.
//!
//! A label is twice an index into the array of labels, plus the coin of the site there. Each site
//! holds a label of its cluster that is no later than its own, so a cluster takes the coin of its
//! first site however it was joined. Label 0 stands for the field, and never flips.

use super::bonds::{Coins, LinkBonds, MAX_BACKWARD_LINKS, TileBonds};
use crate::cpu::Words;
use crate::lattice::sites::cpu::lanes::{LANES, half_bits, half_mask, into_half, load};
use crate::lattice::sites::cpu::neighbours::MARGIN;
use crate::lattice::sites::stencil::{Stencil, TILE};
use fearless_simd::{prelude::*, u32x16};
use std::cell::Cell;
use std::ops::Range;

const FIELD_LABEL: u32 = 0;
/// The index of site 0. Before it lie the field's label, and room for loads that are masked away.
const FIRST_SITE: usize = 32;
/// The indices of the four bytes of a vector's last lane, 60 to 63.
const LAST_LANE_BYTES: u32 = 0x3F3E_3D3C;

/// The labels of one chain. The arrays are reused from sweep to sweep.
#[derive(Default)]
pub(in crate::lattice::sites::cpu) struct Labels {
    labels: Words,
    /// A *clash* is a bond that holds between different labels. These are the labels at the later
    /// ends of the current tile's clashes.
    clashes_later: Vec<u32>,
    /// These are the labels at the earlier ends of the same clashes.
    clashes_earlier: Vec<u32>,
}

impl Labels {
    pub(super) fn resize(&mut self, stencil: &Stencil) {
        self.labels.resize(FIRST_SITE + 32 * stencil.words);
        // Clashes are stored by whole vectors, which can reach past the last one.
        let tile_sites = 32 * TILE.min(stencil.words);
        let room = tile_sites * MAX_BACKWARD_LINKS + LANES;
        self.clashes_later.resize(room, 0);
        self.clashes_earlier.resize(room, 0);
    }

    /// Gives each site of a tile the least of its own label and of those that vectors can fetch
    /// across its bonds. Bonds that this leaves between different labels become clashes.
    #[inline(always)]
    pub(super) fn label_tile<S: Simd>(
        &mut self,
        simd: S,
        bonds: &TileBonds,
        coins: &Coins,
        words: Range<usize>,
    ) {
        let labels = self.labels.as_mut_slice();
        let far_links = bonds.far_links();
        let indices = indices_of(words);
        let first = indices.start;
        let mut coinless_labels = u32x16::from_fn(simd, |lane| 2 * (first + lane) as u32);
        let mut previous = load(simd, labels, first - LANES);

        for (vector, at) in indices.step_by(LANES).enumerate() {
            let word = vector / 2 % TILE;
            let half = vector % 2;
            let coin = (load(simd, coins, LANES * half) >> word as u32) & 1;
            let is_pinned = half_mask(simd, bonds.pinned[word], half);
            let field_label = u32x16::splat(simd, FIELD_LABEL);
            let mut label = is_pinned.select(field_label, coinless_labels | coin);

            for link in far_links {
                // A shorter link would read labels of this very vector, which are not yet stored.
                if link.distance >= LANES && half_bits(link.present[word], half) != 0 {
                    let holds = half_mask(simd, link.holds[word], half);
                    let earlier = load(simd, labels, at - link.distance);
                    label = holds.select(label.min(earlier), label);
                }
            }

            let runs = bonds.runs[word] >> (LANES * half);
            label = spread_along_runs(simd, label, previous, runs);
            label.store_slice(&mut labels[at..at + LANES]);
            previous = label;
            coinless_labels += 2 * LANES as u32;
        }
    }

    /// Lists the clashes of a tile that has been labelled, and returns their number.
    #[inline(always)]
    pub(super) fn find_clashes<S: Simd>(
        &mut self,
        simd: S,
        bonds: &TileBonds,
        words: Range<usize>,
    ) -> usize {
        let labels = self.labels.as_slice();
        let clashes_later = self.clashes_later.as_mut_slice();
        let clashes_earlier = self.clashes_earlier.as_mut_slice();
        let indices = indices_of(words);
        let runs = LinkBonds {
            distance: 1,
            holds: bonds.runs,
            present: [!0; TILE],
        };

        let mut count = 0;
        for link in [&runs].into_iter().chain(bonds.far_links()) {
            for (vector, at) in indices.clone().step_by(LANES).enumerate() {
                let word = vector / 2 % TILE;
                let half = vector % 2;
                if half_bits(link.present[word], half) == 0 {
                    continue;
                }
                let later = load(simd, labels, at);
                let earlier = load(simd, labels, at - link.distance);
                let clash = half_mask(simd, link.holds[word], half) & later.simd_ne(earlier);
                later
                    .compress(clash)
                    .store_slice(&mut clashes_later[count..count + LANES]);
                earlier
                    .compress(clash)
                    .store_slice(&mut clashes_earlier[count..count + LANES]);
                count += clash.to_bitmask().count_ones() as usize;
            }
        }
        count
    }

    /// Joins the two clusters of each of the first `count` clashes.
    #[inline]
    pub(super) fn join_clashes(&mut self, count: usize) {
        let labels = self.labels.as_mut_slice();
        let clashes = self.clashes_later[..count]
            .iter()
            .zip(&self.clashes_earlier);
        for (&later, &earlier) in clashes {
            join(labels, later, earlier);
        }
    }

    /// Flips every site whose cluster has the coin 1.
    #[inline(always)]
    pub(super) fn flip_clusters<S: Simd>(&mut self, simd: S, stencil: &Stencil, spins: &mut [u32]) {
        let labels = self.labels.as_mut_slice();
        point_to_roots(labels);
        let labels_by_word = labels[FIRST_SITE..].chunks_exact(32);
        for (word, (spins, labels)) in spins[MARGIN..].iter_mut().zip(labels_by_word).enumerate() {
            let lower_coins = (load(simd, labels, 0) & 1).simd_ne(0);
            let upper_coins = (load(simd, labels, LANES) & 1).simd_ne(0);
            let coins = into_half(lower_coins, 0) | into_half(upper_coins, 1);
            *spins ^= coins & stencil.sites(word);
        }
    }
}

/// The indices of the labels of the sites of some words.
#[inline(always)]
fn indices_of(words: Range<usize>) -> Range<usize> {
    FIRST_SITE + 32 * words.start..FIRST_SITE + 32 * words.end
}

/// Carries the least label forward along runs of sites, by a segmented prefix minimum.
///
/// The low 16 bits of `runs` are the lanes that are bonded to the site before them, and `previous`
/// holds the labels of the 16 sites before this vector.
#[inline(always)]
fn spread_along_runs<S: Simd>(
    simd: S,
    mut label: u32x16<S>,
    previous: u32x16<S>,
    runs: u32,
) -> u32x16<S> {
    // The steps look 1, 2, 4 and 8 lanes back, in the lanes whose run reaches that far. A slide by
    // 16 - n rotates the vector so that each lane sees the one n before it.
    let mut reaches = runs & !1;
    label = min_where(simd, reaches, label, label.slide::<15>(label));
    reaches &= reaches << 1;
    label = min_where(simd, reaches, label, label.slide::<14>(label));
    reaches &= reaches << 2;
    label = min_where(simd, reaches, label, label.slide::<12>(label));
    reaches &= reaches << 4;
    label = min_where(simd, reaches, label, label.slide::<8>(label));

    // The trailing ones of `runs` continue the run in which the previous vector ended. The swizzle
    // copies that vector's last lane to all lanes, without leaving the vector registers.
    let continuing = runs & !runs.wrapping_add(1);
    let last_label = previous.swizzle_dyn(u32x16::splat(simd, LAST_LANE_BYTES).to_bytes());
    min_where(simd, continuing, label, last_label)
}

/// Lowers `label` to at most `other`, in the lanes that the low 16 bits of `lanes` pick.
#[inline(always)]
fn min_where<S: Simd>(simd: S, lanes: u32, label: u32x16<S>, other: u32x16<S>) -> u32x16<S> {
    half_mask(simd, lanes, 0).select(label.min(other), label)
}

/// The label that is stored where `label` points. A root is its own parent.
#[inline(always)]
fn parent(labels: &[u32], label: u32) -> u32 {
    labels[label as usize / 2]
}

/// Merges the clusters of two labels under the earlier root.
#[inline(always)]
fn join(labels: &mut [u32], a: u32, b: u32) {
    // Two steps reach nearly every root, with no branch to mispredict.
    let mut root_a = parent(labels, parent(labels, a));
    let mut root_b = parent(labels, parent(labels, b));
    while (parent(labels, root_a) != root_a) | (parent(labels, root_b) != root_b) {
        root_a = parent(labels, root_a);
        root_b = parent(labels, root_b);
    }
    let root = root_a.min(root_b);
    // Pointing `a` and `b` at the root too shortens later searches.
    for label in [root_a.max(root_b), a, b] {
        labels[label as usize / 2] = root;
    }
}

/// Replaces each site's label with its cluster's root. One step is enough, because the parent is
/// earlier and so has been replaced already.
#[inline(always)]
fn point_to_roots(labels: &mut [u32]) {
    let cells = Cell::from_mut(labels).as_slice_of_cells();
    // Fixed chunks unroll the loop. They leave no remainder, since the sites fill whole words.
    let (chunks, _) = cells[FIRST_SITE..].as_chunks::<8>();
    for chunk in chunks {
        for label in chunk {
            label.set(cells[label.get() as usize / 2].get());
        }
    }
}
