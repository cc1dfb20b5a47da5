//! The options of a sampling job.

use super::partition::FIRST_PATH_RUN;
use crate::error::require_option;
use crate::run::{MAX_SWEEPS, check_ladder};
use crate::{Error, Ladder, Report, Result, Rule, RunOptions, Scan, Schedule};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

const DEFAULT_SAMPLES: u64 = 1000;
const DEFAULT_TEMPERATURE: f64 = 1.0;
/// Within these bounds, any energy of a model divided by the temperature is finite.
const TEMPERATURES: RangeInclusive<f64> = 1e-100..=1e100;

/// What to draw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// Under tempering, `chains` and `first_chain` count sets that have a chain on every rung.
    /// Reported settings have `thin` in place of `sweeps`.
    #[serde(flatten)]
    pub run: RunOptions,
    /// In the units of the model's objective; 1 by default.
    pub temperature: Option<f64>,
    /// Another way to give the temperature. It must be constant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// How many states to draw; 1,000 by default. Reported settings have the number that was drawn.
    pub samples: Option<u64>,
    /// The sweeps before those of the first sample; measured by default.
    pub burn_in: Option<u64>,
    /// The sweeps between a chain's samples; measured by default, or spread over `sweeps`.
    pub thin: Option<u64>,
    /// Parallel tempering. By default it takes over if plain chains do not mix.
    pub ladder: Ladder,
    /// How a variable is updated; Gibbs by default.
    pub rule: Option<Rule>,
    /// The order of updates.
    pub scan: Scan,
    /// Whether to leave log Z out.
    pub no_log_z: bool,
    /// The sweeps of the one annealing path that estimates log Z. By default, ever longer paths are
    /// tried until one suffices. With 0 there is no path, and log Z is NaN.
    pub log_z_sweeps: Option<u64>,
    /// The most sweeps that a trial of mixing may make, in place of the default bound on its work.
    pub trial_sweeps: Option<u64>,
    /// Picks the random numbers of the trial that judges mixing; reported settings need it to
    /// repeat that trial.
    pub trial_run: Option<u32>,
}

impl Job {
    /// Checks the options, and returns the temperature.
    pub(super) fn validate(&self) -> Result<f64> {
        let temperature = self.checked_temperature()?;
        self.rule().require_local()?;
        require_option!(self.samples != Some(0), "samples", "at least 1");
        require_option!(self.thin != Some(0), "thin", "at least 1");
        if self.thin.is_some() && self.run.sweeps.is_some() {
            return Err(Error::conflict("thin", "sweeps", "each sets the other"));
        }
        if let Some(above) = self.ladder.temperatures() {
            check_ladder(temperature, above)?;
        }
        for (option, sweeps) in [
            ("log_z_sweeps", self.log_z_sweeps),
            ("trial_sweeps", self.trial_sweeps),
        ] {
            require_option!(sweeps <= Some(MAX_SWEEPS), option, "at most 2^53");
        }
        require_option!(
            self.trial_run
                .is_none_or(|run| (1..FIRST_PATH_RUN).contains(&run)),
            "trial_run",
            "at least 1 and below {FIRST_PATH_RUN}"
        );
        Ok(temperature)
    }

    fn checked_temperature(&self) -> Result<f64> {
        let Some(schedule) = self.given_schedule()? else {
            return Ok(DEFAULT_TEMPERATURE);
        };
        schedule.validate()?;
        let option = match self.temperature {
            Some(_) => "temperature",
            None => "schedule",
        };
        let reason =
            "sampling needs one temperature above 0, from 1e-100 to 1e100; `solve` anneals";
        schedule
            .as_constant()
            .filter(|temperature| TEMPERATURES.contains(temperature))
            .ok_or_else(|| Error::unusable(option, reason))
    }

    /// The schedule that `temperature` or `schedule` stands for, if either is given.
    pub(super) fn given_schedule(&self) -> Result<Option<Schedule>> {
        Schedule::from_options(self.temperature, self.schedule.clone())
    }

    pub(crate) fn samples(&self) -> u64 {
        self.samples.unwrap_or(DEFAULT_SAMPLES)
    }

    pub(super) fn rule(&self) -> Rule {
        self.rule.unwrap_or(Rule::Gibbs)
    }
}

impl Report<Job> {
    /// The temperature at which the samples were drawn.
    pub fn temperature(&self) -> f64 {
        self.settings.temperature.unwrap_or(DEFAULT_TEMPERATURE)
    }
}
