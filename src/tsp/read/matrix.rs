//! Distance matrices as tables, with or without labels, and arrays of either kind as .npy.

use super::{Format, points};
use crate::files::input::{Array, Table};
use crate::tsp::Instance;
use crate::tsp::instance::{Id, MAX_CITIES, MAX_MATRIX_CITIES};
use crate::{Error, Result, memory};
use std::path::Path;

/// No table of points is wider than this without a header to explain it.
const WIDEST_POINTS: usize = 4;

/// Where the distances lie in a table.
pub(super) struct Frame {
    cities: usize,
    /// Labels that are numbers make a first row that looks like data.
    first_row: usize,
    first_column: usize,
}

impl Frame {
    /// The frame of a table that is square, apart from its labels.
    fn of(table: &Table) -> Option<Self> {
        let (width, height, top) = (table.width(), table.height(), table.row(0));
        let labelled = |row: usize| top.text(row) == table.row(row).text(0);
        let counts =
            |from: usize| (0..width).all(|column| top.text(column) == (column + from).to_string());
        match () {
            _ if width == height && width > 2 && !top.is_number(0) && (1..width).all(labelled) => {
                Some(Self {
                    cities: height - 1,
                    first_row: 1,
                    first_column: 1,
                })
            }
            _ if width == height => Some(Self {
                cities: height,
                first_row: 0,
                first_column: 0,
            }),
            _ if width == height + 1 => Some(Self {
                cities: height,
                first_row: 0,
                first_column: 1,
            }),
            _ if width + 1 == height && (counts(0) || counts(1)) => Some(Self {
                cities: width,
                first_row: 1,
                first_column: 0,
            }),
            _ => None,
        }
        // Without labels in it, a first column is distances, and the matrix lacks a row.
        .filter(|frame| {
            frame.first_column == 0
                || frame.first_row == 1
                || !top.is_number(0)
                || frame.has_empty_diagonal(table)
        })
    }

    /// Zeros, gaps, or one filler such as 9999 throughout.
    fn has_empty_diagonal(&self, table: &Table) -> bool {
        let diagonal = || {
            (0..self.cities).map(|city| {
                table
                    .row(self.first_row + city)
                    .number(self.first_column + city)
                    .unwrap_or(0.0)
            })
        };
        diagonal().all(|value| value == 0.0)
            || (self.cities > 2 && diagonal().all(|value| Some(value) == diagonal().next()))
    }
}

/// Whether a table with no headings for coordinates is meant as a matrix.
pub(super) fn is_meant(table: &Table) -> Result<bool> {
    let numeric = |row: crate::files::input::Row| {
        (0..row.width())
            .filter(|&column| row.is_number(column))
            .count()
    };
    if numeric(table.row(table.height() / 2)) > WIDEST_POINTS {
        return Ok(true);
    }
    let Some(frame) =
        Frame::of(table).filter(|frame| frame.cities > 1 && frame.has_empty_diagonal(table))
    else {
        return Ok(false);
    };
    let off_diagonal = (0..frame.cities)
        .flat_map(|row| (0..frame.cities).map(move |column| (row, column)))
        .filter(|(row, column)| row != column);
    let mut cells = off_diagonal.map(|(row, column)| {
        table
            .row(frame.first_row + row)
            .number(frame.first_column + column)
    });
    let plausible =
        cells.all(|cell| !cell.is_ok_and(|distance| distance <= 0.0)) || frame.cities > 3;
    if plausible && frame.cities == 2 {
        return Err(Error::in_file(
            table.path(),
            "could be two points or a 2 x 2 matrix; give --format points or --format matrix",
        ));
    }
    Ok(plausible)
}

pub(super) fn read_table(table: &Table) -> Result<Instance> {
    let Some(Frame {
        cities,
        first_row,
        first_column,
    }) = Frame::of(table)
    else {
        let (width, height) = (table.width(), table.height());
        return Err(match table.rows().find(|row| row.width() != width) {
            Some(row) => row.error(format!("the matrix is ragged: this row has {} values where others have {width}", row.width())),
            None => table.row(height - 1).error(format!(
                "{height} rows of {width} values are no square matrix; if they are points, name their columns in a header or with --columns"
            )),
        });
    };
    let mut distances = Vec::new();
    for (city, row) in table.rows().skip(first_row).enumerate() {
        for other in 0..cities {
            distances.push(if other == city {
                0.0
            } else {
                row.number(first_column + other)?
            });
        }
    }
    let mut instance = Instance::from_matrix(cities, distances)
        .map_err(|error| Error::in_file(table.path(), error))?;
    let across: Option<Vec<Id>> = match table.header() {
        Some(header) if first_row == 0 => Some(
            header[first_column..]
                .iter()
                .map(|name| Id::from(name.as_str()))
                .collect(),
        ),
        _ => (first_row == 1).then(|| {
            (0..cities)
                .map(|city| Id::from(table.row(0).text(first_column + city)))
                .collect()
        }),
    };
    let down = (first_column == 1 && first_row == 0)
        .then(|| points::ids(table, 0))
        .transpose()?;
    if let (Some(across), Some(down)) = (&across, &down)
        && let Some(city) =
            (0..cities).find(|&city| across[city] != down[city] && down.contains(&across[city]))
    {
        return Err(table
            .row(city)
            .error("the rows and the columns list the cities in different orders"));
    }
    if let Some(ids) = down.or(across) {
        super::check_unique(table.path(), &ids, |city| {
            table.row(first_row + city).line()
        })?;
        instance.ids = ids;
    }
    Ok(instance)
}

/// n x 2 and n x 3 are points, and n x n is a matrix. The smallest arrays could be either.
pub(super) fn read_array(path: &Path, format: Option<Format>) -> Result<Instance> {
    let array = Array::open(path)?;
    let shape = array.shape();
    let refuse = |cause: &str| {
        Err(Error::in_file(
            path,
            format!("has shape {shape:?}: {cause}"),
        ))
    };
    let &[rows, columns] = shape.as_slice() else {
        return refuse("points are n x 2 or n x 3, and a matrix n x n");
    };
    let can_be_points =
        (2..=3).contains(&columns) && rows <= MAX_CITIES && format != Some(Format::Matrix);
    let can_be_matrix =
        rows == columns && rows <= MAX_MATRIX_CITIES && format != Some(Format::Points);
    if !can_be_points && !can_be_matrix {
        return refuse(&format!(
            "points are n x 2 or n x 3, and a matrix n x n with n at most {MAX_MATRIX_CITIES}"
        ));
    }
    memory::reserve(16 * (rows * columns) as u128, "the array")?;
    let mut values = vec![0.0; rows * columns];
    array.for_each(|index, value| {
        values[index[0] * columns + index[1]] = value;
        Ok(())
    })?;
    let has_empty_diagonal = values
        .iter()
        .step_by(columns + 1)
        .all(|&value| value == 0.0);
    let instance = match (can_be_points, columns) {
        (true, _) if can_be_matrix && has_empty_diagonal => {
            return refuse("give --format points or --format matrix");
        }
        (true, 2) => Instance::from_points(values.as_chunks::<2>().0),
        (true, _) => Instance::from_points(values.as_chunks::<3>().0),
        (false, _) => Instance::from_matrix(rows, values),
    };
    instance.map_err(|error| Error::in_file(path, error))
}
