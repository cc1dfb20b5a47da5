//! The one way to read a table: any separator, with or without a header, titles and empty rows.

use super::number::{Decimal, is_number};
use super::separator::Separator;
use super::{excerpt, read_text};
use crate::{Error, Result};
use csv::StringRecord;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Rows judged to learn what a usual row looks like, spread over the file.
const SAMPLE_ROWS: usize = 64;

/// Cells that stand for a number that is missing, and so make their row neither a title nor a comment.
const MISSING: &[&str] = &[
    "NA", "N/A", "n/a", "null", "NULL", "None", "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!",
    "#REF!", "#VALUE!", "#SPILL!",
];

pub(crate) struct Table {
    path: PathBuf,
    header: Option<Vec<String>>,
    /// Every cell of the file, end to end.
    cells: StringRecord,
    rows: Vec<Span>,
    /// The columns that are not empty throughout.
    columns: Range<usize>,
    /// `None` where no cell shows whether 1,234 is a fraction or a thousand.
    decimal: Option<Decimal>,
}

#[derive(Clone)]
struct Span {
    line: usize,
    cells: Range<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    table: &'a Table,
    span: &'a Span,
}

/// How many of a row's cells hold numbers, and how many other text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Make {
    numbers: usize,
    words: usize,
}

impl Table {
    /// Reads a table that has at least one row, of at least `least_columns` numbers.
    pub fn read(path: &Path, least_columns: usize) -> Result<Self> {
        Self::parse(path, &read_text(path)?, least_columns)
    }

    /// A table of any width, whose header tells whether commas separate or mark decimals.
    pub fn with_header(path: &Path, text: &str) -> Result<Self> {
        let headed = |least_columns| {
            Self::parse(path, text, least_columns)
                .map(|table| Some(table).filter(|table| table.header.is_some()))
        };
        let table = if let Ok(Some(table)) = headed(0) {
            Some(table)
        } else {
            headed(1)?
        };
        table.ok_or_else(|| Error::in_file(path, "needs a header, to name its columns"))
    }

    pub fn parse(path: &Path, text: &str, least_columns: usize) -> Result<Self> {
        let separator = Separator::find(text, least_columns);
        let (mut cells, mut rows) = (StringRecord::new(), Vec::new());
        separator.split(text, |line, row| {
            let start = cells.len();
            let filled = row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count();
            cells.extend(row.iter().take(filled));
            rows.extend((filled > 0).then(|| Span {
                line,
                cells: start..cells.len(),
            }));
        });
        let mut table = Self {
            path: path.into(),
            header: None,
            cells,
            rows,
            columns: 0..0,
            decimal: None,
        };
        if let Some(last) = table.rows.last().filter(|last| {
            table.cells[last.cells.end - 1].contains('\n') && text.matches('"').count() % 2 == 1
        }) {
            return Err(Error::at_line(path, last.line, "a quote is never closed"));
        }
        table
            .rows
            .pop_if(|span| span.cells.len() == 1 && &table.cells[span.cells.start] == "EOF");
        let usual = table
            .usual_make()
            .ok_or_else(|| Error::in_file(path, "holds no rows of numbers"))?;
        let preamble = table.split_preamble(usual, least_columns);
        table.adopt_header(&preamble, separator);
        if table.rows.is_empty() {
            return Err(Error::in_file(path, "holds no rows of numbers"));
        }
        table.decimal = table.find_decimal(separator);
        if table.ends_in_totals() {
            table.rows.pop();
        }
        Ok(table)
    }

    fn texts(&self, span: &Span) -> impl Iterator<Item = &str> {
        span.cells.clone().map(|cell| &self.cells[cell])
    }

    fn make(&self, span: &Span) -> Make {
        let numbers = self
            .texts(span)
            .filter(|cell| is_number(cell) || MISSING.contains(cell))
            .count();
        Make {
            numbers,
            words: self.texts(span).filter(|cell| !cell.is_empty()).count() - numbers,
        }
    }

    fn usual_make(&self) -> Option<Make> {
        let mut votes = BTreeMap::<Make, usize>::new();
        let sample = self
            .rows
            .iter()
            .rev()
            .step_by(self.rows.len() / SAMPLE_ROWS + 1);
        for make in sample
            .map(|span| self.make(span))
            .filter(|make| make.numbers > 0)
        {
            *votes.entry(make).or_default() += 1;
        }
        votes
            .into_iter()
            .max_by_key(|&(_, count)| count)
            .map(|(make, _)| make)
    }

