//! The options of `minimize`, and their checks.

use crate::density::model::Model;
use crate::density::options::validate_chains;
use crate::error::require;
use crate::run::validate_target;
use crate::{Result, Rule, RunOptions, Scan, Schedule};
use serde::{Deserialize, Serialize};

/// How to search. A report's settings repeat it exactly on the CPU.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// Seed, chains, sweeps and time limit. Unless the chains are given, rounds have ever more of them.
    #[serde(flatten)]
    pub run: RunOptions,
    /// Metropolis moves all variables together. Gibbs moves each, or each block, alone, and is the
    /// default if the model has blocks.
    pub rule: Option<Rule>,
    /// The order of the moves in a sweep.
    pub scan: Scan,
    /// The temperatures of a single round. Without them, rounds of growing size each cool as fast as
    /// their costs allow.
    pub schedule: Option<Schedule>,
    /// Stop once the cost is this low.
    pub target: Option<f64>,
    /// The most sweeps of the polish that follows the run's own. By default it goes on until the cost
    /// stands. Reported settings have a number where the time limit cut it short.
    pub polish_sweeps: Option<u64>,
}

impl Job {
    /// The rule that the job has on this model.
    pub(super) fn rule_for(&self, model: &Model) -> Rule {
        self.rule.unwrap_or(model.default_rule())
    }

    pub(super) fn validate(&self, model: &Model) -> Result<()> {
        require!(
            model.is_cost,
            "this model has no cost; `mcmc` samples a density"
        );
        validate_chains(&self.run)?;
        validate_target(self.target)?;
        self.rule_for(model).require_local()?;
        Ok(())
    }
}
