//! The record of how a schedule was fitted to a time limit, from which the run can be repeated.

use super::MAX_SWEEPS;
use crate::Error;
use std::fmt;
use std::str::FromStr;

/// Legs of a run, each as (sweeps done, sweeps of the curve covered) at its end. Both rise.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Pace(Vec<(u64, u64)>);

impl Pace {
    /// Adds a leg of `sweeps` that covers `advance` sweeps of the curve.
    pub fn push(&mut self, sweeps: u64, advance: u64) {
        self.0
            .push((self.sweeps() + sweeps, self.curve_sweeps() + advance));
    }

    pub fn sweeps(&self) -> u64 {
        self.0.last().map_or(0, |leg| leg.0)
    }

    pub fn curve_sweeps(&self) -> u64 {
        self.0.last().map_or(0, |leg| leg.1)
    }

    /// Whether every sweep so far is the curve's sweep of the same number.
    pub fn is_even(&self) -> bool {
        self.0.iter().all(|leg| leg.0 == leg.1)
    }

    /// The curve's sweep for a sweep of the run. A leg's last sweep is at the leg's end.
    pub fn position(&self, sweep: u64) -> u64 {
        let leg = self.0.partition_point(|leg| leg.0 <= sweep);
        let Some(&end) = self.0.get(leg) else {
            return self.curve_sweeps() - 1;
        };
        let start = if leg == 0 { (0, 0) } else { self.0[leg - 1] };
        let covered = u128::from(end.1 - start.1) * u128::from(sweep + 1 - start.0);
        start.1 + covered.div_ceil(u128::from(end.0 - start.0)) as u64 - 1
    }
}

impl fmt::Display for Pace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let legs: Vec<_> = self
            .0
            .iter()
            .map(|(sweeps, covered)| format!("{sweeps}:{covered}"))
            .collect();
        out.write_str(&legs.join(","))
    }
}

impl FromStr for Pace {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut pace = Self::default();
        for leg in text.split(',') {
            let leg = leg
                .split_once(':')
                .and_then(|(sweeps, covered)| sweeps.parse().ok().zip(covered.parse().ok()));
            let rises = |&(sweeps, covered): &(u64, u64)| {
                sweeps > pace.sweeps()
                    && covered > pace.curve_sweeps()
                    && sweeps.max(covered) <= MAX_SWEEPS
            };
            let leg = leg
                .filter(rises)
                .ok_or_else(|| Error::Invalid("a pace is rising pairs, as in 5:10,8:20".into()))?;
            pace.0.push(leg);
        }
        Ok(pace)
    }
}
