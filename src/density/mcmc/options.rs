//! The options of `mcmc`, with their checks and defaults.

use crate::density::model::Model;
use crate::density::options::validate_chains;
use crate::error::{require, require_option};
use crate::run::MAX_SWEEPS;
use crate::{Error, Ladder, Remedy, Result, Rule, RunOptions, Scan};
use serde::{Deserialize, Serialize};

/// The draws that are kept by default, unless they would hold more numbers than the second limit.
const DEFAULT_SAMPLES: u64 = 102_400;
const MAX_DEFAULT_NUMBERS: u64 = 25_600_000;
/// The most draws that may be kept, and the most sweeps between two.
const MAX_COUNT: u64 = 1 << 32;

/// How to sample. Whatever is left out follows from the model and from how it mixes.
///
/// A report's settings repeat it exactly on the CPU.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// Seed, chains, sweeps and time limit. The chains of a job adapt together.
    #[serde(flatten)]
    pub run: RunOptions,
    /// Gibbs if the model has conditionals or blocks, and otherwise Metropolis.
    pub rule: Option<Rule>,
    /// The order of the moves in a sweep.
    pub scan: Scan,
    /// Sweeps in which the proposals adapt, left out of the results. A run that ends within them shows
    /// only where its chains stand.
    pub burn_in: Option<u64>,
    /// Sweeps between draws.
    pub thin: Option<u64>,
    /// Draws to keep, of all chains together. Means use every draw.
    pub samples: Option<u64>,
    /// Whether to temper: by default, when plain chains do not mix. The temperatures cannot be given,
    /// since they are found in the course of the burn-in.
    #[serde(flatten, with = "crate::run::ladder::with_tempering")]
    pub ladder: Ladder,
}

impl Job {
    /// The rule that the job has on this model.
    pub(super) fn rule_for(&self, model: &Model) -> Rule {
        self.rule.unwrap_or(model.default_rule())
    }

    /// The number of draws to keep, of all chains together.
    pub(crate) fn samples_for(&self, model: &Model) -> u64 {
        let default = DEFAULT_SAMPLES.min(MAX_DEFAULT_NUMBERS / model.variables.len() as u64);
        self.samples.unwrap_or(default)
    }

    /// The numbers that the kept draws hold.
    pub(crate) fn kept_numbers(&self, model: &Model) -> f64 {
        self.samples_for(model) as f64 * model.variables.len() as f64
    }

    /// The length of the burn-in, if the job sets it or its own length.
    pub(super) fn given_burn_in(&self) -> Option<u64> {
        let half_of_run = self.run.sweeps.map(|sweeps| sweeps / 2);
        self.burn_in.or(half_of_run)
    }

    pub(super) fn validate(&self, model: &Model) -> Result<()> {
        require!(
            !model.is_cost,
            "this model has a cost; `minimize` takes those"
        );
        validate_chains(&self.run)?;
        let is_count = |count: u64| (1..=MAX_COUNT).contains(&count);
        require_option!(
            self.samples.is_none_or(is_count),
            "samples",
            "between 1 and 2^32"
        );
        require_option!(self.thin.is_none_or(is_count), "thin", "between 1 and 2^32");
        require_option!(
            self.burn_in.is_none_or(|burn_in| burn_in <= MAX_SWEEPS),
            "burn_in",
            "at most 2^53"
        );

        let rule = self.rule_for(model).require_local()?;
        if rule == Rule::Metropolis && model.energy.is_none() {
            return Err(Error::unusable("rule", "metropolis needs a log_density"));
        }
        require_option!(
            self.ladder.temperatures().is_none_or(<[f64]>::is_empty),
            "ladder",
            "auto, none or always: the temperatures for a formula are found in the burn-in"
        );
        if self.ladder == Ladder::Always && rule == Rule::Gibbs && model.has_conditionals() {
            let error = Error::unusable("tempering", "conditionals cannot be tempered");
            return Err(error.with_remedy(Remedy::set("rule", "metropolis")));
        }
        Ok(())
    }
}
