//! Runs ever larger rounds of population annealing, until enough agree or the budget is spent.

use super::round::{Cooling, Next, Round, RoundSize, SHORT_STAGE_SWEEPS, polish_chains};
use crate::density::model::Model;
use crate::density::moves::{Moves, Proposals};
use crate::density::order::sorted;
use crate::density::runner::Runner;
use crate::files::output::{SavedTrace, Trace};
use crate::formula::Shader;
use crate::gpu::Gpu;
use crate::run::{Batch, Chains, Cursor, Flow, Origin, expect_fit};
use crate::{Control, Device, Result, RunOptions};
use serde::{Deserialize, Serialize};
use std::iter::repeat_n;
use std::sync::Arc;

pub(super) const TRACE_HEADER: [&str; 5] = [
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
const SAME_COST: f64 = 1e-9;
/// A run with no bound ends once this many rounds have reached the best cost.
const ENOUGH_HITS: u32 = 4;
/// It also ends before it would exceed this many additions, times a factor on a GPU.
const WORK_BUDGET: f64 = 2e11;
const HARDWARE_BUDGET_FACTOR: f64 = 100.0;
const SOFTWARE_BUDGET_FACTOR: f64 = 0.05;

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
    pub options: &'a RunOptions,
    pub control: &'a Control,
    pub origin: Origin,
}

/// What a checkpoint holds, besides the cursor and the trace.
#[derive(Clone, Serialize, Deserialize)]
struct State {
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
    state: State,
    pub trace: Trace<5>,
}

/// The best point of a run.
pub(super) struct Minimum {
    pub cost: f64,
    /// The value of each variable.
    pub values: Vec<f64>,
}

impl Setup<'_> {
    /// The size of the round that follows `finished` others. Rounds double their chains and the length
    /// of their stages alternately, unless the number of chains is given.
    fn round_size(&self, moves: &Moves, finished: usize) -> RoundSize {
        let doublings = finished.min(MAX_DOUBLINGS);
        if let Some(chains) = self.options.chains {
            return RoundSize {
                chains: (chains as usize).max(polish_chains(moves)),
                stage_sweeps: SHORT_STAGE_SWEEPS << doublings,
            };
        }

        let least_chains = if self.options.schedule.is_some() && finished == 0 {
            self.origin.pick(
                MIN_SCHEDULED_CHAINS,
                MIN_SCHEDULED_GPU_CHAINS,
                MIN_SCHEDULED_CHAINS,
            )
        } else {
            self.origin.pick(0, MIN_GPU_CHAINS, 0)
        };
        let chain_doublings = doublings.div_ceil(2).min(MAX_CHAIN_DOUBLINGS);
        RoundSize {
            chains: (polish_chains(moves) << chain_doublings).max(least_chains),
            stage_sweeps: SHORT_STAGE_SWEEPS << (doublings - chain_doublings),
        }
    }

    fn is_out_of_time(&self) -> bool {
        let is_late = |limit: f64| self.control.seconds() > limit;
        self.control.is_interrupted() || self.options.time_limit.is_some_and(is_late)
    }
}

