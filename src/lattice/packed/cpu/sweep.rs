//! Updates one colour. Twin of sweep.wgsl; `thresholds` explains how a spin decides.

use super::walk::{GROUP_SHIFT, Grid, Neighbours, Row, Tally, choose, load, spread, tally};
use crate::cpu::SharedWords;
use crate::lattice::packed::thresholds::{HEAT_BATH, PREFERS_UP, TAIL, TOSSES, Thresholds};
use crate::random::{Key, Purpose, Xoshiro, threefry};
use fearless_simd::{Level, dispatch, prelude::*};
use std::mem::MaybeUninit;
use std::ops::Range;

/// Vectors that go down a tile side by side. Their streams stay in the first-level cache.
const PANEL_VECTORS: usize = 64;

pub(super) struct HalfSweep<'a> {
    pub grid: &'a Grid,
    pub own: SharedWords<'a>,
    pub other: &'a [u32],
    /// This colour's signs of bonds, by row, neighbour and word. Empty if all are positive.
    pub bonds: &'a [u32],
    pub colour: usize,
    pub first_group: usize,
    pub key: Key,
    pub thresholds: &'a Thresholds,
    /// With no field and no faces, up and down are alike and fewer classes differ.
    pub symmetric: bool,
}

impl HalfSweep<'_> {
    /// Updates these words of each row of a tile.
    ///
    /// # Safety
    ///
    /// Calls that run at the same time must differ in `tile` or have disjoint `words`, each
    /// starting on a multiple of 16.
    pub unsafe fn update(&self, level: Level, tile: usize, words: Range<usize>) {
        match self.bonds.is_empty() {
            true => self.update_with::<false>(level, tile, words),
            false => self.update_with::<true>(level, tile, words),
        }
    }

    fn update_with<const SIGNED: bool>(&self, level: Level, tile: usize, words: Range<usize>) {
        dispatch!(level, simd => match (self.grid.layout.cubic, self.grid.layout.open, self.symmetric) {
            (false, false, true) => self.update_as::<_, false, false, true, SIGNED>(simd, tile, words),
            (false, false, false) => self.update_as::<_, false, false, false, SIGNED>(simd, tile, words),
            (false, true, _) => self.update_as::<_, false, true, false, SIGNED>(simd, tile, words),
            (true, false, true) => self.update_as::<_, true, false, true, SIGNED>(simd, tile, words),
            (true, false, false) => self.update_as::<_, true, false, false, SIGNED>(simd, tile, words),
            (true, true, _) => self.update_as::<_, true, true, false, SIGNED>(simd, tile, words),
        });
    }

    #[inline(always)]
    fn update_as<
        S: Simd,
        const CUBIC: bool,
        const OPEN: bool,
        const SYMMETRIC: bool,
        const SIGNED: bool,
    >(
        &self,
        simd: S,
        tile: usize,
        words: Range<usize>,
    ) {
        // Copies, which the stores to `own` cannot be suspected of changing.
        let bonds = self.bonds;
        let (own, thresholds, places) = (self.own, *self.thresholds, self.grid.places.as_slice());
        let mut streams = [const { MaybeUninit::uninit() }; PANEL_VECTORS];
        for first in words.clone().step_by(PANEL_VECTORS * S::u32s::LEN) {
            let panel = (first..words.end).step_by(S::u32s::LEN);
            let count = panel.len().min(PANEL_VECTORS);
            for (stream, word) in streams.iter_mut().zip(panel) {
                stream.write(self.stream(simd, tile, word));
            }
            // SAFETY: the loop has just written the first `count`.
            let streams = unsafe { streams[..count].assume_init_mut() };
            for row in self.grid.layout.rows_of(tile..tile + 1) {
                let row = Row::<S, CUBIC, OPEN>::new(simd, self.grid, self.other, self.colour, row);
                // SAFETY: these vectors lie in this call's tile and words, which `update`'s caller
                // gives to no other thread. No vector is longer than 16 words.
                let own = unsafe { own.slice(row.start + first, count * S::u32s::LEN) };
                for (index, (own, kept)) in own
                    .chunks_exact_mut(S::u32s::LEN)
                    .zip(streams.iter_mut())
                    .enumerate()
                {
                    let word = first + index * S::u32s::LEN;
                    let mut neighbours = row.neighbours(word, load(simd, places, word));
                    if SIGNED {
                        neighbours.words = row.signed(neighbours.words, bonds, word);
                    }
                    let classes = Classes::<S, CUBIC, OPEN, SYMMETRIC>::new(simd, &neighbours);
                    let mut stream = *kept;
                    classes
                        .decide(&thresholds, &mut stream, S::u32s::from_slice(simd, own))
                        .store_slice(own);
                    *kept = stream;
                }
            }
        }
    }

    /// The random streams of a vector of words in a tile.
    #[inline(always)]
    fn stream<S: Simd>(&self, simd: S, tile: usize, word: usize) -> Xoshiro<S::u32s> {
        let group = load(simd, &self.grid.places, word) >> GROUP_SHIFT;
        let counter = [
            S::u32s::from_fn(simd, |lane| lane as u32) + word as u32
                - group * self.grid.layout.plane() as u32,
            S::u32s::splat(simd, tile as u32),
            group + self.first_group as u32,
            S::u32s::splat(simd, Purpose::LatticeSweep as u32 + self.colour as u32),
        ];
        Xoshiro(threefry(simd, self.key, counter))
    }
}

