//! Takes one step of a search, from its start or from where a checkpoint left it.

use super::annealing::{Annealed, anneal};
use super::independent::{Independent, Roster};
use super::merging::Merging;
use super::pieces::{Cutting, Pieces};
use super::record::Record;
use super::refining::{Pass, Refining};
use super::state::{Deadlines, Done, Stage, Underway};
use crate::random::{self, Purpose};
use crate::run::{Cursor, Session, expect_fit};
use crate::tsp::anneal::{Environment, Space};
use crate::tsp::merge::{self, Population};
use crate::tsp::problem::Problem;
use crate::tsp::step::Step;
use crate::{Annealing, Device, Result, RunOptions, Stop, memory};
use std::sync::Arc;

pub(super) struct Stepper<'a> {
    pub problem: &'a Problem,
    pub environment: &'a Environment<'a>,
    pub session: &'a Session<'a>,
    pub run: &'a RunOptions,
    pub record: Record<'a>,
    /// The user's tour, from which the first round's chains start.
    pub start: Option<Vec<u32>>,
    /// The whole problem's space, which the first round makes and later ones share.
    pub space: Option<Arc<Space<'a>>>,
    /// Where the latest round or pieces were annealed.
    pub device: Option<Device>,
}

/// How a step ended.
struct Outcome {
    stop: Stop,
    /// The least cost of a merge before the record's tour joined it.
    own_cost: Option<i64>,
    /// False if some windows were not visited.
    is_whole: bool,
}

impl Outcome {
    fn new(stop: Stop) -> Self {
        Self {
            stop,
            own_cost: None,
            is_whole: true,
        }
    }
}

/// The fields of a [`Step::Round`]. Those that a time limit may change are rewritten as they are run.
struct Round<'a> {
    chains: u32,
    annealing: &'a mut Annealing,
    merged: u32,
    generations: &'a mut u64,
}

/// What the annealing of a round leaves.
struct AnnealedRound {
    stop: Stop,
    /// The shortest tours, the very shortest first.
    orders: Vec<Vec<u32>>,
}

/// Where an annealing begins.
struct Beginning {
    cursor: Cursor,
    /// The tours to start from, if there are any.
    orders: Vec<Vec<u32>>,
}

