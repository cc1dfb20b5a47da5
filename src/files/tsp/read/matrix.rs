//! Distance matrices as tables, with or without labels.

use super::array::ask_for_format;
use super::ids;
use super::sheet::Sheet;
use crate::tsp::{Id, Instance};
use crate::{Error, Remedy, Result};

/// No table of points is wider than this without a header to explain it.
const WIDEST_POINTS: usize = 4;
/// A square table up to this size could well be points, unless all its distances are positive.
const MAX_DOUBTFUL_CITIES: usize = 3;

/// Where the distances lie in a table.
#[derive(Clone, Copy)]
struct Frame {
    cities: usize,
    /// It is 1 where labels that are numbers make a first row that looks like data.
    first_row: usize,
    /// It is 1 where each row starts with a label.
    first_column: usize,
}

impl Frame {
    /// The frame of a table that is square, apart from its labels.
    fn of(sheet: &dyn Sheet) -> Option<Self> {
        let width = sheet.width();
        let height = sheet.height();
        let frame = |first_row: usize, first_column: usize| Self {
            cities: height - first_row,
            first_row,
            first_column,
        };
        if width == height && has_labels_on_both_sides(sheet) {
            Some(frame(1, 1))
        } else if width == height {
            Some(frame(0, 0))
        } else if width == height + 1 {
            // Unless it holds labels, the first column is distances, and the matrix lacks a row.
            let labelled = frame(0, 1);
            (!sheet.is_number(0, 0) || labelled.has_empty_diagonal(sheet)).then_some(labelled)
        } else if width + 1 == height && starts_with_column_numbers(sheet) {
            Some(frame(1, 0))
        } else {
            None
        }
    }

    fn distance(self, sheet: &dyn Sheet, from: usize, to: usize) -> Result<f64> {
        sheet.number(self.first_row + from, self.first_column + to)
    }

    /// Whether the diagonal has zeros, gaps, or one filler such as 9999 throughout.
    fn has_empty_diagonal(self, sheet: &dyn Sheet) -> bool {
        let entry = |city: usize| self.distance(sheet, city, city).unwrap_or(0.0);
        // Two equal numbers may be chance.
        let filler = if self.cities > 2 { entry(0) } else { 0.0 };
        (0..self.cities).all(|city| entry(city) == filler)
    }

    /// Whether no number off the diagonal is zero or less.
    fn has_positive_distances(self, sheet: &dyn Sheet) -> bool {
        let is_positive = |from: usize, to: usize| {
            let distance = self.distance(sheet, from, to);
            from == to || distance.ok().is_none_or(|distance| distance > 0.0)
        };
        (0..self.cities).all(|from| (0..self.cities).all(|to| is_positive(from, to)))
    }

    /// The labels above the distances.
    fn column_labels(self, sheet: &dyn Sheet) -> Option<Vec<Id>> {
        if self.first_row == 0 {
            let headings = &sheet.header()?[self.first_column..];
            return Some(headings.iter().map(|text| Id::from(&**text)).collect());
        }
        let label = |city: usize| Id::from(&*sheet.text(0, self.first_column + city));
        Some((0..self.cities).map(label).collect())
    }

    /// The cities' labels, from the left of the distances or else from above them.
    fn labels(self, sheet: &dyn Sheet) -> Result<Option<Vec<Id>>> {
        let across = self.column_labels(sheet);
        // Labels on both sides that the frame has found are known to agree.
        if self.first_column == 0 || self.first_row == 1 {
            if let Some(across) = &across {
                ids::check_unique(sheet, across, self.first_row)?;
            }
            return Ok(across);
        }
        let down = ids::in_column(sheet, 0)?;
        for (row, label) in across.iter().flatten().enumerate() {
            if *label != down[row] && down.contains(label) {
                let cause = "the rows and the columns list the cities in different orders";
                return Err(sheet.row_error(row, cause));
            }
        }
        Ok(Some(down))
    }
}

/// Whether a square table's first row and first column are the same labels.
fn has_labels_on_both_sides(sheet: &dyn Sheet) -> bool {
    let agrees = |index: usize| sheet.text(0, index) == sheet.text(index, 0);
    sheet.width() > 2 && !sheet.is_number(0, 0) && (1..sheet.width()).all(agrees)
}

/// Whether the first row counts up from 0 or from 1.
fn starts_with_column_numbers(sheet: &dyn Sheet) -> bool {
    let counts_from = |first: usize| {
        (0..sheet.width()).all(|column| sheet.text(0, column) == (first + column).to_string())
    };
    counts_from(0) || counts_from(1)
}

/// Whether a table with no headings for coordinates is meant as a matrix.
pub(super) fn is_meant(sheet: &dyn Sheet) -> Result<bool> {
    let middle = sheet.height() / 2;
    let numbers = (0..sheet.row_width(middle)).filter(|&column| sheet.is_number(middle, column));
    if numbers.count() > WIDEST_POINTS {
        return Ok(true);
    }
    let Some(frame) = Frame::of(sheet) else {
        return Ok(false);
    };
    if frame.cities < 2 || !frame.has_empty_diagonal(sheet) {
        return Ok(false);
    }
    let is_plausible = frame.cities > MAX_DOUBTFUL_CITIES || frame.has_positive_distances(sheet);
    if is_plausible && frame.cities == 2 {
        let error = sheet.error("could be two points or a 2 x 2 matrix");
        return Err(ask_for_format(error));
    }
    Ok(is_plausible)
}

pub(super) fn read(sheet: &dyn Sheet) -> Result<Instance> {
    let frame = Frame::of(sheet).ok_or_else(|| not_square(sheet))?;
    let mut distances = Vec::new();
    for from in 0..frame.cities {
        for to in 0..frame.cities {
            distances.push(if from == to {
                0.0
            } else {
                frame.distance(sheet, from, to)?
            });
        }
    }
    let mut instance = Instance::from_numbered_matrix(frame.cities, distances, sheet.numbering())
        .map_err(|error| sheet.blame(error))?;
    if let Some(labels) = frame.labels(sheet)? {
        instance.set_ids(labels);
    }
    Ok(instance)
}

fn not_square(sheet: &dyn Sheet) -> Error {
    let width = sheet.width();
    let height = sheet.height();
    if let Some(row) = (0..height).find(|&row| sheet.row_width(row) != width) {
        let cause = format!(
            "the matrix is ragged: this row has {} values where others have {width}",
            sheet.row_width(row)
        );
        return sheet.row_error(row, &cause);
    }
    let cause = format!(
        "{height} rows of {width} values are no square matrix; if they are points, no header names \
        their coordinates"
    );
    sheet
        .row_error(height - 1, &cause)
        .with_remedy(Remedy::Give("columns"))
}
