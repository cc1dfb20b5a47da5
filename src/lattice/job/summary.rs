//! The lines that tell a person what a lattice job found.

use crate::lattice::job::options::Job;
use crate::lattice::job::results::Results;
use crate::text::counted;
use crate::{Estimate, Report, Schedule, Stop};

pub(super) fn summary(report: &Report<Job>) -> String {
    let mut lines = vec![heading(report), work_done(report)];
    if report.stop == Stop::Target {
        let energy = report.lowest.energy;
        lines.push(format!(
            "Reached the target, with energy {energy:.6} per spin."
        ));
    }
    if let Some(rates) = &report.tempering {
        let least = rates.swap_rates.iter().copied().fold(1.0, f64::min);
        lines.push(format!("Tempered, with swap rates from {least:.2}."));
    }
    lines.push(String::new());
    lines.extend(averages(report));
    lines.join("\n")
}

fn heading(report: &Report<Job>) -> String {
    let model = &report.model_settings;
    let mut text = model.describe(model.size);
    match report
        .settings
        .schedule
        .as_ref()
        .and_then(Schedule::as_constant)
    {
        Some(temperature) => text += &format!(", T = {temperature}"),
        None => text += ", changing temperature",
    }
    if let Some(seed) = report.seed() {
        text += &format!(", seed {seed}");
    }
    text
}

fn work_done(report: &Report<Job>) -> String {
    let chains = report.settings.run.chains.unwrap_or(1);
    format!(
        "{} of {} in {:.2} s: {:.1} updates/ns on {}",
        counted(report.sweeps_done, "sweep"),
        counted(chains.into(), "chain"),
        report.seconds,
        report.updates_per_ns,
        report.device.name,
    )
}

/// Fluctuations mean nothing out of equilibrium, so they are then left out.
fn averages(results: &Results) -> Vec<String> {
    let observed = &results.observables;
    let is_equilibrium = observed.energy.error.is_some();
    let title = if is_equilibrium {
        "Equilibrium averages per spin:"
    } else {
        "Seen per spin, not at equilibrium:"
    };
    let mut lines = vec![title.to_owned()];
    let mut show = |name: &str, value: Estimate| lines.push(format!("  {name:18}{value:12}"));

    show("energy", observed.energy);
    show("|magnetisation|", observed.abs_magnetization);
    // The sign can be out of equilibrium when all else is in it.
    if let Some(signed) = observed.magnetization
        && signed.error.is_some() == is_equilibrium
    {
        show("magnetisation", signed);
    }
    if let Some(staggered) = observed.abs_staggered_magnetization {
        show("|staggered magn.|", staggered);
    }
    if is_equilibrium {
        show("specific heat", observed.specific_heat);
        show("susceptibility", observed.susceptibility);
        show("Binder cumulant", observed.binder);
    }
    if let Some(overlap) = &observed.overlap {
        show("squared overlap", overlap.square);
        if is_equilibrium {
            show("its Binder ratio", overlap.binder);
        }
    }
    if is_equilibrium && let Some(correlations) = &results.correlations {
        show("correlation len.", correlations.correlation_length);
    }
    lines
}
