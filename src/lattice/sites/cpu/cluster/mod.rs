//! Swendsen-Wang sweeps. Twin of cluster.wgsl, but most joins are made by vectors, in the order of
//! the sites.
//!
//! Tile by tile, `bonds` draws which satisfied bonds hold, and `labels` joins their ends into
//! clusters. Each cluster then flips by a fair coin, unless it is bonded to the field.

mod bonds;
mod labels;

pub(super) use labels::Labels;

use super::neighbours::Chain;
use crate::lattice::sites::backend::StepRecord;
use bonds::TileBonds;
use fearless_simd::{Level, dispatch};

pub(super) fn sweep(
    level: Level,
    chain: &Chain,
    step: &StepRecord,
    spins: &mut [u32],
    labels: &mut Labels,
) {
    let stencil = &chain.system.stencil;
    labels.resize(stencil);
    let mut bonds = TileBonds::default();
    for tile in 0..stencil.tiles() {
        let coins = if chain.is_weighted() {
            dispatch!(level, simd => bonds.draw::<_, true>(simd, chain, step, spins, tile))
        } else {
            dispatch!(level, simd => bonds.draw::<_, false>(simd, chain, step, spins, tile))
        };
        let words = stencil.tile_words(tile);
        let clashes = dispatch!(level, simd => {
            labels.label_tile(simd, &bonds, &coins, words.clone());
            labels.find_clashes(simd, &bonds, words)
        });
        labels.join_clashes(clashes);
    }
    dispatch!(level, simd => labels.flip_clusters(simd, stencil, spins));
}
