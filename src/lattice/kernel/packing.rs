//! Compares and exchanges chains in a kernel's own words, without unpacking them.

use fearless_simd::{Level, dispatch};
use std::ops::Range;

/// How a kernel's own words hold the chains:
///
/// ```text
/// word = [sheet][group][place in plane]
/// ```
///
/// A *group* is the chains that share a word, which are its *members*. Groups are numbered from
/// chain 0, and the words start with the first group that runs.
pub(crate) struct Packing {
    /// The number of chains in a word.
    pub members: usize,
    /// The number of consecutive words that a group has in each sheet.
    pub plane: usize,
    /// By sheet and place in the plane, the bits that are sites of member 0. Each further member
    /// lies one bit higher.
    pub sites: Vec<u32>,
}

/// One group's part of one sheet.
struct Plane<'a> {
    /// The index of its first word.
    start: usize,
    /// For each of its words, the bits that are sites of member 0.
    sites: &'a [u32],
}

impl Packing {
    /// For each consecutive pair of chains, counts the sites at which the two differ.
    pub fn pair_distances(&self, level: Level, words: &[u32], chains: &Range<u32>) -> Vec<u64> {
        let first = chains.start as usize % self.members;
        (first..first + chains.len())
            .step_by(2)
            .map(|chain| dispatch!(level, _ => self.distance_to_next(words, chain)))
            .collect()
    }

    /// Exchanges one chain's spins between two lattices. `chain` counts from the first group's
    /// member 0.
    #[inline(always)]
    pub fn swap(&self, first: &mut [u32], second: &mut [u32], chain: usize) {
        let member = chain % self.members;
        for Plane { start, sites } in self.planes(first.len(), chain) {
            let pairs = first[start..].iter_mut().zip(&mut second[start..]);
            for ((a, b), sites) in pairs.zip(sites) {
                let differing = (*a ^ *b) & (sites << member);
                *a ^= differing;
                *b ^= differing;
            }
        }
    }

    /// The Hamming distance between an even chain and the one after it.
    #[inline(always)]
    fn distance_to_next(&self, words: &[u32], chain: usize) -> u64 {
        // The two chains share their words, unless each word holds only one chain.
        let words_apart = if self.members == 1 { self.plane } else { 0 };
        let own_member = chain % self.members;
        let next_member = (chain + 1) % self.members;

        let mut distance = 0;
        for Plane { start, sites } in self.planes(words.len(), chain) {
            let pairs = words[start..].iter().zip(&words[start + words_apart..]);
            for ((own, next), sites) in pairs.zip(sites) {
                let differing = ((own >> own_member) ^ (next >> next_member)) & sites;
                distance += u64::from(differing.count_ones());
            }
        }
        distance
    }

    /// The planes of a chain's group, one for each sheet.
    #[inline(always)]
    fn planes(&self, total_words: usize, chain: usize) -> impl Iterator<Item = Plane<'_>> {
        let sheets = self.sites.len() / self.plane;
        let group = chain / self.members;
        let starts = (group * self.plane..).step_by(total_words / sheets);
        starts
            .zip(self.sites.chunks(self.plane))
            .map(|(start, sites)| Plane { start, sites })
    }
}
