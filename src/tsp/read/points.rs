//! Tables with a row for each city.

use super::check_unique;
use crate::files::input::{Table, excerpt, plain_heading};
use crate::tsp::Instance;
use crate::tsp::instance::{Id, MAX_MAGNITUDE, Source};
use crate::{Error, Result};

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

const ADVICE: &str =
    "add a header or give --columns, such as id,x,y or x,y,z or name,lat,lon (- skips a column)";

/// What a table's columns hold.
pub(super) struct Columns {
    /// x, y and perhaps z; or latitude and longitude.
    coordinates: Vec<usize>,
    geographic: bool,
    id: Option<usize>,
    /// Names may repeat, and then give way to row numbers. Ids may not.
    id_is_name: bool,
}

impl Columns {
    /// By headings, if they name the coordinates.
    pub fn named(headings: &[String]) -> Option<Self> {
        let headings: Vec<_> = headings
            .iter()
            .map(|heading| plain_heading(heading))
            .collect();
        let find = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| headings.iter().position(|heading| heading == name))
        };
        let places = find(LATITUDE)
            .zip(find(LONGITUDE))
            .map(|(latitude, longitude)| vec![latitude, longitude]);
        let geographic = places.is_some();
        let coordinates =
            places.or_else(|| Some([find(X)?, find(Y)?].into_iter().chain(find(Z)).collect()))?;
        Some(Self {
            coordinates,
            geographic,
            id: find(ID).or(find(NAME)),
            id_is_name: find(ID).is_none(),
        })
    }

    /// By what the cells look like, where that leaves no doubt.
    fn inferred(table: &Table) -> Result<Self> {
        let is_numeric = |&column: &usize| {
            2 * table.rows().filter(|row| row.is_number(column)).count() >= table.height()
        };
        let (mut coordinates, words): (Vec<_>, Vec<_>) = (0..table.width()).partition(is_numeric);
        let mut id = table.column(ID).or(words.first().copied());
        coordinates.retain(|&column| Some(column) != id);
        let refuse = |cause: &str| Err(Error::in_file(table.path(), format!("{cause}; {ADVICE}")));
        let whole = |column: usize| {
            table
                .rows()
                .map(|row| row.whole(column))
                .collect::<Option<Vec<_>>>()
        };
        if let Some(numbers) = coordinates
            .first()
            .filter(|_| coordinates.len() > 2)
            .and_then(|&first| whole(first))
        {
            let mut sorted = numbers.clone();
            sorted.sort_unstable();
            // Nearly consecutive, so that a repeated id is refused and not taken for a coordinate.
            let steps = sorted
                .windows(2)
                .filter(|pair| pair[1].checked_sub(pair[0]) == Some(1))
                .count();
            if 2 * steps >= sorted.len() - 1 {
                id = Some(coordinates.remove(0));
            } else if numbers.is_sorted_by(|a, b| a < b)
                || coordinates[1..]
                    .iter()
                    .all(|&column| whole(column).is_none())
            {
                return refuse("the first column of numbers could be ids or x");
            }
        }
        match coordinates.len() {
            0 | 1 => {
                refuse("a city needs two or three coordinates, and no two columns hold numbers")
            }
            count if count > 3 || (count == 3 && table.header().is_some()) => {
                refuse("it is unclear which columns are coordinates")
            }
            _ => Ok(Self {
                coordinates,
                geographic: false,
                id,
                id_is_name: id.is_some() && id == table.column(NAME),
            }),
        }
    }

    /// Headings for a table that has none.
    fn headings(&self, width: usize) -> Vec<String> {
        let mut headings: Vec<_> = (1..=width)
            .map(|column| format!("column{column}"))
            .collect();
        let axes = if self.geographic {
            ["latitude", "longitude", ""]
        } else {
            ["x", "y", "z"]
        };
        for (column, name) in self
            .coordinates
            .iter()
            .copied()
            .zip(axes)
            .chain(self.id.map(|id| (id, "id")))
        {
            headings[column] = name.into();
        }
        headings
    }
}

/// `given` are the user's headings, which take the place of the table's own.
pub(super) fn read(table: Table, given: Option<&[String]>) -> Result<Instance> {
    let columns = match given {
        Some(headings) if headings.len() != table.width() => {
            let cause = format!(
                "has {} columns, and --columns names {}",
                table.width(),
                headings.len()
            );
            return Err(Error::in_file(table.path(), cause));
        }
        Some(headings) => Columns::named(headings)
            .ok_or_else(|| Error::Invalid("--columns must name x and y, or lat and lon".into()))?,
        None => table
            .header()
            .and_then(Columns::named)
            .map_or_else(|| Columns::inferred(&table), Ok)?,
    };
    let mut instance = locate(&table, &columns)?;
    // A header such as "site,x,y" may still have an id column under a heading of its own.
    let unclaimed =
        (given.is_none() && !columns.coordinates.contains(&0) && !table.row(0).is_number(0))
            .then_some(0);
    let mut id_column = None;
    if let Some(column) = columns.id.or(unclaimed) {
        match ids(&table, column) {
            Ok(ids) => (instance.ids, id_column) = (ids, Some(column)),
            Err(error) if columns.id_is_name => instance
                .warnings
                .push(format!("{error}; cities go by their row numbers")),
            Err(error) => return Err(error),
        }
    }
    let headings = table
        .header()
        .map_or_else(|| columns.headings(table.width()), <[String]>::to_vec);
    let used: Vec<_> = columns
        .coordinates
        .iter()
        .map(|column| (column + 1).to_string())
        .collect();
    instance.description = format!("{}, from columns {}", instance.description, used.join(", "));
    instance.source = Some(Source {
        table,
        headings,
        id_column,
        coordinates: columns.coordinates,
    });
    Ok(instance)
}

fn locate(table: &Table, columns: &Columns) -> Result<Instance> {
    let limits = if columns.geographic {
        [(90.0, "a latitude"), (360.0, "a longitude"), (0.0, "")]
    } else {
        [(MAX_MAGNITUDE, "a coordinate"); 3]
    };
    let mut numbers = Vec::with_capacity(table.height() * columns.coordinates.len());
    for row in table.rows() {
        for (&column, (limit, what)) in columns.coordinates.iter().zip(limits) {
            let number = row.number(column)?;
            if number.abs() > limit {
                return Err(row.error(format!(
                    "{} is out of range for {what}",
                    excerpt(row.text(column))
                )));
            }
            numbers.push(number);
        }
    }
    let instance = match columns.coordinates.len() {
        _ if columns.geographic => Instance::from_places(numbers.as_chunks().0),
        2 => Instance::from_points(numbers.as_chunks::<2>().0),
        _ => Instance::from_points(numbers.as_chunks::<3>().0),
    };
    instance.map_err(|error| Error::in_file(table.path(), error))
}

pub(super) fn ids(table: &Table, column: usize) -> Result<Vec<Id>> {
    // Programs that hold a table in floats write its ids as 1.0 or 1.000e+00.
    let are_floats = table
        .rows()
        .all(|row| row.text(column).contains(['.', ',']) && row.whole(column).is_some());
    let id = |row: crate::files::input::Row| match row.text(column) {
        "" => Err(row.error(format!("column {} has no id", column + 1))),
        text => Ok(row
            .whole(column)
            .filter(|_| are_floats)
            .map_or_else(|| Id::from(text), Id::Number)),
    };
    let ids: Vec<_> = table.rows().map(id).collect::<Result<_>>()?;
    check_unique(table.path(), &ids, |city| table.row(city).line())?;
    Ok(ids)
}
