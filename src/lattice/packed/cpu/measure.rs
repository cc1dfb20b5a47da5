//! Counts up spins and unsatisfied bonds. Twin of measure.wgsl.

use super::walk::{GROUP_SHIFT, Grid, Row, load, tally};
use crate::lattice::kernel::Counts;
use fearless_simd::{Level, dispatch, prelude::*};
use std::ops::Range;

pub(super) struct Measure<'a> {
    pub grid: &'a Grid,
    pub colours: [&'a [u32]; 2],
    /// Those of colour 1.
    pub bonds: &'a [u32],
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
        let (layout, places) = (&self.grid.layout, self.grid.places.as_slice());
        let (members, member_mask, zero) = (
            layout.members,
            layout.member_mask(),
            S::u32s::splat(simd, 0),
        );
        // A large lattice keeps one running sum. Small ones change chain from vector to vector.
        let single = members == 1 && counts.len() == 1;
        for upper in layout.rows_of(tile..tile + 1).step_by(2) {
            // Every bond has exactly one end of colour 1.
            let rows = [upper, upper + 1]
                .map(|row| Row::<S, CUBIC, OPEN>::new(simd, self.grid, self.colours[0], 1, row));
            let mut running = [zero; 3];
            for word in words.clone().step_by(S::u32s::LEN) {
                let places = load(simd, places, word);
                let planes = [
                    self.planes(simd, &rows[0], word, places),
                    self.planes(simd, &rows[1], word, places),
                ];
                if single && word + S::u32s::LEN <= words.end {
                    running = add_bits(add_bits(running, planes[0], !0), planes[1], !0);
                    continue;
                }
                for member in 0..members {
                    let mask = member_mask << member;
                    self.deliver::<S>(
                        word,
                        add_bits(add_bits([zero; 3], planes[0], mask), planes[1], mask),
                        member,
                        counts,
                    );
                }
            }
            if single {
                counts[0].add(&as_counts([
                    running[0].reduce_sum(),
                    running[1].reduce_sum(),
                    running[2].reduce_sum(),
                ]));
            }
        }
    }

    /// The up spins of each colour, then the ones, twos and fours of each site's unsatisfied bonds.
    #[inline(always)]
    fn planes<S: Simd, const CUBIC: bool, const OPEN: bool>(
        &self,
        simd: S,
        row: &Row<S, CUBIC, OPEN>,
        word: usize,
        places: S::u32s,
    ) -> [S::u32s; 5] {
        let own = load(simd, self.colours[1], row.start + word);
        let neighbours = row.neighbours(word, places);
        let (sites, other_sites) = (
            row.sites(places, neighbours.odd_x),
            row.sites(places, !neighbours.odd_x),
        );
        let mut unlike = if self.bonds.is_empty() {
            neighbours.words
        } else {
            row.signed(neighbours.words, self.bonds, word)
        };
        for (word, present) in
            unlike
                .iter_mut()
                .zip(neighbours.present)
                .take(if CUBIC { 6 } else { 4 })
        {
            *word = (*word ^ own) & present;
        }
        let unlike = tally(unlike);
        [
            neighbours.words[0] & other_sites,
            own & sites,
            unlike.ones & sites,
            unlike.twos & sites,
            unlike.fours & sites,
        ]
    }

    /// Hands each lane's sums over two rows to its chain. Lanes past the last group are padding.
    #[inline(always)]
    fn deliver<S: Simd>(
        &self,
        word: usize,
        sums: [S::u32s; 3],
        member: usize,
        counts: &mut [Counts],
    ) {
        let places = &self.grid.places[word..word + S::u32s::LEN];
        let chain =
            |place: u32| (place >> GROUP_SHIFT) as usize * self.grid.layout.members + member;
        if chain(places[0]) == chain(places[S::u32s::LEN - 1]) {
            let up = (sums[0] | (sums[1] << 16)).reduce_sum();
            counts[chain(places[0])].add(&as_counts([up & 0xFFFF, up >> 16, sums[2].reduce_sum()]));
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
fn as_counts(sums: [u32; 3]) -> Counts {
    Counts {
        up: [sums[0].into(), sums[1].into()],
        energy: sums[2].into(),
    }
}

#[inline(always)]
fn add_bits<S: Simd, V: SimdInt<S, Element = u32>>(
    sums: [V; 3],
    planes: [V; 5],
    mask: u32,
) -> [V; 3] {
    let unlike = (planes[2] & mask).count_ones()
        + ((planes[3] & mask).count_ones() << 1)
        + ((planes[4] & mask).count_ones() << 2);
    [
        sums[0] + (planes[0] & mask).count_ones(),
        sums[1] + (planes[1] & mask).count_ones(),
        sums[2] + unlike,
    ]
}
