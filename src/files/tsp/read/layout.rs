//! Finds what the columns of a table of points hold, by their headings or by their cells.

use super::sheet::Sheet;
use crate::files::input::plain_heading;
use crate::{Error, Remedy, Result};

// The headings that a column may have, as `plain_heading` spells them. Earlier ones are preferred.
const ID: &[&str] = &[
    "id", "cityid", "nodeid", "stopid", "node", "index", "no", "nr", "number", "key", "code",
];
const NAME: &[&str] = &[
    "name", "city", "cityname", "label", "place", "location", "town", "stop", "site", "station",
    "address",
];
const X: &[&str] = &[
    "x",
    "xcoord",
    "xcoordinate",
    "coordx",
    "posx",
    "xpos",
    "easting",
    "east",
];
const Y: &[&str] = &[
    "y",
    "ycoord",
    "ycoordinate",
    "coordy",
    "posy",
    "ypos",
    "northing",
    "north",
];
const Z: &[&str] = &["z", "zcoord", "zcoordinate", "coordz", "posz", "zpos"];
const LATITUDE: &[&str] = &[
    "latitude",
    "lat",
    "latdeg",
    "latitudedeg",
    "stoplat",
    "decimallatitude",
];
const LONGITUDE: &[&str] = &[
    "longitude",
    "lon",
    "lng",
    "long",
    "londeg",
    "longitudedeg",
    "stoplon",
    "decimallongitude",
];

/// What a table's columns hold.
pub(super) struct Layout {
    /// The columns of x, y and perhaps z; or of latitude and longitude.
    pub coordinates: Vec<usize>,
    pub geographic: bool,
    pub id: Option<usize>,
    /// Names may repeat, and then give way to row numbers. Ids may not.
    pub id_is_name: bool,
}

impl Layout {
    /// The layout that these headings give, if they name the coordinates.
    pub fn named(headings: &[String]) -> Option<Self> {
        let find = |names: &[&str]| find_heading(headings, names);
        let mut geographic = false;
        let coordinates = match (find(LATITUDE), find(LONGITUDE), find(Z)) {
            (Some(latitude), Some(longitude), _) => {
                geographic = true;
                vec![latitude, longitude]
            }
            (_, _, Some(z)) => vec![find(X)?, find(Y)?, z],
            (_, _, None) => vec![find(X)?, find(Y)?],
        };
        Some(Self {
            coordinates,
            geographic,
            id: find(ID).or(find(NAME)),
            id_is_name: find(ID).is_none(),
        })
    }

    /// The layout that the cells suggest, where they leave no doubt.
    pub fn inferred(sheet: &dyn Sheet) -> Result<Self> {
        let headings = sheet.header().unwrap_or_default();
        let (mut coordinates, words): (Vec<usize>, Vec<usize>) =
            (0..sheet.width()).partition(|&column| is_mostly_numbers(sheet, column));
        let mut id = find_heading(headings, ID).or(words.first().copied());
        coordinates.retain(|&column| Some(column) != id);
        if coordinates.len() > 2 && starts_with_ids(sheet, &coordinates)? {
            id = Some(coordinates.remove(0));
        }

        if coordinates.len() < 2 {
            let cause = "a city needs two or three coordinates, and no two columns hold numbers";
            return Err(unclear(sheet, cause));
        }
        // Under a header that does not name z, a third column is likely something else.
        let max_coordinates = if sheet.header().is_some() { 2 } else { 3 };
        if coordinates.len() > max_coordinates {
            return Err(unclear(
                sheet,
                "it is unclear which columns are coordinates",
            ));
        }
        Ok(Self {
            coordinates,
            geographic: false,
            id,
            id_is_name: id.is_some() && id == find_heading(headings, NAME),
        })
    }

    /// Headings for a table that has none.
    pub fn headings(&self, sheet: &dyn Sheet) -> Vec<String> {
        let mut headings: Vec<String> = (0..sheet.width())
            .map(|column| format!("column{}", sheet.numbering().number(column)))
            .collect();
        let axes: &[&str] = if self.geographic {
            &["latitude", "longitude"]
        } else {
            &["x", "y", "z"]
        };
        for (&column, &axis) in self.coordinates.iter().zip(axes) {
            headings[column] = axis.into();
        }
        if let Some(column) = self.id {
            headings[column] = "id".into();
        }
        headings
    }
}

/// The column that has the earliest of these names.
fn find_heading(headings: &[String], names: &[&str]) -> Option<usize> {
    let plain: Vec<String> = headings.iter().map(|text| plain_heading(text)).collect();
    let column_of = |name: &&str| plain.iter().position(|heading| heading == name);
    names.iter().find_map(column_of)
}

fn is_mostly_numbers(sheet: &dyn Sheet, column: usize) -> bool {
    let rows = 0..sheet.height();
    let numbers = rows.filter(|&row| sheet.is_number(row, column)).count();
    2 * numbers >= sheet.height()
}

/// Whether the first of these columns of numbers holds ids, and not x.
fn starts_with_ids(sheet: &dyn Sheet, columns: &[usize]) -> Result<bool> {
    let Some(mut numbers) = whole_numbers(sheet, columns[0]) else {
        return Ok(false);
    };
    let rises = numbers.is_sorted_by(|a, b| a < b);
    numbers.sort_unstable();
    let unit_steps = numbers
        .windows(2)
        .filter(|pair| pair[1].checked_sub(pair[0]) == Some(1))
        .count();
    // Nearly consecutive is enough, so that a repeated id is refused and not taken for a coordinate.
    if 2 * unit_steps >= numbers.len() - 1 {
        return Ok(true);
    }
    let has_fractions = |&column: &usize| whole_numbers(sheet, column).is_none();
    if rises || columns[1..].iter().all(has_fractions) {
        return Err(unclear(
            sheet,
            "the first column of numbers could be ids or x",
        ));
    }
    Ok(false)
}

/// A column's numbers, if all are whole.
fn whole_numbers(sheet: &dyn Sheet, column: usize) -> Option<Vec<i64>> {
    (0..sheet.height())
        .map(|row| sheet.whole(row, column))
        .collect()
}

fn unclear(sheet: &dyn Sheet, cause: &str) -> Error {
    let advice = "no header names the columns, as id,x,y or x,y,z or name,-,lat,lon would";
    sheet
        .error(&format!("{cause}; {advice} (- skips a column)"))
        .with_remedy(Remedy::Give("columns"))
}
