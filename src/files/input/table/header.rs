//! Finds a table's columns, and its header among the rows above the data.

use super::grid::{Grid, Span};
use crate::files::input::separator::Separator;
use std::collections::HashSet;
use std::ops::Range;

pub(super) struct Columns {
    /// The places in a row that the table's columns have. Columns on the left that are empty
    /// throughout are left out.
    pub range: Range<usize>,
    /// The heading of each column, if the table has a header.
    pub headings: Option<Vec<String>>,
}

/// A row of the preamble that could be the header.
struct Candidate {
    /// The row's index in the preamble.
    index: usize,
    headings: Vec<String>,
}

/// Finds the columns of the grid's rows. The header is the last row of the preamble that is as wide
/// as the data. If there is one, rows below it return to the grid, and its repeats leave the grid.
pub(super) fn find_columns(grid: &mut Grid, preamble: &[Span], separator: Separator) -> Columns {
    let indent = common_indent(grid);
    let width = median_width(grid);

    let mut candidates = Vec::new();
    for (index, row) in preamble.iter().enumerate() {
        if let Some(mut headings) = read_as_header(grid, row, width, separator) {
            headings.drain(..indent);
            candidates.push(Candidate { index, headings });
        }
    }
    // Units under the headings tend to repeat, as headings do not. Of equals, the last is taken.
    let header = candidates
        .into_iter()
        .max_by_key(|candidate| are_distinct(&candidate.headings));
    let Some(Candidate { index, headings }) = header else {
        return Columns {
            range: indent..width,
            headings: None,
        };
    };

    // What stands below the header is data, however little it looks so.
    let below_header = preamble[index + 1..]
        .iter()
        .filter(|row| !is_decoration(grid, row));
    // Exports that are joined, or printed in pages, repeat the header.
    let repeats_header = |row: &Span| grid.cells(row).skip(indent).eq(&headings);
    grid.rows = below_header
        .chain(&grid.rows)
        .filter(|row| !repeats_header(row))
        .cloned()
        .collect();

    Columns {
        range: indent..indent + headings.len(),
        headings: Some(headings),
    }
}

/// The number of cells that are empty at the start of every row.
fn common_indent(grid: &Grid) -> usize {
    let indent = |row: &Span| grid.cells(row).take_while(|cell| cell.is_empty()).count();
    grid.rows.iter().map(indent).min().unwrap_or(0)
}

fn median_width(grid: &Grid) -> usize {
    let mut widths: Vec<usize> = grid.rows.iter().map(Span::width).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}

/// Reads a row as the headings of data that is `width` cells wide, if it can be that.
fn read_as_header(
    grid: &Grid,
    row: &Span,
    width: usize,
    separator: Separator,
) -> Option<Vec<String>> {
    let by_blanks = separator == Separator::Blanks;
    let mut headings: Vec<String> = grid.cells(row).map(String::from).collect();

    // NumPy writes its header as a comment: "# x y" or "# x,y".
    if by_blanks && headings[0] == "#" && headings.len() > width {
        headings.remove(0);
    } else if headings[0].len() > 1 {
        headings[0] = headings[0].trim_start_matches(['#', ' ']).into();
    }
    // R leaves out the heading of the column of row names.
    if by_blanks && headings.len() + 1 == width && width > 2 {
        headings.insert(0, String::new());
    }

    // A header may name columns that most rows leave empty, but with blanks that is just a title.
    let fits = if by_blanks {
        headings.len() == width
    } else {
        headings.len() >= width
    };
    let is_rule = headings
        .iter()
        .all(|heading| heading.chars().all(|letter| "-=:".contains(letter)));
    (fits && !is_rule).then_some(headings)
}

fn are_distinct(headings: &[String]) -> bool {
    let distinct: HashSet<&String> = headings.iter().collect();
    distinct.len() == headings.len()
}

/// Whether a row is a comment, a code fence or a rule of punctuation.
fn is_decoration(grid: &Grid, row: &Span) -> bool {
    let has_content = grid
        .cells(row)
        .any(|cell| cell.contains(char::is_alphanumeric));
    grid.first_cell(row).starts_with(['#', '`']) || !has_content
}
