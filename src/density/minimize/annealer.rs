//! Runs ever larger rounds of population annealing, a stage at a time, and keeps the best point of each.

use super::options::Job;
use super::results::Results;
use super::round::{Cooling, Next, Round, RoundSize, SHORT_STAGE_SWEEPS, polish_chains};
use crate::density::model::Model;
use crate::density::moves::{Moves, Proposals};
use crate::density::order::sorted;
use crate::density::runner::Runner;
use crate::formula::Shader;
use crate::gpu::Gpu;
use crate::run::{DeviceClass, Flow, MAX_SWEEPS, Session, Tracer, expect_fit};
use crate::{Device, Result};
use serde::{Deserialize, Serialize};
use std::iter::repeat_n;
use std::sync::Arc;

pub(crate) const TRACE_COLUMNS: [&str; 5] = [
    "sweep",
    "round",
    "temperature",
    "best_value",
    "median_value",
];

/// Each round is twice the size of the last, up to this many times. Only so many of those doublings go
/// to the number of chains, and the rest go to the length of a stage.
const MAX_DOUBLINGS: usize = 24;
const MAX_CHAIN_DOUBLINGS: usize = 6;
/// By default, a round on a hardware GPU has at least this many chains.
const MIN_GPU_CHAINS: usize = 8192;
/// By default, the one round along a schedule has at least this many chains.
const MIN_SCHEDULED_CHAINS: usize = 1024;
const MIN_SCHEDULED_GPU_CHAINS: usize = 32_768;

/// Rounds reach the same cost if they differ by at most this, relative to the cost or to its first spread.
pub(super) const SAME_COST: f64 = 1e-9;
/// A run with no bound ends once this many rounds have reached the best cost.
const ENOUGH_HITS: u32 = 4;
/// It also ends before it would exceed this many additions, which are some seconds of a core.
const WORK_BUDGET: f64 = 2e11;
/// A step of the rounds makes about this many additions, which are some tens of milliseconds of a core.
const WORK_PER_STEP: f64 = 2.5e8;
/// Both amounts are multiplied by one of these on a GPU.
const HARDWARE_WORK_FACTOR: f64 = 100.0;
const SOFTWARE_WORK_FACTOR: f64 = 0.05;

/// A GPU's rounding may be this share of the largest first cost, which counts for no more than so many
/// times the first costs' spread.
const GPU_RELATIVE_TOLERANCE: f64 = 1e-3;
const GPU_MAX_SCALE_IN_SPREADS: f64 = 1e3;

/// The cost seems to have no minimum once it is below this, or a variable's magnitude is above that.
const RUNAWAY_COST: f64 = -1e200;
const RUNAWAY_VALUE: f64 = 1e101;
/// A variable within this relative distance of a bound is tried on the bound.
const SNAP_DISTANCE: f64 = 1e-6;

/// The time that a polish will take is estimated from these.
const TYPICAL_POLISH_STAGES: u64 = 100;
const SECONDS_PER_ADDITION: f64 = 1e-10;

/// What stays the same throughout a run.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub model: &'a Model,
    pub job: &'a Job,
    /// The kind of device that the defaults follow.
    pub device_class: DeviceClass,
}

/// What changes in the course of a run.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct State {
    round: Round,
    /// The best point of each finished round, as a chain's slots.
    finished: Vec<Vec<f64>>,
    /// What the run has cost so far, in additions.
    work: f64,
}

pub(super) struct Annealer<'a> {
    setup: Setup<'a>,
    runner: Runner<'a>,
    /// This is present if a GPU runs the stages before each polish.
    shader: Option<Shader>,
    /// What a sweep costs one chain, in additions.
    sweep_cost: f64,
    pub state: State,
    tracer: Tracer<'a>,
}

