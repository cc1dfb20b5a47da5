//! The cells of a table, wherever it came from.

use crate::files::input::Table;
use crate::tsp::instance::Numbering;
use crate::{Error, Result};
use std::borrow::Cow;

/// A table with at least one row. Rows and columns count from 0, and a header is no row.
pub(super) trait Sheet: Send + Sync {
    fn width(&self) -> usize;

    fn height(&self) -> usize;

    fn header(&self) -> Option<&[String]>;

    /// How its rows and columns are counted in messages, and its cities if they have no ids.
    fn numbering(&self) -> Numbering;

    /// The number of cells in one row, which in a file may differ from the table's width.
    fn row_width(&self, row: usize) -> usize;

    fn text(&self, row: usize, column: usize) -> Cow<'_, str>;

    /// The text of a cell as a CSV file should have it, with numbers spelt plainly.
    fn plain(&self, row: usize, column: usize, is_numeric: bool) -> Cow<'_, str>;

    fn is_number(&self, row: usize, column: usize) -> bool;

    /// A cell's finite number.
    fn number(&self, row: usize, column: usize) -> Result<f64>;

    /// A cell's whole number, however it is spelt.
    fn whole(&self, row: usize, column: usize) -> Option<i64>;

    /// Where a row is, as in "line 4".
    fn place(&self, row: usize) -> String;

    /// An error that blames the whole table.
    fn error(&self, cause: &str) -> Error;

    /// An error that blames one row.
    fn row_error(&self, row: usize, cause: &str) -> Error;

    /// Blames the table for an instance that cannot be made of it.
    fn blame(&self, error: Error) -> Error {
        self.error(&error.to_string())
    }
}

impl Sheet for Table {
    fn width(&self) -> usize {
        Table::width(self)
    }

    fn height(&self) -> usize {
        Table::height(self)
    }

    fn header(&self) -> Option<&[String]> {
        Table::header(self)
    }

    fn numbering(&self) -> Numbering {
        Numbering::Rows
    }

    fn row_width(&self, row: usize) -> usize {
        self.row(row).width()
    }

    fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.row(row).text(column).into()
    }

    fn plain(&self, row: usize, column: usize, is_numeric: bool) -> Cow<'_, str> {
        self.row(row).plain(column, is_numeric)
    }

    fn is_number(&self, row: usize, column: usize) -> bool {
        self.row(row).is_number(column)
    }

    fn number(&self, row: usize, column: usize) -> Result<f64> {
        self.row(row).number(column)
    }

    fn whole(&self, row: usize, column: usize) -> Option<i64> {
        self.row(row).whole(column)
    }

    fn place(&self, row: usize) -> String {
        format!("line {}", self.row(row).line())
    }

    fn error(&self, cause: &str) -> Error {
        Error::in_file(self.path(), cause)
    }

    fn row_error(&self, row: usize, cause: &str) -> Error {
        self.row(row).error(cause)
    }
}
