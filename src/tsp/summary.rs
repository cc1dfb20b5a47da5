//! A few lines that tell a person of a tour.

use super::id::Id;
use super::options::Job;
use crate::Report;
use crate::text::{counted, with_prefix};

/// The summary lists a tour of at most this many cities.
pub(crate) const MAX_LISTED_CITIES: usize = 100;

pub(super) fn summary(report: &Report<Job>) -> String {
    let settings = &report.settings;
    let mut lines = vec![heading(report)];
    if !settings.steps().is_empty() {
        lines.push(format!(
            "{} in {:.2} s: {} proposals/s on {}, seed {}",
            counted(settings.steps().len() as u64, "step"),
            report.seconds,
            with_prefix(report.proposals_per_second),
            report.device.name,
            report.seed().unwrap_or_default(),
        ));
    }
    let shape = if settings.open { "Path" } else { "Tour" };
    lines.push(format!("{shape} length: {}", report.length));
    if settings.evaluate.is_none() && report.tour.len() <= MAX_LISTED_CITIES {
        let ids: Vec<String> = report.tour.iter().map(Id::to_string).collect();
        lines.push(ids.join(", "));
    }
    // Names come from the user, and must not break a line.
    for line in &mut lines {
        *line = line.replace(char::is_control, " ");
    }
    lines.join("\n")
}

fn heading(report: &Report<Job>) -> String {
    let count = report.tour.len();
    let noun = if count == 1 { "city" } else { "cities" };
    let contents = format!("{count} {noun}, {}", report.input);
    if report.name.is_empty() {
        contents
    } else {
        format!("{}: {contents}", report.name)
    }
}
