//! xoshiro128++ (Blackman and Vigna, 2019), with one stream in each lane.

use super::rotate::rotate_left;
use fearless_simd::prelude::*;

/// The four state words. An all-zero state would give only zeros, but Threefry seeds the words, so
/// its chance is 2^-128.
#[derive(Clone, Copy)]
pub(crate) struct Xoshiro<V>(pub [V; 4]);

impl<V> Xoshiro<V> {
    /// Draws one word in every lane.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self) -> V
    where
        V: SimdInt<S, Element = u32>,
    {
        let [a, b, c, d] = self.0;
        // No two lines share a partial result, so each is one three-input logic instruction.
        self.0 = [
            (a ^ d) ^ b,
            (b ^ c) ^ a,
            (c ^ (b << 9)) ^ a,
            rotate_left(d ^ b, 11),
        ];
        rotate_left(a + d, 7) + a
    }

    /// Draws in every lane, but advances only the streams of `active` lanes.
    #[inline(always)]
    pub fn draw_where<S: Simd>(&mut self, active: V::Mask) -> V
    where
        V: SimdInt<S, Element = u32>,
    {
        let before = self.0;
        let word = self.draw();
        for (new, old) in self.0.iter_mut().zip(before) {
            *new = active.select(*new, old);
        }
        word
    }
}