impl Stepper<'_> {
    /// Takes a step from `stage` on, and notes it in the record as it was really run.
    pub fn take(&mut self, underway: Underway, stage: Stage) -> Result<Stop> {
        underway.step.validate(self.problem)?;
        self.record.underway = Some(underway.clone());
        let mut step = underway.step;
        let outcome = self.run_step(&mut step, underway.deadlines, stage)?;
        self.record.underway = None;
        self.record.done.push(Done {
            step,
            seconds: self.session.control.seconds() - underway.started,
            is_whole: outcome.is_whole,
            cost_before: underway.cost_before,
            own_cost: outcome.own_cost.unwrap_or(self.record.cost),
        });
        Ok(outcome.stop)
    }

    /// Runs a step, and rewrites it as it was run.
    fn run_step(&mut self, step: &mut Step, deadlines: Deadlines, stage: Stage) -> Result<Outcome> {
        match step {
            Step::Round {
                chains,
                annealing,
                merged,
                generations,
            } => {
                let round = Round {
                    chains: *chains,
                    annealing,
                    merged: *merged,
                    generations,
                };
                self.run_round(round, deadlines, stage)
            }
            Step::Pieces {
                cities,
                cut_every,
                annealing,
            } => {
                let cutting = Cutting {
                    max_nodes: *cities,
                    every: *cut_every,
                    first_chain: self.run.first_chain,
                };
                self.run_pieces(cutting, annealing, deadlines, stage)
            }
            Step::Windows {
                cities,
                chains,
                count,
            } => {
                let pass = Pass {
                    max_nodes: *cities,
                    chains: *chains,
                    max_windows: *count,
                    deadline: deadlines.step,
                };
                self.run_windows(pass, count, stage)
            }
        }
    }

    fn run_round(
        &mut self,
        mut round: Round,
        deadlines: Deadlines,
        stage: Stage,
    ) -> Result<Outcome> {
        let bytes_per_tour = (self.problem.nodes * merge::BYTES_PER_NODE) as u128;
        memory::ensure_fits(u128::from(round.merged) * bytes_per_tour, "the merge")?;
        let seed = self.environment.seed;
        let id = self.record.step();
        let population = if let Stage::Merging(saved) = stage {
            Population::restore(self.problem, saved, seed, id)?
        } else {
            let AnnealedRound { stop, orders } = self.anneal_round(&mut round, deadlines, stage)?;
            let merges = round.merged >= 2 && orders.len() >= 2;
            if !merges || stop != Stop::Done || self.record.has_reached_target() {
                *round.generations = 0;
                return Ok(Outcome::new(stop));
            }
            let incumbent = Some(self.record.order.clone());
            Population::new(self.problem, orders, seed, id, incumbent)
        };

        let mut merging = Merging::new(population, &mut self.record, *round.generations);
        let ending = self.session.run(&mut merging, deadlines.step)?;
        *round.generations = merging.population.generations;
        Ok(Outcome {
            own_cost: Some(merging.population.own_cost()),
            ..Outcome::new(ending.stop())
        })
    }

    fn anneal_round(
        &mut self,
        round: &mut Round,
        deadlines: Deadlines,
        stage: Stage,
    ) -> Result<AnnealedRound> {
        let is_round = |done: &Done| matches!(done.step, Step::Round { .. });
        let is_first_round = !self.record.done.iter().any(is_round);
        let start = self.start.as_deref().filter(|_| is_first_round);
        let beginning = self.beginning(stage, start)?;
        let roster = Roster {
            numbers: self.run.chain_range(round.chains)?,
            round: self.record.step(),
            starts: &beginning.orders,
        };
        let space = self
            .space
            .get_or_insert_with(|| Arc::new(Space::whole(self.problem)));
        let mut chains = Independent::new(self.environment, self.problem, space.clone(), &roster)?;
        self.device = Some(chains.device().clone());
        chains.record = Some(&mut self.record);
        let from = beginning.cursor;
        let annealed = anneal(self.session, &mut chains, round.annealing, deadlines, from)?;

        // The annealer's metric is close to the instance's but not the same, so all are ranked again.
        let kept = if round.merged >= 2 {
            round.merged
        } else {
            round.chains
        };
        let orders = chains.shortest(kept as usize)?;
        drop(chains);
        for order in &orders {
            self.record.offer(order);
        }
        let stop = self.note(annealed, round.annealing);
        Ok(AnnealedRound { stop, orders })
    }

    fn run_pieces(
        &mut self,
        cutting: Cutting,
        annealing: &mut Annealing,
        deadlines: Deadlines,
        stage: Stage,
    ) -> Result<Outcome> {
        let mut beginning = self.beginning(stage, Some(&self.record.order))?;
        let order = beginning.orders.swap_remove(0);
        let record = &mut self.record;
        let mut pieces = Pieces::new(self.environment, self.problem, record, order, cutting);
        let from = beginning.cursor;
        let annealed = anneal(self.session, &mut pieces, annealing, deadlines, from)?;
        self.device = Some(pieces.device.clone());
        drop(pieces);
        Ok(Outcome::new(self.note(annealed, annealing)))
    }

    /// Sets `count` to the number of windows that were visited.
    fn run_windows(&mut self, pass: Pass, count: &mut usize, stage: Stage) -> Result<Outcome> {
        let key = random::key(self.environment.seed, 0);
        let address = [self.run.first_chain, self.record.step(), 1];
        let mut rng = random::host_rng(key, address, Purpose::TourPieces);
        let deadline = pass.deadline;
        let record = &mut self.record;
        let mut refining = Refining::new(self.session, self.problem, record, pass, &mut rng);
        if let Stage::Windows(visited) = stage {
            refining.visited = visited;
        }
        let ending = self.session.run(&mut refining, deadline)?;
        *count = refining.visited;
        Ok(Outcome {
            is_whole: refining.is_whole(),
            ..Outcome::new(ending.stop())
        })
    }

    /// Where an annealing begins: as it was saved, or else afresh from `start`.
    fn beginning(&self, stage: Stage, start: Option<&[u32]>) -> Result<Beginning> {
        if let Stage::Annealing(cursor, tours) = stage {
            let orders = tours.orders(self.problem)?;
            return Ok(Beginning { cursor, orders });
        }
        expect_fit(matches!(stage, Stage::Start))?;
        Ok(Beginning {
            cursor: Cursor::default(),
            orders: start.map_or_else(Vec::new, |start| vec![start.to_vec()]),
        })
    }

    /// Rewrites `annealing` as it was run, also in the step that later checkpoints hold. Returns why
    /// it ended.
    fn note(&mut self, annealed: Annealed, annealing: &mut Annealing) -> Stop {
        self.record.annealed.add(annealed.throughput);
        if let Some(underway) = &mut self.record.underway
            && let Some(noted) = underway.step.annealing_mut()
        {
            *noted = annealed.as_run.clone();
        }
        *annealing = annealed.as_run;
        annealed.stop
    }
}
