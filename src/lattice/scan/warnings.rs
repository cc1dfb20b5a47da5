//! What the reader of a scan's results should know.

use crate::lattice::scan::options::Job;
use crate::lattice::scan::results::Point;
use crate::{Remedy, Rule, Warning, WarningKind};

// JSON keeps only the text of a warning, so these are known by theirs when parts are merged.
const WITHOUT_ERRORS: &str =
    "points were not seen to reach equilibrium, or hardly ever changed, and have no errors";
const NO_CROSSING: &str = "the Binder cumulants were not seen to cross; that takes temperatures on \
    both sides of a transition, and enough time";
const NO_TRANSITION: &str = "no critical temperature is given";

/// Below this chance of a swap, a ladder is as good as broken.
const MIN_SWAP_RATE: f64 = 0.05;

/// Counts the points that have no errors, if there are any.
pub(super) fn points_without_errors(job: &Job, points: &[Point]) -> Option<Warning> {
    let count = points.iter().filter(|point| !point.has_errors()).count();
    if count == 0 {
        return None;
    }
    let text = format!("{count} of {} {WITHOUT_ERRORS}", points.len());
    let mut warning = Warning::new(WarningKind::NotEquilibrated, text);
    if job.run.sweeps.is_some() {
        warning.remedies.push(Remedy::Raise("sweeps"));
    }
    if job.run.time_limit.is_some() {
        warning.remedies.push(Remedy::Raise("time_limit"));
    }
    // Left to itself, each point takes clusters where they help.
    if job.rule.is_some_and(|rule| rule != Rule::Cluster) {
        warning.remedies.push(Remedy::Omit("rule"));
    }
    Some(warning)
}

pub(super) fn rare_swaps(points: &[Point]) -> Option<Warning> {
    let swaps_rarely = |point: &Point| point.swap_rate.is_some_and(|rate| rate < MIN_SWAP_RATE);
    if !points.iter().any(swaps_rarely) {
        return None;
    }
    let text = "some temperatures are too far apart to trade states often";
    Some(Warning::new(WarningKind::Correlated, text))
}

pub(super) fn imprecise(precision: f64) -> Warning {
    let text =
        format!("some points fall short of the precision {precision}; allow more time or samples");
    Warning::new(WarningKind::Imprecise, text)
}

pub(super) fn no_crossing() -> Warning {
    Warning::new(WarningKind::NoCrossing, NO_CROSSING)
}

pub(super) fn no_transition(reason: &str) -> Warning {
    Warning::new(
        WarningKind::NoTransition,
        format!("{NO_TRANSITION}: {reason}"),
    )
}

pub(super) fn unfinished_dataset() -> Warning {
    let text = "the data set was not finished, and is left out";
    Warning::new(WarningKind::Incomplete, text)
}

pub(super) fn unwanted_dataset() -> Warning {
    let text = "no data set was drawn, since it had nowhere to go";
    Warning::new(WarningKind::NoEffect, text).with_remedy(Remedy::Give("dataset"))
}

pub(super) fn shared_temperatures() -> Warning {
    let text = "some temperatures are in more than one part; only the longest run of each is kept";
    Warning::new(WarningKind::Input, text)
}

/// Whether a part's warning is about its points taken together, and so need not hold of the whole.
pub(super) fn is_about_all_points(warning: &Warning) -> bool {
    let text = &warning.text;
    text.contains(WITHOUT_ERRORS) || text == NO_CROSSING || text.starts_with(NO_TRANSITION)
}
