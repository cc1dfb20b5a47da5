//! Counts up spins, and sums twice the energy. Twin of measure.wgsl.

use super::around::{Chain, lanes, load};
use crate::lattice::kernel::Counts;
use crate::lattice::sites::stencil::SPAN;
use fearless_simd::{i32x16, prelude::*, u32x16};

#[inline(always)]
pub(super) fn count<S: Simd>(simd: S, chain: &Chain, spins: &[u32]) -> Counts {
    let (stencil, mut counts) = (&chain.fabric.stencil, Counts::default());
    for first in (0..stencil.words).step_by(SPAN) {
        let (own, around) = (
            load(simd, spins, SPAN + first),
            chain.around(simd, spins, first),
        );
        for (up, parity) in counts.up.iter_mut().zip(&stencil.parities) {
            *up += u64::from((own & load(simd, parity, first)).count_ones().reduce_sum());
        }
        if chain.weights.is_empty() {
            let mut sum = u32x16::splat(simd, 0);
            for (up, down) in around.up.iter().zip(&around.down).take(stencil.ways) {
                let (up, down) = (load(simd, up, 0), load(simd, down, 0));
                sum += (((own & down) | (!own & up)).count_ones() << 1) - (up | down).count_ones();
            }
            counts.energy += i64::from(sum.reduce_sum() as i32);
            continue;
        }
        // A span's terms would overflow 32 bits, so their halves are summed apart.
        let (mut high, mut low) = (i32x16::splat(simd, 0), i32x16::splat(simd, 0));
        for word in first..stencil.words.min(first + SPAN) {
            for (half, field) in chain
                .fields::<S, true>(simd, &around, word)
                .into_iter()
                .enumerate()
            {
                let pull = field + chain.weights(simd, word, half, stencil.ways);
                let term = lanes(simd, spins[SPAN + word], half).select(-pull, pull);
                (high, low) = (high + (term >> 16), low + (term & 0xFFFF));
            }
        }
        counts.energy += (i64::from(high.reduce_sum()) << 16) + i64::from(low.reduce_sum());
    }
    counts
}