impl Setup<'_> {
    /// The size of the round that follows `finished` others. Rounds double their chains and the length
    /// of their stages alternately, unless the number of chains is given.
    fn round_size(&self, moves: &Moves, finished: usize) -> RoundSize {
        let doublings = finished.min(MAX_DOUBLINGS);
        if let Some(chains) = self.job.run.chains {
            return RoundSize {
                chains: (chains as usize).max(polish_chains(moves)),
                stage_sweeps: SHORT_STAGE_SWEEPS << doublings,
            };
        }

        let is_scheduled = self.job.schedule.is_some() && finished == 0;
        let least_chains = match self.device_class {
            DeviceClass::Hardware if is_scheduled => MIN_SCHEDULED_GPU_CHAINS,
            DeviceClass::Hardware => MIN_GPU_CHAINS,
            DeviceClass::Cpu | DeviceClass::Software if is_scheduled => MIN_SCHEDULED_CHAINS,
            DeviceClass::Cpu | DeviceClass::Software => 0,
        };
        let chain_doublings = doublings.div_ceil(2).min(MAX_CHAIN_DOUBLINGS);
        RoundSize {
            chains: (polish_chains(moves) << chain_doublings).max(least_chains),
            stage_sweeps: SHORT_STAGE_SWEEPS << (doublings - chain_doublings),
        }
    }

    /// How much more work the device is given than a CPU.
    fn work_factor(&self) -> f64 {
        match self.device_class {
            DeviceClass::Cpu => 1.0,
            DeviceClass::Hardware => HARDWARE_WORK_FACTOR,
            DeviceClass::Software => SOFTWARE_WORK_FACTOR,
        }
    }
}

impl State {
    pub fn is_polishing(&self) -> bool {
        self.round.is_polishing()
    }
}

/// The rounding error that a GPU may make in a cost. It must leave the order of the costs much as it is
/// until the polish takes over.
fn gpu_tolerance(first_round: &Round, moves: &Moves) -> f64 {
    let costs = first_round.population.coldest(moves.energy_slot());
    let largest = sorted(costs.map(f64::abs)).pop().unwrap_or(0.0);
    GPU_RELATIVE_TOLERANCE * largest.min(GPU_MAX_SCALE_IN_SPREADS * first_round.first_spread)
}

impl<'a> Annealer<'a> {
    /// Starts the first round.
    pub fn new(
        setup: Setup<'a>,
        runner: Runner<'a>,
        gpu: Option<Arc<Gpu>>,
        session: &Session<'a>,
    ) -> Result<Self> {
        // A resumed run makes the first round too, so that it judges the GPU by the same chains.
        let size = setup.round_size(&runner.moves, 0);
        let round = Round::new(setup.model, &runner, size, 0)?;
        let mut shader = None;
        if let Some(gpu) = gpu {
            let tolerance = gpu_tolerance(&round, &runner.moves);
            shader = runner.try_shader(&gpu, &round.population, tolerance)?;
        }

        Ok(Self {
            setup,
            sweep_cost: runner.moves.sweep_cost(),
            runner,
            shader,
            state: State {
                round,
                finished: Vec::new(),
                work: 0.0,
            },
            tracer: session.start_trace(&TRACE_COLUMNS)?,
        })
    }

    /// Takes up a state from a checkpoint, if it is one that this job can have after `done` sweeps.
    pub fn restore(&mut self, state: State, done: u64) -> Result<()> {
        let moves = &self.runner.moves;
        let size = self.setup.round_size(moves, state.finished.len());
        let round = &state.round;
        round.population.expect_fit(moves)?;
        let is_point = |slots: &Vec<f64>| slots.len() == moves.slot_count();
        expect_fit(
            state.finished.iter().all(is_point)
                && is_point(&round.best)
                && round.population.rungs.len() == 1
                && state.work >= 0.0
                && done <= MAX_SWEEPS
                && round.fits(size, done),
        )?;
        self.state = state;
        Ok(())
    }

