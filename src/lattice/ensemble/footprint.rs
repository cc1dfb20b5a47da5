//! The memory that ensembles will take, so that a job that cannot fit is refused before it starts.
//!
//! Kernels check their own arrays as they allocate them. That misses the averages, which grow as a
//! run goes on, and the sum of many small ensembles.

use crate::lattice::averages::Averages;
use crate::lattice::model::Model;
use crate::{Result, Rule, memory};
use std::ops::Range;

/// What a rung holds however small it is: its kernels' tables, a batch's counts and its results.
const RUNG_BYTES: u128 = 16 << 10;
/// A chain's counts, its latest measurement, and its place on a ladder.
const CHAIN_BYTES: u128 = 96;
/// The chains that share a word, where a packed lattice is too short to fill it.
const PACKED_LANES: u128 = 32;
/// A site kernel's masks take about this much for each site.
const STENCIL_BYTES_PER_SITE: u128 = 1;
/// Averages are held this many times more while they are encoded: a clone, and its growing bytes.
const COPIES_TO_SAVE: u128 = 3;
/// The text of a part, and the JSON that holds that, take as much as this many copies more.
const COPIES_AS_TEXT: u128 = 3;

/// The size of an ensemble that is yet to be made.
pub(crate) struct Footprint<'a> {
    pub model: &'a Model,
    pub rule: Rule,
    pub chains: Range<u32>,
    pub rungs: usize,
    /// The most measurements that are averaged, if there is a limit.
    pub measurements: Option<u64>,
    /// Whether the spins and their bonds are in the host's memory, and not a GPU's.
    pub is_on_host: bool,
}

impl Footprint<'_> {
    /// About the most bytes that the ensemble takes while it runs.
    pub fn bytes(&self) -> u128 {
        let mut per_rung = RUNG_BYTES + CHAIN_BYTES * self.chains.len() as u128;
        if self.is_on_host {
            per_rung += self.kernel_bytes();
        }
        per_rung * self.rungs as u128 + self.averages_bytes()
    }

    /// The further bytes that it takes to report the sums of the coldest rung as a part.
    pub fn part_bytes(&self) -> u128 {
        (COPIES_TO_SAVE + COPIES_AS_TEXT) * self.averages_bytes() / self.rungs as u128
    }

    fn averages_bytes(&self) -> u128 {
        Averages::most_bytes(self.model, &self.chains, self.measurements) * self.rungs as u128
    }

    /// The spins and the disorder of one rung.
    fn kernel_bytes(&self) -> u128 {
        let model = self.model;
        let sites = u128::from(model.size.spins());
        let chains = self.chains.len() as u128;
        let neighbours = 2 * model.directions().len() as u128;
        let is_disordered = model.disorder.is_present();
        // Overlaps and swaps fetch a copy of the spins.
        let copies = if is_disordered || self.rungs > 1 {
            2
        } else {
            1
        };

        if model.is_packed(self.rule) {
            let bonds = if is_disordered { neighbours } else { 0 };
            let least_bits = PACKED_LANES * model.size.width as u128;
            return (copies + bonds) * (sites * chains).max(least_bits) / 8;
        }
        let mut bytes = STENCIL_BYTES_PER_SITE * sites + copies * chains * sites.div_ceil(8);
        if is_disordered {
            let samples = model.disorder.samples_of(&self.chains).len() as u128;
            let weights = (neighbours + 1) * sites.next_multiple_of(u32::BITS.into());
            bytes += samples * weights * size_of::<i32>() as u128;
        }
        bytes
    }
}

/// Checks that there is room to save averages that take so many bytes now.
pub(crate) fn check_room_to_save(averages_bytes: u128) -> Result<()> {
    memory::ensure_fits(COPIES_TO_SAVE * averages_bytes, "saving the averages")
}
