//! Rounds of population annealing (Hukushima and Iba, 2003).
//!
//! After each stage the temperature falls, and chains multiply by their Boltzmann odds. The proposals
//! follow the population's covariance, so in f64 the same steps converge as a polish.

use crate::density::Model;
use crate::density::moves::REFRESH;
use crate::density::swarm::{Mover, Swarm, sorted};
use crate::files::output::{SavedTrace, Trace};
use crate::formula::{LANES, Shader, Turn};
use crate::gpu::Gpu;
use crate::run::{Batch, Chains, Cursor, Flow, Origin, expect_fit};
use crate::stats::quantile;
use crate::{Control, Device, Result, RunOptions};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub(super) const TRACE_HEADER: [&str; 5] = [
    "sweep",
    "round",
    "temperature",
    "best_value",
    "median_value",
];
/// Sweeps in a stage of the first round, and of a polish.
const FIRST_GAP: u64 = 8;
const ADAPTATION: f64 = 0.3;
/// A stage cools until the chain at the upper quartile has lost this much log odds to that at the lower.
const COOLING: f64 = 1.0;
/// The first round and the polishes cool by at least this factor a stage, however many the variables.
const HASTE: f64 = 1.6;
/// The polish begins when the costs' quartiles are this close, relative to their size or to the first stage's.
const FROZEN: (f64, f64) = (1e-4, 1e-7);
/// A round ends when the best cost has stood for this many stages of its polish.
const PATIENCE: u32 = 12;
const MAX_STAGES: u32 = 2000;
/// Costs that differ by less than this part of the first round's range count as one.
const SAME: f64 = 1e-9;
/// With no bound on the run: it ends when the last so many rounds agree, or before this many additions.
const ENOUGH_HITS: u32 = 4;
const WORK: f64 = 2e11;

#[derive(Clone, Serialize, Deserialize)]
struct Round {
    swarm: Swarm,
    temperature: f64,
    stages: u32,
    gap: u64,
    stage_end: u64,
    /// The distance between the quartiles of the first costs.
    range: f64,
    /// During the polish, the stages for which the best has stood.
    standing: Option<u32>,
    /// The slots of its best chain.
    best: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    round: Round,
    /// The best chain of each finished round.
    finished: Vec<Vec<f64>>,
    work: f64,
}

pub(super) struct Annealer<'a> {
    model: &'a Model,
    options: &'a RunOptions,
    control: &'a Control,
    mover: Mover<'a>,
    shader: Option<Arc<Shader>>,
    origin: Origin,
    sweep_cost: f64,
    state: State,
    pub trace: Trace<5>,
}

/// The distance between the quartiles, or failing that between the ends.
fn range(costs: &[f64]) -> f64 {
    let finite = &costs[..costs.partition_point(|cost| cost.is_finite()).max(1)];
    [0.25, 0.0]
        .map(|tail| quantile(finite, 1.0 - tail) - quantile(finite, tail))
        .into_iter()
        .find(|&range| range > 0.0)
        .unwrap_or(0.0)
}

impl Round {
    /// Rounds take turns to double their chains and their stages.
    fn new(
        model: &Model,
        options: &RunOptions,
        mover: &Mover,
        least: usize,
        number: usize,
        done: u64,
    ) -> Result<Self> {
        let (variables, doublings) = (model.variables.len(), number.min(24));
        let usual = (polishers(mover) << doublings.div_ceil(2).min(6)).max(least);
        let mut swarm = mover.scatter(
            model,
            options
                .chains
                .map_or(usual, |chains| (chains as usize).max(polishers(mover))),
            done,
        )?;
        swarm.adaptation = ADAPTATION;
        let gap = FIRST_GAP
            << if options.chains.is_some() {
                doublings
            } else {
                doublings - doublings.div_ceil(2).min(6)
            };
        let (range, best) = (
            range(&sorted(swarm.column(0, variables))),
            swarm.state.row(0),
        );
        Ok(Self {
            swarm,
            temperature: range,
            stages: 0,
            gap,
            stage_end: done + gap,
            range,
            standing: None,
            best,
        })
    }
}

/// Enough chains for the covariance of the largest block.
fn polishers(mover: &Mover) -> usize {
    let largest = mover
        .moves
        .blocks
        .iter()
        .map(|block| block.members.len())
        .max()
        .unwrap_or(0);
    (12 * largest).next_multiple_of(2 * LANES)
}

