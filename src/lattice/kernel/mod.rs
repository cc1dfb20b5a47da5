//! What both kinds of kernel offer a lattice: `packed` for plain checkerboards, and `sites` for all else.

pub(crate) mod bits;
pub(crate) mod readback;

use crate::Result;
use crate::lattice::kernel::bits::Bits;
use crate::random::Key;
use fearless_simd::{Level, dispatch};
use std::ops::Range;

/// A sweep, a measurement, or the one and then the other.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub key: Key,
    /// Of the sweep, if there is one.
    pub temperature: Option<f64>,
    pub measure: bool,
}

/// One chain's integer sums. On the GPU each is a low and a high word.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Counts {
    /// Up spins with x + y + z even and odd.
    pub up: [u64; 2],
    /// In the units of the kernel's [`Gauge`].
    pub energy: i64,
}

impl Counts {
    pub fn add(&mut self, more: &Self) {
        self.up = [self.up[0] + more.up[0], self.up[1] + more.up[1]];
        self.energy += more.energy;
    }
}

/// A chain's energy is `unit * (counts.energy - zero) - field * (sum of the spins)`.
#[derive(Clone, Copy)]
pub(crate) struct Gauge {
    pub unit: f64,
    pub zero: f64,
    pub field: f64,
}

/// How a kernel's own words, `[sheet][group][plane]`, hold the chains. Groups are numbered from chain 0.
pub(crate) struct Packing {
    /// Chains in a word.
    pub members: usize,
    pub plane: usize,
    /// By sheet and place in the plane, the bits that are sites of member 0. Each next member's are one higher.
    pub sites: Vec<u32>,
}

impl Packing {
    /// For each sheet, where a chain's plane starts and which bits are its sites as member 0. Chains count from the first group's.
    #[inline(always)]
    fn planes(&self, words: usize, chain: usize) -> impl Iterator<Item = (usize, &[u32])> {
        let sheet = words / (self.sites.len() / self.plane);
        (chain / self.members * self.plane..)
            .step_by(sheet)
            .zip(self.sites.chunks(self.plane))
    }

    /// For each two of the chains, the sites at which they differ.
    pub fn unlike(&self, level: Level, words: &[u32], chains: &Range<u32>) -> Vec<u64> {
        let first = chains.start as usize % self.members;
        let count = |chain: usize| {
            let (apart, own, next) = (
                if self.members == 1 { self.plane } else { 0 },
                chain % self.members,
                (chain + 1) % self.members,
            );
            let mut sum = 0;
            dispatch!(level, _ => for (start, sites) in self.planes(words.len(), chain) {
            for ((a, b), sites) in words[start..].iter().zip(&words[start + apart..]).zip(sites) {
            sum += u64::from((((a >> own) ^ (b >> next)) & sites).count_ones());
            }
            });
            sum
        };
        (first..first + chains.len())
            .step_by(2)
            .map(count)
            .collect()
    }

    /// Exchanges one chain's spins between two lattices.
    #[inline(always)]
    pub fn swap(&self, first: &mut [u32], second: &mut [u32], chain: usize) {
        let member = chain % self.members;
        for (start, sites) in self.planes(first.len(), chain) {
            for ((a, b), sites) in first[start..]
                .iter_mut()
                .zip(&mut second[start..])
                .zip(sites)
            {
                let differing = (*a ^ *b) & (sites << member);
                (*a, *b) = (*a ^ differing, *b ^ differing);
            }
        }
    }
}

pub(crate) trait Rows {
    /// The spins along x, +1 and -1.
    fn row(&mut self, chain: u32, y: usize, z: usize) -> Result<&[i8]>;
}

pub(crate) trait Kernels: Send {
    /// Chains in a word. Counts come for all members of every group that runs.
    fn members(&self) -> usize;

    fn gauge(&self) -> Gauge;

    /// The most steps in one batch.
    fn batch_limit(&self) -> usize;

    /// Starts a batch, and appends the counts of whatever batches have finished, measurement by measurement.
    fn advance(&mut self, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()>;

    /// Waits for all batches, and appends their counts.
    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()>;

    /// Every spin by a fair coin.
    fn randomize(&mut self, key: Key) -> Result<()>;

    /// Gives sites with even x + y + z each chain's sign, and the rest the same or, if `staggered`, the other.
    fn fill(&mut self, is_up: &dyn Fn(u32) -> bool, staggered: bool) -> Result<()>;

    fn load(&mut self, bits: &Bits) -> Result<()>;

    fn rows(&self) -> Result<Box<dyn Rows + '_>>;

    fn packing(&self) -> Packing;

    /// All spins, as the [`Packing`] says.
    fn words(&self) -> Result<Vec<u32>>;

    fn set_words(&mut self, words: &[u32]) -> Result<()>;
}

/// Measurements in one batch that keep their counts within a few megabytes.
pub(crate) fn measurements_that_fit(chains: usize) -> usize {
    ((1 << 17) / chains).max(1)
}
