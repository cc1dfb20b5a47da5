//! Chooses each step of a search from the instance, the backend, and what earlier steps came to.
//!
//! Merging finds shorter tours the more it has, and its time grows in step. So rounds grow, and
//! each round's time tells how large the next may be. Only a time limit makes the clock count.

use super::anneal::MAX_CHAIN_NODES;
use super::problem::Problem;
use super::progress::{Deadlines, Done};
use super::step::{MIN_PART_NODES, Step};
use crate::run::{Origin, share_of};
use crate::{Annealing, Result, RunOptions, Schedule};
use std::time::Instant;

/// The default schedule's ends, in units of [`typical_edge`].
const HOT: f64 = 0.35;
const COLD: f64 = 0.03;
/// Chains that are to be merged need variety more than polish.
const BRIEF_SWEEPS: u64 = 200;
/// Annealing alone: chains and the most sweeps on the CPU and on a GPU, and the proposals allowed.
const LONE_CPU: (u32, u64, f64) = (16, 20_000, 4e8);
const LONE_GPU: (u32, u64, f64) = (4096, 20_000, 4e10);
/// A software adapter proves results and is given little to do.
const LONE_SOFTWARE: (u32, u64, f64) = (16, 2_000, 3e7);
/// On a GPU a round anneals this many chains for this long, and merges the shortest.
const ROUND_GPU: (u32, u64) = (2048, 1_000);

/// Tours merged in the first round, and the growth from round to round.
const FIRST_POPULATION: u32 = 24;
const GROWTH: u32 = 4;
/// Windows do better than a whole round of fewer.
const LEAST_WHOLE_POPULATION: u32 = 150;
/// The most tours merged, with a time limit and without.
const TIMED_POPULATION: u32 = 1536;
const UNTIMED_POPULATION: u32 = 384;
/// Without a time limit, a step that gains less than this part of the length is the last.
const SMALL_GAIN: f64 = 1e-4;
/// With one, the search ends early if this many rounds of the most tours find one length unaided.
const AGREEING_ROUNDS: usize = 3;
/// The part of the time left that a round is planned to take.
const ROUND_SHARE: f64 = 0.85;
/// The part after which its annealing is hurried to an end.
const ANNEALING_SHARE: f64 = 0.7;

const TINY_NODES: usize = 200;
/// Up to this size whole tours are always merged, and up to the next they are if time is no object.
const SMALL_NODES: usize = 2_500;
const UNTIMED_WHOLE_NODES: usize = 6_500;
/// Pieces: their size and the sweeps between cuts. A GPU needs many, and cuts cost it more.
const PIECES_CPU: (usize, u64) = (8192, 256);
const PIECES_GPU: (usize, u64) = (1024, 4096);
/// The first windows' size and population. Later passes have more of both.
const WINDOW: (usize, u32) = (500, 10);
const LARGEST_WINDOW: (usize, u32) = (8_000, 256);
/// Without a time limit, no pass of windows exceeds this many nodes times chains, weighted by
/// window size: about a minute on two cores.
const UNTIMED_WINDOW_WORK: f64 = 5e7;

pub(super) struct Planner<'a> {
    pub problem: &'a Problem,
    pub options: &'a RunOptions,
    pub merge: bool,
    pub origin: Origin,
    pub deadline: Option<Instant>,
}

