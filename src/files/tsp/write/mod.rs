//! The files of a tour job: the tour, its picture and the trace.

mod geojson;
mod picture;
mod route;
mod table;
mod tsplib;

use crate::files::output::{PLOT_FORMATS, Writer};
use crate::files::paths::{Outputs, Paths};
use crate::tsp::options::NO_SEARCH;
use crate::tsp::{Instance, Job, Report};
use crate::{Error, Result};
use route::Route;

const TOUR_FORMATS: &[&str] = &["tour", "csv", "geojson"];

/// The time that the files take to write, which a time limit must leave.
const OUTPUT_SECONDS_PER_CITY: f64 = 5e-7;
const PLOT_SECONDS_PER_CITY: f64 = 1e-6;
const PLOT_SECONDS: f64 = 0.1;

/// Checks that the outputs suit the job and the instance, and makes their writer.
pub(super) fn new_writer(
    job: &Job,
    instance: &Instance,
    outputs: &Outputs,
    paths: &mut Paths,
) -> Result<Writer> {
    if job.evaluate.is_some() && outputs.trace.is_some() {
        return Err(Error::conflict("evaluate", "trace", NO_SEARCH));
    }
    let output = paths.output("output", &outputs.output, TOUR_FORMATS)?;
    let trace = paths.output("trace", &outputs.trace, &["csv"])?;
    let plot = paths.output("plot", &outputs.plot, PLOT_FORMATS)?;
    let is_map = output.as_ref().is_some_and(|file| file.format == "geojson");
    if is_map && !instance.geographic {
        let reason = "GeoJSON needs an instance with latitudes and longitudes";
        return Err(Error::unusable("output", reason));
    }
    if plot.is_some() && instance.map.is_empty() {
        let reason = "a picture needs coordinates, and this instance has only distances";
        return Err(Error::unusable("plot", reason));
    }

    let mut writer = Writer::new(output, trace, plot);
    let cities = instance.cities() as f64;
    if writer.output.is_some() {
        writer.closing_seconds += OUTPUT_SECONDS_PER_CITY * cities;
    }
    if writer.plot.is_some() {
        writer.closing_seconds += PLOT_SECONDS + PLOT_SECONDS_PER_CITY * cities;
    }
    Ok(writer)
}

pub(super) fn finish(mut writer: Writer, instance: &Instance, report: &Report) -> Result<()> {
    writer.trace.finish();
    let route = Route {
        instance,
        order: &report.order,
        open: report.settings.open,
        length: report.length,
    };
    if let Some(output) = &writer.output {
        output.write(|out| match output.format {
            "tour" => tsplib::write(&route, out),
            "csv" => table::write(&route, out),
            _ => geojson::write(&route, out),
        })?;
    }
    if let Some(plot) = &writer.plot {
        picture::figure(&route).write(plot)?;
    }
    Ok(())
}
