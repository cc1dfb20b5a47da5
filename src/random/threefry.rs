//! Threefry4x32-20 (Salmon, Moraes, Dror and Shaw, 2011), one counter a lane.
//!
//! It needs only additions, rotations and exclusive ors. Philox needs a multiply-high, which WGSL
//! lacks. Twenty rounds is the authors' recommended strength.

use super::{Key, rotate_left};
use fearless_simd::prelude::*;

const KEY_PARITY: u32 = 0x1BD1_1BDA;
const ROTATIONS_A: [u32; 8] = [10, 26, 11, 21, 13, 27, 23, 5];
const ROTATIONS_B: [u32; 8] = [6, 20, 17, 11, 25, 10, 18, 20];

#[inline(always)]
pub(crate) fn threefry<S: Simd, V: SimdInt<S, Element = u32>>(
    _: S,
    key: Key,
    counter: [V; 4],
) -> [V; 4] {
    let keys = [
        key[0],
        key[1],
        key[2],
        key[3],
        KEY_PARITY ^ key[0] ^ key[1] ^ key[2] ^ key[3],
    ];
    let x = inject(counter, &keys, 0);
    let x = inject(four_rounds(x, ROTATIONS_A), &keys, 1);
    let x = inject(four_rounds(x, ROTATIONS_B), &keys, 2);
    let x = inject(four_rounds(x, ROTATIONS_A), &keys, 3);
    let x = inject(four_rounds(x, ROTATIONS_B), &keys, 4);
    inject(four_rounds(x, ROTATIONS_A), &keys, 5)
}

#[inline(always)]
fn inject<S: Simd, V: SimdInt<S, Element = u32>>(
    x: [V; 4],
    keys: &[u32; 5],
    turn: usize,
) -> [V; 4] {
    [
        x[0] + keys[turn % 5],
        x[1] + keys[(turn + 1) % 5],
        x[2] + keys[(turn + 2) % 5],
        x[3] + keys[(turn + 3) % 5].wrapping_add(turn as u32),
    ]
}

#[inline(always)]
fn four_rounds<S: Simd, V: SimdInt<S, Element = u32>>(x: [V; 4], by: [u32; 8]) -> [V; 4] {
    round(
        round(round(round(x, by[0], by[1]), by[2], by[3]), by[4], by[5]),
        by[6],
        by[7],
    )
}

#[inline(always)]
fn round<S: Simd, V: SimdInt<S, Element = u32>>(x: [V; 4], first: u32, second: u32) -> [V; 4] {
    let (low, high) = (x[0] + x[1], x[2] + x[3]);
    [
        low,
        rotate_left(x[3], second) ^ high,
        high,
        rotate_left(x[1], first) ^ low,
    ]
}