/// Each spin's class, as bit planes: twice its up neighbours, plus `odd`.
#[derive(Clone, Copy)]
struct Classes<S: Simd, const CUBIC: bool, const OPEN: bool, const SYMMETRIC: bool> {
    simd: S,
    up: Tally<S::u32s>,
    odd: S::u32s,
}

impl<S: Simd, const CUBIC: bool, const OPEN: bool, const SYMMETRIC: bool>
    Classes<S, CUBIC, OPEN, SYMMETRIC>
{
    #[inline(always)]
    fn new(simd: S, neighbours: &Neighbours<S::u32s>) -> Self {
        let (mut words, mut odd) = (neighbours.words, S::u32s::splat(simd, 0));
        if OPEN {
            // Missing neighbours count as down and up in turn, so they cancel but for an odd one.
            for (word, present) in
                words
                    .iter_mut()
                    .zip(neighbours.present)
                    .take(if CUBIC { 6 } else { 4 })
            {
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

    #[inline(always)]
    fn decide(
        &self,
        thresholds: &Thresholds,
        stream: &mut Xoshiro<S::u32s>,
        own: S::u32s,
    ) -> S::u32s {
        let zero = S::u32s::splat(self.simd, 0);
        let (mut exception, mut settled, mut toss) = (zero, zero, zero);
        // The last word drawn is the first toss, so each one simply overrules those before it.
        for digit in (0..TOSSES).rev() {
            toss = stream.draw();
            exception = choose(toss, self.entry(thresholds, digit), exception);
            settled |= toss;
        }
        let mut open = !settled;
        exception |= self.settle_lowest(thresholds, &mut open, stream.draw());
        while open.simd_ne(0).any_true() {
            let word = stream.draw_where(open.simd_ne(0));
            exception |= self.settle_lowest(thresholds, &mut open, word);
        }

        if !SYMMETRIC {
            let (preferred, heat_bath) = (
                self.entry(thresholds, PREFERS_UP),
                self.entry(thresholds, HEAT_BATH),
            );
            return preferred ^ (exception & (heat_bath | !(own ^ preferred)));
        }
        let Tally { ones, twos, fours } = self.up;
        let (majority, tie) = if CUBIC {
            (fours, ones & twos)
        } else {
            (fours | (ones & twos), twos & !ones)
        };
        let preferred = majority ^ thresholds.0[0][PREFERS_UP];
        choose(
            tie,
            toss,
            preferred ^ (exception & (!(own ^ preferred) | thresholds.0[0][HEAT_BATH])),
        )
    }

    /// Closes each lane's lowest open spin, and returns its bit if it is an exception.
    #[inline(always)]
    fn settle_lowest(&self, thresholds: &Thresholds, open: &mut S::u32s, word: S::u32s) -> S::u32s {
        let zero = S::u32s::splat(self.simd, 0);
        let bit = *open & (zero - *open);
        *open ^= bit;
        let up = Tally {
            ones: spread(self.simd, self.up.ones & bit),
            twos: spread(self.simd, self.up.twos & bit),
            fours: spread(self.simd, self.up.fours & bit),
        };
        let class = Self {
            simd: self.simd,
            up,
            odd: spread(self.simd, self.odd & bit),
        };
        word.simd_lt(class.entry(thresholds, TAIL))
            .select(bit, zero)
    }

    /// Each spin's bit of one entry of its class.
    #[inline(always)]
    fn entry(&self, thresholds: &Thresholds, entry: usize) -> S::u32s {
        let Tally { ones, twos, fours } = self.up;
        macro_rules! with_up {
            ($count:literal) => {{
                let even = S::u32s::splat(self.simd, thresholds.0[2 * $count][entry]);
                match thresholds.0.get(2 * $count + 1) {
                    Some(odd) if OPEN && $count < if CUBIC { 6 } else { 4 } => {
                        choose(self.odd, S::u32s::splat(self.simd, odd[entry]), even)
                    }
                    _ => even,
                }
            }};
        }
        if SYMMETRIC {
            return choose(
                ones,
                with_up!(1),
                if CUBIC {
                    choose(twos ^ fours, with_up!(2), with_up!(0))
                } else {
                    with_up!(0)
                },
            );
        }
        let low = choose(
            twos,
            choose(ones, with_up!(3), with_up!(2)),
            choose(ones, with_up!(1), with_up!(0)),
        );
        choose(
            fours,
            if CUBIC {
                choose(twos, with_up!(6), choose(ones, with_up!(5), with_up!(4)))
            } else {
                with_up!(4)
            },
            low,
        )
    }
}
