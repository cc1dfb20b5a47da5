//! The interface that the CPU and GPU backends of the packed kernels both implement.

use super::region::Region;
use super::thresholds::Thresholds;
use crate::Result;
use crate::lattice::kernel::Counts;
use crate::random::Key;

/// A sweep, a measurement, or a sweep followed by a measurement.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub key: Key,
    /// The index of the sweep's thresholds among the batch's, or `None` for no sweep.
    pub thresholds: Option<usize>,
    pub measure: bool,
}

/// One of a backend's arrays. All have the layout of one colour's spins.
#[derive(Clone, Copy)]
pub(super) enum Array {
    /// The spins of one colour, with a set bit for +1.
    Spins { colour: usize },
    /// The signs of the bonds from the sites of one colour to one of their neighbours, with a set
    /// bit for -1. `layout::neighbour` numbers the neighbours.
    Bonds { colour: usize, neighbour: usize },
}

pub(super) trait Backend: Send {
    /// Writes a region of an array.
    fn store(&mut self, region: &Region, array: Array, words: &[u32]) -> Result<()>;

    /// Reads a region of one colour's spins.
    fn fetch(&self, region: &Region, colour: usize, words: &mut [u32]) -> Result<()>;

    /// The most steps in one batch.
    fn batch_limit(&self) -> usize;

    /// Starts a batch, and appends the counts of whatever batches have finished: for each
    /// measurement in turn, those of every member of every group.
    fn advance(
        &mut self,
        steps: &[Step],
        thresholds: &[Thresholds],
        counts: &mut Vec<Counts>,
    ) -> Result<()>;

    /// Waits for all batches, and appends their counts.
    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()>;
}