impl<'a> Annealer<'a> {
    /// A fresh run, or the one that is being resumed.
    pub fn new(
        (model, options, control): (&'a Model, &'a RunOptions, &'a Control),
        mut mover: Mover<'a>,
        (gpu, origin): (Option<Arc<Gpu>>, Origin),
        mut trace: Trace<5>,
    ) -> Result<(Self, Cursor)> {
        let least = if options.schedule.is_some() {
            origin.pick(1024, 32_768, 1024)
        } else {
            origin.pick(0, 8192, 0)
        };
        let round = Round::new(model, options, &mover, least, 0, 0)?;
        // Rounding must leave the costs' order much as it is until the polish takes over.
        let tolerance = 1e-3
            * sorted(round.swarm.column(0, model.variables.len()).map(f64::abs))
                .pop()
                .unwrap_or(0.0)
                .min(1e3 * round.range);
        let shader = gpu.map(|gpu| mover.audited_shader(&gpu, &round.swarm, tolerance));
        let shader = shader
            .map(|shader| mover.engine.unless_refused(shader))
            .transpose()?
            .flatten();
        let (mut state, mut cursor) = (
            State {
                round,
                finished: Vec::new(),
                work: 0.0,
            },
            Cursor::default(),
        );
        if let Some(saved) = control.restore::<(Cursor, State, SavedTrace)>()? {
            (cursor, state) = (saved.0, saved.1);
            state.round.swarm.expect_fit(&mover.moves)?;
            expect_fit(
                state
                    .finished
                    .iter()
                    .chain([&state.round.best])
                    .all(|best| best.len() == mover.moves.slots()),
            )?;
            trace.restore(saved.2)?;
        }
        let sweep_cost = mover.moves.sweep_cost();
        Ok((
            Self {
                model,
                options,
                control,
                mover,
                shader,
                origin,
                sweep_cost,
                state,
                trace,
            },
            cursor,
        ))
    }

    pub fn device(&self) -> Device {
        self.mover
            .engine
            .device(self.shader.as_ref().map(|shader| &*shader.gpu))
    }

    /// About what a polish takes.
    pub fn polish_seconds(&self) -> f64 {
        1e-10 * self.sweep_cost * (polishers(&self.mover) as u64 * FIRST_GAP * 100) as f64
    }

    fn cost(&self, chain: &[f64]) -> f64 {
        chain[self.model.variables.len()]
    }

    fn best(&self) -> &Vec<f64> {
        self.state
            .finished
            .iter()
            .fold(&self.state.round.best, |best, other| {
                if self.cost(other) <= self.cost(best) {
                    other
                } else {
                    best
                }
            })
    }

    pub fn runs_off(&self) -> bool {
        self.cost(self.best()) < -1e200
            || self.best()[..self.model.variables.len()]
                .iter()
                .any(|value| value.abs() > 1e101)
    }

    /// How many rounds there were, and how many reached the best cost.
    pub fn rounds(&self) -> (u32, u32) {
        let best = self.cost(self.best());
        let is_hit = |chain: &&Vec<f64>| {
            self.cost(chain) - best <= SAME * best.abs().max(self.state.round.range.min(1.0))
        };
        (
            self.state.finished.len() as u32,
            self.state.finished.iter().filter(is_hit).count() as u32,
        )
    }

    fn sweep(&mut self, first: u64, temperatures: impl Iterator<Item = f64>) -> Result<()> {
        let (round, actions) = (&mut self.state.round, self.mover.moves.sweep(true));
        self.mover.shader = self.shader.clone().filter(|_| round.standing.is_none());
        let mut turns = Vec::from_iter(self.mover.shader.is_some().then_some(Turn::fixed(REFRESH)));
        for (sweep, temperature) in (first..).zip(temperatures) {
            turns.extend(self.mover.turns(&actions, sweep, temperature));
            self.state.work += self.sweep_cost * round.swarm.chains() as f64;
        }
        turns.extend((!self.mover.moves.tracks_energy).then_some(Turn::fixed(REFRESH)));
        let outcome = self.mover.run(&mut round.swarm, &turns);
        self.mover.shader = None;
        outcome.map(drop)
    }

    /// These points' slots, with their costs in f64.
    fn appraise(&self, points: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let Swarm { state, rungs, .. } = &self.state.round.swarm;
        let mut swarm = Swarm {
            state: state.offspring(points.len(), |_| 0),
            rungs: rungs.clone(),
            wide: Vec::new(),
            adaptation: 0.0,
        };
        points
            .iter()
            .enumerate()
            .for_each(|(chain, point)| swarm.state.set_row(chain, point));
        self.mover.apply(&mut swarm, REFRESH)?;
        Ok((0..points.len())
            .map(|chain| swarm.state.row(chain))
            .collect())
    }

    /// Ends a stage, and says whether the round is over.
    fn review(&mut self, done: u64) -> Result<bool> {
        let (variables, swarm) = (self.model.variables.len(), &self.state.round.swarm);
        let (costs, chains) = (Vec::from_iter(swarm.column(0, variables)), swarm.chains());
        let (ordered, leader) = (
            sorted(costs.iter().copied()),
            (0..chains)
                .min_by(|&a, &b| costs[a].total_cmp(&costs[b]))
                .unwrap_or(0),
        );
        // Where many wells lie in one bowl, the mean of the chains is in a deeper one than any of them.
        let mean = (0..variables)
            .map(|slot| swarm.column(0, slot).sum::<f64>() / chains as f64)
            .collect();
        let candidates = self.appraise(&[swarm.state.row(leader), mean])?;

        let (round, mut rng, mut has_gained) =
            (&mut self.state.round, self.mover.rng(done, 2), false);
        for candidate in &candidates {
            if candidate[variables] < round.best[variables] {
                has_gained |= round.best[variables] - candidate[variables]
                    > 4.0 * f64::EPSILON * candidate[variables].abs();
                round.best.clone_from(candidate);
            }
        }
        let (state, range) = (round.swarm.state.clone(), range(&ordered));
        round.swarm.fit(&self.mover.moves, 0, &[&state], 0.9);
        round.swarm.pool_steps(&self.mover.moves);
        let is_scheduled = self.options.schedule.is_some() && round.standing.is_none();
        if !is_scheduled && range > 0.0 {
            let coldness = (COOLING / range).min(4.0 / round.temperature);
            let mut totals = Vec::from_iter(
                costs
                    .iter()
                    .map(|cost| libm::exp(-coldness * (cost - ordered[0])).max(0.0)),
            );
            (1..chains).for_each(|chain| totals[chain] += totals[chain - 1]);
            let (total, shift) = (totals[chains - 1], rng.random::<f64>());
            let parent = |chain: usize| {
                totals
                    .partition_point(|&sum| sum <= (chain as f64 + shift) / chains as f64 * total)
                    .min(chains - 1)
            };
            round.swarm.state = round.swarm.state.offspring(chains, parent);
            let is_hasty = self.state.finished.is_empty() || round.standing.is_some();
            round.temperature /=
                (1.0 + coldness * round.temperature).max(if is_hasty { HASTE } else { 1.0 });
        }
        if !is_scheduled && candidates[1][variables] < quantile(&ordered, 0.5) {
            round.swarm.state.set_row(
                rng.random_range(0..chains as u32) as usize,
                &candidates[1][..=variables],
            );
        }
        (round.stages, round.stage_end) = (round.stages + 1, done + round.gap);
        round.standing = round
            .standing
            .map(|standing| if has_gained { 0 } else { standing + 1 });
        let is_frozen = range <= (FROZEN.0 * ordered[0].abs()).max(FROZEN.1 * round.range.min(1e3))
            || round.stages >= MAX_STAGES;
        let is_exact = range <= 1e-15 * ordered[0].abs() || range < 1e-22 * round.range.min(1.0);
        let is_over = round
            .standing
            .is_some_and(|standing| standing >= PATIENCE || is_exact || round.stages >= MAX_STAGES);
        let (temperature, begins_polish) = (
            round.temperature,
            round.standing.is_none() && is_frozen && !is_scheduled,
        );
        self.trace.push([
            done as f64,
            self.state.finished.len() as f64 + 1.0,
            temperature,
            self.cost(self.best()),
            quantile(&ordered, 0.5),
        ])?;
        if begins_polish {
            self.begin_polish(done)?;
        }
        Ok(is_over)
    }

    /// The best point goes on, among a few of the chains.
    fn begin_polish(&mut self, done: u64) -> Result<()> {
        let (round, chains) = (&mut self.state.round, polishers(&self.mover));
        let old = round.swarm.chains();
        round.swarm.state = round
            .swarm
            .state
            .offspring(chains, |chain| chain * old / chains);
        (0..chains).step_by(8).for_each(|chain| {
            round
                .swarm
                .state
                .set_row(chain, &round.best[..self.model.variables.len()])
        });
        (round.standing, round.stages, round.gap, round.stage_end) =
            (Some(0), 0, FIRST_GAP, done + FIRST_GAP);
        self.mover.apply(&mut round.swarm, REFRESH)?;
        let range = range(&sorted(round.swarm.column(0, self.model.variables.len())));
        round.temperature = if round.temperature > 0.0 {
            round.temperature.min(range)
        } else {
            range
        };
        Ok(())
    }

    /// Polishes a round that was cut short. Returns the least cost, and the values there.
    pub fn finish(&mut self, mut done: u64) -> Result<(f64, Vec<f64>)> {
        if self.state.finished.is_empty()
            || self.state.round.stages > 0
            || self.state.round.standing.is_some()
        {
            self.review(done)?;
            if self.state.round.standing.is_none() {
                self.begin_polish(done)?;
            }
            let is_late = |control: &Control| {
                self.options
                    .time_limit
                    .is_some_and(|limit| control.seconds() > limit)
            };
            while !self.control.is_interrupted() && !is_late(self.control) && !self.runs_off() {
                self.sweep(
                    done,
                    std::iter::repeat_n(self.state.round.temperature, FIRST_GAP as usize),
                )?;
                done += FIRST_GAP;
                if self.review(done)? {
                    break;
                }
            }
            self.state.finished.push(self.state.round.best.clone());
        }
        // Chains come ever closer to a bound, and never reach it.
        let mut best = self.best().clone();
        for (slot, coordinate) in self.mover.moves.coordinates.iter().enumerate() {
            let Some(bound) = coordinate
                .nearer_bound(best[slot])
                .filter(|bound| (bound - best[slot]).abs() < 1e-6 * bound.abs().max(1.0))
            else {
                continue;
            };
            let moved = self
                .appraise(&[[&best[..slot], &[bound], &best[slot + 1..]].concat()])?
                .remove(0);
            best = if self.cost(&moved) <= self.cost(&best) {
                moved
            } else {
                best
            };
        }
        self.state.round.swarm.state.set_row(0, &best);
        Ok((
            self.cost(&best),
            self.mover.values(&mut self.state.round.swarm, 0)?,
        ))
    }
}

impl Chains for Annealer<'_> {
    fn work(&self) -> (&'static str, f64) {
        (
            "updates",
            (self.state.round.swarm.chains() * self.model.variables.len()) as f64,
        )
    }

