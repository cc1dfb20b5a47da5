//! Tells a table's data from comments, and from the titles and headers above it.
//!
//! A row that merely looks damaged stays with the data, to be refused by its line. Dropping it
//! would change the result in silence.

use super::grid::{CellCounts, Grid, MISSING_VALUES, Span};

/// Takes the rows above the data out of the grid, and returns them. Comments among the data are
/// dropped. `typical` describes a row of data, which needs `least_columns` numbers.
pub(super) fn take_preamble(
    grid: &mut Grid,
    typical: CellCounts,
    least_columns: usize,
) -> Vec<Span> {
    let classifier = Classifier {
        grid,
        typical,
        least_columns,
    };
    let preamble_rows = (0..grid.rows.len())
        .take_while(|&index| classifier.is_preamble(index))
        .count();
    let (preamble, rest) = grid.rows.split_at(preamble_rows);
    let preamble = preamble.to_vec();
    grid.rows = rest
        .iter()
        .filter(|row| !classifier.is_comment(row))
        .cloned()
        .collect();
    preamble
}

struct Classifier<'a> {
    grid: &'a Grid,
    typical: CellCounts,
    least_columns: usize,
}

impl Classifier<'_> {
    /// Whether a row is no data, given that no row above it is.
    fn is_preamble(&self, index: usize) -> bool {
        let row = &self.grid.rows[index];
        let counts = self.grid.counts(row);
        let is_title =
            counts.numbers < self.typical.numbers && counts.words > self.typical.words + 1;
        // Excel's hint looks like "sep=;".
        let names_separator = self.grid.first_cell(row).starts_with("sep=");
        counts.numbers == 0
            || is_title
            || names_separator
            || self.is_row_count(index)
            || (index == 0 && self.starts_with_column_numbers())
            || self.is_comment(row)
    }

    /// Whether a row is a comment or the fence of a Markdown code block.
    fn is_comment(&self, row: &Span) -> bool {
        let first = self.grid.first_cell(row);
        if first.starts_with("```") {
            return true;
        }
        if !first.starts_with('#') || MISSING_VALUES.contains(&first) {
            return false;
        }
        // In a table that has names, a row with enough numbers may have a name such as "#12".
        let could_be_named_row = first != "#"
            && self.typical.words > 0
            && self.grid.counts(row).numbers >= self.least_columns;
        !could_be_named_row
    }

    /// Whether a row of a wider table holds only the number of rows below it.
    fn is_row_count(&self, index: usize) -> bool {
        let row = &self.grid.rows[index];
        let rows_below = self.grid.rows.len() - index - 1;
        self.typical.numbers > 1
            && row.width() == 1
            && self.grid.first_cell(row).parse() == Ok(rows_below)
    }

    /// Whether the first row is 0, 1, 2 and so on above nothing but floats. That is how pandas
    /// heads columns that have no names.
    fn starts_with_column_numbers(&self) -> bool {
        let grid = self.grid;
        let Some((first, rest)) = grid.rows.split_first() else {
            return false;
        };
        let counts_up = grid
            .cells(first)
            .enumerate()
            .all(|(column, cell)| cell == column.to_string());
        let holds_floats = |row: &Span| grid.cells(row).all(|cell| cell.contains('.'));
        first.width() > 1 && counts_up && !rest.is_empty() && rest.iter().all(holds_floats)
    }
}
