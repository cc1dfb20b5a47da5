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
    /// It has no effect, since the search has its own updates. Settings show it, as for any lattice.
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
