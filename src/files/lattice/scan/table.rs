//! A scan's points as CSV.

use crate::Result;
use crate::files::output::Destination;
use crate::lattice::scan::Point;
use std::io::{self, Write};

/// Writes the points as CSV, one to a row.
pub(super) fn write(points: &[Point], file: &Destination) -> Result<()> {
    file.write(|out| {
        write_header(out, &points[0])?;
        for point in points {
            write_row(out, point)?;
        }
        Ok(())
    })
}

/// All points of a scan have the same observables, so any one can name the columns.
fn write_header(out: &mut dyn Write, point: &Point) -> io::Result<()> {
    write!(out, "size,temperature")?;
    for (name, _) in point.observables.named() {
        write!(out, ",{name},{name}_error")?;
    }
    writeln!(out, ",shape,rule,chains,sweeps,burn_in,refined")
}

fn write_row(out: &mut dyn Write, point: &Point) -> io::Result<()> {
    write!(out, "{},{}", point.size, point.temperature)?;
    for (_, estimate) in point.observables.named() {
        let mean = cell(Some(estimate.mean));
        let error = cell(estimate.error);
        write!(out, ",{mean},{error}")?;
    }
    let rule = format!("{:?}", point.rule).to_lowercase();
    writeln!(
        out,
        ",{},{rule},{},{},{},{}",
        point.shape, point.chains, point.sweeps, point.burn_in, point.refined
    )
}

/// A number that is missing or not finite leaves its cell empty.
fn cell(number: Option<f64>) -> String {
    match number {
        Some(number) if number.is_finite() => number.to_string(),
        _ => String::new(),
    }
}