    fn batch_limit(&self) -> u64 {
        1 + (1 << 16) / self.mover.moves.slots() as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        self.state.round.stage_end.max(done + 1)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        let own = self
            .options
            .schedule
            .is_none()
            .then_some(self.state.round.temperature);
        self.state.round.temperature =
            own.unwrap_or(batch.temperatures[batch.temperatures.len() - 1]);
        self.sweep(
            batch.first,
            batch
                .temperatures
                .iter()
                .map(|&scheduled| own.unwrap_or(scheduled)),
        )
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let mut is_done = false;
        if self.review(done)? {
            let State {
                round,
                finished,
                work,
            } = &mut self.state;
            finished.push(round.best.clone());
            *round = Round::new(
                self.model,
                self.options,
                &self.mover,
                self.origin.pick(0, 8192, 0),
                finished.len(),
                done,
            )?;
            let is_spent = 2.0 * *work > WORK * self.origin.pick(1.0, 100.0, 0.05);
            let is_settled = self.rounds().1 >= ENOUGH_HITS && self.options.target.is_none();
            is_done = self.options.sweeps.is_none()
                && self.options.time_limit.is_none()
                && (is_spent || is_settled);
        }
        is_done |= self.runs_off();
        is_done |= self
            .options
            .target
            .is_some_and(|target| self.cost(self.best()) <= target);
        Ok(if is_done {
            Flow::TargetReached
        } else {
            Flow::Continue
        })
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&(cursor, &self.state, self.trace.save()?))
    }
}
