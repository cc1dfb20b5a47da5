//! The state of a sampler between sweeps, which is what its checkpoints hold.

use super::burn_in::{BurnIn, MAX_INTERVAL};
use super::collector::Collector;
use super::ladder::Ladder;
use super::options::Job;
use crate::Result;
use crate::density::model::Model;
use crate::density::moves::Moves;
use crate::density::population::Population;
use crate::density::runner::Runner;
use crate::density::start::scatter_chains;
use crate::run::{Cursor, MAX_SWEEPS, expect_fit};
use serde::{Deserialize, Serialize};

/// More chains find more modes, so a model whose sweep costs fewer additions than these starts with more.
const CHEAP_SWEEP: f64 = 3e3;
const MODERATE_SWEEP: f64 = 1e5;
/// A run that samples asks whether it may end after this many measurements, and each multiple of it.
pub(super) const MEASUREMENTS_PER_CHECK: u64 = 100;

/// What a checkpoint holds. It borrows the state when it is written, and owns it when it is read.
#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot<S> {
    pub cursor: Cursor,
    pub state: S,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    #[serde(rename = "swarm")]
    pub population: Population,
    pub ladder: Option<Ladder>,
    pub phase: Phase,
    /// What this phase has cost so far, in additions.
    pub work: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Phase {
    Adapting(BurnIn),
    Sampling(Sampling),
}

/// The phase in which nothing adapts any more.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sampling {
    /// The sweep count after which draws begin. Until then, copies of one chain drift apart under the
    /// final moves.
    pub burn_in: u64,
    /// The sweeps between measurements.
    pub thin: u64,
    pub collector: Collector,
    /// The number of chains that are measured. The population rounds it up to whole blocks of lanes.
    pub chains: usize,
}

impl State {
    /// The state before the first sweep.
    pub fn new(model: &Model, runner: &Runner) -> Result<Self> {
        let chains = match runner.moves.sweep_cost() {
            ..CHEAP_SWEEP => 1024,
            ..MODERATE_SWEEP => 256,
            _ => 128,
        };
        let mut population = scatter_chains(model, runner, chains, 0)?;
        let burn_in = BurnIn::new(&mut population);
        Ok(Self {
            population,
            ladder: None,
            phase: Phase::Adapting(burn_in),
            work: 0.0,
        })
    }

    /// Checks that a state from a checkpoint is one that this job can have after `done` sweeps.
    pub fn expect_fit(&self, job: &Job, model: &Model, moves: &Moves, done: u64) -> Result<()> {
        expect_fit(self.work >= 0.0 && done <= MAX_SWEEPS)?;
        self.population.expect_fit(moves)?;
        if let Some(ladder) = &self.ladder {
            expect_fit(ladder.fits(&self.population))?;
        }
        expect_fit(match &self.phase {
            Phase::Adapting(burn_in) => burn_in.fits(&self.population, moves, done),
            Phase::Sampling(sampling) => {
                (1..=self.population.chains_per_rung()).contains(&sampling.chains)
                    && sampling.fits(job, model, done)
            }
        })
    }
}

/// The burn-in of a run that adapts for so many sweeps. An extra quarter leaves its last fifth free of
/// adaptation.
pub(super) fn burn_in_after(adapting_sweeps: u64) -> u64 {
    adapting_sweeps + adapting_sweeps / 4
}

/// The sweeps of a burn-in in which the proposals adapt. This undoes [`burn_in_after`].
pub(super) fn adapting_sweeps(burn_in: u64) -> u64 {
    (4 * burn_in).div_ceil(5)
}

impl Phase {
    pub fn is_searching(&self) -> bool {
        matches!(self, Self::Adapting(burn_in) if burn_in.is_searching())
    }
}

impl Sampling {
    fn fits(&self, job: &Job, model: &Model, done: u64) -> bool {
        let longest_burn_in = job.given_burn_in().unwrap_or(burn_in_after(done));
        let longest_thin = job.thin.unwrap_or(MAX_INTERVAL);
        if self.burn_in > longest_burn_in || !(1..=longest_thin).contains(&self.thin) {
            return false;
        }
        let fresh = Collector::new(model.variables.len(), self.chains, job.samples_for(model));
        let measurements = done.saturating_sub(self.burn_in) / self.thin;
        self.collector.fits(&fresh, measurements)
    }

    /// Whether the chains are measured once they have had `done` sweeps.
    pub fn measures_at(&self, done: u64) -> bool {
        done > self.burn_in && (done - self.burn_in).is_multiple_of(self.thin)
    }

    /// The next sweep count at which the run may have enough measurements.
    pub fn next_check(&self) -> u64 {
        let made = self.collector.measurements();
        let needed = self.collector.needed_measurements();
        let mut next = (made + 1).next_multiple_of(MEASUREMENTS_PER_CHECK);
        if made < needed {
            next = next.min(needed);
        }
        self.burn_in + self.thin * next
    }
}
