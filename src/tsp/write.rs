//! A tour as a file: TSPLIB's .tour, CSV, GeoJSON or a picture.

use super::instance::{Id, Instance};
use crate::files::output::{Curve, Destination, Figure, Panel, Style};
use crate::{Error, Result};
use serde_json::json;
use std::borrow::Cow;
use std::io::{self, Write};

pub(super) const TOUR_FORMATS: &[&str] = &["tour", "csv", "geojson"];
/// Beyond this, dots would hide the tour.
const MAX_DOTTED_CITIES: usize = 3000;

pub(super) struct Route<'a> {
    pub instance: &'a Instance,
    pub order: &'a [usize],
    pub open: bool,
    pub length: f64,
}

impl Instance {
    /// The cities' numbers in a .tour file, which can hold no names: their ids if those are all
    /// numbers from 0 up, otherwise their rows.
    pub(super) fn tour_numbers(&self) -> impl Iterator<Item = i64> {
        let own = self.ids.iter().all(|id| matches!(id, Id::Number(0..)));
        self.ids.iter().zip(1..).map(move |(id, row)| {
            if let (Id::Number(id), true) = (id, own) {
                *id
            } else {
                row
            }
        })
    }

    /// Refuses outputs that need coordinates which the instance lacks.
    pub(super) fn check_outputs(
        &self,
        output: Option<&Destination>,
        plot: Option<&Destination>,
    ) -> Result<()> {
        if output.is_some_and(|output| output.format == "geojson") && !self.geographic {
            return Err(Error::Invalid(
                "GeoJSON needs an instance with latitudes and longitudes".into(),
            ));
        }
        if plot.is_some() && self.map.is_empty() {
            return Err(Error::Invalid(
                "--plot needs coordinates, and this instance has only distances".into(),
            ));
        }
        Ok(())
    }
}

