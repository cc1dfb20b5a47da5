//! The options of a search for ground states.

use crate::error::require_option;
use crate::lattice::model::Model;
use crate::quadratic::solve::Round;
use crate::run::validate_target;
use crate::{Error, Result, Rule, RunOptions, Schedule};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The rounds of each sample's search, from the job's first sample on.
pub type Plans = Vec<Vec<Round>>;

/// Searches for the lowest state of each sample of a lattice's disorder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// Tells these settings from those of a lattice job, which has the same command.
    pub(crate) ground_state: AlwaysTrue,
    /// The search makes Metropolis updates, as settings show. Any other rule gets a warning.
    pub rule: Option<Rule>,
    /// `chains` and `first_chain` pick the samples that those chains of a lattice job would have,
    /// by default the first alone. `sweeps` is the length of a round, and the samples share a time
    /// limit equally.
    #[serde(flatten)]
    pub run: RunOptions,
    /// The temperatures of each round. By default they fall, on the model's own scale.
    pub schedule: Option<Schedule>,
    /// A sample's search stops on reaching this energy per spin.
    pub target: Option<f64>,
    /// The rounds to run, as the settings of a timed job report them. A sample whose plan is empty
    /// or absent is searched as the other options say.
    pub plans: Option<Plans>,
    /// An option of a front end that the search could not use, for which the job is refused. It is
    /// not stored, so that a checkpoint of format 1 resumes whatever its arguments were.
    #[serde(skip)]
    pub(crate) unused: Option<UnusedOption>,
}

/// An option that would have no effect on a search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UnusedOption {
    pub option: &'static str,
    pub reason: &'static str,
}

/// A switch that is on, and is refused if it is read as off.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(into = "bool", try_from = "bool")]
pub(crate) struct AlwaysTrue;

impl From<AlwaysTrue> for bool {
    fn from(_: AlwaysTrue) -> Self {
        true
    }
}

impl TryFrom<bool> for AlwaysTrue {
    type Error = Error;

    fn try_from(is_on: bool) -> Result<Self> {
        require_option!(is_on, "ground_state", "true in a search for ground states");
        Ok(Self)
    }
}

impl Job {
    pub(crate) fn validate(&self, model: &Model) -> Result<()> {
        if let Some(UnusedOption { option, reason }) = self.unused {
            return Err(Error::conflict(option, "ground_state", reason));
        }
        model.validate()?;
        self.run.validate()?;
        validate_target(self.target)?;
        let Some(plans) = &self.plans else {
            return Ok(());
        };
        if self.run.time_limit.is_some() {
            let reason = "plans repeat a search exactly, whatever time that takes";
            return Err(Error::conflict("plans", "time_limit", reason));
        }
        require_option!(
            plans.len() <= self.samples(model)?.len()
                && plans.iter().flatten().all(Round::is_sound),
            "plans",
            "at most one list of rounds for each sample, and each round with chains and sweeps"
        );
        Ok(())
    }

    pub(super) fn chains(&self) -> u32 {
        self.run.chains.unwrap_or(1)
    }

    /// The numbers of the samples of the disorder to search.
    pub(crate) fn samples(&self, model: &Model) -> Result<Range<u32>> {
        let chains = self.run.chain_range(self.chains())?;
        Ok(model.disorder.samples_of(&chains))
    }
}
