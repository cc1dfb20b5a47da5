//! The cells of a text file, row by row, before it is known which rows are data.

use crate::files::input::number::is_number;
use crate::files::input::separator::Separator;
use csv::StringRecord;
use std::collections::BTreeMap;
use std::ops::Range;

/// What a typical row looks like is learnt from at most this many rows, spread over the file.
const SAMPLE_ROWS: usize = 64;

/// Cells that stand for a missing number. They count as numbers when rows are told apart, so that
/// their row is taken for neither a title nor a comment.
pub(super) const MISSING_VALUES: &[&str] = &[
    "NA", "N/A", "n/a", "null", "NULL", "None", "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!",
    "#REF!", "#VALUE!", "#SPILL!",
];

pub(super) struct Grid {
    /// Every cell of the file, end to end.
    cells: StringRecord,
    /// The rows that have not been set aside as titles, comments or headers.
    pub rows: Vec<Span>,
}

/// Where one row is. It has at least one cell, and its last cell is not empty.
#[derive(Clone)]
pub(super) struct Span {
    /// The row's line in the file, counted from 1.
    pub line: usize,
    /// The indices of the row's cells in the grid.
    pub cells: Range<usize>,
}

impl Span {
    pub fn width(&self) -> usize {
        self.cells.len()
    }
}

/// How many of a row's cells hold numbers, and how many hold other text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CellCounts {
    pub numbers: usize,
    pub words: usize,
}

impl Grid {
    /// Splits the text, leaving out empty rows and the empty cells at the end of a row.
    pub fn new(text: &str, separator: Separator) -> Self {
        let mut cells = StringRecord::new();
        let mut rows = Vec::new();
        separator.split(text, |line, row| {
            let empty_at_end = row.iter().rev().take_while(|cell| cell.is_empty()).count();
            let width = row.len() - empty_at_end;
            if width > 0 {
                let start = cells.len();
                cells.extend(row.iter().take(width));
                rows.push(Span {
                    line,
                    cells: start..start + width,
                });
            }
        });
        Self { cells, rows }
    }

    pub fn cell(&self, index: usize) -> &str {
        &self.cells[index]
    }

    pub fn cells(&self, row: &Span) -> impl Iterator<Item = &str> {
        row.cells.clone().map(|index| self.cell(index))
    }

    pub fn first_cell(&self, row: &Span) -> &str {
        self.cell(row.cells.start)
    }

    pub fn last_cell(&self, row: &Span) -> &str {
        self.cell(row.cells.end - 1)
    }

    pub fn counts(&self, row: &Span) -> CellCounts {
        let mut counts = CellCounts {
            numbers: 0,
            words: 0,
        };
        for cell in self.cells(row) {
            if is_number(cell) || MISSING_VALUES.contains(&cell) {
                counts.numbers += 1;
            } else if !cell.is_empty() {
                counts.words += 1;
            }
        }
        counts
    }

    /// The commonest counts among the rows that hold a number, if any does. A tie goes to the
    /// greater counts.
    pub fn typical_counts(&self) -> Option<CellCounts> {
        let mut votes = BTreeMap::<CellCounts, usize>::new();
        let stride = self.rows.len() / SAMPLE_ROWS + 1;
        for row in self.rows.iter().rev().step_by(stride) {
            let counts = self.counts(row);
            if counts.numbers > 0 {
                *votes.entry(counts).or_default() += 1;
            }
        }
        let (winner, _) = votes.into_iter().max_by_key(|&(_, votes)| votes)?;
        Some(winner)
    }

    /// Drops a last row that says only "EOF", as in TSPLIB's files.
    pub fn drop_end_marker(&mut self) {
        if let Some(last) = self.rows.last()
            && last.width() == 1
            && self.first_cell(last) == "EOF"
        {
            self.rows.pop();
        }
    }
}
