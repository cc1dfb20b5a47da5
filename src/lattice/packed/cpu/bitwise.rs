//! Bit-sliced arithmetic on vectors of words, in which every bit stands for another spin.

use crate::lattice::packed::layout::neighbour;
use fearless_simd::prelude::*;

/// A number from 0 to 6 for each bit, held as three bit planes.
#[derive(Clone, Copy)]
pub(super) struct Tally<V> {
    pub ones: V,
    pub twos: V,
    pub fours: V,
}

/// The outputs of a full adder.
struct Added<V> {
    sum: V,
    carry: V,
}

/// Counts, for each bit, how many of the words have it set.
#[inline(always)]
pub(super) fn tally<S: Simd, V: SimdInt<S>>(words: [V; neighbour::MAX]) -> Tally<V> {
    let low = full_adder(words[0], words[1], words[2]);
    let high = full_adder(words[3], words[4], words[5]);
    let carries = full_adder(low.carry, high.carry, low.sum & high.sum);
    Tally {
        ones: low.sum ^ high.sum,
        twos: carries.sum,
        fours: carries.carry,
    }
}

#[inline(always)]
fn full_adder<S: Simd, V: SimdInt<S>>(a: V, b: V, c: V) -> Added<V> {
    Added {
        sum: a ^ b ^ c,
        carry: choose(a ^ b, c, a),
    }
}

/// Takes the bits of `yes` where `mask` has a 1, and those of `no` elsewhere.
#[inline(always)]
pub(super) fn choose<S: Simd, V: SimdInt<S>>(mask: V, yes: V, no: V) -> V {
    no ^ (mask & (yes ^ no))
}

/// Sets all bits of the lanes that are not zero.
#[inline(always)]
pub(super) fn spread<S: Simd>(simd: S, words: S::u32s) -> S::u32s {
    let ones = S::u32s::splat(simd, !0);
    let zeros = S::u32s::splat(simd, 0);
    words.simd_ne(0).select(ones, zeros)
}

/// Loads the vector that starts at word `at`.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, words: &[u32], at: usize) -> S::u32s {
    // In this form the check is one comparison, against a bound that is the same throughout a loop.
    assert!(words.len() >= S::u32s::LEN && at <= words.len() - S::u32s::LEN);
    S::u32s::from_slice(simd, &words[at..at + S::u32s::LEN])
}
