//! Tours: TSPLIB's .tour, the CSV that a run writes, or a plain list of ids.

use super::tsplib::{File, has_section};
use crate::files::input::{excerpt, read_text};
use crate::tsp::{Id, Instance};
use crate::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

/// An id with its line.
type Stop = (usize, Id);

impl Instance {
    /// Reads the order in which a file visits the cities. It must name each exactly once.
    pub fn read_tour(&self, path: &Path) -> Result<Vec<usize>> {
        let text = read_text(path)?;
        let is_tsplib = has_section(&text);
        let ids = if is_tsplib {
            self.tour_numbers().map(Id::Number).collect()
        } else {
            self.ids.clone()
        };
        let cities: HashMap<Id, usize> = ids.into_iter().zip(0..).collect();
        let mut stops = if is_tsplib {
            let file = File::parse(path, &text)?;
            let words = file
                .words("TOUR_SECTION")?
                .take_while(|word| word.1 != "-1");
            words
                .map(|word| Ok((word.0, file.id(word)?)))
                .collect::<Result<_>>()?
        } else {
            column_of_ids(
                &text,
                &cities,
                self.source.as_ref().and_then(|source| source.id_column),
            )
            .unwrap_or_else(|| list_of_ids(&text, &cities))
        };
        // A closed tour is often written with its first city again at the end.
        if stops.len() == self.cities() + 1 && stops[0].1 == stops[self.cities()].1 {
            stops.pop();
        }

        let (mut order, mut seen) = (Vec::new(), vec![false; self.cities()]);
        for (line, id) in stops {
            let fault = |fault: &str| {
                Error::at_line(
                    path,
                    line,
                    format!("city {} {fault}", excerpt(&id.to_string())),
                )
            };
            let &city = cities
                .get(&id)
                .ok_or_else(|| fault("is not in the instance"))?;
            if std::mem::replace(&mut seen[city], true) {
                return Err(fault("is visited twice"));
            }
            order.push(city);
        }
        match seen.iter().position(|seen| !seen) {
            Some(city) => Err(Error::in_file(
                path,
                format!("never visits city {}", excerpt(&self.ids[city].to_string())),
            )),
            None => Ok(order),
        }
    }
}

/// A column of a CSV file that names every city, under a header or not: the instance's `own` column
/// of ids if it does, otherwise the first.
fn column_of_ids(text: &str, cities: &HashMap<Id, usize>, own: Option<usize>) -> Option<Vec<Stop>> {
    let rows = crate::files::input::rows(text);
    let rows = &rows[rows.len().checked_sub(cities.len())?..];
    // An apostrophe in front keeps a spreadsheet from running a name as a formula.
    let known = |cell: &str| {
        [cell, cell.strip_prefix('\'').unwrap_or(cell)]
            .map(Id::from)
            .into_iter()
            .find(|id| cities.contains_key(id))
    };
    let column = |column: usize| {
        rows.iter()
            .map(|(line, cells)| Some((*line, known(cells.get(column)?)?)))
            .collect::<Option<Vec<_>>>()
    };
    own.into_iter()
        .chain(0..rows[0].1.len())
        .filter(|_| rows[0].1.len() > 1 || text.lines().next().and_then(known).is_none())
        .find_map(column)
}

/// An id a line, or several with spaces, commas or semicolons between.
fn list_of_ids(text: &str, cities: &HashMap<Id, usize>) -> Vec<Stop> {
    let on_line = |(line, text): (usize, &str)| match Id::from(text.trim()) {
        whole if cities.contains_key(&whole) => vec![(line, whole)],
        _ => {
            let words =
                text.split(|letter: char| letter.is_whitespace() || ",;[]".contains(letter));
            words
                .filter(|word| !word.is_empty())
                .map(|word| (line, Id::from(word)))
                .collect()
        }
    };
    (1..).zip(text.lines()).flat_map(on_line).collect()
}