    pub fn job(&self) -> &'a Job {
        self.setup.job
    }

    pub fn device(&self) -> Device {
        self.runner.device(self.shader.as_ref())
    }

    /// Estimates the time that a polish takes.
    pub fn polish_seconds(&self) -> f64 {
        let chains = polish_chains(&self.runner.moves) as u64;
        let chain_sweeps = chains * SHORT_STAGE_SWEEPS * TYPICAL_POLISH_STAGES;
        SECONDS_PER_ADDITION * self.sweep_cost * chain_sweeps as f64
    }

    fn cost(&self, point: &[f64]) -> f64 {
        point[self.runner.moves.energy_slot()]
    }

    /// The best point so far. A tie goes to the round that finished last.
    fn best(&self) -> &[f64] {
        let mut best = &self.state.round.best;
        for point in &self.state.finished {
            if self.cost(point) <= self.cost(best) {
                best = point;
            }
        }
        best
    }

    /// Whether the cost seems to fall without bound.
    pub fn runs_off(&self) -> bool {
        let best = self.best();
        let values = &best[..self.runner.moves.variable_count()];
        self.cost(best) < RUNAWAY_COST || values.iter().any(|value| value.abs() > RUNAWAY_VALUE)
    }

    /// The amount by which a round may miss the best cost, and still count as having reached it.
    fn tolerance(&self) -> f64 {
        let best_cost = self.cost(self.best());
        SAME_COST * best_cost.abs().max(self.state.round.first_spread.min(1.0))
    }

    /// The number of finished rounds that reached the best cost.
    fn hits(&self) -> u32 {
        let best_cost = self.cost(self.best());
        let tolerance = self.tolerance();
        let costs = self.state.finished.iter().map(|point| self.cost(point));
        costs.filter(|cost| cost - best_cost <= tolerance).count() as u32
    }

    /// The variables that one sweep of all chains updates.
    pub fn updates_per_sweep(&self) -> f64 {
        let chains = self.state.round.population.chains_per_rung();
        (chains * self.runner.moves.variable_count()) as f64
    }

    /// The most sweeps that one call may make.
    pub fn batch_limit(&self) -> u64 {
        self.runner.max_sweeps_per_batch()
    }

    /// The number of sweeps that take some tens of milliseconds at most.
    pub fn sweeps_per_step(&self) -> u64 {
        let mut work = WORK_PER_STEP;
        if self.shader.is_some() && !self.state.is_polishing() {
            work *= self.setup.work_factor();
        }
        let chains = self.state.round.population.chains_per_rung();
        (work / (self.sweep_cost * chains as f64)).max(1.0) as u64
    }

    /// The sweep count at which the stage that has reached `done` ends.
    pub fn stage_end(&self, done: u64) -> u64 {
        self.state.round.stage_end.max(done + 1)
    }

    /// Runs so many sweeps at the stage's own temperature, numbered from `first`.
    pub fn sweep_in_stage(&mut self, first: u64, sweeps: u64) -> Result<()> {
        let temperature = self.state.round.temperature;
        self.run_sweeps(first, repeat_n(temperature, sweeps as usize))
    }

    /// Runs sweeps at a schedule's temperatures, of which the round keeps the last.
    pub fn sweep_at(&mut self, first: u64, temperatures: &[f64]) -> Result<()> {
        if let Some(&last) = temperatures.last() {
            self.state.round.temperature = last;
        }
        self.run_sweeps(first, temperatures.iter().copied())
    }

    /// Runs a sweep at each temperature, numbered from `first`.
    fn run_sweeps(&mut self, first: u64, temperatures: impl Iterator<Item = f64>) -> Result<()> {
        let round = &mut self.state.round;
        let actions = self.runner.moves.sweep(Proposals::All);
        let work_per_sweep = self.sweep_cost * round.population.chains_per_rung() as f64;
        let mut requests = Vec::new();
        for (sweep, temperature) in (first..).zip(temperatures) {
            self.runner
                .push_sweep(&mut requests, &actions, sweep, temperature);
            self.state.work += work_per_sweep;
        }

        let shader = if round.is_polishing() {
            None
        } else {
            self.shader.as_ref()
        };
        self.runner
            .run_sweeps(shader, &mut round.population, requests)?;
        Ok(())
    }

    /// The first round and the polishes cool fast, so that a run soon has a result.
    fn cooling(&self) -> Cooling {
        if self.state.round.is_polishing() {
            Cooling::Fast
        } else if self.setup.job.schedule.is_some() {
            Cooling::Scheduled
        } else if self.state.finished.is_empty() {
            Cooling::Fast
        } else {
            Cooling::Adaptive
        }
    }

    /// Ends a stage, adds it to the trace, and begins the polish if that is next.
    pub fn end_stage(&mut self, done: u64) -> Result<Next> {
        let cooling = self.cooling();
        let outcome = self.state.round.end_stage(&self.runner, cooling, done)?;
        self.tracer.push(&[
            done as f64,
            self.state.finished.len() as f64 + 1.0,
            self.state.round.temperature,
            self.cost(self.best()),
            outcome.median_cost,
        ])?;
        if outcome.next == Next::Polish {
            self.state.round.begin_polish(&self.runner, done)?;
        }
        Ok(outcome.next)
    }

    /// Ends a stage, begins another round if that ends this one, and says whether the run is to go on.
    pub fn complete_stage(&mut self, done: u64) -> Result<Flow> {
        if self.end_stage(done)? == Next::End {
            self.begin_next_round(done)?;
            if self.is_open_ended() && self.has_searched_enough() {
                return Ok(Flow::TargetReached);
            }
        }
        if self.runs_off() || self.has_reached_target() {
            return Ok(Flow::TargetReached);
        }
        Ok(Flow::Continue)
    }

    /// Counts the round among the finished ones.
    pub fn finish_round(&mut self) {
        self.state.finished.push(self.state.round.best.clone());
    }

    fn begin_next_round(&mut self, done: u64) -> Result<()> {
        self.finish_round();
        let finished = self.state.finished.len();
        let size = self.setup.round_size(&self.runner.moves, finished);
        self.state.round = Round::new(self.setup.model, &self.runner, size, done)?;
        Ok(())
    }

    /// Whether the run has neither a length nor a time limit.
    pub fn is_open_ended(&self) -> bool {
        let run = &self.setup.job.run;
        run.sweeps.is_none() && run.time_limit.is_none()
    }

    /// The share of an open-ended run's budget that would be spent after another round, which costs
    /// about as much as all before it.
    pub fn spent_share(&self) -> f64 {
        2.0 * self.state.work / (WORK_BUDGET * self.setup.work_factor())
    }

    /// Whether an open-ended run may end between two rounds.
    fn has_searched_enough(&self) -> bool {
        let is_settled = self.hits() >= ENOUGH_HITS && self.setup.job.target.is_none();
        is_settled || self.spent_share() > 1.0
    }

    fn has_reached_target(&self) -> bool {
        let target = self.setup.job.target;
        target.is_some_and(|target| self.cost(self.best()) <= target)
    }

    /// Whether the round in progress is worth finishing once the run's own sweeps are over.
    pub fn has_unfinished_round(&self) -> bool {
        self.state.finished.is_empty() || self.state.round.has_progressed()
    }

    /// Cuts the round's annealing short after `done` sweeps, unless its polish has begun already.
    pub fn begin_last_polish(&mut self, done: u64) -> Result<()> {
        self.end_stage(done)?;
        if !self.state.is_polishing() {
            self.state.round.begin_polish(&self.runner, done)?;
        }
        Ok(())
    }

    /// The best point of a run that has ended.
    pub fn results(&mut self) -> Result<Results> {
        let best = self.snap_to_bounds(self.best().to_vec())?;
        let population = &mut self.state.round.population;
        population.state.set_row(0, &best);
        let values = self.runner.values(population, 0)?;
        let names = self.setup.model.names().map(String::from);
        Ok(Results {
            value: self.cost(&best),
            point: names.zip(values).collect(),
            rounds: self.state.finished.len() as u32,
            hits: self.hits(),
            tolerance: self.tolerance(),
        })
    }

    /// Puts each variable that is next to a bound on it, if that costs no more. Chains come ever closer
    /// to a bound and never reach it.
    fn snap_to_bounds(&self, mut best: Vec<f64>) -> Result<Vec<f64>> {
        for (slot, coordinate) in self.runner.moves.coordinates.iter().enumerate() {
            if let Some(bound) = coordinate.nearer_bound(best[slot])
                && (bound - best[slot]).abs() < SNAP_DISTANCE * bound.abs().max(1.0)
            {
                let mut snapped = best.clone();
                snapped[slot] = bound;
                let [snapped] = self.state.round.evaluate(&self.runner, [&snapped])?;
                if self.cost(&snapped) <= self.cost(&best) {
                    best = snapped;
                }
            }
        }
        Ok(best)
    }
}
