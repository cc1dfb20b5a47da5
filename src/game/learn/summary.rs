//! What `learn` found, in a few lines for each epsilon.

use super::options::Job;
use super::results::{Best, Outcome};
use crate::game::names::Names;
use crate::game::rule::{LISTED_PROFILES, heading};
use crate::text::{counted, table, with_prefix};
use crate::{Estimate, Report};

pub(super) fn summary(report: &Report<Job>) -> String {
    let settings = &report.settings;
    let first_profile = report.outcome.profiles.first();
    let agent_count = first_profile.map_or(0, |profile| profile.actions.len());
    let c = settings.c.unwrap_or(f64::NAN);
    let mut lines = vec![
        heading(agent_count, c, report.payoff_map),
        format!(
            "{} in {:.2} s: {} agent-steps/s on {}, seed {}",
            counted(settings.run.chains.unwrap_or(1).into(), "run"),
            report.seconds,
            with_prefix(report.agent_steps_per_second),
            report.device.name,
            report.seed().unwrap_or_default()
        ),
    ];
    for outcome in report.outcomes() {
        lines.push(String::new());
        lines.extend(outcome_lines(outcome, &report.names));
    }
    lines.join("\n")
}

fn outcome_lines(outcome: &Outcome, names: &Names) -> Vec<String> {
    let mut lines = vec![format!(
        "Epsilon {:?}, {}: mean welfare {}, all content {} of the time",
        outcome.epsilon,
        counted(outcome.steps, "step"),
        shown(outcome.welfare),
        shown(outcome.content)
    )];

    let mut rows = vec![vec!["share".into(), "welfare".into(), "actions".into()]];
    for profile in outcome.profiles.iter().take(LISTED_PROFILES) {
        rows.push(vec![
            shown(profile.share),
            (profile.welfare as f32).to_string(),
            names.profile(&profile.actions),
        ]);
    }
    lines.extend(table(&rows));

    if let Some(best) = &outcome.best {
        lines.push(format!("Best played: {}", describe_best(best, names)));
    }
    if let Some(best) = &outcome.best_settled {
        lines.push(format!("Best settled on: {}", describe_best(best, names)));
    }
    lines
}

fn describe_best(best: &Best, names: &Names) -> String {
    let wait = match best.time.error {
        Some(error) => format!("{:.2e} +- {error:.1e}", best.time.mean),
        None => format!("{:.2e}", best.time.mean),
    };
    format!(
        "welfare {} at ({}), by {}; the wait is {wait} steps",
        best.welfare as f32,
        names.profile(&best.actions),
        counted(best.reached_by.into(), "run")
    )
}

/// An estimate with no error is no equilibrium value, and stands in brackets.
fn shown(estimate: Estimate) -> String {
    match estimate.error {
        Some(_) => estimate.to_string(),
        None => format!("({estimate})"),
    }
}