impl Planner<'_> {
    /// The step to take after those `done`, which have left a best tour of this cost.
    pub fn next(&self, done: &[Done], cost: i64) -> Result<Option<(Step, Deadlines)>> {
        let Some(last) = done.last() else {
            return self.first().map(Some);
        };
        if !self.merge || !last.is_whole || self.seconds_left() <= 0.0 {
            return Ok(None);
        }
        let has_settled =
            self.deadline.is_none() && (last.cost_before - cost) as f64 <= SMALL_GAIN * cost as f64;
        let step = match last.step {
            Step::Round { merged, .. } => self.after_round(done, merged, cost, has_settled)?,
            Step::Pieces { ref annealing, .. } => {
                Some(self.after_pieces(last.seconds / annealing.sweeps as f64)?)
            }
            Step::Windows { .. } if has_settled => None,
            Step::Windows { cities, chains, .. } => {
                self.after_windows(cities, chains, last.seconds)
            }
        };
        let deadlines = Deadlines {
            annealing: share_of(self.deadline, ANNEALING_SHARE),
            fills: false,
            step: self.deadline,
        };
        Ok(step.map(|step| (step, deadlines)))
    }

    fn first(&self) -> Result<(Step, Deadlines)> {
        let nodes = self.problem.nodes;
        let is_whole = match self.options.chains {
            _ if self.problem.points.is_empty() => true,
            None if self.merge => {
                nodes
                    <= if self.deadline.is_some() {
                        SMALL_NODES
                    } else {
                        UNTIMED_WHOLE_NODES
                    }
            }
            _ => nodes <= MAX_CHAIN_NODES,
        };
        let (chains, most_sweeps, proposals) = self.origin.pick(LONE_CPU, LONE_GPU, LONE_SOFTWARE);
        let chains = self.options.chains.unwrap_or(chains);
        let lone_sweeps = |chains: u32| {
            ((proposals / (f64::from(chains) * nodes as f64)) as u64).clamp(1_000, most_sweeps)
        };
        let step = match (is_whole, self.merge) {
            (true, true) => self.round(
                self.options
                    .chains
                    .map_or(FIRST_POPULATION, |chains| chains.min(UNTIMED_POPULATION)),
            )?,
            (true, false) => Step::Round {
                chains,
                annealing: self.annealing(lone_sweeps(chains))?,
                merged: 0,
                generations: 0,
            },
            (false, true) => self.pieces(BRIEF_SWEEPS)?,
            (false, false) => self.pieces(lone_sweeps(1))?,
        };
        let has_length = self.options.sweeps.is_some()
            || self
                .options
                .schedule
                .as_ref()
                .is_some_and(|own| own.own_sweeps().is_some());
        let fills = !self.merge && self.deadline.is_some() && !has_length;
        let annealing = share_of(
            self.deadline,
            if self.merge && is_whole {
                ANNEALING_SHARE
            } else {
                1.0
            },
        );
        Ok((
            step,
            Deadlines {
                annealing,
                fills,
                step: self.deadline,
            },
        ))
    }

    fn after_round(
        &self,
        done: &[Done],
        merged: u32,
        cost: i64,
        has_settled: bool,
    ) -> Result<Option<Step>> {
        let last = &done[done.len() - 1];
        let agrees = |done: &&Done| {
            done.own_cost == cost
                && matches!(
                    done.step,
                    Step::Round {
                        merged: TIMED_POPULATION..,
                        ..
                    }
                )
        };
        if self.deadline.is_none() {
            // On a small instance, two rounds that find one length unaided leave little doubt.
            let is_confirmed =
                self.problem.nodes <= TINY_NODES && last.own_cost == last.cost_before;
            let is_over = self.options.chains.is_some()
                || is_confirmed
                || (has_settled && merged >= UNTIMED_POPULATION);
            return (!is_over)
                .then(|| self.round((GROWTH * merged).min(UNTIMED_POPULATION)))
                .transpose();
        }
        if done.iter().filter(agrees).count() >= AGREEING_ROUNDS {
            return Ok(None);
        }
        // Larger populations also take a few more generations.
        let affordable =
            f64::from(merged) * (ROUND_SHARE * self.seconds_left() / last.seconds).powf(0.97);
        let population = match self.options.chains {
            Some(_) => (affordable >= f64::from(merged)).then_some(merged),
            // One large round beats two of middling size, so the last takes all the time.
            None if affordable < f64::from(GROWTH * GROWTH * merged) => {
                Some((affordable as u32).min(TIMED_POPULATION))
            }
            None => Some((GROWTH * merged).min(TIMED_POPULATION)),
        };
        match population
            .filter(|&population| population >= FIRST_POPULATION || self.options.chains.is_some())
        {
            Some(population) => self.round(population).map(Some),
            None => {
                Ok((self.options.chains.is_none() && self.has_windows()).then(|| windows(WINDOW)))
            }
        }
    }

    /// Windows gain faster at first, but a large enough round on the whole tour ends shorter.
    fn after_pieces(&self, sweep_seconds: f64) -> Result<Step> {
        let nodes = self.problem.nodes;
        // A round takes about as long as this many sweeps for each of its chains, on the CPU.
        let chain_sweeps = 250.0 + 0.13 * nodes as f64;
        let affords_round = match self.origin.is_hardware() {
            true => nodes <= UNTIMED_WHOLE_NODES && self.seconds_left() >= 10.0,
            false => {
                self.seconds_left() / (sweep_seconds * chain_sweeps)
                    >= f64::from(LEAST_WHOLE_POPULATION)
            }
        };
        let is_whole = self.deadline.is_some() && affords_round && nodes <= MAX_CHAIN_NODES;
        if is_whole {
            self.round(FIRST_POPULATION)
        } else {
            Ok(windows(WINDOW))
        }
    }

    fn after_windows(&self, nodes: usize, chains: u32, seconds: f64) -> Option<Step> {
        // Twice the size and half as many chains again take about twice as long.
        let grown = (
            (2 * nodes).min(LARGEST_WINDOW.0),
            (3 * chains / 2).min(LARGEST_WINDOW.1),
        );
        match self.deadline {
            Some(_) => Some(windows(if self.seconds_left() > 2.0 * seconds {
                grown
            } else {
                (nodes, chains)
            })),
            None => (self.problem.nodes as f64 * f64::from(grown.1) * (grown.0 / WINDOW.0) as f64
                <= UNTIMED_WINDOW_WORK)
                .then(|| windows(grown)),
        }
    }

    fn round(&self, merged: u32) -> Result<Step> {
        let (chains, sweeps) = if self.origin.is_hardware() {
            (ROUND_GPU.0.max(merged), ROUND_GPU.1)
        } else {
            (merged, brief_sweeps(self.problem))
        };
        let chains = self.options.chains.unwrap_or(chains);
        Ok(Step::Round {
            chains,
            annealing: self.annealing(sweeps)?,
            merged,
            generations: u64::MAX,
        })
    }

    fn pieces(&self, sweeps: u64) -> Result<Step> {
        let (cities, cut_every) = if self.origin.is_hardware() {
            PIECES_GPU
        } else {
            PIECES_CPU
        };
        // Even a short tour is cut for several threads.
        let cities = cities.min(self.problem.nodes / 8).max(MIN_PART_NODES);
        Ok(Step::Pieces {
            cities,
            cut_every,
            annealing: self.annealing(sweeps)?,
        })
    }

    /// The user's length and schedule, or else these sweeps and the default.
    fn annealing(&self, sweeps: u64) -> Result<Annealing> {
        let schedule = self
            .options
            .schedule
            .clone()
            .map_or_else(|| default_schedule(self.problem), Ok)?;
        Ok(Annealing {
            sweeps: self
                .options
                .sweeps
                .or(schedule.own_sweeps())
                .unwrap_or(sweeps),
            schedule,
        })
    }

    fn has_windows(&self) -> bool {
        !self.problem.points.is_empty() && self.problem.nodes > WINDOW.0
    }

    fn seconds_left(&self) -> f64 {
        self.deadline.map_or(f64::INFINITY, |deadline| {
            deadline
                .saturating_duration_since(Instant::now())
                .as_secs_f64()
        })
    }
}

