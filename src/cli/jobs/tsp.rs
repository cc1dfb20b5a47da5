//! `heatbath tsp`.

use super::options::{Hardware, Run, Saving, one_of};
use super::report::{counted, with_prefix};
use super::session::Session;
use crate::Stop;
use crate::run::fingerprint;
use crate::tsp::{Format, Id, Instance, Job, ReadOptions, Report, Step};
use std::path::PathBuf;

/// The summary lists a tour of at most this many cities.
const LISTED_CITIES: usize = 100;

/// Find a short tour or path through points, places or a distance matrix
#[derive(clap::Args)]
#[command(after_help = "Examples:
  heatbath tsp pr1002.tsp --output best.tour --plot best.png
  heatbath tsp stops.csv --open --from Depot --time-limit 10 --output route.geojson")]
pub struct Options {
    /// TSPLIB; a table of x y [z] or of latitude and longitude; or a distance matrix, as a table or .npy
    file: PathBuf,
    /// What a table or array holds, where that is unclear
    #[arg(long, value_parser = one_of(&[("points", Format::Points), ("matrix", Format::Matrix)]))]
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
    start: Option<PathBuf>,
    /// Measure this tour, and search for none
    #[arg(long, value_name = "TOUR")]
    evaluate: Option<PathBuf>,
    /// Anneal, and do not merge the chains' tours
    #[arg(long)]
    no_merge: bool,
    #[command(flatten)]
    run: Run,
    /// A constant temperature, in units of length [default: cooling, on the instance's own scale]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    temperature: Option<f64>,
    /// Repeat a search: `settings.plan` from its --json
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Vec<Step>>(text))]
    plan: Option<std::vec::Vec<Step>>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    hardware: Hardware,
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
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, session: &Session) -> anyhow::Result<Stop> {
    let Options {
        open,
        start,
        evaluate,
        no_merge,
        plan,
        files:
            Files {
                output,
                trace,
                plot,
                json,
            },
        ..
    } = options;
    let (from, to) = (
        options.from.as_deref().map(Id::from),
        options.to.as_deref().map(Id::from),
    );
    let run = options.run.options(options.temperature)?;
    let job = Job {
        run,
        no_merge,
        open,
        from,
        to,
        start,
        evaluate,
        plan,
        output,
        trace,
        plot,
    };
    let engine = session.engine(options.hardware.options())?;
    let instance = Instance::read(
        &options.file,
        &ReadOptions {
            format: options.format,
            columns: options.columns,
        },
    )?;
    let legs =
        |of: &Instance| Vec::from_iter((1..of.cities()).map(|city| of.distance(city - 1, city)));
    let instance = session.noting(instance, |instance| fingerprint(&legs(instance)));
    let report = crate::tsp::run(
        &instance,
        &job,
        &engine,
        &session.control_for(options.saving)?,
    )?;
    session.deliver(
        json,
        report.settings.seed,
        &report,
        &report.warnings,
        || summary(&job, &report, session.control.seconds()),
    )?;
    Ok(report.stop)
}

fn summary(job: &Job, report: &Report, seconds: f64) -> Vec<String> {
    let cities = report.tour.len();
    let mut lines = vec![format!(
        "{}: {cities} {}, {}",
        report.name,
        if cities == 1 { "city" } else { "cities" },
        report.input
    )];
    if !report.settings.plan.is_empty() {
        lines.push(format!(
            "{} in {seconds:.2} s: {} proposals/s on {}, seed {}",
            counted(report.settings.plan.len() as u64, "step"),
            with_prefix(report.proposals_per_second),
            report.device.name,
            report.settings.seed,
        ));
    }
    lines.push(format!(
        "{} length: {}",
        if report.settings.open { "Path" } else { "Tour" },
        report.length
    ));
    if job.evaluate.is_none() && cities <= LISTED_CITIES {
        lines.push(
            report
                .tour
                .iter()
                .map(Id::to_string)
                .collect::<Vec<_>>()
                .join(", "),
        );
    } else if job.evaluate.is_none() && job.output.is_none() {
        lines.push("--output or --json gives the order of the cities.".into());
    }
    // Names come from the user's file, and must not steer the terminal.
    lines
        .iter()
        .map(|line| line.replace(char::is_control, " "))
        .collect()
}
