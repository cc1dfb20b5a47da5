//! Decides the new spins of a vector of words. Twin of `classify` and `decide` in sweep.wgsl.
//!
//! `thresholds` explains classes, exceptions and tosses.

use super::bitwise::{Tally, choose, spread, tally};
use super::walk::Neighbours;
use crate::lattice::packed::layout::neighbour;
use crate::lattice::packed::thresholds::{Entry, TOSSES, Thresholds};
use crate::random::Xoshiro;
use fearless_simd::prelude::*;

/// Each spin's class, as bit planes. The class is twice `up`, plus `odd`.
///
/// `SYMMETRIC` promises no field and no faces. Up and down are then alike, so the classes with k
/// up neighbours and with k down neighbours have the same probabilities.
#[derive(Clone, Copy)]
pub(super) struct Classes<S: Simd, const CUBIC: bool, const OPEN: bool, const SYMMETRIC: bool> {
    simd: S,
    /// The number of neighbours that count as up.
    up: Tally<S::u32s>,
    /// The spins that lack an odd number of neighbours.
    odd: S::u32s,
}

/// What chance has decided for a vector of spins.
struct Outcome<V> {
    /// The spins that have an exception.
    exception: V,
    /// The first toss, which is a fair coin for each spin.
    first_toss: V,
}

impl<S: Simd, const CUBIC: bool, const OPEN: bool, const SYMMETRIC: bool>
    Classes<S, CUBIC, OPEN, SYMMETRIC>
{
    #[inline(always)]
    pub fn classify(simd: S, neighbours: &Neighbours<S::u32s>) -> Self {
        let mut words = neighbours.words;
        let mut odd = S::u32s::splat(simd, 0);
        if OPEN {
            // Missing neighbours count as down and up in turn, so they cancel but for an odd one.
            let with_presence = words.iter_mut().zip(neighbours.present);
            for (word, present) in with_presence.take(neighbour::count(CUBIC)) {
                *word = choose(present, *word, odd);
                odd ^= !present;
            }
        }
        Self {
            simd,
            up: tally(words),
            odd,
        }
    }

    /// Returns the spins that replace `own`.
    #[inline(always)]
    pub fn decide(
        &self,
        thresholds: &Thresholds,
        stream: &mut Xoshiro<S::u32s>,
        own: S::u32s,
    ) -> S::u32s {
        let outcome = self.draw_exceptions(thresholds, stream);
        if !SYMMETRIC {
            let preferred = self.look_up(thresholds, Entry::PrefersUp);
            let heat_bath = self.look_up(thresholds, Entry::HeatBath);
            let can_turn = heat_bath | !(own ^ preferred);
            return preferred ^ (outcome.exception & can_turn);
        }

        // The majority of the neighbours and the sign of J give the preference. Class 0, with all
        // neighbours down, prefers up if J is negative.
        let all_down = &thresholds.classes[0];
        let Tally { ones, twos, fours } = self.up;
        let majority = if CUBIC { fours } else { fours | (ones & twos) };
        let tie = if CUBIC { ones & twos } else { twos & !ones };
        let preferred = majority ^ all_down.prefers_up;
        let can_turn = !(own ^ preferred) | all_down.heat_bath;
        let untied = preferred ^ (outcome.exception & can_turn);
        choose(tie, outcome.first_toss, untied)
    }

    #[inline(always)]
    fn draw_exceptions(
        &self,
        thresholds: &Thresholds,
        stream: &mut Xoshiro<S::u32s>,
    ) -> Outcome<S::u32s> {
        let zero = S::u32s::splat(self.simd, 0);
        let mut exception = zero;
        let mut settled = zero;
        let mut toss = zero;
        // The last word drawn is the first toss, so each one simply overrules those before it.
        for digit in (0..TOSSES).rev() {
            toss = stream.draw();
            let answer = self.look_up(thresholds, Entry::Digit(digit));
            exception = choose(toss, answer, exception);
            settled |= toss;
        }

        // Every lane draws one more word, and further ones only while it has open spins.
        let mut open = !settled;
        exception |= self.settle_lowest(thresholds, &mut open, stream.draw());
        while open.simd_ne(0).any_true() {
            let word = stream.draw_where(open.simd_ne(0));
            exception |= self.settle_lowest(thresholds, &mut open, word);
        }
        Outcome {
            exception,
            first_toss: toss,
        }
    }

    /// Settles each lane's lowest open spin by a random word, and returns that spin's bit if it has
    /// an exception.
    #[inline(always)]
    fn settle_lowest(&self, thresholds: &Thresholds, open: &mut S::u32s, word: S::u32s) -> S::u32s {
        let simd = self.simd;
        let zero = S::u32s::splat(simd, 0);
        let bit = *open & (zero - *open);
        *open ^= bit;

        // With that spin's class in all 32 bits of the lane, the look-up yields its whole tail.
        let class = Self {
            simd,
            up: Tally {
                ones: spread(simd, self.up.ones & bit),
                twos: spread(simd, self.up.twos & bit),
                fours: spread(simd, self.up.fours & bit),
            },
            odd: spread(simd, self.odd & bit),
        };
        let tail = class.look_up(thresholds, Entry::Tail);
        word.simd_lt(tail).select(bit, zero)
    }

    /// Gives each spin its bit of one entry of its class, by a tree of choices over the bit planes.
    #[inline(always)]
    fn look_up(&self, thresholds: &Thresholds, entry: Entry) -> S::u32s {
        let Tally { ones, twos, fours } = self.up;
        let zero_up = self.with_up(thresholds, 0, entry);
        let one_up = self.with_up(thresholds, 1, entry);

        if SYMMETRIC {
            // Mirrored classes are equal, and a tie takes a plain coin, so its entry is not used.
            let mut even_up = zero_up;
            if CUBIC {
                let two_up = self.with_up(thresholds, 2, entry);
                even_up = choose(twos ^ fours, two_up, zero_up);
            }
            return choose(ones, one_up, even_up);
        }

        let two_up = self.with_up(thresholds, 2, entry);
        let three_up = self.with_up(thresholds, 3, entry);
        let two_or_three = choose(ones, three_up, two_up);
        let zero_or_one = choose(ones, one_up, zero_up);
        let below_four = choose(twos, two_or_three, zero_or_one);

        let mut four_or_more = self.with_up(thresholds, 4, entry);
        if CUBIC {
            let five_up = self.with_up(thresholds, 5, entry);
            let six_up = self.with_up(thresholds, 6, entry);
            let four_or_five = choose(ones, five_up, four_or_more);
            four_or_more = choose(twos, six_up, four_or_five);
        }
        choose(fours, four_or_more, below_four)
    }

    /// The entry that each spin would have if `count` of its neighbours were up.
    #[inline(always)]
    fn with_up(&self, thresholds: &Thresholds, count: usize, entry: Entry) -> S::u32s {
        let even = S::u32s::splat(self.simd, thresholds.classes[2 * count].get(entry));
        if OPEN && count < neighbour::count(CUBIC) {
            let odd = S::u32s::splat(self.simd, thresholds.classes[2 * count + 1].get(entry));
            choose(self.odd, odd, even)
        } else {
            even
        }
    }
}
