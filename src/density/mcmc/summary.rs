//! The table that tells a person what was drawn.

use super::options::Job;
use super::statistics::Summary;
use crate::Report;
use crate::text::{counted, printable, table};
use std::ops::Range;

const HEADINGS: [&str; 9] = [
    "", "mean", "error", "sd", "2.5%", "median", "97.5%", "ESS", "R-hat",
];
const MAX_DECIMALS: f64 = 15.0;
/// A variable whose standard deviation lies outside this range is shown with exponents.
const FIXED_POINT_SPREADS: Range<f64> = 1e-8..1e12;
/// Numbers with no more decimals than R-hat has never get an exponent.
const R_HAT_DECIMALS: usize = 3;

pub(super) fn summary(report: &Report<Job>) -> String {
    let mut rows = vec![HEADINGS.map(String::from).into()];
    for (name, variable) in &report.variables {
        rows.push(row(name, variable));
    }
    format!("{}\n\n{}", heading(report), table(&rows).join("\n"))
}

fn heading(report: &Report<Job>) -> String {
    let run = &report.settings.run;
    let tempered = match &report.tempering {
        Some(rates) => format!(", tempered on {} rungs", rates.swap_rates.len() + 1),
        None => String::new(),
    };
    format!(
        "{} of {}{tempered} in {:.2} s on {}, seed {}",
        counted(run.sweeps.unwrap_or(0), "sweep"),
        counted(run.chains.unwrap_or(0).into(), "chain"),
        report.seconds,
        printable(&report.device.name),
        run.seed.unwrap_or(0)
    )
}

fn row(name: &str, variable: &Summary) -> Vec<String> {
    let show = |value: f64, decimals: usize| cell(value, decimals, variable.sd);
    // These decimals give the standard deviation three digits.
    let decimals = (2.0 - variable.sd.log10().floor()).clamp(0.0, MAX_DECIMALS) as usize;
    let mean = if variable.error.is_some() || variable.is_withheld() {
        show(variable.mean, decimals + 1)
    } else {
        format!("({})", show(variable.mean, decimals))
    };
    let error = match variable.error {
        Some(error) => format!("{error:.1e}"),
        None => "-".into(),
    };
    let [lowest, _, median, _, highest] = variable.quantiles;
    vec![
        printable(name),
        mean,
        error,
        show(variable.sd, decimals),
        show(lowest, decimals),
        show(median, decimals),
        show(highest, decimals),
        show(variable.ess, 0),
        show(variable.r_hat, R_HAT_DECIMALS),
    ]
}

/// Shows a number of a variable that has this standard deviation.
fn cell(value: f64, decimals: usize, sd: f64) -> String {
    let has_extreme_spread = sd > 0.0 && !FIXED_POINT_SPREADS.contains(&sd);
    if value.is_nan() {
        "-".into()
    } else if has_extreme_spread && decimals > R_HAT_DECIMALS {
        format!("{value:.5e}")
    } else {
        format!("{value:.decimals$}")
    }
}
