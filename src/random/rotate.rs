//! Bit rotation of every lane of a vector, which both generators need.

use fearless_simd::prelude::*;

/// Rotates each word left by `bits`, which is below 32. This compiles to one instruction where the
/// processor has a vector rotation.
#[inline(always)]
pub(crate) fn rotate_left<S: Simd, V: SimdInt<S, Element = u32>>(words: V, bits: u32) -> V {
    (words << bits) | (words >> ((32 - bits) & 31))
}
