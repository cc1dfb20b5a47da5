//! The options of a search for the best state.

use super::round::Round;
use crate::error::require_option;
use crate::run::validate_target;
use crate::{Error, Result, Rule, RunOptions, Scan, Schedule};
use serde::{Deserialize, Serialize};

/// How to search for the best state of a [`Model`](crate::quadratic::Model).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// The chains and sweeps are those of each round. With `sweeps` there is one round, or as many as a
    /// time limit allows.
    #[serde(flatten)]
    pub run: RunOptions,
    /// The temperatures of each round. By default they fall, on the model's own scale.
    pub schedule: Option<Schedule>,
    /// Metropolis by default, which anneals faster.
    pub rule: Option<Rule>,
    /// The order of updates.
    pub scan: Scan,
    /// Stop on reaching this value of the objective.
    pub target: Option<f64>,
    /// The rounds to run, which overrule the chains, sweeps and schedule. Reported settings give the
    /// rounds as they were really run, in place of those three.
    pub plan: Option<Vec<Round>>,
}

impl Job {
    pub(super) fn validate(&self) -> Result<()> {
        validate_target(self.target)?;
        self.rule_or_default().require_local()?;
        if let Some(schedule) = &self.schedule {
            schedule.validate()?;
        }
        let Some(plan) = &self.plan else {
            return Ok(());
        };
        if self.run.time_limit.is_some() {
            let reason = "a plan repeats a search exactly, whatever time that takes";
            return Err(Error::conflict("plan", "time_limit", reason));
        }
        require_option!(
            !plan.is_empty() && plan.iter().all(Round::is_sound),
            "plan",
            "a list of rounds, each with chains and sweeps"
        );
        Ok(())
    }

    pub(super) fn rule_or_default(&self) -> Rule {
        self.rule.unwrap_or(Rule::Metropolis)
    }

    /// The plan's rounds, of which there are none unless it is given or reported.
    pub(super) fn rounds(&self) -> &[Round] {
        self.plan.as_deref().unwrap_or_default()
    }

    /// The number of chains in all the plan's rounds.
    pub(crate) fn planned_chains(&self) -> u64 {
        let rounds = self.rounds().iter();
        rounds.map(|round| u64::from(round.chains)).sum()
    }
}
