//! The options that mean the same for every model family.

use crate::error::{Error, Result, require_option};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Chains are numbered below this, since kernels use the top bit of the number for other ends.
const CHAIN_LIMIT: u64 = 1 << 31;
/// Sweep numbers stay exact as f64 and in JSON.
pub(crate) const MAX_SWEEPS: u64 = 1 << 53;
/// The longest time limit is ten years.
const MAX_SECONDS: f64 = 3.2e8;

/// How variables are updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rule {
    /// Each is drawn from its distribution given the others (heat bath).
    #[default]
    Gibbs,
    /// Each is changed with probability min(1, exp(-cost / T)), except that a cheap flip is never certain, or stripes
    /// would flip for ever.
    Metropolis,
    /// Swendsen and Wang's, for lattices: satisfied bonds join spins into clusters, and each flips by a fair coin.
    Cluster,
}

impl Rule {
    /// Refuses cluster updates, for a family that has none.
    pub(crate) fn require_local(self) -> Result<Self> {
        require_option!(
            self != Self::Cluster,
            "rule",
            "gibbs or metropolis: only lattices have clusters"
        );
        Ok(self)
    }
}

/// The order in which variables are updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scan {
    /// Each variable, block or colour class in turn.
    #[default]
    Systematic,
    /// Drawn at random with replacement, as many as a sweep has.
    Random,
}

/// The options of every job that runs chains. Whatever is left out follows from the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Drawn from the system when left out.
    pub seed: Option<u64>,
    /// The number of independent chains.
    pub chains: Option<u32>,
    /// The number of the first chain. A chain's path does not depend on which others run.
    pub first_chain: u32,
    /// The length of the run, burn-in included.
    pub sweeps: Option<u64>,
    /// Wall time in seconds, counted from the making of the job's [`Control`](crate::Control).
    /// Reported settings have none: they give what the time allowed.
    pub time_limit: Option<f64>,
}

impl RunOptions {
    pub(crate) fn validate(&self) -> Result<()> {
        require_option!(self.chains != Some(0), "chains", "at least 1");
        self.chain_range(self.chains.unwrap_or(1))?;
        if let Some(sweeps) = self.sweeps {
            require_option!(
                (1..=MAX_SWEEPS).contains(&sweeps),
                "sweeps",
                "between 1 and 2^53"
            );
        }
        if let Some(seconds) = self.time_limit {
            require_option!(
                seconds > 0.0 && seconds <= MAX_SECONDS,
                "time_limit",
                "a positive number of seconds, at most {MAX_SECONDS:e}"
            );
        }
        Ok(())
    }

    /// The seed that was given, or else a new one.
    pub fn seed_or_drawn(&self) -> u64 {
        // A drawn seed stays below 2^53, so that every JSON reader keeps it exact.
        self.seed.unwrap_or_else(|| rand::random::<u64>() >> 11)
    }

    /// The numbers of so many chains, from the first on.
    pub(crate) fn chain_range(&self, chains: u32) -> Result<Range<u32>> {
        let end = u64::from(self.first_chain) + u64::from(chains);
        if end > CHAIN_LIMIT {
            let option = if self.first_chain == 0 {
                "chains"
            } else {
                "first_chain"
            };
            return Err(Error::unusable(
                option,
                format!("chains are numbered below {CHAIN_LIMIT}"),
            ));
        }
        Ok(self.first_chain..end as u32)
    }

    /// These options as reported settings have them: with the seed, and with no time limit.
    pub(crate) fn resolved(&self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            time_limit: None,
            ..self.clone()
        }
    }

    /// The options of the part of a job that runs these of its chains, counted from the job's first.
    pub(crate) fn for_part(&self, seed: u64, chains: Range<u32>) -> Self {
        Self {
            seed: Some(seed),
            first_chain: self.first_chain + chains.start,
            chains: Some(chains.end - chains.start),
            ..self.clone()
        }
    }
}

/// Checks the energy, length or value at which a job is to stop.
pub(crate) fn validate_target(target: Option<f64>) -> Result<()> {
    require_option!(
        target.is_none_or(f64::is_finite),
        "target",
        "a finite number"
    );
    Ok(())
}
