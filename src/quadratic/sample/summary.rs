//! What was drawn, in a few lines.

use super::options::Job;
use crate::Report;
use crate::TemperingRates;
use crate::text::counted;

/// The summary lists the marginals of this many variables.
pub(crate) const LISTED_VARIABLES: usize = 20;

impl Report<Job> {
    /// What the report displays as, with each variable named by `label` of its index in place of its id.
    pub fn labelled_summary(&self, label: impl Fn(usize) -> String) -> String {
        self.heading() + &summary(self, label)
    }
}

pub(super) fn summary(report: &Report<Job>, label: impl Fn(usize) -> String) -> String {
    let variables = counted(report.variables.len() as u64, "variable");
    let mut lines = vec![
        format!(
            "{}, {variables}, T = {}",
            report.input,
            report.temperature()
        ),
        effort(report),
    ];
    if let (Some(burn_in), Some(thin)) = (report.settings.burn_in, report.settings.thin) {
        lines.push(format!(
            "Burn-in {burn_in} sweeps, then a sample every {thin}"
        ));
    }
    if let Some(rates) = &report.tempering {
        lines.push(tempering(rates));
    }

    lines.push(String::new());
    let title = match report.energy.error {
        Some(_) => "Equilibrium means:",
        None => "Seen, not known to be at equilibrium:",
    };
    lines.push(title.into());
    lines.push(format!("  {:12}{:12}", "energy", report.energy));
    if let Some(log_z) = report.log_z {
        lines.push(format!("  {:12}{log_z:12}", "log Z"));
    }
    let listed = report.variables.len().min(LISTED_VARIABLES);
    for (index, marginal) in report.marginals.iter().enumerate().take(listed) {
        lines.push(format!("  {:12}{marginal:12}", label(index)));
    }
    lines.join("\n")
}

/// The line that tells how much was drawn, in what time and where.
fn effort(report: &Report<Job>) -> String {
    let settings = &report.settings;
    let mut line = format!(
        "{} from {} in {:.2} s on {}",
        counted(settings.samples(), "sample"),
        counted(settings.run.chains.unwrap_or(1).into(), "chain"),
        report.seconds,
        report.device.name
    );
    if let Some(seed) = report.seed() {
        line += &format!(", seed {seed}");
    }
    line
}

fn tempering(rates: &TemperingRates) -> String {
    let rungs = rates.swap_rates.len() + 1;
    let least = rates.swap_rates.iter().copied().fold(1.0, f64::min);
    format!(
        "Tempered over {rungs} rungs: swap rates from {least:.2}, {:.4} round trips an exchange",
        rates.round_trip_rate
    )
}
