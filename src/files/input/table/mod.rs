//! The one way to read a table: any separator, with or without a header, titles and empty rows.
//!
//! The text is split into a grid of cells. The preamble of titles and comments is set aside, the
//! header is picked from it, and the rest decides the decimal mark. Cells stay text until a
//! [`Row`] is asked for a number, so that an error can name its line and column.

mod grid;
mod header;
mod preamble;

use super::number::{Decimal, is_number};
use super::separator::Separator;
use super::text::read_text;
use crate::text::excerpt;
use crate::{Error, Result};
use grid::{Grid, Span};
use header::{Columns, find_columns};
use preamble::take_preamble;
use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The labels of a last row that sums the others, as [`plain_heading`] spells them.
const TOTAL_LABELS: &[&str] = &["total", "totals", "sum", "grandtotal"];
/// The share by which a total may differ from its column's sum, since printed numbers are rounded.
const TOTAL_TOLERANCE: f64 = 1e-3;
/// An `f64` holds every whole number below this exactly.
const MAX_WHOLE: f64 = 1e15;

pub(crate) struct Table {
    path: PathBuf,
    /// The cells, and the rows that hold data.
    grid: Grid,
    columns: Columns,
    /// The decimal mark, or `None` where no cell shows whether 1,234 is a fraction or a thousand.
    decimal: Option<Decimal>,
}

impl Table {
    /// Reads a table that has at least one row, of at least `least_columns` numbers.
    pub fn read(path: &Path, least_columns: usize) -> Result<Self> {
        Self::parse(path, &read_text(path)?, least_columns)
    }

    /// Parses a table of any width, whose header tells whether commas separate or mark decimals.
    pub fn with_header(path: &Path, text: &str) -> Result<Self> {
        if let Ok(table) = Self::parse(path, text, 0)
            && table.header().is_some()
        {
            return Ok(table);
        }
        // No header fits the cells between the commas, so they may be one column's decimal marks.
        let table = Self::parse(path, text, 1)?;
        if table.header().is_none() {
            return Err(Error::in_file(path, "needs a header, to name its columns"));
        }
        Ok(table)
    }

    /// Parses text as [`Self::read`] does a file. `path` serves only to name it in errors.
    pub fn parse(path: &Path, text: &str, least_columns: usize) -> Result<Self> {
        let no_numbers = || Error::in_file(path, "holds no rows of numbers");

        let separator = Separator::find(text, least_columns);
        let mut grid = Grid::new(text, separator);
        // An open quote swallows the rest of the file into the last cell.
        if let Some(last) = grid.rows.last()
            && grid.last_cell(last).contains('\n')
            && text.matches('"').count() % 2 == 1
        {
            return Err(Error::at_line(path, last.line, "a quote is never closed"));
        }
        grid.drop_end_marker();

        let typical = grid.typical_counts().ok_or_else(no_numbers)?;
        let preamble = take_preamble(&mut grid, typical, least_columns);
        let columns = find_columns(&mut grid, &preamble, separator);
        if grid.rows.is_empty() {
            return Err(no_numbers());
        }

        let decimal = find_decimal(&grid, separator);
        let mut table = Self {
            path: path.into(),
            grid,
            columns,
            decimal,
        };
        if table.ends_in_totals() {
            table.grid.rows.pop();
        }
        Ok(table)
    }

    /// Whether the last row sums the others. A place may be called Total, so a label is not
    /// enough: some column must add up too.
    fn ends_in_totals(&self) -> bool {
        let rows_above = self.height() - 1;
        let last = self.row(rows_above);
        let is_label = |column| is_total_label(last.text(column));
        let is_sum = |column| {
            let above = self.rows().take(rows_above);
            let numbers = above.filter_map(|row| row.number(column).ok());
            last.number(column)
                .is_ok_and(|total| adds_up(total, numbers))
        };
        rows_above >= 2 && (0..self.width()).any(is_label) && (0..self.width()).any(is_sum)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn width(&self) -> usize {
        self.columns.range.len()
    }

    /// The number of rows of data.
    pub fn height(&self) -> usize {
        self.grid.rows.len()
    }

    pub fn header(&self) -> Option<&[String]> {
        self.columns.headings.as_deref()
    }

    /// Finds a column by its heading. The `names` are tried in order, and are spelt as
    /// [`plain_heading`] spells a heading.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let headings: Vec<String> = self
            .header()?
            .iter()
            .map(|heading| plain_heading(heading))
            .collect();
        names
            .iter()
            .find_map(|name| headings.iter().position(|heading| heading == name))
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        Row {
            table: self,
            span: &self.grid.rows[index],
        }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.grid.rows.iter().map(|span| Row { table: self, span })
    }

