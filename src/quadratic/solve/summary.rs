//! What a search found, in a few lines.

use super::options::Job;
use crate::Report;
use crate::text::counted;

/// The summary lists a state of at most this many variables.
pub(crate) const LISTED_VARIABLES: usize = 100;

impl Report<Job> {
    /// What the report displays as, with each variable named by `label` of its index in place of its id.
    pub fn labelled_summary(&self, label: impl Fn(usize) -> String) -> String {
        self.heading() + &summary(self, label)
    }
}

pub(super) fn summary(report: &Report<Job>, label: impl Fn(usize) -> String) -> String {
    let variables = report.variables.len();
    let mut lines = vec![
        format!(
            "{}, {}",
            report.input,
            counted(variables as u64, "variable")
        ),
        effort(report),
        format!(
            "Best value: {}, reached by {} of {}",
            report.value,
            report.hits,
            counted(report.chains_run, "chain")
        ),
    ];
    if variables <= LISTED_VARIABLES {
        let labels: Vec<String> = (0..variables)
            .filter(|&index| report.assignment.get(index) == Some(&1))
            .map(label)
            .collect();
        lines.push(format!("Variables at 1: {}", labels.join(", ")));
    }
    lines.join("\n")
}

/// The line that tells what was run, for how long and where.
fn effort(report: &Report<Job>) -> String {
    let rounds = counted(report.settings.rounds().len() as u64, "round");
    let seconds = report.seconds;
    let mut line = match report.parts {
        Some(_) => format!("{seconds:.2} s at most; the best had {rounds}"),
        None => format!("{rounds} in {seconds:.2} s"),
    };
    line += &format!(
        ": {:.2} updates/ns on {}",
        report.updates_per_ns, report.device.name
    );
    if let Some(seed) = report.seed() {
        line += &format!(", seed {seed}");
    }
    line
}
