//! Tables with a row for each city.

use super::ids;
use super::layout::Layout;
use super::sheet::Sheet;
use crate::text::excerpt;
use crate::tsp::Instance;
use crate::tsp::instance::{CityTable, MAX_LATITUDE, MAX_LONGITUDE, MAX_MAGNITUDE};
use crate::{Error, OptionError, OptionFault, Remedy, Result, Warning, WarningKind};
use std::borrow::Cow;

/// The range of one coordinate.
#[derive(Clone, Copy)]
struct Axis {
    max_magnitude: f64,
    noun: &'static str,
}

const CARTESIAN_AXES: [Axis; 3] = [Axis {
    max_magnitude: MAX_MAGNITUDE,
    noun: "a coordinate",
}; 3];
const GEOGRAPHIC_AXES: [Axis; 2] = [
    Axis {
        max_magnitude: MAX_LATITUDE,
        noun: "a latitude",
    },
    Axis {
        max_magnitude: MAX_LONGITUDE,
        noun: "a longitude",
    },
];

/// A sheet of points, as its instance keeps it.
struct PointTable {
    sheet: Box<dyn Sheet>,
    headings: Vec<String>,
    id_column: Option<usize>,
    /// The columns that hold coordinates.
    coordinates: Vec<usize>,
}

impl CityTable for PointTable {
    fn headings(&self) -> &[String] {
        &self.headings
    }

    fn id_column(&self) -> Option<usize> {
        self.id_column
    }

    fn cell(&self, city: usize, column: usize) -> Cow<'_, str> {
        let is_numeric = self.coordinates.contains(&column);
        self.sheet.plain(city, column, is_numeric)
    }
}

/// `given` are the user's headings, which take the place of the table's own.
pub(super) fn read(sheet: Box<dyn Sheet>, given: Option<&[String]>) -> Result<Instance> {
    let mut layout = find_layout(&*sheet, given)?;
    let mut instance = locate(&*sheet, &layout)?;
    let headings = match sheet.header() {
        Some(header) => header.to_vec(),
        None => layout.headings(&*sheet),
    };
    // A first column of text holds ids, even under a heading that is not known to mean that.
    let starts_with_text = !layout.coordinates.contains(&0) && !sheet.is_number(0, 0);
    if layout.id.is_none() && given.is_none() && starts_with_text {
        layout.id = Some(0);
    }
    let id_column = name_cities(&mut instance, &*sheet, &layout)?;

    let used: Vec<String> = layout
        .coordinates
        .iter()
        .map(|&column| sheet.numbering().number(column).to_string())
        .collect();
    instance.description += &format!(", from columns {}", used.join(", "));
    instance.table = Some(Box::new(PointTable {
        sheet,
        headings,
        id_column,
        coordinates: layout.coordinates,
    }));
    Ok(instance)
}

fn find_layout(sheet: &dyn Sheet, given: Option<&[String]>) -> Result<Layout> {
    let Some(headings) = given else {
        return match sheet.header().and_then(Layout::named) {
            Some(layout) => Ok(layout),
            None => Layout::inferred(sheet),
        };
    };
    if headings.len() != sheet.width() {
        let width = sheet.width();
        let cause = format!("has {width} columns, but {} are named", headings.len());
        return Err(sheet.error(&cause).with_remedy(Remedy::Change("columns")));
    }
    Layout::named(headings)
        .ok_or_else(|| Error::must_be("columns", "a list that names x and y, or lat and lon"))
}

/// The instance with the sheet's coordinates.
fn locate(sheet: &dyn Sheet, layout: &Layout) -> Result<Instance> {
    let axes: &[Axis] = if layout.geographic {
        &GEOGRAPHIC_AXES
    } else {
        &CARTESIAN_AXES
    };
    let mut numbers = Vec::with_capacity(sheet.height() * layout.coordinates.len());
    for row in 0..sheet.height() {
        for (&column, axis) in layout.coordinates.iter().zip(axes) {
            let number = sheet.number(row, column)?;
            if number.abs() > axis.max_magnitude {
                let cell = excerpt(&sheet.text(row, column));
                let cause = format!("{cell} is out of range for {}", axis.noun);
                return Err(sheet.row_error(row, &cause));
            }
            numbers.push(number);
        }
    }
    let instance = if layout.geographic {
        Instance::from_places(bytemuck::cast_slice(&numbers))
    } else {
        Instance::from_coordinates(&numbers, layout.coordinates.len())
    };
    let mut instance = instance.map_err(|error| sheet.blame(error))?;
    instance.renumber(sheet.numbering());
    Ok(instance)
}

/// Gives the cities the ids in the layout's column for them. Returns that column if it was used.
fn name_cities(
    instance: &mut Instance,
    sheet: &dyn Sheet,
    layout: &Layout,
) -> Result<Option<usize>> {
    let Some(column) = layout.id else {
        return Ok(None);
    };
    match ids::in_column(sheet, column) {
        Ok(ids) => {
            instance.set_ids(ids);
            Ok(Some(column))
        }
        Err(error) if layout.id_is_name => {
            let cause = match error {
                // A warning's text names no option.
                Error::Option(OptionError {
                    fault: OptionFault::Unusable(cause),
                    ..
                }) => cause,
                error => error.to_string(),
            };
            let text = format!("{cause}; cities go by their row numbers");
            instance
                .warnings
                .push(Warning::new(WarningKind::Input, text));
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
