//! A scan's results as a table for a person.

use crate::lattice::scan::options::Job;
use crate::lattice::scan::results::Point;
use crate::text::{counted, table};
use crate::{Estimate, Report};

pub(super) fn summary(report: &Report<Job>) -> String {
    let sizes: Vec<String> = report
        .settings
        .sizes
        .iter()
        .map(ToString::to_string)
        .collect();
    let mut lines = vec![
        report.model_settings.sizeless().describe(sizes.join(", ")),
        run_line(report),
        String::new(),
    ];
    lines.extend(table(&rows(&report.points)));
    if !report.points.iter().all(Point::has_errors) {
        lines.push("Values in brackets are not known to be at equilibrium.".into());
    }

    if !report.crossings.is_empty() {
        lines.push(String::new());
    }
    for crossing in &report.crossings {
        let [small, large] = crossing.sizes;
        let temperature = crossing.temperature;
        lines.push(format!("Sizes {small} and {large} cross at {temperature}"));
    }
    if let Some(critical) = report.critical_temperature {
        lines.push(format!("Critical temperature: {critical}"));
    }
    lines.join("\n")
}

/// As in "51 points in 2.10 s on CPU (avx2, 8 threads), seed 1".
fn run_line(report: &Report<Job>) -> String {
    let points = counted(report.points.len() as u64, "point");
    let mut line = format!(
        "{points} in {:.2} s on {}",
        report.seconds, report.device.name
    );
    if let Some(seed) = report.seed() {
        line += &format!(", seed {seed}");
    }
    line
}

/// A header, and a row for each point.
fn rows(points: &[Point]) -> Vec<Vec<String>> {
    let names = points.first().map(shown_averages).unwrap_or_default();
    let mut header = vec!["size".to_owned(), "T".to_owned()];
    header.extend(names.iter().map(ToString::to_string));

    let mut rows = vec![header];
    for point in points {
        let mut row = vec![point.size.to_string(), point.temperature.to_string()];
        for name in &names {
            row.push(point.observables.get(name).map(cell).unwrap_or_default());
        }
        rows.push(row);
    }
    rows
}

/// The names of the averages that every lattice has, and of any further Binder cumulants.
fn shown_averages(point: &Point) -> Vec<&'static str> {
    let common = point.observables.basic().map(|(name, _)| name);
    let names = point.observables.named().into_iter().map(|(name, _)| name);
    names
        .filter(|name| common.contains(name) || name.ends_with("binder"))
        .collect()
}

fn cell(estimate: Estimate) -> String {
    match estimate.error {
        Some(_) => estimate.to_string(),
        None => format!("({estimate})"),
    }
}