    /// Reads a cell by the table's decimal mark, or by a point where that is unknown.
    fn parse_number(&self, cell: &str) -> Option<f64> {
        self.decimal.unwrap_or(Decimal::Point).parse(cell)
    }
}

/// Finds the decimal mark of the data, unless its cells leave that open.
fn find_decimal(grid: &Grid, separator: Separator) -> Option<Decimal> {
    let cells = || grid.rows.iter().flat_map(|row| grid.cells(row));
    let proved_by_a_cell = || cells().find_map(Decimal::proved_by);
    // Semicolons are what spreadsheets use where the comma is the decimal mark.
    let by_semicolons = separator == Separator::Mark(b';');

    let has_comma = |cell: &str| cell.contains(',') && is_number(cell);
    if cells().any(has_comma) {
        let presumed = by_semicolons.then_some(Decimal::Comma);
        return proved_by_a_cell().or(presumed);
    }
    let has_grouping_dots = |cell: &str| cell.matches('.').count() > 1 && is_number(cell);
    if by_semicolons && cells().any(has_grouping_dots) {
        return proved_by_a_cell();
    }
    Some(Decimal::Point)
}

/// One row of a table's data. Its columns are counted from 0.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    table: &'a Table,
    span: &'a Span,
}

impl<'a> Row<'a> {
    /// The row's line in the file, counted from 1.
    pub fn line(self) -> usize {
        self.span.line
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(self) -> usize {
        self.span
            .width()
            .saturating_sub(self.table.columns.range.start)
    }

    /// The text of a cell, which is empty beyond the end of the row.
    pub fn text(self, column: usize) -> &'a str {
        let index = self.span.cells.start + self.table.columns.range.start + column;
        if self.span.cells.contains(&index) {
            self.table.grid.cell(index)
        } else {
            ""
        }
    }

    /// The text of a cell, with a number's decimal comma or grouping made plain. Dots alone may be
    /// part of a code, and count as grouping only in a column that `is_numeric`.
    pub fn plain(self, column: usize, is_numeric: bool) -> Cow<'a, str> {
        let cell = self.text(column);
        if let Some(decimal) = self.table.decimal
            && (is_numeric || cell.contains(','))
            && let Some(number) = decimal.parse(cell)
            && cell.parse() != Ok(number)
        {
            return Cow::Owned(number.to_string());
        }
        Cow::Borrowed(cell)
    }

    /// Reads a whole number in any spelling, such as 12.0 or 1.2e1.
    pub fn whole(self, column: usize) -> Option<i64> {
        as_whole(self.table.parse_number(self.text(column))?)
    }

    /// Whether a cell is a number under either decimal mark.
    pub fn is_number(self, column: usize) -> bool {
        is_number(self.text(column))
    }

    /// Reads a finite number. It is an error too if the row is wider than the table.
    pub fn number(self, column: usize) -> Result<f64> {
        let width = self.width();
        let table_width = self.table.width();
        if width > table_width || column >= width {
            return Err(self.error(format!(
                "has {width} values where the other rows have {table_width}"
            )));
        }

        let cell = self.text(column);
        let is_ambiguous = self.table.decimal.is_none() && cell.contains(',') && is_number(cell);
        let fault = match self.table.parse_number(cell) {
            _ if is_ambiguous => {
                "could be a fraction or thousands; write numbers with a decimal point and no grouping"
            }
            Some(value) if value.is_finite() => return Ok(value),
            Some(_) => "is not a finite number",
            None if is_number(cell) => "has another decimal mark than the rest of the table",
            None => "is not a number",
        };
        Err(self.error(format!(
            "{} in column {} {fault}",
            excerpt(cell),
            column + 1
        )))
    }

    /// An error that names this row's file and line.
    pub fn error(self, cause: impl Display) -> Error {
        Error::at_line(&self.table.path, self.span.line, cause)
    }
}

/// Whether a cell could label a row that sums the others.
pub(crate) fn is_total_label(cell: &str) -> bool {
    TOTAL_LABELS.contains(&plain_heading(cell).as_str())
}

/// Whether a printed total is the sum of these numbers.
pub(crate) fn adds_up(total: f64, numbers: impl Iterator<Item = f64>) -> bool {
    let sum: f64 = numbers.sum();
    (total - sum).abs() <= TOTAL_TOLERANCE * total.abs()
}

/// A number as an integer, if it is whole and small enough to be exact.
pub(crate) fn as_whole(number: f64) -> Option<i64> {
    let is_whole = number.fract() == 0.0 && number.abs() < MAX_WHOLE;
    is_whole.then_some(number as i64)
}

/// Spells a heading in lower case, without spaces, punctuation or a unit in brackets.
pub(crate) fn plain_heading(heading: &str) -> String {
    let before_unit = heading.split(['(', '[']).next().unwrap_or_default();
    before_unit
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
