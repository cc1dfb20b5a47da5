//! The settings that mean the same for every model family.

use super::{Control, Schedule};
use crate::Result;
use crate::error::require;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::time::{Duration, Instant};

/// Chains are numbered below this.
const CHAIN_LIMIT: u64 = 1 << 31;
/// Sweep numbers stay exact as f64 and in JSON.
pub(crate) const MAX_SWEEPS: u64 = 1 << 53;
/// Ten years.
const MAX_SECONDS: f64 = 3.2e8;

/// How a variable is updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Drawn from its distribution given the others (heat bath).
    #[default]
    Gibbs,
    /// Flipped with probability min(1, exp(-cost / T)), except that a free flip is never certain.
    Metropolis,
}

/// The order in which variables are updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scan {
    /// Each variable, block or colour class in turn.
    #[default]
    Systematic,
    /// Drawn at random with replacement, as many as a sweep has.
    Random,
}

/// A run along a schedule, as a plan records it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Annealing {
    /// Its length.
    pub sweeps: u64,
    /// Its temperatures.
    pub schedule: Schedule,
}

impl Annealing {
    pub(crate) fn is_sound(&self) -> bool {
        (1..=MAX_SWEEPS).contains(&self.sweeps)
    }
}

/// What to run. Whatever is left out follows from the model.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Drawn from the system when left out.
    pub seed: Option<u64>,
    /// The number of independent chains.
    pub chains: Option<u32>,
    /// The number of the first chain. A chain's path does not depend on which others run.
    pub first_chain: u32,
    /// The length of the run, burn-in included.
    pub sweeps: Option<u64>,
    /// The temperature of each sweep.
    pub schedule: Option<Schedule>,
    /// Wall time in seconds, counted from the making of the job's [`Control`].
    pub time_limit: Option<f64>,
    /// Stop once the energy, length or value is this good.
    pub target: Option<f64>,
}

impl RunOptions {
    pub(crate) fn validate(&self) -> Result<()> {
        require!(self.chains != Some(0), "--chains must be at least 1");
        self.chain_range(self.chains.unwrap_or(1))?;
        require!(
            self.sweeps
                .is_none_or(|sweeps| (1..=MAX_SWEEPS).contains(&sweeps)),
            "--sweeps must be between 1 and 2^53"
        );
        require!(
            self.time_limit
                .is_none_or(|seconds| seconds > 0.0 && seconds <= MAX_SECONDS),
            "--time-limit must be a positive number of seconds, at most {MAX_SECONDS:e}"
        );
        require!(
            self.target.is_none_or(f64::is_finite),
            "--target must be a finite number"
        );
        Ok(())
    }

    pub(crate) fn chain_range(&self, chains: u32) -> Result<Range<u32>> {
        let end = u64::from(self.first_chain) + u64::from(chains);
        require!(
            end <= CHAIN_LIMIT,
            "--first-chain plus --chains must not exceed {CHAIN_LIMIT}"
        );
        Ok(self.first_chain..end as u32)
    }

    /// A warning, if the time limit has been passed by more than a twentieth.
    pub(crate) fn overrun(&self, control: &Control) -> Option<String> {
        let limit = self
            .time_limit
            .filter(|limit| control.seconds() > 1.05 * limit + 0.01)?;
        Some(format!(
            "the time limit of {limit} s is too short for setting this job up and finishing it"
        ))
    }

    /// When the work must end, if the report and files will take `closing` seconds.
    pub(crate) fn deadline(&self, control: &Control, closing: f64) -> Option<Instant> {
        self.time_limit.map(|seconds| {
            control.started
                + Duration::from_secs_f64((seconds - control.earlier - closing).max(0.0))
        })
    }
}
