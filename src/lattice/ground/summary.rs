//! The lines that tell a person what a search for ground states found.

use super::options::Job;
use crate::Report;
use crate::text::counted;

pub(super) fn summary(report: &Report<Job>) -> String {
    let model = &report.model_settings;
    let mut heading = model.describe(model.size);
    if let Some(seed) = report.seed() {
        heading += &format!(", seed {seed}");
    }
    let samples = counted(report.ground_energies.len() as u64, "sample");
    let lines = [
        heading,
        format!(
            "{samples} in {:.2} s on {}",
            report.seconds, report.device.name
        ),
        format!("Lowest energy found, per spin: {}", report.energy),
    ];
    lines.join("\n")
}
