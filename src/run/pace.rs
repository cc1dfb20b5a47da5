//! The record of how a schedule was fitted to a time limit, from which the run can be repeated.

use super::legs::Leg;
use super::options::MAX_SWEEPS;
use crate::error::Error;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// Where a run stood at the end of a leg. It is stored as a pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u64, u64)", into = "(u64, u64)")]
struct Milestone {
    /// The sweeps that had been made.
    sweeps: u64,
    /// The sweeps of the curve that they had covered.
    curve_sweeps: u64,
}

impl From<(u64, u64)> for Milestone {
    fn from((sweeps, curve_sweeps): (u64, u64)) -> Self {
        Self {
            sweeps,
            curve_sweeps,
        }
    }
}

impl From<Milestone> for (u64, u64) {
    fn from(milestone: Milestone) -> Self {
        (milestone.sweeps, milestone.curve_sweeps)
    }
}

/// The ends of a run's legs. Each lies beyond the one before, in the run and on the curve.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Pace {
    milestones: Vec<Milestone>,
}

impl Pace {
    pub fn push(&mut self, leg: Leg) {
        self.milestones.push(Milestone {
            sweeps: self.sweeps() + leg.sweeps,
            curve_sweeps: self.curve_sweeps() + leg.curve_sweeps,
        });
    }

    /// The sweeps of all legs.
    pub fn sweeps(&self) -> u64 {
        self.milestones.last().map_or(0, |last| last.sweeps)
    }

    /// The sweeps of the curve that all legs cover.
    pub fn curve_sweeps(&self) -> u64 {
        self.milestones.last().map_or(0, |last| last.curve_sweeps)
    }

    /// Whether every sweep so far is the curve's sweep of the same number.
    pub fn is_even(&self) -> bool {
        self.milestones
            .iter()
            .all(|end| end.sweeps == end.curve_sweeps)
    }

    /// Whether the milestones rise, as those from text or a checkpoint may not.
    pub fn is_sound(&self) -> bool {
        let mut previous = Milestone::default();
        for &end in &self.milestones {
            if end.sweeps <= previous.sweeps || end.curve_sweeps <= previous.curve_sweeps {
                return false;
            }
            previous = end;
        }
        previous.sweeps <= MAX_SWEEPS && previous.curve_sweeps <= MAX_SWEEPS
    }

    /// The curve's sweep for a sweep of the run. A leg's last sweep is at the leg's end.
    pub fn position(&self, sweep: u64) -> u64 {
        let leg = self.milestones.partition_point(|end| end.sweeps <= sweep);
        let Some(&end) = self.milestones.get(leg) else {
            return self.curve_sweeps() - 1;
        };
        let start = if leg == 0 {
            Milestone::default()
        } else {
            self.milestones[leg - 1]
        };
        let made = u128::from(sweep + 1 - start.sweeps);
        let leg_sweeps = u128::from(end.sweeps - start.sweeps);
        let leg_curve_sweeps = u128::from(end.curve_sweeps - start.curve_sweeps);
        let covered = (leg_curve_sweeps * made).div_ceil(leg_sweeps) as u64;
        start.curve_sweeps + covered - 1
    }
}

impl fmt::Display for Pace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let pairs: Vec<String> = self
            .milestones
            .iter()
            .map(|end| format!("{}:{}", end.sweeps, end.curve_sweeps))
            .collect();
        out.write_str(&pairs.join(","))
    }
}

impl FromStr for Pace {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let milestones: Option<Vec<Milestone>> = text.split(',').map(parse_milestone).collect();
        milestones
            .map(|milestones| Self { milestones })
            .filter(Self::is_sound)
            .ok_or_else(|| Error::Invalid("a pace is rising pairs, as in 5:10,8:20".into()))
    }
}

fn parse_milestone(text: &str) -> Option<Milestone> {
    let (sweeps, curve_sweeps) = text.split_once(':')?;
    Some(Milestone {
        sweeps: sweeps.parse().ok()?,
        curve_sweeps: curve_sweeps.parse().ok()?,
    })
}
