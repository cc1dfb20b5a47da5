//! Counts up spins and unsatisfied bonds. Twin of measure.wgsl.
//!
//! Every bond has exactly one end of colour 1, so the count walks over that colour alone.

use super::bitwise::{Tally, load, tally};
use super::grid::{GROUP_SHIFT, Grid};
use super::walk::Row;
use crate::lattice::kernel::Counts;
use crate::lattice::packed::layout::{COLOURS, neighbour};
use fearless_simd::{Level, dispatch, prelude::*};
use std::ops::Range;

/// One measurement of one block.
pub(super) struct Measure<'a> {
    pub grid: &'a Grid,
    pub colours: [&'a [u32]; COLOURS],
    /// The signs of the bonds at colour 1. It is empty if all are positive.
    pub bonds: &'a [u32],
}

/// The bits that are to be counted in one vector of words.
#[derive(Clone, Copy)]
struct Planes<V> {
    /// The up spins of each colour.
    up: [V; COLOURS],
    /// The number of unsatisfied bonds at each site of colour 1.
    unsatisfied: Tally<V>,
}

/// Counts in 32 bits, either for each lane of a vector or as single numbers.
#[derive(Clone, Copy)]
struct Sums<V> {
    up: [V; COLOURS],
    unsatisfied: V,
}

