//! What the CPU and GPU backends both offer.

use super::thresholds::Thresholds;
use crate::Result;
use crate::lattice::kernel::Counts;
use crate::random::Key;
use std::ops::Range;

/// A sweep, a measurement, or the one and then the other.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub key: Key,
    /// Which of the batch's thresholds to sweep with, if any.
    pub thresholds: Option<usize>,
    pub measure: bool,
}

/// The arrays after the two colours hold the signs of bonds, a set bit for -1: for each colour, one for
/// each of the neighbours that a walk gathers, in that order.
pub(super) const COLOURS: usize = 2;

/// A box of one array's words, which the host holds as `[row][group][plane]`.
#[derive(Clone, PartialEq)]
pub(super) struct Region {
    pub groups: Range<usize>,
    pub rows: Range<usize>,
}

/// Consecutive words that a region shares with a backend's array.
pub(super) struct Overlap {
    pub in_region: Range<usize>,
    pub in_array: Range<usize>,
}

impl Region {
    pub fn words(&self, plane: usize) -> usize {
        self.rows.len() * self.groups.len() * plane
    }

    /// Where a group's plane starts in a row.
    pub fn index(&self, row: usize, group: usize, plane: usize) -> usize {
        ((row - self.rows.start) * self.groups.len() + group - self.groups.start) * plane
    }

    /// The words shared with an array that holds `held`, its rows `stride` words apart.
    pub fn overlaps(
        &self,
        held: &Self,
        plane: usize,
        stride: usize,
    ) -> impl Iterator<Item = Overlap> {
        let groups = self.groups.start.max(held.groups.start)..self.groups.end.min(held.groups.end);
        let rows = self.rows.start.max(held.rows.start)..self.rows.end.min(held.rows.end);
        // Where both hold whole rows end to end, all the rows are one run.
        let run = if self.groups == held.groups && stride == groups.len() * plane {
            rows.len().max(1)
        } else {
            1
        };
        (if groups.is_empty() { 0..0 } else { rows })
            .step_by(run)
            .map(move |row| {
                let span = |of: &Self, stride: usize| {
                    let start =
                        (row - of.rows.start) * stride + (groups.start - of.groups.start) * plane;
                    start..start + run * groups.len() * plane
                };
                Overlap {
                    in_region: span(self, self.groups.len() * plane),
                    in_array: span(held, stride),
                }
            })
    }
}

pub(super) trait Backend: Send {
    fn store(&mut self, region: &Region, array: usize, words: &[u32]) -> Result<()>;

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
