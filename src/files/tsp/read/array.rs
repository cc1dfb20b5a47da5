//! Arrays of points or of distances, in memory or as .npy.

use super::columns::unusable_cities;
use crate::files::input;
use crate::files::tsp::source::Format;
use crate::tsp::Instance;
use crate::tsp::instance::{MAX_CITIES, MAX_MATRIX_CITIES, Numbering};
use crate::{Array, Error, Remedy, Result, memory};
use std::path::Path;

/// Memory for each number of a file, and for the instance that is made of it.
const BYTES_PER_ELEMENT: u128 = 16;

pub(super) fn read(path: &Path, format: Option<Format>) -> Result<Instance> {
    let blame = |cause: &str| Error::in_file(path, cause);
    let file = input::NpyFile::open(path)?;
    let shape = Shape::new(&file.shape(), format, &blame)?;
    let elements = shape.rows * shape.columns;
    memory::ensure_fits(BYTES_PER_ELEMENT * elements as u128, "the array")?;
    let mut values = vec![0.0; elements];
    file.visit(|index, value| {
        values[index[0] * shape.columns + index[1]] = value;
        Ok(())
    })?;
    shape.instance(values, Numbering::Rows, &blame)
}

pub(super) fn from_values(array: Array<f64>, format: Option<Format>) -> Result<Instance> {
    let shape = Shape::new(array.shape(), format, &unusable_cities)?;
    shape.instance(array.into_values(), Numbering::Indices, &unusable_cities)
}

/// Adds the choice between points and a matrix to an error about input that could be either.
pub(super) fn ask_for_format(error: Error) -> Error {
    error
        .with_remedy(Remedy::set("format", "points"))
        .with_remedy(Remedy::set("format", "matrix"))
}

/// Makes the error that blames the array for a cause.
type Blame<'a> = &'a dyn Fn(&str) -> Error;

/// An array's shape. Points are n x 2 or n x 3 and a matrix is n x n, so the smallest can be either.
struct Shape {
    rows: usize,
    columns: usize,
    /// What the array holds, unless only its numbers can tell.
    format: Option<Format>,
}

impl Shape {
    fn new(shape: &[usize], given: Option<Format>, blame: Blame) -> Result<Self> {
        let wrong_shape = || {
            blame(&format!(
                "has shape {shape:?}: points are n x 2 or n x 3, and a matrix n x n with n at most \
                {MAX_MATRIX_CITIES}"
            ))
        };
        let &[rows, columns] = shape else {
            return Err(wrong_shape());
        };
        let can_be_points =
            (2..=3).contains(&columns) && rows <= MAX_CITIES && given != Some(Format::Matrix);
        let can_be_matrix =
            rows == columns && rows <= MAX_MATRIX_CITIES && given != Some(Format::Points);
        let format = match (can_be_points, can_be_matrix) {
            (true, true) => None,
            (true, false) => Some(Format::Points),
            (false, true) => Some(Format::Matrix),
            (false, false) => return Err(wrong_shape()),
        };
        Ok(Self {
            rows,
            columns,
            format,
        })
    }

    /// `values` are the array's, row by row.
    fn instance(&self, values: Vec<f64>, numbering: Numbering, blame: Blame) -> Result<Instance> {
        let format = match self.format {
            Some(format) => format,
            None => self.format_by_diagonal(&values, blame)?,
        };
        let instance = match format {
            Format::Points => Instance::from_coordinates(&values, self.columns),
            Format::Matrix => Instance::from_numbered_matrix(self.rows, values, numbering),
        };
        let mut instance = instance.map_err(|error| blame(&error.to_string()))?;
        instance.renumber(numbering);
        Ok(instance)
    }

    fn format_by_diagonal(&self, values: &[f64], blame: Blame) -> Result<Format> {
        let diagonal = || values.iter().step_by(self.columns + 1);
        if diagonal().all(|&value| value == 0.0) {
            let shape = [self.rows, self.columns];
            let cause = format!("has shape {shape:?}, and could be points or a matrix");
            return Err(ask_for_format(blame(&cause)));
        }
        // No point has such a coordinate, and it is a common filler for a diagonal.
        let is_filled = diagonal().all(|value| !value.is_finite());
        Ok(if is_filled {
            Format::Matrix
        } else {
            Format::Points
        })
    }
}
