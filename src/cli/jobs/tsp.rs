//! `heatbath tsp`.

use crate::cli::invocation::{Invocation, Printed};
use crate::cli::options::{Common, Cooling, Run, one_of};
use crate::files::tsp::{Format, ReadOptions, Source};
use crate::files::{Outputs, Request};
use crate::tsp::summary::MAX_LISTED_CITIES;
use crate::tsp::{Id, Job, Report, Step};
use crate::{Input, Result, Schedule};
use std::path::PathBuf;

/// Under this name clap takes the steps as one value, and not as a flag that is repeated.
type Plan = Vec<Step>;

/// Find a short tour or path through points, places or a distance matrix
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath tsp pr1002.tsp --output best.tour --plot best.png
  heatbath tsp stops.csv --open --from Depot --time-limit 10 --output route.geojson")]
pub struct Options {
    /// TSPLIB; a table of x y [z] or of latitude and longitude; or a distance matrix, as a table or .npy
    file: PathBuf,
    /// What a table or array holds, where that is unclear
    #[arg(long, value_parser = one_of::<Format>(&["points", "matrix"]))]
    format: Option<Format>,
    /// What each column of a table holds, as in id,x,y or name,-,lat,lon
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    columns: Option<Vec<String>>,
    /// Find a path that does not return to its start
    #[arg(long)]
    open: bool,
    /// The first city
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    from: Option<String>,
    /// The last city, which makes the path open
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    to: Option<String>,
    /// Start from this tour; the result is never longer
    #[arg(long, value_name = "TOUR")]
    start: Option<String>,
    /// Measure this tour, and search for none
    #[arg(long, value_name = "TOUR")]
    evaluate: Option<String>,
    /// Anneal, and do not merge the chains' tours
    #[arg(long)]
    no_merge: bool,
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    cooling: Cooling,
    /// A constant temperature, in units of length [default: cooling, on the instance's own scale]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Repeat a search: `settings.plan` from its --json
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Plan>(text))]
    plan: Option<Plan>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct Files {
    /// The tour: TSPLIB's format, the input's rows in visiting order, or a route on a map
    #[arg(long, value_name = "FILE.tour|csv|geojson")]
    output: Option<PathBuf>,
    /// The best and mean length over time
    #[arg(long, value_name = "FILE.csv")]
    trace: Option<PathBuf>,
    /// A picture of the tour
    #[arg(long, value_name = "FILE.svg|png")]
    plot: Option<PathBuf>,
}

impl Options {
    pub fn invocation(self) -> Result<Invocation> {
        let source = Source::File {
            path: self.file,
            options: ReadOptions {
                format: self.format,
                columns: self.columns,
            },
        };
        let job = Job {
            run: self.run.options(),
            schedule: Schedule::from_options(self.temperature, self.cooling.schedule)?,
            target: self.cooling.target,
            no_merge: self.no_merge,
            open: self.open,
            from: self.from.as_deref().map(Id::from),
            to: self.to.as_deref().map(Id::from),
            start: self.start.map(Input::named),
            evaluate: self.evaluate.map(Input::named),
            plan: self.plan,
        };
        let mut request = Request::new(source, job);
        request.outputs = Outputs {
            output: self.files.output,
            trace: self.files.trace,
            plot: self.files.plot,
        };
        request.keep.part = self.run.is_part();
        Ok(Invocation::new(request, self.common))
    }
}

impl Printed for Job {
    fn hint(report: &Report, outputs: &Outputs) -> Option<&'static str> {
        let is_unlisted =
            report.settings.evaluate.is_none() && report.tour.len() > MAX_LISTED_CITIES;
        (is_unlisted && outputs.output.is_none())
            .then_some("--output or --json gives the order of the cities.")
    }
}
