//! Random words for a battery of statistical tests.
//!
//! Streams whose addresses differ by one are interleaved, so that the tests see any correlation
//! between the numbers that neighbours consume.

use crate::random::{self, Purpose, Xoshiro, threefry};
use fearless_simd::{Level, dispatch, prelude::*, u32x16};

/// The streams that are interleaved in one block.
const STREAMS: usize = 16;
/// The words drawn from each stream, as many as a lattice's stream gives for one tile.
const DRAWS: usize = 144;

/// The part of the address that differs by one between interleaved streams.
#[derive(Clone, Copy, Debug)]
pub enum Neighbours {
    /// Consecutive places in one lattice.
    Sites,
    /// The same place in consecutive chains.
    Chains,
    /// The same place in consecutive sweeps.
    Sweeps,
    /// The same place in runs with consecutive seeds.
    Seeds,
}

/// The address of one stream of a lattice sweep.
struct Address {
    seed: u64,
    sweep: u64,
    site: u32,
    chain: u32,
}

impl Address {
    /// The address of stream `number` in an endless row of neighbours.
    fn new(neighbours: Neighbours, number: u64) -> Self {
        let mut address = Self {
            seed: 1,
            sweep: 0,
            site: 0,
            chain: 0,
        };
        match neighbours {
            Neighbours::Sites => address.site = number as u32,
            Neighbours::Chains => address.chain = number as u32,
            Neighbours::Sweeps => address.sweep = number,
            Neighbours::Seeds => address.seed = number,
        }
        address
    }

    /// The xoshiro state that the stream starts from.
    #[inline(always)]
    fn state<S: Simd>(&self, simd: S) -> [u32; 4] {
        let key = random::key(self.seed, self.sweep);
        let counter = [self.site, 0, self.chain, Purpose::LatticeSweep as u32];
        let counters = counter.map(|word| u32x16::splat(simd, word));
        threefry(simd, key, counters).map(|lanes| lanes[0])
    }
}

/// Block `index` of an endless sequence. A block holds the words of 16 neighbouring streams of a
/// lattice sweep: the first word of each, then the second of each, and so on.
pub fn random_words(neighbours: Neighbours, index: u64) -> Vec<u32> {
    dispatch!(Level::new(), simd => block(simd, neighbours, index))
}

#[inline(always)]
fn block<S: Simd>(simd: S, neighbours: Neighbours, index: u64) -> Vec<u32> {
    let first_stream = STREAMS as u64 * index;
    let mut states = [[0; 4]; STREAMS];
    for (lane, state) in states.iter_mut().enumerate() {
        *state = Address::new(neighbours, first_stream + lane as u64).state(simd);
    }
    let state_word = |word: usize| u32x16::from_fn(simd, |lane| states[lane][word]);
    let mut streams = Xoshiro(std::array::from_fn(state_word));

    let mut words = Vec::with_capacity(DRAWS * STREAMS);
    for _ in 0..DRAWS {
        words.extend(streams.draw().to_array());
    }
    words
}