impl Measure<'_> {
    /// Adds these words of each row of a tile to the counts of the block's chains.
    pub fn count(&self, level: Level, tile: usize, words: Range<usize>, counts: &mut [Counts]) {
        let layout = &self.grid.layout;
        dispatch!(level, simd => match (layout.cubic, layout.open) {
            (false, false) => self.count_tile::<_, false, false>(simd, tile, words, counts),
            (false, true) => self.count_tile::<_, false, true>(simd, tile, words, counts),
            (true, false) => self.count_tile::<_, true, false>(simd, tile, words, counts),
            (true, true) => self.count_tile::<_, true, true>(simd, tile, words, counts),
        });
    }

    #[inline(always)]
    fn count_tile<S: Simd, const CUBIC: bool, const OPEN: bool>(
        &self,
        simd: S,
        tile: usize,
        words: Range<usize>,
        counts: &mut [Counts],
    ) {
        let layout = &self.grid.layout;
        let places = self.grid.places.as_slice();
        let members = layout.members;
        let member_mask = layout.member_mask();
        let zero = S::u32s::splat(simd, 0);
        let nothing = Sums {
            up: [zero; COLOURS],
            unsatisfied: zero,
        };
        // A large lattice keeps one running sum. Small ones change chain from vector to vector.
        let is_one_chain = members == 1 && counts.len() == 1;

        // Taking two rows at a time halves the number of sums across lanes.
        for row in layout.rows_of(tile..tile + 1).step_by(2) {
            let upper_row = Row::<S, CUBIC, OPEN>::new(simd, self.grid, self.colours[0], 1, row);
            let lower_row =
                Row::<S, CUBIC, OPEN>::new(simd, self.grid, self.colours[0], 1, row + 1);
            let mut running = nothing;
            for word in words.clone().step_by(S::u32s::LEN) {
                let places = load(simd, places, word);
                let upper = self.planes(simd, &upper_row, word, places);
                let lower = self.planes(simd, &lower_row, word, places);
                if is_one_chain && word + S::u32s::LEN <= words.end {
                    running = running.plus(upper, !0).plus(lower, !0);
                    continue;
                }
                for member in 0..members {
                    let mask = member_mask << member;
                    let sums = nothing.plus(upper, mask).plus(lower, mask);
                    self.add_to_chains::<S>(word, sums, member, counts);
                }
            }
            if is_one_chain {
                let total = Sums {
                    up: [running.up[0].reduce_sum(), running.up[1].reduce_sum()],
                    unsatisfied: running.unsatisfied.reduce_sum(),
                };
                total.add_to(&mut counts[0]);
            }
        }
    }

    /// Finds the bits to count in the vector that starts at `word` of a row.
    #[inline(always)]
    fn planes<S: Simd, const CUBIC: bool, const OPEN: bool>(
        &self,
        simd: S,
        row: &Row<S, CUBIC, OPEN>,
        word: usize,
        places: S::u32s,
    ) -> Planes<S::u32s> {
        let own = load(simd, self.colours[1], row.start + word);
        let neighbours = row.neighbours(word, places);
        let own_sites = row.sites(places, neighbours.odd_x);
        let other_sites = row.sites(places, !neighbours.odd_x);

        // A bond is unsatisfied if the spin differs from its neighbour times the bond's sign.
        let mut bonds = if self.bonds.is_empty() {
            neighbours.words
        } else {
            row.apply_bond_signs(neighbours.words, self.bonds, word)
        };
        let with_presence = bonds.iter_mut().zip(neighbours.present);
        for (bond, present) in with_presence.take(neighbour::count(CUBIC)) {
            *bond = (*bond ^ own) & present;
        }
        let unsatisfied = tally(bonds);

        let other = neighbours.words[neighbour::CENTRE];
        Planes {
            up: [other & other_sites, own & own_sites],
            unsatisfied: Tally {
                ones: unsatisfied.ones & own_sites,
                twos: unsatisfied.twos & own_sites,
                fours: unsatisfied.fours & own_sites,
            },
        }
    }

    /// Adds each lane's sums over two rows to the counts of one member of the lane's group.
    #[inline(always)]
    fn add_to_chains<S: Simd>(
        &self,
        word: usize,
        sums: Sums<S::u32s>,
        member: usize,
        counts: &mut [Counts],
    ) {
        let places = &self.grid.places[word..word + S::u32s::LEN];
        let first_chain = self.chain_at(places[0], member);
        let last_chain = self.chain_at(places[S::u32s::LEN - 1], member);
        if first_chain == last_chain {
            // Both counts of up spins fit in 16 bits, so one sum across the lanes serves both.
            let both_up = (sums.up[0] | (sums.up[1] << 16)).reduce_sum();
            let total = Sums {
                up: [both_up & 0xFFFF, both_up >> 16],
                unsatisfied: sums.unsatisfied.reduce_sum(),
            };
            total.add_to(&mut counts[first_chain]);
            return;
        }

        for (lane, &place) in places.iter().enumerate() {
            // Lanes past the last group are padding.
            let Some(counts) = counts.get_mut(self.chain_at(place, member)) else {
                return;
            };
            let of_lane = Sums {
                up: [sums.up[0][lane], sums.up[1][lane]],
                unsatisfied: sums.unsatisfied[lane],
            };
            of_lane.add_to(counts);
        }
    }

    /// The index, within the block, of one member of the group at a place.
    #[inline(always)]
    fn chain_at(&self, place: u32, member: usize) -> usize {
        (place >> GROUP_SHIFT) as usize * self.grid.layout.members + member
    }
}

impl<V> Sums<V> {
    /// Adds, lane by lane, those bits of `planes` that are in `mask`.
    #[inline(always)]
    fn plus<S: Simd>(self, planes: Planes<V>, mask: u32) -> Self
    where
        V: SimdInt<S, Element = u32>,
    {
        let Tally { ones, twos, fours } = planes.unsatisfied;
        let unsatisfied = (ones & mask).count_ones()
            + ((twos & mask).count_ones() << 1)
            + ((fours & mask).count_ones() << 2);
        Self {
            up: [
                self.up[0] + (planes.up[0] & mask).count_ones(),
                self.up[1] + (planes.up[1] & mask).count_ones(),
            ],
            unsatisfied: self.unsatisfied + unsatisfied,
        }
    }
}

impl Sums<u32> {
    #[inline(always)]
    fn add_to(self, counts: &mut Counts) {
        counts.add(&Counts {
            up: [self.up[0].into(), self.up[1].into()],
            energy: self.unsatisfied.into(),
        });
    }
}
