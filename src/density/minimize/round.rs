//! One round of population annealing (Hukushima and Iba, 2003), from fresh starts to a polished minimum.
//!
//! After each stage the temperature falls, and chains multiply by their Boltzmann odds. The proposals
//! follow the population's covariance, so once the population has frozen, the same stages converge on
//! the minimum. That last part is the *polish*, which has few chains and always runs in f64.
//!
//! A *point* here is the row of slots of one chain, in which the cost follows the variables.

use crate::Result;
use crate::density::model::Model;
use crate::density::moves::Moves;
use crate::density::order::{interquartile_range, sorted};
use crate::density::population::Population;
use crate::density::runner::{Runner, Stream};
use crate::density::start::scatter_chains;
use crate::formula::LANES;
use crate::random::HostRng;
use crate::stats::quantile;
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// The sweeps in a stage of the first round, and of every polish.
pub(super) const SHORT_STAGE_SWEEPS: u64 = 8;
/// The most stages that the annealing may have, and the most that the polish may.
pub(super) const MAX_STAGES: u32 = 2000;
/// The rate at which step sizes adapt.
const ADAPTATION_RATE: f64 = 0.3;
/// Shapes are fitted to this share of the chains, those of least cost.
const FITTED_SHARE: f64 = 0.9;

/// A stage cools until the chain at the upper quartile has lost this much log odds to that at the lower.
const LOG_ODDS_PER_STAGE: f64 = 1.0;
/// One stage adds at most this multiple of beta to beta.
const MAX_BETA_GROWTH: f64 = 4.0;
/// Fast cooling divides the temperature by at least this in each stage, however many the variables.
const FAST_COOLING_FACTOR: f64 = 1.6;

/// The population has frozen when the spread of its costs is this small relative to the least cost, or
/// relative to the first spread, which counts for no more than the cap.
const FROZEN_RELATIVE_TO_COST: f64 = 1e-4;
const FROZEN_RELATIVE_TO_FIRST: f64 = 1e-7;
const FROZEN_FIRST_SPREAD_CAP: f64 = 1e3;
/// A polish has nothing left to gain when the spread is this small, in the same two senses.
const EXACT_RELATIVE_TO_COST: f64 = 1e-15;
const EXACT_RELATIVE_TO_FIRST: f64 = 1e-22;
/// A polish also ends when the best cost has stood for this many stages.
const PATIENCE: u32 = 12;
/// A relative gain up to this is rounding, and lets the best cost count as standing.
const NEGLIGIBLE_GAIN: f64 = 4.0 * f64::EPSILON;

/// A polish has this many chains for each variable of the largest block, to estimate its covariance.
const POLISH_CHAINS_PER_VARIABLE: usize = 12;
/// One chain in this many begins the polish at the best point.
const BEST_POINT_STRIDE: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct RoundSize {
    pub chains: usize,
    pub stage_sweeps: u64,
}

/// How the temperature falls at the end of a stage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cooling {
    /// The user's schedule sets the temperature, and chains do not multiply.
    Scheduled,
    /// The temperature falls as far as the spread of the costs allows.
    Adaptive,
    /// The temperature falls as far as that, and by a set factor at least.
    Fast,
}

/// What a round needs after a stage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Next {
    Stage,
    Polish,
    End,
}

pub(super) struct StageOutcome {
    pub median_cost: f64,
    pub next: Next,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Round {
    #[serde(rename = "swarm")]
    pub population: Population,
    pub temperature: f64,
    /// The stages that have ended since the round began, or since its polish did.
    stages: u32,
    #[serde(rename = "gap")]
    stage_sweeps: u64,
    /// The sweep count at which this stage ends.
    pub stage_end: u64,
    /// The spread of the costs at the starts, which gives the problem a scale.
    #[serde(rename = "range")]
    pub first_spread: f64,
    /// During the polish, the stages for which the best cost has stood. Before it, `None`.
    #[serde(rename = "standing")]
    stages_without_gain: Option<u32>,
    /// The best point of this round.
    pub best: Vec<f64>,
}

/// The costs of the chains at one moment.
struct Costs {
    by_chain: Vec<f64>,
    least: f64,
    median: f64,
    /// The interquartile range of the finite costs or, if that is zero, their whole range.
    spread: f64,
}

impl Costs {
    fn of(population: &Population, moves: &Moves) -> Self {
        let by_chain: Vec<f64> = population.coldest(moves.energy_slot()).collect();
        let rising = sorted(by_chain.iter().copied());
        Self {
            by_chain,
            least: rising[0],
            median: quantile(&rising, 0.5),
            spread: spread(&rising),
        }
    }