    /// Takes the rows above the data out, and comments wherever they are. A row that merely looks
    /// damaged stays, to be refused by its line: dropping it would change the result in silence.
    fn split_preamble(&mut self, usual: Make, least_columns: usize) -> Vec<Span> {
        let is_comment = |span: &Span| {
            let first = &self.cells[span.cells.start];
            // A name may start with '#'.
            let is_marked = first.starts_with('#') && !MISSING.contains(&first);
            first.starts_with("```")
                || is_marked
                    && (first == "#" || usual.words == 0 || self.make(span).numbers < least_columns)
        };
        let is_preamble = |(index, span): &(usize, &Span)| {
            let make = self.make(span);
            let is_title = make.numbers < usual.numbers && make.words > usual.words + 1;
            let counts_rows = usual.numbers > 1
                && span.cells.len() == 1
                && self.cells[span.cells.start].parse() == Ok(self.rows.len() - index - 1);
            let names_separator = self.cells[span.cells.start].starts_with("sep=");
            // pandas heads columns of floats with their numbers.
            let numbers_columns = *index == 0
                && span.cells.len() > 1
                && self.rows.len() > 1
                && self
                    .texts(span)
                    .zip(0..)
                    .all(|(cell, column): (_, usize)| cell == column.to_string())
                && self.rows[1..]
                    .iter()
                    .all(|span| self.texts(span).all(|cell| cell.contains('.')));
            make.numbers == 0
                || numbers_columns
                || is_title
                || counts_rows
                || names_separator
                || is_comment(span)
        };
        let first = self.rows.iter().enumerate().take_while(is_preamble).count();
        let data = self.rows[first..].iter().filter(|span| !is_comment(span));
        let data = data.cloned().collect();
        let mut preamble = std::mem::replace(&mut self.rows, data);
        preamble.truncate(first);
        preamble
    }

    /// The header is the last row of the preamble that is as wide as the data.
    fn adopt_header(&mut self, preamble: &[Span], separator: Separator) {
        let indent = |span: &Span| self.texts(span).take_while(|cell| cell.is_empty()).count();
        let first = self.rows.iter().map(indent).min().unwrap_or(0);
        let mut widths: Vec<_> = self.rows.iter().map(|span| span.cells.len()).collect();
        widths.sort_unstable();
        let width = widths.get(widths.len() / 2).copied().unwrap_or(0);
        let names = |span: &Span| {
            let mut names: Vec<String> = self.texts(span).map(String::from).collect();
            // NumPy writes "# x y".
            if names[0] == "#" && separator == Separator::Blanks && names.len() > width {
                names.remove(0);
            } else if names[0].len() > 1 {
                names[0] = names[0].trim_start_matches(['#', ' ']).into();
            }
            // R leaves out the name of the column of row names.
            if names.len() + 1 == width && width > 2 && separator == Separator::Blanks {
                names.insert(0, String::new());
            }
            let is_rule = names
                .iter()
                .all(|name| name.chars().all(|letter| "-=:".contains(letter)));
            let fits =
                names.len() == width || (names.len() > width && separator != Separator::Blanks);
            (fits && !is_rule).then(|| names.split_off(first))
        };
        let candidates: Vec<_> = preamble
            .iter()
            .enumerate()
            .filter_map(|(index, span)| Some((index, names(span)?)))
            .collect();
        // Units under the headings tend to repeat, as headings do not.
        let are_distinct = |names: &[String]| {
            names.iter().collect::<std::collections::HashSet<_>>().len() == names.len()
        };
        if let Some((index, names)) = candidates
            .into_iter()
            .max_by_key(|(_, names)| are_distinct(names))
        {
            // What stands below the header is data, however little it looks so.
            let is_data = |span: &&Span| !self.cells[span.cells.start].starts_with(['#', '`']);
            let below: Vec<_> = preamble[index + 1..]
                .iter()
                .filter(is_data)
                .filter(|span| {
                    self.texts(span)
                        .any(|cell| cell.contains(char::is_alphanumeric))
                })
                .cloned()
                .collect();
            self.rows.splice(0..0, below);
            self.header = Some(names);
        }
        self.columns = first
            ..self
                .header
                .as_ref()
                .map_or(width, |names| first + names.len());
        // Exports that are joined, or printed in pages, repeat the header.
        if let Some(header) = &self.header {
            let is_data = |span: &&Span| {
                !self
                    .texts(span)
                    .skip(first)
                    .eq(header.iter().map(String::as_str))
            };
            self.rows = self.rows.iter().filter(is_data).cloned().collect();
        }
    }

