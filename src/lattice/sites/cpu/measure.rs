//! Counts up spins, and sums twice the energy. Twin of measure.wgsl.
//!
//! The sum runs over the sites, so it meets every bond at both of its ends.

use super::lanes::{half_mask, load};
use super::neighbours::{Chain, MARGIN, Neighbours};
use crate::lattice::kernel::Counts;
use crate::lattice::sites::stencil::SPAN;
use fearless_simd::{i32x16, prelude::*, u32x16};

#[inline(always)]
pub(super) fn count<S: Simd>(simd: S, chain: &Chain, spins: &[u32]) -> Counts {
    let stencil = &chain.system.stencil;
    let mut counts = Counts::default();
    for first in (0..stencil.words).step_by(SPAN) {
        let own = load(simd, spins, MARGIN + first);
        let neighbours = chain.neighbours(simd, spins, first);
        for (up, parity) in counts.up.iter_mut().zip(&stencil.parities) {
            let up_sites = own & load(simd, parity, first);
            *up += u64::from(up_sites.count_ones().reduce_sum());
        }
        counts.energy += if chain.is_weighted() {
            weighted_energy(simd, chain, spins, &neighbours, first)
        } else {
            uniform_energy(simd, own, &neighbours, stencil.bond_slots)
        };
    }
    counts
}

/// A span's part of twice the energy, with unit couplings and no field.
#[inline(always)]
fn uniform_energy<S: Simd>(
    simd: S,
    own: u32x16<S>,
    neighbours: &Neighbours,
    bond_slots: usize,
) -> i64 {
    // The lanes wrap around, and their total is read as a signed number.
    let mut sum = u32x16::splat(simd, 0);
    for (up, down) in neighbours.up.iter().zip(&neighbours.down).take(bond_slots) {
        let up = load(simd, up, 0);
        let down = load(simd, down, 0);
        let unlike = (own & down) | (!own & up);
        let bonds = up | down;
        // An unlike pair counts +1, and a like pair -1.
        sum += (unlike.count_ones() << 1) - bonds.count_ones();
    }
    i64::from(sum.reduce_sum() as i32)
}

/// The part of twice the energy, in quanta, of the span that starts at word `first`.
#[inline(always)]
fn weighted_energy<S: Simd>(
    simd: S,
    chain: &Chain,
    spins: &[u32],
    neighbours: &Neighbours,
    first: usize,
) -> i64 {
    let stencil = &chain.system.stencil;
    // A span's terms would overflow 32 bits, so their high and low 16 bits are summed apart.
    let mut high = i32x16::splat(simd, 0);
    let mut low = i32x16::splat(simd, 0);
    for word in first..stencil.words.min(first + SPAN) {
        let local_fields = chain.local_fields::<S, true>(simd, neighbours, word);
        for (half, local_field) in local_fields.into_iter().enumerate() {
            // Each bond counts twice, so the site's own field must too.
            let field = local_field + chain.weights(simd, word, half, stencil.field_slot());
            let is_up = half_mask(simd, spins[MARGIN + word], half);
            let term = is_up.select(-field, field);
            high += term >> 16;
            low += term & 0xFFFF;
        }
    }
    (i64::from(high.reduce_sum()) << 16) + i64::from(low.reduce_sum())
}
