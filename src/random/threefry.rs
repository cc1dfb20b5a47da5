//! Threefry4x32-20 (Salmon, Moraes, Dror and Shaw, 2011), with one counter in each lane.
//!
//! It needs only additions, rotations and exclusive ors. Philox needs a multiply-high, which WGSL
//! lacks. Twenty rounds is the authors' recommended strength.

use super::address::Key;
use super::rotate::rotate_left;
use fearless_simd::prelude::*;

/// The key schedule's fifth word is the exclusive or of the key's four words and this constant.
const KEY_PARITY: u32 = 0x1BD1_1BDA;

/// The two rotation distances, in bits, of each of four rounds.
type Rotations = [[u32; 2]; 4];

/// Groups of four rounds alternate between these two tables.
const ROTATIONS_A: Rotations = [[10, 26], [11, 21], [13, 27], [23, 5]];
const ROTATIONS_B: Rotations = [[6, 20], [17, 11], [25, 10], [18, 20]];

/// Encrypts each lane's counter with the key, which gives four random words in each lane.
#[inline(always)]
pub(crate) fn threefry<S: Simd, V: SimdInt<S, Element = u32>>(
    _: S,
    key: Key,
    counter: [V; 4],
) -> [V; 4] {
    let parity = KEY_PARITY ^ key[0] ^ key[1] ^ key[2] ^ key[3];
    let schedule = [key[0], key[1], key[2], key[3], parity];
    let x = inject_key(counter, &schedule, 0);
    let x = inject_key(four_rounds(x, ROTATIONS_A), &schedule, 1);
    let x = inject_key(four_rounds(x, ROTATIONS_B), &schedule, 2);
    let x = inject_key(four_rounds(x, ROTATIONS_A), &schedule, 3);
    let x = inject_key(four_rounds(x, ROTATIONS_B), &schedule, 4);
    inject_key(four_rounds(x, ROTATIONS_A), &schedule, 5)
}

/// Adds a subkey: four consecutive words of the schedule, the last plus the subkey's number.
#[inline(always)]
fn inject_key<S: Simd, V: SimdInt<S, Element = u32>>(
    x: [V; 4],
    schedule: &[u32; 5],
    subkey: usize,
) -> [V; 4] {
    [
        x[0] + schedule[subkey % 5],
        x[1] + schedule[(subkey + 1) % 5],
        x[2] + schedule[(subkey + 2) % 5],
        x[3] + schedule[(subkey + 3) % 5].wrapping_add(subkey as u32),
    ]
}

#[inline(always)]
fn four_rounds<S: Simd, V: SimdInt<S, Element = u32>>(x: [V; 4], rotations: Rotations) -> [V; 4] {
    let x = round(x, rotations[0]);
    let x = round(x, rotations[1]);
    let x = round(x, rotations[2]);
    round(x, rotations[3])
}

/// Mixes words 0 and 1, and words 2 and 3. Words 1 and 3 then trade places.
#[inline(always)]
fn round<S: Simd, V: SimdInt<S, Element = u32>>(x: [V; 4], rotations: [u32; 2]) -> [V; 4] {
    let low_sum = x[0] + x[1];
    let high_sum = x[2] + x[3];
    let low_mix = rotate_left(x[1], rotations[0]) ^ low_sum;
    let high_mix = rotate_left(x[3], rotations[1]) ^ high_sum;
    [low_sum, high_mix, high_sum, low_mix]
}