    fn find_decimal(&self, separator: Separator) -> Option<Decimal> {
        let cells = || self.rows.iter().flat_map(|span| self.texts(span));
        if !cells().any(|cell| cell.contains(',') && is_number(cell)) {
            let dots_group =
                || cells().any(|cell| cell.matches('.').count() > 1 && is_number(cell));
            let doubtful = separator == Separator::Mark(b';') && dots_group();
            return Some(if doubtful {
                cells().find_map(Decimal::proved_by)?
            } else {
                Decimal::Point
            });
        }
        // Semicolons are what spreadsheets use where the comma is the decimal mark.
        cells()
            .find_map(Decimal::proved_by)
            .or((separator == Separator::Mark(b';')).then_some(Decimal::Comma))
    }

    /// A place may be called Total, so the numbers must add up too.
    fn ends_in_totals(&self) -> bool {
        let (last, above) = (self.row(self.height() - 1), || {
            self.rows().take(self.height() - 1)
        });
        let is_label = |column| {
            ["total", "totals", "sum", "grandtotal"]
                .contains(&plain_heading(last.text(column)).as_str())
        };
        let adds_up = |column| {
            let sum: f64 = above().filter_map(|row| row.number(column).ok()).sum();
            last.number(column)
                .is_ok_and(|total| (total - sum).abs() <= 1e-3 * total.abs())
        };
        self.height() > 2 && (0..self.width()).any(is_label) && (0..self.width()).any(adds_up)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    pub fn header(&self) -> Option<&[String]> {
        self.header.as_deref()
    }

    /// The column headed by the first of these lower-case names that heads one.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let headings: Vec<_> = self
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
            span: &self.rows[index],
        }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.rows.iter().map(|span| Row { table: self, span })
    }
}

impl<'a> Row<'a> {
    pub fn line(self) -> usize {
        self.span.line
    }

    /// Cells up to the last that is not empty.
    pub fn width(self) -> usize {
        self.span
            .cells
            .len()
            .saturating_sub(self.table.columns.start)
    }

    pub fn text(self, column: usize) -> &'a str {
        let cell = self.span.cells.start + self.table.columns.start + column;
        if self.span.cells.contains(&cell) {
            &self.table.cells[cell]
        } else {
            ""
        }
    }

    /// The cell, with a number's decimal comma or grouping made plain. Dots alone may be part of a
    /// code, and count as grouping only in a column that `is_numeric`.
    pub fn plain(self, column: usize, is_numeric: bool) -> Cow<'a, str> {
        let cell = self.text(column);
        let number = self
            .table
            .decimal
            .filter(|_| is_numeric || cell.contains(','))
            .and_then(|decimal| decimal.parse(cell));
        number
            .filter(|number| cell.parse() != Ok(*number))
            .map_or(cell.into(), |number| number.to_string().into())
    }

    /// A whole number in any spelling, such as 12.0 or 1.2e1.
    pub fn whole(self, column: usize) -> Option<i64> {
        let number = self
            .table
            .decimal
            .unwrap_or(Decimal::Point)
            .parse(self.text(column))?;
        (number.fract() == 0.0 && number.abs() < 1e15).then_some(number as i64)
    }

    pub fn is_number(self, column: usize) -> bool {
        is_number(self.text(column))
    }

    /// A finite number, from a row that is no wider than the table.
    pub fn number(self, column: usize) -> Result<f64> {
        let (cell, width) = (self.text(column), self.table.width());
        if self.width() > width || column >= self.width() {
            return Err(self.error(format!(
                "has {} values where the other rows have {width}",
                self.width()
            )));
        }
        let fault = |fault: &str| {
            self.error(format!(
                "{} in column {} {fault}",
                excerpt(cell),
                column + 1
            ))
        };
        if self.table.decimal.is_none() && cell.contains(',') && is_number(cell) {
            return Err(fault(
                "could be a fraction or thousands; write numbers with a decimal point and no grouping",
            ));
        }
        match self.table.decimal.unwrap_or(Decimal::Point).parse(cell) {
            Some(value) if value.is_finite() => Ok(value),
            Some(_) => Err(fault("is not a finite number")),
            None if is_number(cell) => {
                Err(fault("has another decimal mark than the rest of the table"))
            }
            None => Err(fault("is not a number")),
        }
    }

    pub fn error(self, cause: impl Display) -> Error {
        Error::at_line(&self.table.path, self.span.line, cause)
    }
}

/// A heading in lower case, without spaces, punctuation or a unit in brackets.
pub(crate) fn plain_heading(heading: &str) -> String {
    let before_unit = heading.split(['(', '[']).next().unwrap_or_default();
    before_unit
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
