//! Fits a schedule to a time limit, by cutting the run into legs and planning each from the speed of the last.

/// A timed run is planned again after each leg, which takes at most this part of its time.
const LONGEST_LEG: f64 = 1.0 / 25.0;
/// The last leg takes at most this part, which bounds the overshoot.
const LAST_LEG: f64 = 1.0 / 100.0;
/// A leg has at most this many times the sweeps of the last, whose speed may have been a fluke.
const MAX_GROWTH: u64 = 4;

/// What a time limit may do to a schedule's curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    /// The run ends wherever time runs out. That suits a constant temperature, or a curve with no end.
    Cut,
    /// The run skips ahead if it must, so that it still ends cold.
    Squeeze,
    /// The curve is squeezed or stretched to last the time.
    Fill,
}

/// Consecutive sweeps that move along the curve at one pace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Leg {
    pub sweeps: u64,
    /// The sweeps of the curve that they cover.
    pub curve_sweeps: u64,
}

impl Leg {
    /// A leg that follows the curve sweep by sweep.
    pub fn even(sweeps: u64) -> Self {
        Self {
            sweeps,
            curve_sweeps: sweeps,
        }
    }
}

/// How long a leg took.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub sweeps: u64,
    pub seconds: f64,
}

/// A run's time, in seconds.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub total: f64,
    pub used: f64,
}

impl Budget {
    pub fn fraction_used(&self) -> f64 {
        (self.used / self.total).min(1.0)
    }
}

/// Plans the next leg, given the sweeps of the curve that are left. Returns none if there is no time for a sweep and
/// the curve need not be finished.
pub(super) fn next_leg(
    fit: Fit,
    curve_left: u64,
    budget: Budget,
    last: Option<Timing>,
) -> Option<Leg> {
    let Some(last) = last else {
        return Some(Leg::even(1));
    };
    let remaining = budget.total - budget.used;
    let rate = last.sweeps as f64 / last.seconds;
    if fit == Fit::Cut && (remaining <= 0.0 || remaining * rate < 1.0) {
        return None;
    }
    let is_last = remaining <= (budget.total * LAST_LEG).max(2.0 / rate);
    let seconds = if is_last {
        remaining
    } else {
        (budget.total * LONGEST_LEG).min(remaining / 2.0)
    };
    let mut sweeps = ((seconds * rate) as u64).clamp(1, last.sweeps.saturating_mul(MAX_GROWTH));
    if fit != Fit::Fill {
        sweeps = sweeps.min(curve_left);
    }
    // The first legs are too short to time, and would squeeze a curve that has time to spare.
    let is_too_early = fit == Fit::Squeeze && budget.fraction_used() < LAST_LEG;
    if fit == Fit::Cut || is_too_early {
        return Some(Leg::even(sweeps));
    }
    let share = if is_last {
        1.0
    } else {
        sweeps as f64 / (remaining * rate)
    };
    let least = if fit == Fit::Squeeze { sweeps } else { 1 };
    Some(Leg {
        sweeps,
        curve_sweeps: ((curve_left as f64 * share) as u64).clamp(least, curve_left),
    })
}
