//! The exact answers, in a few lines.

use super::enumeration::Enumeration;
use super::landscape::Landscape;
use super::learning::{Class, Learning};
use super::mixing::Mixing;
use super::options::Job;
use crate::Report;
use crate::game::rule::{LISTED_PROFILES, heading};
use crate::text::{counted, table};

/// The ground states, or the shares of a chain's states, that are listed.
const LISTED_STATES: usize = 16;

impl Report<Job> {
    /// What the report displays as, with each variable named by `label` of its index in place of its id.
    pub fn labelled_summary(&self, label: impl Fn(usize) -> String) -> String {
        let epsilon = self.settings.epsilon.unwrap_or(f64::NAN);
        let mut lines = Vec::new();
        if let Some(enumeration) = &self.enumeration {
            lines.push(format!(
                "{}, {}, T = {}",
                self.input.as_deref().unwrap_or_default(),
                counted(enumeration.variables.len() as u64, "variable"),
                self.settings.temperature.unwrap_or(f64::NAN)
            ));
            lines.extend(enumeration_lines(enumeration, label));
        }
        if let Some(mixing) = &self.mixing {
            lines.extend(mixing_lines(mixing, epsilon));
        }
        if let Some(Landscape { delta, barrier, a0 }) = self.landscape {
            lines.push(format!(
                "Highest barrier {barrier}: staged:delta={delta} converges for a > {a0}"
            ));
        }
        if let Some(learning) = &self.learning {
            lines.extend(profile_lines(learning, epsilon));
            lines.extend(class_lines(learning));
        }
        lines.join("\n")
    }
}

pub(super) fn summary(report: &Report<Job>) -> String {
    let enumeration = report.enumeration.as_ref();
    let ids = enumeration.map_or(&[][..], |found| &found.variables);
    report.labelled_summary(|index| ids[index].to_string())
}

fn header(names: [&str; 3]) -> Vec<String> {
    names.map(String::from).into()
}

fn enumeration_lines(found: &Enumeration, label: impl Fn(usize) -> String) -> Vec<String> {
    let mut lines = vec![
        format!("log Z {}, mean energy {}", found.log_z, found.energy),
        format!(
            "Best value {}, in {}",
            found.value,
            counted(found.degeneracy, "state")
        ),
        String::new(),
    ];
    let mut rows = vec![header(["variable", "mean", "ground states"])];
    for (index, marginal) in found.marginals.iter().enumerate() {
        let listed = found.ground_states.iter().take(LISTED_STATES);
        let values = listed.map(|state| format!("{:3}", state[index])).collect();
        rows.push(vec![label(index), format!("{marginal:9.6}"), values]);
    }
    lines.extend(table(&rows));
    lines
}

fn mixing_lines(mixing: &Mixing, epsilon: f64) -> Vec<String> {
    let states = counted(mixing.stationary.len() as u64, "state");
    let with = if mixing.detailed_balance {
        "with"
    } else {
        "without"
    };
    let [lower, upper] = mixing.conductance_bounds.map(|bound| bound as f32);
    let conductance = match mixing.conductance {
        Some(_) => format!("Conductance {lower:?}"),
        None => format!("Conductance between {lower:?} and {upper:?} (bounds)"),
    };
    let bound = match mixing.mixing_bound {
        Some(bound) => format!("Its bound on the mixing time: {:?}", bound as f32),
        None => "Its bound needs detailed balance and a lazy chain".into(),
    };
    vec![
        format!("Chain of {states}, {with} detailed balance"),
        format!(
            "Stationary distribution: {}",
            first_shares(&mixing.stationary)
        ),
        format!(
            "Spectral gap {:?}, absolute {:?}",
            mixing.spectral_gap as f32, mixing.absolute_spectral_gap as f32
        ),
        format!(
            "Mixing time to {epsilon}: {}; in total variation: {}",
            describe_time(mixing.mixing_time),
            describe_time(mixing.total_variation_time)
        ),
        conductance,
        bound,
    ]
}

fn first_shares(shares: &[f64]) -> String {
    let listed = shares.iter().take(LISTED_STATES);
    let mut items: Vec<String> = listed.map(|&share| format!("{:?}", share as f32)).collect();
    if shares.len() > LISTED_STATES {
        items.push("...".into());
    }
    items.join(", ")
}

fn describe_time(time: Option<u64>) -> String {
    match time {
        Some(steps) => counted(steps, "step"),
        None => "never, or beyond 2^46 steps".into(),
    }
}

fn profile_lines(learning: &Learning, epsilon: f64) -> Vec<String> {
    let names = &learning.names;
    let mut lines = vec![
        heading(names.agents.len(), learning.c, learning.payoff_map),
        String::new(),
        format!(
            "Epsilon {epsilon:?}: mean welfare {}",
            learning.welfare as f32
        ),
    ];
    let mut rows = vec![header(["share", "welfare", "actions"])];
    for profile in learning.profiles.iter().take(LISTED_PROFILES) {
        rows.push(vec![
            format!("{:?}", profile.share as f32),
            (profile.welfare as f32).to_string(),
            names.profile(&profile.actions),
        ]);
    }
    lines.extend(table(&rows));
    lines
}

/// Lists the classes of least potential, and all that are stable.
fn class_lines(learning: &Learning) -> Vec<String> {
    let mut classes: Vec<&Class> = learning.classes.iter().collect();
    classes.sort_by(|a, b| a.potential.total_cmp(&b.potential));
    let mut lines = vec![
        String::new(),
        format!(
            "At epsilon 0 there are {} recurrence classes:",
            classes.len()
        ),
    ];
    let mut rows = vec![header(["potential", "", "class"])];
    for (place, class) in classes.into_iter().enumerate() {
        if place < LISTED_PROFILES || class.stable {
            rows.push(vec![
                (class.potential as f32).to_string(),
                if class.stable { "stable" } else { "" }.into(),
                class.describe(&learning.names),
            ]);
        }
    }
    lines.extend(table(&rows));
    lines
}