fn windows((cities, chains): (usize, u32)) -> Step {
    Step::Windows {
        cities,
        chains,
        count: usize::MAX,
    }
}

/// The annealing of chains that are to be merged.
pub(super) fn brief_annealing(problem: &Problem) -> Result<Annealing> {
    Ok(Annealing {
        sweeps: brief_sweeps(problem),
        schedule: default_schedule(problem)?,
    })
}

/// A directed problem has two nodes a city, and its every move is a long one.
fn brief_sweeps(problem: &Problem) -> u64 {
    if problem.is_directed() {
        BRIEF_SWEEPS / 3
    } else {
        BRIEF_SWEEPS
    }
}

fn default_schedule(problem: &Problem) -> Result<Schedule> {
    let edge = typical_edge(problem);
    Schedule::geometric(HOT * edge, COLD * edge)
}

/// The mean distance to a node's four nearest, a little more than a good tour's mean edge. Zeros
/// and the longest fiftieth are left out, so that neither duplicates nor outliers can spoil it.
fn typical_edge(problem: &Problem) -> f64 {
    let near = problem.candidates.iter().flat_map(|list| &list[..4]);
    let mut costs: Vec<i64> = near
        .map(|candidate| candidate.cost)
        .filter(|&cost| cost > 0)
        .collect();
    if costs.is_empty() {
        return 1.0 / problem.unit;
    }
    let kept = costs.len() - costs.len() / 50;
    costs.select_nth_unstable(kept - 1);
    costs[..kept]
        .iter()
        .map(|&cost| i128::from(cost))
        .sum::<i128>() as f64
        / (kept as f64 * problem.unit)
}