    fn best_chain(&self) -> usize {
        let costs = &self.by_chain;
        (0..costs.len())
            .min_by(|&a, &b| costs[a].total_cmp(&costs[b]))
            .unwrap_or(0)
    }
}

fn spread(rising_costs: &[f64]) -> f64 {
    let finite_count = rising_costs.partition_point(|cost| cost.is_finite());
    let finite = &rising_costs[..finite_count.max(1)];
    let inner_range = interquartile_range(finite);
    let whole_range = quantile(finite, 1.0) - quantile(finite, 0.0);
    if inner_range > 0.0 {
        inner_range
    } else if whole_range > 0.0 {
        whole_range
    } else {
        0.0
    }
}

/// The number of chains in a polish, which is also the least that a round has.
pub(super) fn polish_chains(moves: &Moves) -> usize {
    (POLISH_CHAINS_PER_VARIABLE * moves.largest_block_size()).next_multiple_of(2 * LANES)
}

impl Round {
    /// Starts a round after `done` sweeps, at a temperature as high as the spread of its costs.
    pub fn new(model: &Model, runner: &Runner, size: RoundSize, done: u64) -> Result<Self> {
        let mut population = scatter_chains(model, runner, size.chains, done)?;
        population.adaptation_rate = ADAPTATION_RATE;
        let first_spread = Costs::of(&population, &runner.moves).spread;
        let best = population.state.row(0);
        Ok(Self {
            population,
            temperature: first_spread,
            stages: 0,
            stage_sweeps: size.stage_sweeps,
            stage_end: done + size.stage_sweeps,
            first_spread,
            stages_without_gain: None,
            best,
        })
    }

    /// Whether a round from a checkpoint can have this size after `done` sweeps.
    pub fn fits(&self, size: RoundSize, done: u64) -> bool {
        (1..=size.stage_sweeps).contains(&self.stage_sweeps)
            && self.stage_end <= done + self.stage_sweeps
    }

    pub fn is_polishing(&self) -> bool {
        self.stages_without_gain.is_some()
    }

    /// Whether the round has ended a stage.
    pub fn has_progressed(&self) -> bool {
        self.stages > 0 || self.is_polishing()
    }

    /// Computes the costs of some points in f64, and returns the points with them. The points may lack
    /// the slots after their variables.
    pub fn evaluate<const N: usize>(
        &self,
        runner: &Runner,
        points: [&[f64]; N],
    ) -> Result<[Vec<f64>; N]> {
        let mut scratch = Population {
            state: self.population.state.offspring(N, |_| 0),
            rungs: self.population.rungs.clone(),
            reference: Vec::new(),
            adaptation_rate: 0.0,
        };
        for (chain, point) in points.into_iter().enumerate() {
            scratch.state.set_row(chain, point);
        }
        runner.refresh_energies(&mut scratch)?;
        Ok(std::array::from_fn(|chain| scratch.state.row(chain)))
    }

    /// Ends a stage after `done` sweeps: notes the best point, fits the proposals, cools and resamples.
    pub fn end_stage(
        &mut self,
        runner: &Runner,
        cooling: Cooling,
        done: u64,
    ) -> Result<StageOutcome> {
        let moves = &runner.moves;
        let cost_slot = moves.energy_slot();
        let costs = Costs::of(&self.population, moves);

        // Where many wells lie in one bowl, the mean of the chains is in a deeper one than any of them.
        let leader = self.population.state.row(costs.best_chain());
        let mean = self.mean_position(moves);
        let [leader, mean] = self.evaluate(runner, [&leader, &mean])?;
        let leader_gains = self.offer_best(&leader, cost_slot);
        let mean_gains = self.offer_best(&mean, cost_slot);

        self.population.fit_shapes(moves, FITTED_SHARE);
        self.population.pool_steps(moves);

        if cooling != Cooling::Scheduled {
            let mut rng = runner.rng(done, Stream::BetweenSweeps);
            if costs.spread > 0.0 {
                self.cool(&costs, cooling, &mut rng);
            }
            if mean[cost_slot] < costs.median {
                let chain = rng.random_range(0..costs.by_chain.len() as u32) as usize;
                self.population.state.set_row(chain, &mean[..=cost_slot]);
            }
        }

        self.stages = self.stages.saturating_add(1);
        self.stage_end = done + self.stage_sweeps;
        if let Some(stages) = &mut self.stages_without_gain {
            if leader_gains || mean_gains {
                *stages = 0;
            } else {
                *stages = stages.saturating_add(1);
            }
        }
        Ok(StageOutcome {
            median_cost: costs.median,
            next: self.decide_next(&costs, cooling),
        })
    }

