//! Moves words and bits into vectors of 16 lanes.
//!
//! A vector holds either the 16 words of a span, or a number for each of the 16 sites of half a
//! word.

use fearless_simd::{mask32x16, prelude::*, u32x16};

/// The lanes of a vector, which are as many as the sites of half a word.
pub(super) const LANES: usize = 16;

/// Loads the vector that starts at word `at`.
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, words: &[u32], at: usize) -> u32x16<S> {
    u32x16::from_slice(simd, &words[at..at + LANES])
}

/// The bits of the lower (0) or upper (1) half of a word.
#[inline(always)]
pub(super) fn half_bits(word: u32, half: usize) -> u16 {
    (word >> (LANES * half)) as u16
}

/// The lanes whose bits are set in one half of a word.
#[inline(always)]
pub(super) fn half_mask<S: Simd>(simd: S, word: u32, half: usize) -> mask32x16<S> {
    mask32x16::from_bitmask(simd, u64::from(half_bits(word, half)))
}

/// The inverse of [`half_mask`]: a word that has the mask's bits in one of its halves.
#[inline(always)]
pub(super) fn into_half<S: Simd>(mask: mask32x16<S>, half: usize) -> u32 {
    (mask.to_bitmask() as u32) << (LANES * half)
}