impl Route<'_> {
    pub fn write(&self, destination: &Destination) -> Result<()> {
        destination.write(|out| match destination.format {
            "tour" => self.write_tsplib(out),
            "csv" => self.write_csv(out),
            _ => self.write_geojson(out),
        })
    }

    fn write_tsplib(&self, out: &mut dyn Write) -> io::Result<()> {
        let name = self.instance.name.replace(char::is_control, " ");
        let shape = if self.open { "Open path" } else { "Tour" };
        writeln!(
            out,
            "NAME : {name}.tour\nCOMMENT : {shape} of length {}\nTYPE : TOUR",
            self.length
        )?;
        writeln!(out, "DIMENSION : {}\nTOUR_SECTION", self.order.len())?;
        let numbers: Vec<_> = self.instance.tour_numbers().collect();
        self.order
            .iter()
            .try_for_each(|&city| writeln!(out, "{}", numbers[city]))?;
        writeln!(out, "-1\nEOF")
    }

    /// The user's own rows in visiting order, after their ids where they hold none.
    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let Instance {
            source,
            ids,
            map,
            geographic,
            ..
        } = self.instance;
        let mut writer = csv::Writer::from_writer(out);
        let mut write = |id: Option<String>, cells: &mut dyn Iterator<Item = Cow<str>>| {
            writer.write_record(
                id.map(Cow::from)
                    .into_iter()
                    .chain(cells)
                    .map(|cell| as_text(&cell)),
            )
        };
        match source {
            Some(source) => {
                write(
                    source.id_column.is_none().then(|| "row".into()),
                    &mut source.headings.iter().map(Cow::from),
                )?;
                for &city in self.order {
                    let cells = &mut (0..source.table.width()).map(|column| {
                        source
                            .table
                            .row(city)
                            .plain(column, source.coordinates.contains(&column))
                    });
                    write(
                        source.id_column.is_none().then(|| ids[city].to_string()),
                        cells,
                    )?;
                }
            }
            None => {
                let axes = if *geographic {
                    ["longitude", "latitude"]
                } else {
                    ["x", "y"]
                };
                write(
                    Some("id".into()),
                    &mut axes.into_iter().filter(|_| !map.is_empty()).map(Cow::from),
                )?;
                for &city in self.order {
                    write(
                        Some(ids[city].to_string()),
                        &mut map
                            .get(city)
                            .into_iter()
                            .flatten()
                            .map(|x| x.to_string().into()),
                    )?;
                }
            }
        }
        writer.flush()
    }

    /// The route, then a point for each stop.
    fn write_geojson(&self, out: &mut dyn Write) -> io::Result<()> {
        let wrapped = |[longitude, latitude]: [f64; 2]| {
            [
                longitude - 360.0 * (longitude / 360.0 * (1.0 - 1e-15)).round(),
                latitude,
            ]
        };
        let mut lines = cut_at_antimeridian(self.line().map(wrapped));
        let geometry = match lines.as_mut_slice() {
            [line] if line.len() == 1 => json!({"type": "Point", "coordinates": line[0]}),
            [line] => json!({"type": "LineString", "coordinates": line}),
            _ => json!({"type": "MultiLineString", "coordinates": lines}),
        };
        let properties = json!({"name": self.instance.name, "length": self.length});
        writeln!(out, "{{\"type\":\"FeatureCollection\",\"features\":[")?;
        write!(
            out,
            "{}",
            json!({"type": "Feature", "properties": properties, "geometry": geometry})
        )?;
        for (stop, &city) in (1..).zip(self.order) {
            let geometry =
                json!({"type": "Point", "coordinates": wrapped(self.instance.map[city])});
            let properties = json!({"stop": stop, "id": self.instance.ids[city]});
            write!(
                out,
                ",\n{}",
                json!({"type": "Feature", "properties": properties, "geometry": geometry})
            )?;
        }
        writeln!(out, "\n]}}")
    }

    fn line(&self) -> impl Iterator<Item = [f64; 2]> {
        self.order
            .iter()
            .chain(self.order.first().filter(|_| !self.open))
            .map(|&city| self.instance.map[city])
    }

    pub fn draw(&self, destination: &Destination) -> Result<()> {
        let (cities, geographic) = (self.order.len(), self.instance.geographic);
        let (x_label, y_label) = if geographic {
            ("longitude", "latitude")
        } else {
            ("x", "y")
        };
        let line = self.line().map(|[x, y]| (x, y)).collect();
        let style = if cities <= MAX_DOTTED_CITIES {
            Style::Route
        } else {
            Style::Line
        };
        let route = Curve {
            points: line,
            style,
            ..Default::default()
        };
        let panel = Panel {
            same_scale: true,
            ..Panel::new(x_label, y_label, vec![route])
        };
        // About eight pixels from city to city.
        let side = (8.0 * (cities as f64).sqrt()).clamp(1000.0, 4000.0) as u32;
        let length = (self.length * 1e6).round() / 1e6;
        let title = format!("{}: {cities} cities, length {length}", self.instance.name);
        Figure {
            title,
            size: (side, side),
            columns: 1,
            panels: vec![panel],
        }
        .write(destination)
    }
}

/// An apostrophe keeps a spreadsheet from running the cell as a formula.
fn as_text(cell: &str) -> String {
    let runs = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if runs {
        format!("'{cell}")
    } else {
        cell.into()
    }
}

/// GeoJSON joins points in the plane, so a leg across longitude 180 would circle the globe.
fn cut_at_antimeridian(points: impl Iterator<Item = [f64; 2]>) -> Vec<Vec<[f64; 2]>> {
    let (mut lines, mut line): (_, Vec<[f64; 2]>) = (Vec::new(), Vec::new());
    for [longitude, latitude] in points {
        if let Some(&[from, from_latitude]) = line
            .last()
            .filter(|last| (longitude - last[0]).abs() > 180.0)
        {
            let edge = 180f64.copysign(from);
            let share = if from == edge {
                0.0
            } else {
                (edge - from) / (longitude + 2.0 * edge - from)
            };
            let crossing = from_latitude + share * (latitude - from_latitude);
            line.push([edge, crossing]);
            lines.push(std::mem::replace(&mut line, vec![[-edge, crossing]]));
        }
        line.push([longitude, latitude]);
    }
    lines.push(line);
    lines
}
