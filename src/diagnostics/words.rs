//! Random words in the order in which neighbours consume them, for a battery of statistical tests.

use crate::random::{self, Purpose, Xoshiro, threefry};
use fearless_simd::{Level, dispatch, prelude::*, u32x16};

/// What a lattice's stream gives for one tile.
const DRAWS: usize = 144;

/// What differs by one between streams whose words are put side by side.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each is a part of a stream's address")]
pub enum Neighbours {
    Sites,
    Chains,
    Sweeps,
    Seeds,
}

/// Block `index` of an endless sequence: the words of 16 neighbouring streams of a lattice sweep, draw by draw.
pub fn random_words(neighbours: Neighbours, index: u64) -> Vec<u32> {
    dispatch!(Level::new(), simd => {
        let seeded = |lane: usize| {
            let (mut address, number) = ([1, 0, 0, 0], 16 * index + lane as u64);
            address[[2, 3, 1, 0][neighbours as usize]] = number;
            let counter = [address[2] as u32, 0, address[3] as u32, Purpose::LatticeSweep as u32];
            threefry(simd, random::key(address[0], address[1]), counter.map(|word| u32x16::splat(simd, word))).map(|lanes| lanes[0])
        };
        let states: [[u32; 4]; 16] = std::array::from_fn(seeded);
        let mut streams = Xoshiro([0, 1, 2, 3].map(|word| u32x16::from_fn(simd, |lane| states[lane][word])));
        (0..DRAWS).flat_map(|_| streams.draw().to_array()).collect()
    })
}
