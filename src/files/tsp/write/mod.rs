//! The files of a tour job: the tour, its picture and the trace.

mod geojson;
mod picture;
mod route;
mod table;
mod tsplib;

use crate::files::output::{Destination, PLOT_FORMATS, SavedTrace, TraceFile};
use crate::files::paths::{Outputs, Paths};
use crate::tsp::options::NO_SEARCH;
use crate::tsp::{Instance, Job, Report};
use crate::{Error, Observer, Result, Saved, Wants};
use route::Route;
use serde::{Deserialize, Serialize};

const TOUR_FORMATS: &[&str] = &["tour", "csv", "geojson"];

/// The time that the files take to write, which a time limit must leave.
const OUTPUT_SECONDS_PER_CITY: f64 = 5e-7;
const PLOT_SECONDS_PER_CITY: f64 = 1e-6;
const PLOT_SECONDS: f64 = 0.1;

/// Writes a search's trace as it goes, and its tour at the end.
pub struct Writer {
    output: Option<Destination>,
    plot: Option<Destination>,
    trace: TraceFile,
    cities: usize,
}

/// The state of a search in format 1 has the same field among its own.
#[derive(Serialize, Deserialize)]
struct SavedWriter {
    trace: SavedTrace,
}

impl Writer {
    pub(super) fn new(
        job: &Job,
        instance: &Instance,
        outputs: &Outputs,
        paths: &mut Paths,
    ) -> Result<Self> {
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
        Ok(Self {
            output,
            plot,
            trace: TraceFile::new(trace),
            cities: instance.cities(),
        })
    }

    pub(super) fn finish(mut self, instance: &Instance, report: &Report) -> Result<()> {
        self.trace.finish()?;
        let route = Route {
            instance,
            order: &report.order,
            open: report.settings.open,
            length: report.length,
        };
        if let Some(output) = &self.output {
            output.write(|out| match output.format {
                "tour" => tsplib::write(&route, out),
                "csv" => table::write(&route, out),
                _ => geojson::write(&route, out),
            })?;
        }
        if let Some(plot) = &self.plot {
            picture::figure(&route).write(plot)?;
        }
        Ok(())
    }
}

impl Observer<Job> for Writer {
    fn wants(&self) -> Wants {
        Wants {
            trace: self.trace.is_written(),
            ..Wants::default()
        }
    }

    fn start_trace(&mut self, columns: &[&str]) -> Result<()> {
        self.trace.start(columns)
    }

    fn trace(&mut self, row: &[f64]) -> Result<()> {
        self.trace.push(row)
    }

    fn closing_seconds(&self) -> f64 {
        let cities = self.cities as f64;
        let mut seconds = 0.0;
        if self.output.is_some() {
            seconds += OUTPUT_SECONDS_PER_CITY * cities;
        }
        if self.plot.is_some() {
            seconds += PLOT_SECONDS + PLOT_SECONDS_PER_CITY * cities;
        }
        seconds
    }

    fn save(&mut self) -> Result<Saved> {
        let trace = self.trace.save()?;
        Saved::new(&SavedWriter { trace })
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        let saved: SavedWriter = saved.decode()?;
        self.trace.restore(saved.trace)
    }
}
