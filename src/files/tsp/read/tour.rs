//! Tours: TSPLIB's .tour, the CSV that a run writes, or a plain list of ids.

use super::tsplib_file::{File, has_section};
use crate::files::input::{TextRow, read_text, rows};
use crate::files::tsp::numbers::tour_numbers;
use crate::tsp::id::CityIndex;
use crate::tsp::{Id, Instance};
use crate::{Error, Result};
use std::path::Path;

/// The ids that a file lists, and the line of each.
#[derive(Default)]
struct Stops {
    ids: Vec<Id>,
    lines: Vec<usize>,
}

impl Stops {
    fn push(&mut self, id: Id, line: usize) {
        self.ids.push(id);
        self.lines.push(line);
    }

    fn order(&self, index: &CityIndex, path: &Path) -> Result<Vec<usize>> {
        index.order(&self.ids).map_err(|fault| {
            let line = fault.stop.map(|stop| self.lines[stop]);
            Error::located(path, line, fault.cause)
        })
    }
}

impl Instance {
    /// Reads the order in which a file visits the cities. It must name each exactly once.
    pub fn read_tour(&self, path: &Path) -> Result<Vec<usize>> {
        let text = read_text(path)?;
        if has_section(&text) {
            let stops = tour_section(&File::parse(path, &text)?)?;
            return stops.order(&CityIndex::new(&tour_numbers(self)), path);
        }
        let index = CityIndex::new(self.ids());
        let stops =
            column_of_ids(&text, self, &index).unwrap_or_else(|| list_of_ids(&text, &index));
        stops.order(&index, path)
    }
}

fn tour_section(file: &File) -> Result<Stops> {
    let mut stops = Stops::default();
    for word in file.section("TOUR_SECTION")?.listed_words() {
        stops.push(file.id(word)?, word.line);
    }
    Ok(stops)
}

/// A column of a CSV file that names every city, under a header or not. It is the instance's own
/// column of ids if that will do, and otherwise the first.
fn column_of_ids(text: &str, instance: &Instance, index: &CityIndex) -> Option<Stops> {
    let rows = rows(text);
    let rows = &rows[rows.len().checked_sub(instance.cities())?..];
    let width = rows[0].cells.len();
    let is_plain_list = width == 1 && known_id(text.lines().next()?, index).is_some();
    if is_plain_list {
        return None;
    }
    let own_column = instance.table.as_ref().and_then(|table| table.id_column());
    let mut columns = own_column.into_iter().chain(0..width);
    columns.find_map(|column| ids_in_column(rows, column, index))
}

/// The ids in a column, if each of its cells names a city.
fn ids_in_column(rows: &[TextRow], column: usize, index: &CityIndex) -> Option<Stops> {
    let mut stops = Stops::default();
    for row in rows {
        stops.push(known_id(row.cells.get(column)?, index)?, row.line);
    }
    Some(stops)
}

/// The id of the city that a cell names.
fn known_id(cell: &str, index: &CityIndex) -> Option<Id> {
    let known = |text: &str| Some(Id::from(text)).filter(|id| index.city(id).is_some());
    // An apostrophe in front keeps a spreadsheet from running a name as a formula.
    known(cell).or_else(|| known(cell.strip_prefix('\'')?))
}

/// An id a line, or several with spaces, commas or semicolons between.
fn list_of_ids(text: &str, index: &CityIndex) -> Stops {
    let separates = |letter: char| letter.is_whitespace() || ",;[]".contains(letter);
    let mut stops = Stops::default();
    for (line, contents) in (1..).zip(text.lines()) {
        let whole_line = Id::from(contents.trim());
        if index.city(&whole_line).is_some() {
            stops.push(whole_line, line);
            continue;
        }
        for word in contents.split(separates).filter(|word| !word.is_empty()) {
            stops.push(Id::from(word), line);
        }
    }
    stops
}
