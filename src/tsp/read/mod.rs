//! Reads instances and tours from files.

mod matrix;
mod points;
mod tour;
mod tsplib;

use super::{Id, Instance};
use crate::error::require;
use crate::files::input::{Table, excerpt, read_text};
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

/// What a table or array holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A row for each city.
    Points,
    /// The distance from each row's city to each column's.
    Matrix,
}

/// Needed only where a file leaves doubt.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// What a table or array holds.
    pub format: Option<Format>,
    /// A heading for each column of a table of points, in place of its own: `id`, `name`, `x`,
    /// `y`, `z`, `lat`, `lon`, or anything else for a column that plays no part.
    pub columns: Option<Vec<String>>,
}

impl Instance {
    /// Reads a TSPLIB file, a table of points or places, or a distance matrix as a table or .npy.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self> {
        let mut instance = read(path, options)?;
        if instance.name.is_empty() {
            instance.name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into();
        }
        instance.path = Some(path.into());
        Ok(instance)
    }
}

fn read(path: &Path, ReadOptions { format, columns }: &ReadOptions) -> Result<Instance> {
    require!(
        columns.is_none() || *format != Some(Format::Matrix),
        "--columns is for tables of points"
    );
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
    {
        require!(columns.is_none(), "--columns is for tables, not for .npy");
        return matrix::read_array(path, *format);
    }
    let text = read_text(path)?;
    if tsplib::has_section(&text) {
        require!(
            columns.is_none() && format.is_none(),
            "a TSPLIB file says what it holds: leave out --format and --columns"
        );
        return tsplib::File::parse(path, &text)?.instance();
    }
    let table = Table::parse(path, &text, 2)?;
    // Names go out again in the results, and must not arrive there garbled.
    let garbled = |row: &crate::files::input::Row| {
        (0..row.width()).any(|column| row.text(column).contains(char::REPLACEMENT_CHARACTER))
    };
    if let Some(row) = text
        .contains(char::REPLACEMENT_CHARACTER)
        .then(|| table.rows().find(garbled))
        .flatten()
    {
        return Err(row.error("is not UTF-8; save the file as \"CSV UTF-8\""));
    }
    drop(text);
    let names_coordinates =
        columns.is_some() || table.header().and_then(points::Columns::named).is_some();
    let is_matrix = match format {
        Some(format) => *format == Format::Matrix,
        None => !names_coordinates && matrix::is_meant(&table)?,
    };
    if is_matrix {
        matrix::read_table(&table)
    } else {
        points::read(table, columns.as_deref())
    }
}

/// `line_of` gives the line of a city.
fn check_unique(path: &Path, ids: &[Id], line_of: impl Fn(usize) -> usize) -> Result<()> {
    let rises = |a: &Id, b: &Id| matches!((a, b), (Id::Number(a), Id::Number(b)) if a < b);
    if ids.is_sorted_by(rises) {
        return Ok(());
    }
    let mut seen = HashMap::new();
    for (city, id) in ids.iter().enumerate() {
        if let Some(first) = seen.insert(id, city) {
            let cause = format!(
                "the id {} is repeated from line {}",
                excerpt(&id.to_string()),
                line_of(first)
            );
            return Err(Error::at_line(path, line_of(city), cause));
        }
    }
    Ok(())
}
