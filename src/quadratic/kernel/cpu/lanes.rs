//! Arrays with a value for each chain of a pack, and their conversion to and from words.

use crate::quadratic::kernel::backend::LANES;
use fearless_simd::prelude::*;

pub(super) type Lanes<T> = [T; LANES];

/// Adds `term` to the lanes of `sum` whose bit in `word` is set. A pack's lanes fill several
/// vectors, of which `sum` is number `index`.
#[inline(always)]
pub(super) fn add_where_on<S: Simd, V: SimdInt<S>>(
    simd: S,
    sum: V,
    term: V,
    word: u32,
    index: usize,
) -> V {
    let is_on = V::Mask::from_bitmask(simd, u64::from(word >> (index * V::LEN)));
    is_on.select(sum + term, sum)
}

/// The word that has a bit set for each negative lane.
#[inline(always)]
pub(super) fn sign_bits<S: Simd>(simd: S, lanes: &Lanes<i32>) -> u32 {
    let mut word = 0;
    for (index, chunk) in lanes.chunks_exact(S::i32s::LEN).enumerate() {
        let bits = S::i32s::from_slice(simd, chunk).simd_lt(0).to_bitmask() as u32;
        word |= bits << (index * S::i32s::LEN);
    }
    word
}

/// Converts each lane to a wider type. A plain loop is inlined, which `array::map` may not be.
#[inline(always)]
pub(super) fn widen<T: Copy, U: Copy + Default + From<T>>(narrow: Lanes<T>) -> Lanes<U> {
    let mut wide = [U::default(); LANES];
    for lane in 0..LANES {
        wide[lane] = narrow[lane].into();
    }
    wide
}
