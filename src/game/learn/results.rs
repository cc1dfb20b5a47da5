//! What `learn` finds.

use super::diagnosis::Diagnosis;
use crate::game::influence::Interdependence;
use crate::game::model::PayoffMap;
use crate::game::names::Names;
use crate::{Estimate, Warning};
use serde::{Deserialize, Serialize};

/// An outcome lists this many profiles at most.
pub(super) const MAX_LISTED_PROFILES: usize = 1024;

/// What was learnt.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// How the agents saw the payoffs.
    pub payoff_map: PayoffMap,
    /// Whether the game meets the condition under which learning favours the greatest welfare.
    pub interdependence: Interdependence,
    /// The speed of the simulation. Steps that are jumped over do not count.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub agent_steps_per_second: f64,
    /// The outcome at the last epsilon, or of the schedule.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The outcomes at the epsilons before the last.
    pub earlier: Vec<Outcome>,
    /// The names of the agents and their actions.
    #[serde(default)]
    pub names: Names,
}

impl Results {
    /// The outcomes at all epsilons, in their order.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.earlier.iter().chain([&self.outcome])
    }

    /// The warnings about the game, and about each outcome that has no errors.
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if let Some(warning) = self.interdependence.warning(&self.names) {
            warnings.push(warning);
        }
        for outcome in self.outcomes() {
            if let Some(diagnosis) = outcome.diagnosis {
                warnings.push(diagnosis.warning(outcome.epsilon));
            }
        }
        warnings
    }
}

/// What the runs at one epsilon did.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The noise. Under a schedule it is the last value.
    pub epsilon: f64,
    /// The steps that each run simulated, burn-in included.
    pub steps: u64,
    /// The steps that were left out of the averages.
    pub burn_in: u64,
    /// The mean welfare over time.
    pub welfare: Estimate,
    /// The fraction of the time that all agents are content.
    pub content: Estimate,
    /// The best of all profiles that were played.
    pub best: Option<Best>,
    /// The best of the profiles with which all agents were content.
    pub best_settled: Option<Best>,
    /// Up to 1,024 profiles, with those of greatest share first.
    pub profiles: Vec<Profile>,
    /// Why there are no errors, if there are none.
    #[serde(rename = "doubt", skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    /// The time that the averages cover in all runs together, in units of the mean spell for which all agents stay
    /// content. Parts are weighed by it. Format 1 lacks it.
    pub weight: Option<f64>,
    /// The mean steps of a run, with those that were jumped over. It is absent where it overflows, and in format 1.
    pub elapsed: Option<f64>,
}

/// One action of each agent, with its share of the time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// Each agent's action, numbered from 0.
    pub actions: Vec<u8>,
    /// The sum of the payoffs, in the units in which they were given.
    pub welfare: f64,
    /// The fraction of the time that it is played.
    pub share: Estimate,
}

/// Puts the profiles of greatest share first, and keeps as many as an outcome lists.
pub(super) fn keep_greatest(profiles: &mut Vec<Profile>) {
    profiles.sort_by(|a, b| b.share.mean.total_cmp(&a.share.mean));
    profiles.truncate(MAX_LISTED_PROFILES);
}

/// A profile of the greatest welfare that any run came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Best {
    /// Each agent's action, numbered from 0.
    pub actions: Vec<u8>,
    /// The sum of the payoffs, in the units in which they were given.
    pub welfare: f64,
    /// The number of runs that came to a profile as good.
    pub reached_by: u32,
    /// The steps that this takes, with those jumped over: the wait of all runs, over the number that arrived.
    pub time: Estimate,
}
