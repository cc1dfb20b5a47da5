//! Reads a transition matrix from a table or a .npy file.

use crate::exact::chain::{Chain, MAX_STATES, wrong_shape};
use crate::files::input::{NpyFile, Table, read_text};
use crate::{Error, Result};
use std::path::Path;

/// The least columns of a line that the table's parser takes for a row.
const MIN_COLUMNS: usize = 2;

impl Chain {
    /// Reads a .npy file, or a table that may have a header and a first column of labels.
    pub fn read(path: &Path) -> Result<Self> {
        let is_npy = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
        let chances = if is_npy {
            read_npy(path)?
        } else {
            read_table(path)?
        };
        Self::new(&chances).map_err(|cause| Error::in_file(path, cause))
    }
}

/// The entries of a square array, row by row.
fn read_npy(path: &Path) -> Result<Vec<f64>> {
    let array = NpyFile::open(path)?;
    let size = match array.shape()[..] {
        [rows, columns] if rows == columns && rows <= MAX_STATES => rows,
        _ => return Err(Error::in_file(path, wrong_shape())),
    };
    let mut chances = vec![0.0; size * size];
    array.visit(|index, chance| {
        chances[index[0] * size + index[1]] = chance;
        Ok(())
    })?;
    Ok(chances)
}

/// The entries of a square table, row by row, without its header and labels.
fn read_table(path: &Path) -> Result<Vec<f64>> {
    let table = Table::parse(path, &read_text(path)?, MIN_COLUMNS)?;
    let width = table.width();
    let height = table.height();

    // Where states go by numbers, the header looks like a row but for its first cell.
    let has_header_row = width == height && !table.row(0).is_number(0);
    let first_row = usize::from(has_header_row);
    let size = height - first_row;
    let has_labels = width == size + 1;
    if width != size && !has_labels {
        return Err(Error::in_file(
            path,
            format!("a transition matrix is square, and this is {height} by {width}"),
        ));
    }
    if has_labels && are_labels_reordered(&table, first_row) {
        return Err(Error::in_file(
            path,
            "has its rows and its columns in different orders",
        ));
    }

    let first_column = usize::from(has_labels);
    let mut chances = Vec::new();
    for row in table.rows().skip(first_row) {
        for column in first_column..width {
            chances.push(row.number(column)?);
        }
    }
    Ok(chances)
}

/// Whether the rows and the columns name the same states, but in different orders.
fn are_labels_reordered(table: &Table, first_row: usize) -> bool {
    let mut column_labels: Vec<&str> = (1..table.width())
        .map(|column| match table.header() {
            Some(header) => &header[column],
            None => table.row(0).text(column),
        })
        .collect();
    let mut row_labels: Vec<&str> = table
        .rows()
        .skip(first_row)
        .map(|row| row.text(0))
        .collect();
    if column_labels == row_labels {
        return false;
    }
    column_labels.sort_unstable();
    row_labels.sort_unstable();
    column_labels == row_labels
}