    fn mean_position(&self, moves: &Moves) -> Vec<f64> {
        let chains = self.population.chains_per_rung() as f64;
        (0..moves.variable_count())
            .map(|slot| self.population.coldest(slot).sum::<f64>() / chains)
            .collect()
    }

    /// Keeps a point if it is the best so far. Returns whether it gains more than rounding could.
    fn offer_best(&mut self, point: &[f64], cost_slot: usize) -> bool {
        let cost = point[cost_slot];
        let best_cost = self.best[cost_slot];
        if cost < best_cost {
            self.best = point.to_vec();
            return best_cost - cost > NEGLIGIBLE_GAIN * cost.abs();
        }
        false
    }

    fn cool(&mut self, costs: &Costs, cooling: Cooling, rng: &mut HostRng) {
        let beta_step = (LOG_ODDS_PER_STAGE / costs.spread).min(MAX_BETA_GROWTH / self.temperature);
        self.resample(costs, beta_step, rng);

        let least_factor = if cooling == Cooling::Fast {
            FAST_COOLING_FACTOR
        } else {
            1.0
        };
        self.temperature /= (1.0 + beta_step * self.temperature).max(least_factor);
    }

    /// Lets the chains multiply by their Boltzmann odds for a rise in beta, by systematic resampling.
    fn resample(&mut self, costs: &Costs, beta_step: f64, rng: &mut HostRng) {
        let chains = costs.by_chain.len();
        let mut cumulative_weights = Vec::with_capacity(chains);
        let mut total = 0.0;
        for cost in &costs.by_chain {
            // Taking the maximum turns an undefined weight into 0.
            total += libm::exp(-beta_step * (cost - costs.least)).max(0.0);
            cumulative_weights.push(total);
        }

        let shift = rng.random::<f64>();
        let parent = |chain: usize| {
            let mark = (chain as f64 + shift) / chains as f64 * total;
            let passed = cumulative_weights.partition_point(|&weight| weight <= mark);
            passed.min(chains - 1)
        };
        self.population.state = self.population.state.offspring(chains, parent);
    }

    fn decide_next(&self, costs: &Costs, cooling: Cooling) -> Next {
        let is_out_of_stages = self.stages >= MAX_STAGES;
        if let Some(stages_without_gain) = self.stages_without_gain {
            if stages_without_gain >= PATIENCE || self.is_exact(costs) || is_out_of_stages {
                return Next::End;
            }
        } else if cooling != Cooling::Scheduled && (self.is_frozen(costs) || is_out_of_stages) {
            return Next::Polish;
        }
        Next::Stage
    }

    fn is_frozen(&self, costs: &Costs) -> bool {
        let by_cost = FROZEN_RELATIVE_TO_COST * costs.least.abs();
        let by_first = FROZEN_RELATIVE_TO_FIRST * self.first_spread.min(FROZEN_FIRST_SPREAD_CAP);
        costs.spread <= by_cost.max(by_first)
    }

    fn is_exact(&self, costs: &Costs) -> bool {
        costs.spread <= EXACT_RELATIVE_TO_COST * costs.least.abs()
            || costs.spread < EXACT_RELATIVE_TO_FIRST * self.first_spread.min(1.0)
    }

    /// Thins the population to a few chains, and puts some of them at the best point.
    pub fn begin_polish(&mut self, runner: &Runner, done: u64) -> Result<()> {
        let moves = &runner.moves;
        let old_chains = self.population.chains_per_rung();
        let chains = polish_chains(moves);
        let state = &mut self.population.state;
        *state = state.offspring(chains, |chain| chain * old_chains / chains);
        for chain in (0..chains).step_by(BEST_POINT_STRIDE) {
            state.set_row(chain, &self.best[..moves.variable_count()]);
        }
        runner.refresh_energies(&mut self.population)?;

        self.stages_without_gain = Some(0);
        self.stages = 0;
        self.stage_sweeps = SHORT_STAGE_SWEEPS;
        self.stage_end = done + SHORT_STAGE_SWEEPS;

        // A schedule may have ended hot, or at zero, from which no cooling could converge.
        let spread = Costs::of(&self.population, moves).spread;
        self.temperature = if self.temperature > 0.0 {
            self.temperature.min(spread)
        } else {
            spread
        };
        Ok(())
    }
}
