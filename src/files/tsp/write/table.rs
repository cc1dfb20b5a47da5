//! A tour as CSV, with a row for each city in visiting order.

use super::route::Route;
use crate::tsp::instance::CityTable;
use std::io::{self, Write};

/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub(super) fn write(route: &Route, out: &mut dyn Write) -> io::Result<()> {
    let mut rows = Rows {
        writer: csv::Writer::from_writer(out),
    };
    match &route.instance.table {
        Some(table) => write_own_rows(route, &**table, &mut rows)?,
        None => write_map(route, &mut rows)?,
    }
    rows.writer.flush()
}

/// Writes the user's own rows, with a first column of row numbers if they have no ids.
fn write_own_rows(route: &Route, table: &dyn CityTable, rows: &mut Rows) -> io::Result<()> {
    let lacks_ids = table.id_column().is_none();
    if lacks_ids {
        rows.cell("row")?;
    }
    for heading in table.headings() {
        rows.cell(heading)?;
    }
    rows.end_row()?;
    for &city in route.order {
        if lacks_ids {
            rows.cell(&route.instance.ids()[city].to_string())?;
        }
        for column in 0..table.headings().len() {
            rows.cell(&table.cell(city, column))?;
        }
        rows.end_row()?;
    }
    Ok(())
}

/// Writes each city's id, and its place if the instance has a map.
fn write_map(route: &Route, rows: &mut Rows) -> io::Result<()> {
    let map = &route.instance.map;
    rows.cell("id")?;
    if !map.is_empty() {
        for axis in route.axes() {
            rows.cell(axis)?;
        }
    }
    rows.end_row()?;
    for &city in route.order {
        rows.cell(&route.instance.ids()[city].to_string())?;
        if let Some(place) = map.get(city) {
            for coordinate in place {
                rows.cell(&coordinate.to_string())?;
            }
        }
        rows.end_row()?;
    }
    Ok(())
}

/// Writes CSV a cell at a time.
struct Rows<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
}

impl Rows<'_> {
    /// Text that would be run as a formula gets an apostrophe in front.
    fn cell(&mut self, text: &str) -> csv::Result<()> {
        if text.starts_with(FORMULA_STARTS) && text.parse::<f64>().is_err() {
            self.writer.write_field(format!("'{text}"))
        } else {
            self.writer.write_field(text)
        }
    }

    fn end_row(&mut self) -> csv::Result<()> {
        self.writer.write_record(std::iter::empty::<&str>())
    }
}
