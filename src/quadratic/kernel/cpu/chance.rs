//! The temperatures and random streams of 32 chains. Twin of the first half of moves.wgsl.

use super::Lanes;
use crate::Rule;
use crate::quadratic::kernel::turns::MAX_SLOTS;
use crate::quadratic::kernel::{Heat, LANES};
use crate::random::{Key, Purpose, Scale, Xoshiro, exponential, logistic, threefry};
use fearless_simd::prelude::*;

/// Costs are clamped to this, beyond any variate.
const SURE: i64 = 1 << 30;

/// A [`Heat`] for each lane.
#[derive(Default)]
pub(super) struct Heats {
    pub key: Key,
    mantissas: Lanes<u32>,
    shifts: Lanes<u32>,
    pub lifts: Lanes<u32>,
}

impl Heats {
    pub fn set(&mut self, heats: &[Heat], rungs: &[u32]) {
        self.key = heats[0].key;
        for (lane, &rung) in rungs.iter().enumerate() {
            let Heat { scale, lift, .. } = heats[rung as usize];
            (self.mantissas[lane], self.shifts[lane], self.lifts[lane]) =
                (scale.mantissa, scale.shift, lift);
        }
    }

    #[inline(always)]
    pub fn scale(&self, lane: usize) -> Scale {
        Scale {
            mantissa: self.mantissas[lane],
            shift: self.shifts[lane],
        }
    }

    #[inline(always)]
    pub fn lower(&self, lane: usize, cost: i64) -> i32 {
        (cost >> self.lifts[lane]).clamp(-SURE, SURE) as i32
    }

    /// Whether a move is made, given its lowered cost. A free Metropolis move is not certain, or
    /// some states would only ever cycle.
    #[inline(always)]
    pub fn passes(
        &self,
        rule: Rule,
        lane: usize,
        (cost, is_free): (i32, bool),
        (word, variate): (u32, i32),
    ) -> bool {
        match rule {
            Rule::Gibbs => cost <= self.scale(lane).times_signed(variate),
            Rule::Metropolis => {
                (cost <= self.scale(lane).times(variate as u32) as i32)
                    & !(is_free & (word % 8 == 0))
            }
        }
    }
}

/// A random word for each lane of each slot, and its variate under the rule.
#[repr(align(64))]
pub(super) struct Luck {
    words: [Lanes<u32>; MAX_SLOTS],
    variates: [Lanes<i32>; MAX_SLOTS],
}

impl Luck {
    pub fn new() -> Self {
        Self {
            words: [[0; LANES]; MAX_SLOTS],
            variates: [[0; LANES]; MAX_SLOTS],
        }
    }

    /// Draws for these slots at once. A logarithm is one long chain of products, and in a loop of
    /// their own many overlap.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, rule: Rule, streams: &mut [Streams]) {
        for (words, streams) in self.words.iter_mut().zip(streams.iter_mut()) {
            *words = streams.draw(simd);
        }
        for (variate, &word) in self
            .variates
            .as_flattened_mut()
            .iter_mut()
            .zip(self.words[..streams.len()].as_flattened())
        {
            *variate = if rule == Rule::Gibbs {
                logistic(word)
            } else {
                exponential(word) as i32
            };
        }
    }

    #[inline(always)]
    pub fn of(&self, slot: usize, lane: usize) -> (u32, i32) {
        (self.words[slot][lane], self.variates[slot][lane])
    }
}

/// The streams of one slot, by state word and lane.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Streams([Lanes<u32>; 4]);

impl Streams {
    #[inline(always)]
    pub fn seed<S: Simd>(&mut self, simd: S, key: Key, [first_chain, part, slot]: [u32; 3]) {
        for lane in (0..LANES).step_by(S::u32s::LEN) {
            let chains =
                S::u32s::from_fn(simd, |offset| offset as u32) + (first_chain + lane as u32);
            let purpose = S::u32s::splat(simd, Purpose::GraphSweep as u32);
            self.store::<S>(
                lane,
                threefry(
                    simd,
                    key,
                    [
                        chains,
                        S::u32s::splat(simd, part),
                        S::u32s::splat(simd, slot),
                        purpose,
                    ],
                ),
            );
        }
    }

    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S) -> Lanes<u32> {
        let mut words = [0; LANES];
        for lane in (0..LANES).step_by(S::u32s::LEN) {
            let [a, b, c, d] = &self.0;
            let span = || lane..lane + S::u32s::LEN;
            let load = S::u32s::from_slice;
            let mut stream = Xoshiro([
                load(simd, &a[span()]),
                load(simd, &b[span()]),
                load(simd, &c[span()]),
                load(simd, &d[span()]),
            ]);
            stream.draw().store_slice(&mut words[span()]);
            self.store::<S>(lane, stream.0);
        }
        words
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, lane: usize, state: [S::u32s; 4]) {
        for (word, lanes) in state.iter().zip(&mut self.0) {
            word.store_slice(&mut lanes[lane..lane + S::u32s::LEN]);
        }
    }
}
