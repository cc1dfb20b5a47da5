//! The random numbers of a pack. Twin of streams.wgsl.

use super::lanes::Lanes;
use crate::quadratic::kernel::backend::LANES;
use crate::quadratic::kernel::moves::MAX_SLOTS;
use crate::quadratic::kernel::program::LocalRule;
use crate::random::{Key, Purpose, Xoshiro, exponential, logistic, threefry};
use fearless_simd::prelude::*;

/// The xoshiro128++ streams of one slot, one for each lane.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Streams {
    /// The generators' states, by word and lane.
    state: [Lanes<u32>; 4],
}

impl Streams {
    /// Seeds each lane's stream by the Threefry block of its chain, the segment and the slot.
    #[inline(always)]
    pub fn seed<S: Simd>(&mut self, simd: S, key: Key, first_chain: u32, segment: u32, slot: u32) {
        for lane in (0..LANES).step_by(S::u32s::LEN) {
            let offsets = S::u32s::from_fn(simd, |offset| offset as u32);
            let counter = [
                offsets + (first_chain + lane as u32),
                S::u32s::splat(simd, segment),
                S::u32s::splat(simd, slot),
                S::u32s::splat(simd, Purpose::GraphSweep as u32),
            ];
            self.store::<S>(lane, threefry(simd, key, counter));
        }
    }

    /// Draws a word in each lane.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S) -> Lanes<u32> {
        let mut words = [0; LANES];
        for lane in (0..LANES).step_by(S::u32s::LEN) {
            let mut stream = Xoshiro(self.load(simd, lane));
            let drawn = stream.draw();
            drawn.store_slice(&mut words[lane..lane + S::u32s::LEN]);
            let Xoshiro(state) = stream;
            self.store::<S>(lane, state);
        }
        words
    }

    /// Loads the states of one vector of lanes, from `lane` on.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, lane: usize) -> [S::u32s; 4] {
        let end = lane + S::u32s::LEN;
        [
            S::u32s::from_slice(simd, &self.state[0][lane..end]),
            S::u32s::from_slice(simd, &self.state[1][lane..end]),
            S::u32s::from_slice(simd, &self.state[2][lane..end]),
            S::u32s::from_slice(simd, &self.state[3][lane..end]),
        ]
    }

    /// Stores the states of one vector of lanes, from `lane` on.
    #[inline(always)]
    fn store<S: Simd>(&mut self, lane: usize, state: [S::u32s; 4]) {
        for (word, lanes) in state.iter().zip(&mut self.state) {
            word.store_slice(&mut lanes[lane..lane + S::u32s::LEN]);
        }
    }
}

/// The random input to one decision.
#[derive(Clone, Copy)]
pub(super) struct Variate {
    /// The uniform word that was drawn.
    pub word: u32,
    /// The word as a logistic variate under Gibbs, or an exponential one under Metropolis.
    pub value: i32,
}

/// A [`Variate`] for each slot and lane.
#[repr(align(64))]
pub(super) struct Variates {
    words: [Lanes<u32>; MAX_SLOTS],
    values: [Lanes<i32>; MAX_SLOTS],
}

impl Variates {
    pub fn new() -> Self {
        Self {
            words: [[0; LANES]; MAX_SLOTS],
            values: [[0; LANES]; MAX_SLOTS],
        }
    }

    /// Fills the first slots, one from each of `streams`.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, rule: LocalRule, streams: &mut [Streams]) {
        for (words, streams) in self.words.iter_mut().zip(streams.iter_mut()) {
            *words = streams.draw(simd);
        }
        // A logarithm is one long chain of products. In a loop of their own, many overlap.
        let words = self.words[..streams.len()].as_flattened();
        for (value, &word) in self.values.as_flattened_mut().iter_mut().zip(words) {
            *value = match rule {
                LocalRule::Gibbs => logistic(word),
                LocalRule::Metropolis => exponential(word) as i32,
            };
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: usize, lane: usize) -> Variate {
        Variate {
            word: self.words[slot][lane],
            value: self.values[slot][lane],
        }
    }
}
