//! Counts up spins and unlike bonds. Twin of measure.wgsl.

use super::walk::{GROUP_SHIFT, Grid, Walk, tally};
use crate::lattice::backend::Counts;
use fearless_simd::{Level, dispatch, prelude::*};
use std::ops::Range;

/// The most rows in a tile of a lattice whose words hold several chains.
const SHARED_ROWS: usize = 4;

pub(super) struct Measure<'a> {
    pub grid: &'a Grid,
    pub colours: [&'a [u32]; 2],
}

impl Measure<'_> {
    /// Adds these words of each row of a tile to the counts of the block's chains.
    pub fn count(&self, level: Level, tile: usize, words: Range<usize>, counts: &mut [Counts]) {
        dispatch!(level, simd => match (self.grid.layout.cubic, self.grid.layout.open) {
            (false, false) => self.count_as::<_, false, false>(simd, tile, words, counts),
            (false, true) => self.count_as::<_, false, true>(simd, tile, words, counts),
            (true, false) => self.count_as::<_, true, false>(simd, tile, words, counts),
            (true, true) => self.count_as::<_, true, true>(simd, tile, words, counts),
        });
    }

    #[inline(always)]
    fn count_as<S: Simd, const CUBIC: bool, const OPEN: bool>(
        &self,
        simd: S,
        tile: usize,
        words: Range<usize>,
        counts: &mut [Counts],
    ) {
        let layout = &self.grid.layout;
        let (rows, member_mask) = (layout.rows_of(tile..tile + 1), layout.member_mask());
        let zero = S::u32s::splat(simd, 0);
        for word in words.step_by(S::u32s::LEN) {
            // Every bond has exactly one end of colour 1.
            let mut walk = Walk::<S, CUBIC, OPEN>::new(simd, self.grid, self.colours[0], 1, word, rows.start);
            if layout.members == 1 {
                let mut sums = [zero; 3];
                for row in rows.clone() {
                    add_bits(&mut sums, self.planes(simd, &mut walk, row), !0);
                }
                self.deliver::<S>(word, sums, 0, counts);
                continue;
            }
            let mut planes = [[zero; 5]; SHARED_ROWS];
            for row in rows.clone() {
                planes[row] = self.planes(simd, &mut walk, row);
            }
            for member in 0..layout.members {
                let mut sums = [zero; 3];
                for planes in &planes[rows.clone()] {
                    add_bits(&mut sums, *planes, member_mask << member);
                }
                self.deliver::<S>(word, sums, member, counts);
            }
        }
    }

    /// The up spins of each colour, then the ones, twos and fours of each site's unlike bonds.
    #[inline(always)]
    fn planes<S: Simd, const CUBIC: bool, const OPEN: bool>(
        &self,
        simd: S,
        walk: &mut Walk<S, CUBIC, OPEN>,
        row: usize,
    ) -> [S::u32s; 5] {
        let own = S::u32s::from_slice(simd, &self.colours[1][walk.index(row)..][..S::u32s::LEN]);
        let neighbours = walk.step(row);
        let (sites, other_sites) = (walk.sites(row, neighbours.odd_x), walk.sites(row, !neighbours.odd_x));
        let mut unlike = neighbours.words;
        for (word, present) in unlike.iter_mut().zip(neighbours.present).take(if CUBIC { 6 } else { 4 }) {
            *word = (*word ^ own) & present;
        }
        let unlike = tally(unlike);
        [neighbours.words[0] & other_sites, own & sites, unlike.ones & sites, unlike.twos & sites, unlike.fours & sites]
    }

    /// Hands each lane's sums to its chain. Lanes past the last group are padding.
    #[inline(always)]
    fn deliver<S: Simd>(&self, word: usize, sums: [S::u32s; 3], member: usize, counts: &mut [Counts]) {
        let places = &self.grid.places[word..word + S::u32s::LEN];
        let chain = |place: u32| (place >> GROUP_SHIFT) as usize * self.grid.layout.members + member;
        let as_counts = |sums: [u32; 3]| Counts { up: [sums[0].into(), sums[1].into()], unlike: sums[2].into() };
        if chain(places[0]) == chain(places[S::u32s::LEN - 1]) {
            counts[chain(places[0])].add(&as_counts([
                sums[0].reduce_sum(),
                sums[1].reduce_sum(),
                sums[2].reduce_sum(),
            ]));
            return;
        }
        for (lane, &place) in places.iter().enumerate() {
            if let Some(counts) = counts.get_mut(chain(place)) {
                counts.add(&as_counts([sums[0][lane], sums[1][lane], sums[2][lane]]));
            }
        }
    }
}

#[inline(always)]
fn add_bits<S: Simd, V: SimdInt<S, Element = u32>>(sums: &mut [V; 3], planes: [V; 5], mask: u32) {
    sums[0] += (planes[0] & mask).count_ones();
    sums[1] += (planes[1] & mask).count_ones();
    sums[2] += (planes[2] & mask).count_ones();
    sums[2] += ((planes[3] & mask).count_ones() << 1) + ((planes[4] & mask).count_ones() << 2);
}
