//! Makes instances of files, arrays and tables, and reads tours.
//!
//! A table is understood in the same way whether it is a file or columns in memory: each is a
//! `sheet`, which holds `points` or a `matrix`.

mod array;
mod columns;
mod ids;
mod layout;
mod matrix;
mod points;
mod sheet;
mod tour;
mod tsplib;
mod tsplib_file;

use super::source::{Column, Format, ReadOptions};
use crate::files::input::{Table, read_text};
use crate::tsp::Instance;
use crate::{Array, Error, Result};
use columns::ColumnSheet;
use layout::Layout;
use sheet::Sheet;
use std::path::Path;

/// The name of an instance that comes from no file.
const UNNAMED: &str = "cities";
/// A row of a table is data only if it has as many numbers as a point has.
const LEAST_NUMBERS: usize = 2;

impl Instance {
    /// Reads a TSPLIB file, a table of points or places, or a distance matrix as a table or .npy.
    /// Cities with no ids go by their rows from 1.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        validate(options)?;
        let extension = path.extension().unwrap_or_default();
        let mut instance = if extension.eq_ignore_ascii_case("npy") {
            read_npy(path, options)?
        } else {
            read_text_file(path, options)?
        };
        if instance.name.is_empty() {
            let stem = path.file_stem().unwrap_or_default();
            instance.name = stem.to_string_lossy().into();
        }
        Ok(instance)
    }

    /// Takes n x 2 or n x 3 points, or an n x n matrix whose diagonal may hold anything. The options
    /// can name the columns, as in `lat` and `lon`. Cities go by their indices from 0.
    pub fn from_array(array: Array<f64>, options: &ReadOptions) -> Result<Self> {
        validate(options)?;
        let mut instance = match &options.columns {
            Some(headings) => {
                points::read(Box::new(ColumnSheet::of_array(array)?), Some(headings))?
            }
            None => array::from_values(array, options.format)?,
        };
        instance.name = UNNAMED.into();
        Ok(instance)
    }

    /// Understands named columns as [`read`](Self::read) does the same table in a file.
    pub fn from_columns(columns: Vec<Column>, options: &ReadOptions) -> Result<Self> {
        validate(options)?;
        let mut instance = read_sheet(Box::new(ColumnSheet::of_table(columns)?), options)?;
        instance.name = UNNAMED.into();
        Ok(instance)
    }
}

fn validate(options: &ReadOptions) -> Result<()> {
    if options.columns.is_some() && options.format == Some(Format::Matrix) {
        let reason = "only a table of points has columns to name";
        return Err(Error::conflict("columns", "format", reason));
    }
    Ok(())
}

fn read_npy(path: &Path, options: &ReadOptions) -> Result<Instance> {
    if options.columns.is_some() {
        let reason = "it is for tables, not for .npy";
        return Err(Error::unusable("columns", reason));
    }
    array::read(path, options.format)
}

fn read_text_file(path: &Path, options: &ReadOptions) -> Result<Instance> {
    let text = read_text(path)?;
    if tsplib_file::has_section(&text) {
        let reason = "a TSPLIB file says what it holds";
        if options.format.is_some() {
            return Err(Error::unusable("format", reason));
        }
        if options.columns.is_some() {
            return Err(Error::unusable("columns", reason));
        }
        return tsplib::instance(&tsplib_file::File::parse(path, &text)?);
    }
    let table = Table::parse(path, &text, LEAST_NUMBERS)?;
    if text.contains(char::REPLACEMENT_CHARACTER) {
        refuse_garbled_rows(&table)?;
    }
    // The table has its own copy of the cells, and a large instance needs the memory.
    drop(text);
    read_sheet(Box::new(table), options)
}

/// Names go out again in the results, and must not arrive there garbled.
fn refuse_garbled_rows(table: &Table) -> Result<()> {
    for row in table.rows() {
        let mut cells = (0..row.width()).map(|column| row.text(column));
        if cells.any(|cell| cell.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(row.error("is not UTF-8; save the file as \"CSV UTF-8\""));
        }
    }
    Ok(())
}

fn read_sheet(sheet: Box<dyn Sheet>, options: &ReadOptions) -> Result<Instance> {
    let names_coordinates =
        options.columns.is_some() || sheet.header().and_then(Layout::named).is_some();
    let is_matrix = match options.format {
        Some(format) => format == Format::Matrix,
        None => !names_coordinates && matrix::is_meant(&*sheet)?,
    };
    if is_matrix {
        matrix::read(&*sheet)
    } else {
        points::read(sheet, options.columns.as_deref())
    }
}
