//! The options of a lattice job, and the defaults that follow from them and the model.

use crate::error::require_option;
use crate::lattice::model::Model;
use crate::lattice::state::start::Start;
use crate::run::{check_ladder, validate_target};
use crate::{Error, Ladder, Remedy, Result, Rule, RunOptions, Schedule};
use serde::{Deserialize, Serialize};

/// Default chains where they can stick, which then shows as disagreement.
const RUGGED_CHAINS: u32 = 8;
/// The default run takes one core at most about this long, unless [`FEWEST_SWEEPS`] take longer.
const DEFAULT_SECONDS: f64 = 1.5;
/// Even at the critical point a lattice of side L forgets its state in about L² sweeps. The default
/// run is this many times as long.
const CORRELATION_TIMES: f64 = 400.0;
/// Small lattices are cheap, so their default run is this long at least.
const SMALL_LATTICE_SWEEPS: f64 = 50_000.0;
/// No default run is shorter.
const FEWEST_SWEEPS: f64 = 100.0;

/// Sweeps the chains of a lattice at a temperature or along a schedule, and averages what it measures.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// How spins change: by Gibbs sampling by default.
    pub rule: Option<Rule>,
    /// The first state.
    pub start: Start,
    /// The seed, chains, length and time limit.
    #[serde(flatten)]
    pub run: RunOptions,
    /// The temperatures: by default the critical one throughout.
    pub schedule: Option<Schedule>,
    /// Sweeps left out of the averages: by default a fifth of the run, or, where the temperature
    /// changes, all but the last state.
    pub burn_in: Option<u64>,
    /// Sweeps between measurements: 1 by default, or 8 with overlaps or a ladder.
    pub measure_every: Option<u64>,
    /// Rising temperatures above the wanted one, for parallel tempering. The job chooses none itself.
    pub ladder: Ladder,
    /// The run stops once a chain's energy per spin is at most this.
    pub target: Option<f64>,
}

impl Job {
    pub(crate) fn validate(&self, model: &Model) -> Result<()> {
        model.validate()?;
        self.run.validate()?;
        validate_target(self.target)?;
        require_option!(self.measure_every != Some(0), "measure_every", "at least 1");
        require_option!(
            self.ladder != Ladder::Always,
            "ladder",
            "a list of temperatures: a lattice job does not choose its own"
        );
        Ok(())
    }

    pub(super) fn rule(&self) -> Rule {
        self.rule.unwrap_or_default()
    }

    /// The number of chains at each temperature. The model must have been validated.
    pub(crate) fn chain_count(&self, model: &Model) -> u32 {
        let default = if model.disorder.is_rugged() {
            RUGGED_CHAINS
        } else {
            1
        };
        let replicas = model.disorder.replicas;
        self.run.chains.or(replicas).unwrap_or(default)
    }

    /// The ladder's temperatures above the wanted one.
    pub(super) fn hotter_rungs(&self) -> &[f64] {
        self.ladder.temperatures().unwrap_or_default()
    }

    /// The schedule that was given, or else the critical temperature. A ladder must fit above it.
    pub(super) fn resolve_schedule(&self, model: &Model) -> Result<Schedule> {
        let schedule = match (&self.schedule, model.critical_temperature()) {
            (Some(schedule), _) => schedule.clone(),
            (None, Some(critical)) => Schedule::constant(critical)?,
            (None, None) => {
                let reason = "this model has no known critical temperature";
                return Err(Error::missing("temperature", reason));
            }
        };
        schedule.validate()?;
        check_ladder(schedule.as_constant().unwrap_or(0.0), self.hotter_rungs())?;
        Ok(schedule)
    }

    /// The sweeps that the options or the schedule ask for.
    pub(super) fn given_sweeps(&self) -> Option<u64> {
        let own_sweeps = self.schedule.as_ref().and_then(Schedule::own_sweeps);
        self.run.sweeps.or(own_sweeps)
    }

    /// The length of the run, unless the time limit alone sets it. A sweep of all chains takes one
    /// core about `sweep_seconds`.
    pub(super) fn resolve_sweeps(&self, model: &Model, sweep_seconds: f64) -> Result<Option<u64>> {
        let burn_in = self.burn_in.unwrap_or(0);
        let sweeps = match self.given_sweeps() {
            Some(sweeps) => sweeps,
            None if self.run.time_limit.is_some() => return Ok(None),
            None => default_sweeps(model, sweep_seconds).saturating_add(burn_in),
        };
        if burn_in >= sweeps {
            let reason = format!("{burn_in} leaves nothing of {sweeps} sweeps, which include it");
            return Err(Error::unusable("burn_in", reason).with_remedy(Remedy::Raise("sweeps")));
        }
        Ok(Some(sweeps))
    }
}

fn default_sweeps(model: &Model, sweep_seconds: f64) -> u64 {
    let side = model.size.sides().max().unwrap_or(1) as f64;
    let wanted = (CORRELATION_TIMES * side * side).max(SMALL_LATTICE_SWEEPS);
    let affordable = DEFAULT_SECONDS / sweep_seconds;
    wanted.min(affordable).max(FEWEST_SWEEPS) as u64
}