impl State {
    /// Checks that a state from a checkpoint has the sizes that these moves need.
    fn expect_fit(&self, moves: &Moves) -> Result<()> {
        self.round.population.expect_fit(moves)?;
        let mut points = self.finished.iter().chain([&self.round.best]);
        expect_fit(points.all(|point| point.len() == moves.slot_count()))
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
    /// Starts a fresh run, or restores the one that is being resumed. The cursor says how far it has come.
    pub fn new(
        setup: Setup<'a>,
        runner: Runner<'a>,
        gpu: Option<Arc<Gpu>>,
        mut trace: Trace<5>,
    ) -> Result<(Self, Cursor)> {
        // A resumed run makes the first round too, so that it judges the GPU by the same chains.
        let size = setup.round_size(&runner.moves, 0);
        let round = Round::new(setup.model, &runner, size, 0)?;
        let mut shader = None;
        if let Some(gpu) = gpu {
            let tolerance = gpu_tolerance(&round, &runner.moves);
            shader = runner.try_shader(&gpu, &round.population, tolerance)?;
        }

        let mut cursor = Cursor::default();
        let mut state = State {
            round,
            finished: Vec::new(),
            work: 0.0,
        };
        let saved = setup.control.restore::<(Cursor, State, SavedTrace)>()?;
        if let Some((saved_cursor, saved_state, saved_trace)) = saved {
            saved_state.expect_fit(&runner.moves)?;
            trace.restore(saved_trace)?;
            cursor = saved_cursor;
            state = saved_state;
        }

        let annealer = Self {
            setup,
            sweep_cost: runner.moves.sweep_cost(),
            runner,
            shader,
            state,
            trace,
        };
        Ok((annealer, cursor))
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

    pub fn finished_rounds(&self) -> u32 {
        self.state.finished.len() as u32
    }

    /// The number of finished rounds that reached the best cost.
    pub fn hits(&self) -> u32 {
        let best_cost = self.cost(self.best());
        let scale = best_cost.abs().max(self.state.round.first_spread.min(1.0));
        let costs = self.state.finished.iter().map(|point| self.cost(point));
        let hits = costs.filter(|cost| cost - best_cost <= SAME_COST * scale);
        hits.count() as u32
    }

    /// Runs a sweep at each temperature, numbered from `first`.
    fn run_sweeps(&mut self, first: u64, temperatures: impl Iterator<Item = f64>) -> Result<()> {
        let round = &mut self.state.round;
        let actions = self.runner.moves.sweep(Proposals::All);
        let work_per_sweep = self.sweep_cost * round.population.chains_per_rung() as f64;
        let mut steps = Vec::new();
        for (sweep, temperature) in (first..).zip(temperatures) {
            self.runner
                .push_sweep(&mut steps, &actions, sweep, temperature);
            self.state.work += work_per_sweep;
        }

        let shader = if round.is_polishing() {
            None
        } else {
            self.shader.as_ref()
        };
        self.runner
            .run_sweeps(shader, &mut round.population, steps)?;
        Ok(())
    }

    /// The first round and the polishes cool fast, so that a run soon has a result.
    fn cooling(&self) -> Cooling {
        if self.state.round.is_polishing() {
            Cooling::Fast
        } else if self.setup.options.schedule.is_some() {
            Cooling::Scheduled
        } else if self.state.finished.is_empty() {
            Cooling::Fast
        } else {
            Cooling::Adaptive
        }
    }

    /// Ends a stage, adds it to the trace, and begins the polish if that is next.
    fn end_stage(&mut self, done: u64) -> Result<Next> {
        let cooling = self.cooling();
        let outcome = self.state.round.end_stage(&self.runner, cooling, done)?;
        self.trace.push([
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

    fn begin_next_round(&mut self, done: u64) -> Result<()> {
        self.state.finished.push(self.state.round.best.clone());
        let finished = self.state.finished.len();
        let size = self.setup.round_size(&self.runner.moves, finished);
        self.state.round = Round::new(self.setup.model, &self.runner, size, done)?;
        Ok(())
    }

    /// Whether a run that has neither a length nor a time limit may end between two rounds.
    fn has_searched_enough(&self) -> bool {
        let Setup {
            options, origin, ..
        } = self.setup;
        if options.sweeps.is_some() || options.time_limit.is_some() {
            return false;
        }
        let budget = WORK_BUDGET * origin.pick(1.0, HARDWARE_BUDGET_FACTOR, SOFTWARE_BUDGET_FACTOR);
        // The next round would cost about as much as all before it.
        let is_spent = 2.0 * self.state.work > budget;
        let is_settled = self.hits() >= ENOUGH_HITS && options.target.is_none();
        is_spent || is_settled
    }

    fn has_reached_target(&self) -> bool {
        let target = self.setup.options.target;
        target.is_some_and(|target| self.cost(self.best()) <= target)
    }

    /// Ends the run after `done` sweeps, and returns its best point.
    pub fn finish(&mut self, done: u64) -> Result<Minimum> {
        if self.state.finished.is_empty() || self.state.round.has_progressed() {
            self.polish_unfinished_round(done)?;
        }
        let best = self.snap_to_bounds(self.best().to_vec())?;
        let population = &mut self.state.round.population;
        population.state.set_row(0, &best);
        let values = self.runner.values(population, 0)?;
        Ok(Minimum {
            cost: self.cost(&best),
            values,
        })
    }

    fn polish_unfinished_round(&mut self, mut done: u64) -> Result<()> {
        self.end_stage(done)?;
        if !self.state.round.is_polishing() {
            self.state.round.begin_polish(&self.runner, done)?;
        }
        while !self.setup.is_out_of_time() && !self.runs_off() {
            let temperature = self.state.round.temperature;
            self.run_sweeps(done, repeat_n(temperature, SHORT_STAGE_SWEEPS as usize))?;
            done += SHORT_STAGE_SWEEPS;
            if self.end_stage(done)? == Next::End {
                break;
            }
        }
        self.state.finished.push(self.state.round.best.clone());
        Ok(())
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

impl Chains for Annealer<'_> {
    fn work(&self) -> (&'static str, f64) {
        let chains = self.state.round.population.chains_per_rung();
        let updates = chains * self.runner.moves.variable_count();
        ("updates", updates as f64)
    }

    fn batch_limit(&self) -> u64 {
        self.runner.max_sweeps_per_batch()
    }

    fn next_pause(&self, done: u64) -> u64 {
        self.state.round.stage_end.max(done + 1)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        let sweeps = batch.temperatures.len();
        if self.setup.options.schedule.is_some() {
            self.state.round.temperature = batch.temperatures[sweeps - 1];
            self.run_sweeps(batch.first, batch.temperatures.iter().copied())
        } else {
            let temperature = self.state.round.temperature;
            self.run_sweeps(batch.first, repeat_n(temperature, sweeps))
        }
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        if self.end_stage(done)? == Next::End {
            self.begin_next_round(done)?;
            if self.has_searched_enough() {
                return Ok(Flow::TargetReached);
            }
        }
        if self.runs_off() || self.has_reached_target() {
            return Ok(Flow::TargetReached);
        }
        Ok(Flow::Continue)
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&(cursor, &self.state, self.trace.save()?))
    }
}
