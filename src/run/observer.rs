//! The part of watching a job that is the same for every family.

use super::encoding::Saved;
use crate::error::Result;
use serde::{Deserialize, Serialize};

/// Results that cost time or memory, and that a job makes only if its observer wants them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Wants {
    /// The rows of the trace.
    pub trace: bool,
    /// The `states` of the results: last spins, samples or draws.
    pub states: bool,
    /// The hash of a lattice's last spins.
    pub state_hash: bool,
    /// The sums by which the run is merged with runs of other chains.
    pub part: bool,
    /// A lattice's correlation function and length, which take about a third of the run's time.
    pub correlations: bool,
    /// The size of a lattice's domains over time.
    pub domains: bool,
}

impl Wants {
    /// What [`Job::run`](crate::Job::run) makes: all that a report can hold without slowing the run.
    pub const WHOLE_REPORT: Self = Self {
        trace: false,
        states: true,
        state_hash: true,
        part: true,
        correlations: false,
        domains: false,
    };

    /// What either wants.
    pub fn or(self, other: Self) -> Self {
        Self {
            trace: self.trace || other.trace,
            states: self.states || other.states,
            state_hash: self.state_hash || other.state_hash,
            part: self.part || other.part,
            correlations: self.correlations || other.correlations,
            domains: self.domains || other.domains,
        }
    }
}

/// What a session needs of an [`Observer`](crate::Observer), whatever its job.
pub(crate) trait AnyObserver: Sync {
    fn wants(&self) -> Wants;
    fn closing_seconds(&self) -> f64;
    fn start_trace(&self, columns: &[&str]) -> Result<()>;
    fn trace(&self, row: &[f64]) -> Result<()>;
    fn save(&self) -> Result<Saved>;
    fn restore(&self, saved: &Saved) -> Result<()>;
}
