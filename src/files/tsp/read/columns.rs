//! Columns in memory as a sheet. Their numbers stay numbers.

use super::sheet::Sheet;
use crate::files::input::{adds_up, as_whole, is_total_label, unambiguous_number};
use crate::files::tsp::source::{Cells, Column};
use crate::text::excerpt;
use crate::tsp::instance::Numbering;
use crate::{Array, Error, Result};
use std::borrow::Cow;

/// An error in cities that come from no file, and so have no path to blame.
pub(super) fn unusable_cities(cause: &str) -> Error {
    Error::unusable("cities", cause)
}

pub(super) struct ColumnSheet {
    columns: Vec<Cells>,
    headings: Option<Vec<String>>,
    height: usize,
    numbering: Numbering,
}

impl ColumnSheet {
    pub fn of_table(table: Vec<Column>) -> Result<Self> {
        let mut headings = Vec::new();
        let mut columns = Vec::new();
        for column in table {
            headings.push(column.heading.trim().to_owned());
            columns.push(column.cells);
        }
        let mut sheet = Self::new(columns, Some(headings), Numbering::Rows)?;
        if sheet.ends_in_totals() {
            sheet.height -= 1;
        }
        Ok(sheet)
    }

    pub fn of_array(array: Array<f64>) -> Result<Self> {
        let &[_, width] = array.shape() else {
            let shape = array.shape();
            let cause = format!("has shape {shape:?}, and points need rows and columns");
            return Err(unusable_cities(&cause));
        };
        let mut columns = Vec::new();
        for column in 0..width {
            let numbers = array.values().iter().skip(column).step_by(width);
            columns.push(Cells::Numbers(numbers.copied().collect()));
        }
        Self::new(columns, None, Numbering::Indices)
    }

    fn new(
        columns: Vec<Cells>,
        headings: Option<Vec<String>>,
        numbering: Numbering,
    ) -> Result<Self> {
        let height = columns.first().map_or(0, length);
        if columns.iter().any(|cells| length(cells) != height) {
            return Err(unusable_cities("the columns differ in length"));
        }
        if height == 0 {
            return Err(unusable_cities("holds no rows of numbers"));
        }
        Ok(Self {
            columns,
            headings,
            height,
            numbering,
        })
    }

    /// Whether the last row is labelled as a total, and in some column sums the others.
    fn ends_in_totals(&self) -> bool {
        let last = self.height - 1;
        let is_label = |column| is_total_label(&self.text(last, column));
        let is_sum = |column| {
            let above = (0..last).filter_map(|row| self.number(row, column).ok());
            self.number(last, column)
                .is_ok_and(|total| adds_up(total, above))
        };
        last >= 2 && (0..self.width()).any(is_label) && (0..self.width()).any(is_sum)
    }

    /// A cell's number, finite or not.
    fn value(&self, row: usize, column: usize) -> Option<f64> {
        match &self.columns[column] {
            Cells::Numbers(numbers) => Some(numbers[row]),
            Cells::Integers(integers) => Some(integers[row] as f64),
            Cells::Text(texts) => {
                let text = texts[row].trim();
                text.parse().ok().or_else(|| unambiguous_number(text))
            }
        }
    }
}

fn length(cells: &Cells) -> usize {
    match cells {
        Cells::Numbers(numbers) => numbers.len(),
        Cells::Integers(integers) => integers.len(),
        Cells::Text(texts) => texts.len(),
    }
}

impl Sheet for ColumnSheet {
    fn width(&self) -> usize {
        self.columns.len()
    }

    fn height(&self) -> usize {
        self.height
    }

    fn header(&self) -> Option<&[String]> {
        self.headings.as_deref()
    }

    fn numbering(&self) -> Numbering {
        self.numbering
    }

    fn row_width(&self, _row: usize) -> usize {
        self.width()
    }

    fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        match &self.columns[column] {
            Cells::Numbers(numbers) if numbers[row].is_nan() => "".into(),
            // This keeps the point in 1.0, as a data frame's own CSV does.
            Cells::Numbers(numbers) => format!("{:?}", numbers[row]).into(),
            Cells::Integers(integers) => integers[row].to_string().into(),
            Cells::Text(texts) => texts[row].trim().into(),
        }
    }

    fn plain(&self, row: usize, column: usize, is_numeric: bool) -> Cow<'_, str> {
        let text = self.text(row, column);
        if is_numeric
            && let Some(number) = self.value(row, column)
            && text.parse() != Ok(number)
        {
            return number.to_string().into();
        }
        text
    }

    fn is_number(&self, row: usize, column: usize) -> bool {
        self.value(row, column).is_some()
    }

    fn number(&self, row: usize, column: usize) -> Result<f64> {
        let fault = match self.value(row, column) {
            Some(number) if number.is_finite() => return Ok(number),
            Some(_) => "is not a finite number",
            None => "is not a number",
        };
        let cell = match self.value(row, column) {
            Some(number) => number.to_string(),
            None => excerpt(&self.text(row, column)),
        };
        let column = self.numbering.number(column);
        Err(self.row_error(row, &format!("{cell} in column {column} {fault}")))
    }

    fn whole(&self, row: usize, column: usize) -> Option<i64> {
        as_whole(self.value(row, column)?)
    }

    fn place(&self, row: usize) -> String {
        format!("row {}", self.numbering.number(row))
    }

    fn error(&self, cause: &str) -> Error {
        unusable_cities(cause)
    }

    fn row_error(&self, row: usize, cause: &str) -> Error {
        unusable_cities(&format!("{}: {cause}", self.place(row)))
    }
}
