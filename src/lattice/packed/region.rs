//! Boxes of words, in which spins and bonds move between the host and a backend.

use std::ops::Range;

/// Some rows of some groups of one array. The host holds a region as `[row][group][plane]`, where
/// `plane` is the number of words in one row of one group.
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
    pub const EMPTY: Self = Self {
        groups: 0..0,
        rows: 0..0,
    };

    pub fn words(&self, plane: usize) -> usize {
        self.rows.len() * self.row_words(plane)
    }

    /// The words in one row of all the region's groups.
    pub fn row_words(&self, plane: usize) -> usize {
        self.groups.len() * plane
    }

    /// The index of the word at which one row of one group starts.
    pub fn index(&self, row: usize, group: usize, plane: usize) -> usize {
        self.strided_index(row, group, plane, self.row_words(plane))
    }

    /// The runs of words that this region shares with an array that holds the region `held`, with
    /// its rows `stride` words apart.
    pub fn overlaps(
        &self,
        held: &Self,
        plane: usize,
        stride: usize,
    ) -> impl Iterator<Item = Overlap> {
        let groups = intersection(&self.groups, &held.groups);
        let rows = if groups.is_empty() {
            0..0
        } else {
            intersection(&self.rows, &held.rows)
        };
        let row_words = groups.len() * plane;
        // Where both hold whole rows end to end, all the rows are one run.
        let is_contiguous = self.groups == held.groups && stride == row_words;
        let run_rows = if is_contiguous { rows.len().max(1) } else { 1 };
        let run_words = run_rows * row_words;

        rows.step_by(run_rows).map(move |row| {
            let in_region = self.index(row, groups.start, plane);
            let in_array = held.strided_index(row, groups.start, plane, stride);
            Overlap {
                in_region: in_region..in_region + run_words,
                in_array: in_array..in_array + run_words,
            }
        })
    }

    fn strided_index(&self, row: usize, group: usize, plane: usize, stride: usize) -> usize {
        (row - self.rows.start) * stride + (group - self.groups.start) * plane
    }
}

fn intersection(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Cuts a range into consecutive pieces of one length. The last may be shorter.
pub(super) fn split_range(all: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    let end = all.end;
    all.step_by(length)
        .map(move |start| start..end.min(start + length))
}
