//! The lines that tell a person what was found.

use super::options::Job;
use crate::Report;
use crate::text::{counted, printable, table};

pub(super) fn summary(report: &Report<Job>) -> String {
    let mut rows = Vec::new();
    for (name, value) in &report.point {
        rows.push(vec![printable(name), format!("{value:?}")]);
    }
    format!(
        "{} in {:.2} s on {}, seed {}\nLeast cost: {:?}, reached in {} of them\n\n{}",
        counted(report.rounds.into(), "round"),
        report.seconds,
        printable(&report.device.name),
        report.seed().unwrap_or(0),
        report.value,
        report.hits,
        table(&rows).join("\n")
    )
}
