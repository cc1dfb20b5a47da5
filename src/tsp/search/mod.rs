//! Carries out the steps of a plan.

mod independent;
mod pieces;
mod windows;

use super::anneal::{Environment, Space};
use super::merge::{self, Population};
use super::planner::brief_annealing;
use super::problem::Problem;
use super::progress::{Deadlines, Done, Stage, Underway};
use super::record::{Moment, Record};
use super::step::Step;
use crate::random::{self, Purpose};
use crate::run::{Chains, Cursor, Flow, Plan, drive, expect_fit};
use crate::{Annealing, Control, Device, Progress, Result, RunOptions, Stop, memory};
use independent::{Independent, Roster};
use pieces::{Cutting, Pieces};
use rand::RngExt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use windows::{Window, tile};

pub(super) struct Search<'a> {
    pub problem: &'a Problem,
    pub environment: &'a Environment<'a>,
    pub control: &'a Control,
    pub record: Record<'a>,
    pub first_chain: u32,
    /// The user's tour, from which the first step's chains start.
    pub start: Option<Vec<u32>>,
    pub space: OnceLock<Arc<Space<'a>>>,
    pub device: Option<Device>,
}

impl<'a> Search<'a> {
    pub fn stop(&self) -> Stop {
        match self.record.flow() {
            Flow::TargetReached => Stop::Target,
            Flow::Continue if self.control.is_interrupted() => Stop::Interrupted,
            Flow::Continue => Stop::Done,
        }
    }

    /// Takes a step from `stage` on, and notes it as it was really run.
    pub fn take(&mut self, underway: Underway, stage: Stage) -> Result<()> {
        let Underway {
            mut step,
            deadlines,
            started,
            cost_before,
        } = underway.clone();
        step.validate(self.problem)?;
        self.record.underway = Some(underway);
        let (mut own_cost, mut is_whole) = (None, true);
        match &mut step {
            Step::Round {
                chains,
                annealing,
                merged,
                generations,
            } => {
                memory::reserve(
                    u128::from(*merged) * (self.problem.nodes * merge::BYTES_PER_NODE) as u128,
                    "the merge",
                )?;
                let (seed, id) = (self.environment.seed, self.record.step());
                let population = match stage {
                    Stage::Merging(saved) => {
                        Some(Population::restore(self.problem, saved, seed, id)?)
                    }
                    stage => {
                        let orders =
                            self.anneal_round((*chains, *merged), annealing, deadlines, stage)?;
                        let merges = orders.len() >= 2 && self.stop() == Stop::Done;
                        merges.then(|| {
                            Population::new(
                                self.problem,
                                orders,
                                seed,
                                id,
                                Some(self.record.order.clone()),
                            )
                        })
                    }
                };
                if let Some(Underway {
                    step:
                        Step::Round {
                            annealing: noted, ..
                        },
                    ..
                }) = &mut self.record.underway
                {
                    *noted = annealing.clone();
                }
                let merged = population
                    .map(|population| self.merge_round(population, *generations, deadlines.step));
                (*generations, own_cost) = merged.transpose()?.unwrap_or_default();
            }
            Step::Pieces {
                cities,
                cut_every,
                annealing,
            } => {
                let (from, mut orders) = self.starts(stage, Some(self.record.order.clone()))?;
                let start = orders.swap_remove(0);
                let cutting = Cutting {
                    max_nodes: *cities,
                    every: *cut_every,
                    first_chain: self.first_chain,
                };
                let mut pieces = Pieces::new(
                    self.environment,
                    self.problem,
                    &mut self.record,
                    start,
                    cutting,
                );
                let annealed = anneal(
                    &mut pieces,
                    annealing,
                    (deadlines, from),
                    (self.environment, self.control),
                )?;
                self.device = Some(pieces.device.clone());
                drop(pieces);
                self.count(annealed);
            }
            Step::Windows {
                cities,
                chains,
                count,
            } => {
                let first = if let Stage::Windows(visited) = stage {
                    visited
                } else {
                    0
                };
                (*count, is_whole) =
                    self.windows(*cities, *chains, first..*count, deadlines.step)?;
            }
        }
        let (seconds, own_cost) = (
            self.control.seconds() - started,
            own_cost.unwrap_or(self.record.cost),
        );
        self.record.done.push(Done {
            step,
            seconds,
            is_whole,
            cost_before,
            own_cost,
        });
        self.record.underway = None;
        Ok(())
    }

    /// Where an annealing begins: as it was saved, or else afresh from `start`.
    fn starts(&self, stage: Stage, start: Option<Vec<u32>>) -> Result<(Cursor, Vec<Vec<u32>>)> {
        match stage {
            Stage::Annealing(cursor, tours) => Ok((cursor, tours.orders(self.problem.nodes)?)),
            stage => expect_fit(matches!(stage, Stage::Start))
                .map(|()| (Cursor::default(), Vec::from_iter(start))),
        }
    }

    fn count(&mut self, (proposals, seconds): (f64, f64)) {
        self.record.annealed = (
            self.record.annealed.0 + proposals,
            self.record.annealed.1 + seconds,
        );
    }

    /// Returns the tours to merge.
    fn anneal_round(
        &mut self,
        (chains, merged): (u32, u32),
        annealing: &mut Annealing,
        deadlines: Deadlines,
        stage: Stage,
    ) -> Result<Vec<Vec<u32>>> {
        let space = self
            .space
            .get_or_init(|| Arc::new(Space::whole(self.problem)))
            .clone();
        let numbers = RunOptions {
            first_chain: self.first_chain,
            ..Default::default()
        }
        .chain_range(chains)?;
        let is_first = !self
            .record
            .done
            .iter()
            .any(|done| matches!(done.step, Step::Round { .. }));
        let (from, starts) = self.starts(stage, self.start.clone().filter(|_| is_first))?;
        let roster = Roster {
            numbers,
            round: self.record.step(),
            starts: &starts,
        };
        let mut independent = Independent::new(self.environment, self.problem, space, &roster)?;
        self.device = Some(independent.device().clone());
        independent.record = Some(&mut self.record);
        let annealed = anneal(
            &mut independent,
            annealing,
            (deadlines, from),
            (self.environment, self.control),
        )?;
        // The annealer's metric is close to the instance's but not the same, so all are ranked again.
        let orders = independent.shortest(if merged > 1 { merged } else { chains } as usize)?;
        drop(independent);
        self.count(annealed);
        for order in &orders {
            self.record.offer(order);
        }
        Ok(if merged > 1 { orders } else { Vec::new() })
    }

    /// Returns the generations bred, and the least cost reached before the record's tour joined in.
    fn merge_round(
        &mut self,
        mut population: Population,
        most: u64,
        deadline: Option<Instant>,
    ) -> Result<(u64, Option<i64>)> {
        let started = Instant::now();
        let first_spread = population.mean_cost() - population.best_cost() as f64;
        let mut timekeeper = Timekeeper::new(deadline);
        while population.generations < most && !population.has_stalled() && timekeeper.has_time() {
            if !self.goes_on(|| Stage::Merging(population.save()))? {
                break;
            }
            population.breed();
            let cost = population.best_cost();
            let mean = population.mean_cost();
            if cost < self.record.cost {
                self.record.offer(population.best_order());
            }
            self.record.note(
                Moment::Merging {
                    generation: population.generations,
                },
                self.record.length_at(mean),
            )?;
            // The tours draw together as the merge goes on, which is all that foretells its end.
            let fraction = (1.0 - (mean - cost as f64) / first_spread).clamp(0.0, 1.0);
            let rate = population.generations as f64 / started.elapsed().as_secs_f64();
            self.control.report(Progress {
                phase: "merging",
                fraction,
                rate,
                unit: "generations",
            });
        }
        Ok((population.generations, Some(population.own_cost())))
    }

    /// Says whether the search is to go on from here, after saving it if that is due.
    pub fn goes_on(&mut self, stage: impl FnOnce() -> Stage) -> Result<bool> {
        let stop = self.stop();
        if stop != Stop::Target && self.control.is_save_due() {
            self.record.save(stage())?;
        }
        Ok(stop == Stop::Done)
    }

    /// Returns the number of windows visited, and whether that is all of them.
    fn windows(
        &mut self,
        nodes: usize,
        chains: u32,
        wanted: Range<usize>,
        deadline: Option<Instant>,
    ) -> Result<(usize, bool)> {
        let place = [self.first_chain, self.record.step(), 1];
        let mut rng = random::host_rng(
            random::key(self.environment.seed, 0),
            place,
            Purpose::TourPieces,
        );
        let (started, mut timekeeper) = (Instant::now(), Timekeeper::new(deadline));
        let windows = tile(self.problem, nodes, &mut rng);
        let seeds: Vec<u64> = windows.iter().map(|_| rng.random()).collect();
        for (visited, nodes) in windows.iter().enumerate().skip(wanted.start) {
            if visited == wanted.end
                || !timekeeper.has_time()
                || !self.goes_on(|| Stage::Windows(visited))?
            {
                return Ok((visited, false));
            }
            let window = Window::new(self.problem, &self.record.order, nodes);
            let Some(order) = self.solve_window(&window, chains, seeds[visited], deadline)? else {
                self.goes_on(|| Stage::Windows(visited))?;
                return Ok((visited, false));
            };
            let gain = window.problem.tour_cost(&window.order) - window.problem.tour_cost(&order);
            if gain > 0 {
                self.record
                    .improve(window.splice(&self.record.order, &order), gain);
            }
            self.record.note(
                Moment::Merging {
                    generation: visited as u64 + 1,
                },
                f64::NAN,
            )?;
            let (fraction, rate) = (
                (visited + 1) as f64 / windows.len() as f64,
                (visited + 1) as f64 / started.elapsed().as_secs_f64(),
            );
            self.control.report(Progress {
                phase: "refining",
                fraction,
                rate,
                unit: "windows",
            });
        }
        Ok((windows.len(), true))
    }

    /// A round of the window's own, on the CPU: its few chains could not fill a GPU. A window that
    /// is cut short gives nothing, so that the count of windows is all that a plan needs.
    fn solve_window(
        &mut self,
        window: &Window,
        chains: u32,
        seed: u64,
        deadline: Option<Instant>,
    ) -> Result<Option<Vec<u32>>> {
        let (problem, environment) = (
            &window.problem,
            Environment {
                engine: self.environment.engine,
                gpu: None,
                seed,
            },
        );
        let space = Arc::new(Space::whole(problem));
        let roster = Roster {
            numbers: 0..chains,
            round: 0,
            starts: &[],
        };
        let mut independent = Independent::new(&environment, problem, space, &roster)?;
        let quiet = self.control.unsaved().on_progress(|_| {});
        let (mut annealing, deadlines) = (
            brief_annealing(problem)?,
            Deadlines {
                annealing: deadline,
                ..Default::default()
            },
        );
        let unhurried = annealing.schedule.clone();
        self.count(anneal(
            &mut independent,
            &mut annealing,
            (deadlines, Cursor::default()),
            (&environment, &quiet),
        )?);
        if annealing.schedule != unhurried {
            return Ok(None);
        }
        let mut population = Population::new(
            problem,
            independent.shortest(chains as usize)?,
            seed,
            0,
            Some(window.order.clone()),
        );
        let mut timekeeper = Timekeeper::new(deadline);
        while !population.has_stalled() {
            if self.control.is_interrupted() || !timekeeper.has_time() {
                return Ok(None);
            }
            population.breed();
        }
        Ok(Some(population.best_order().into()))
    }
}

/// Runs the chains, and rewrites `annealing` as it was run. Returns the proposals and their seconds.
fn anneal(
    chains: &mut dyn Chains,
    annealing: &mut Annealing,
    (deadlines, from): (Deadlines, Cursor),
    (environment, control): (&Environment, &Control),
) -> Result<(f64, f64)> {
    let sweeps = (!deadlines.fills).then_some(annealing.sweeps);
    let plan = Plan {
        phase: "annealing",
        schedule: annealing.schedule.clone(),
        sweeps,
        deadline: deadlines.annealing,
        from,
    };
    let outcome = drive(chains, &plan, environment.engine, control)?;
    if chains.next_pause(outcome.done.saturating_sub(1)) != outcome.done {
        chains.pause(outcome.done)?;
    }
    *annealing = Annealing {
        sweeps: outcome.sweeps,
        schedule: outcome.schedule,
    };
    Ok((chains.work().1 * outcome.done as f64, outcome.seconds))
}

/// Says whether another turn of a loop, as long as the last, would end in time.
struct Timekeeper {
    deadline: Option<Instant>,
    last_turn: Instant,
}

impl Timekeeper {
    fn new(deadline: Option<Instant>) -> Self {
        Self {
            deadline,
            last_turn: Instant::now(),
        }
    }

    fn has_time(&mut self) -> bool {
        let now = Instant::now();
        let turn = now - std::mem::replace(&mut self.last_turn, now);
        self.deadline.is_none_or(|deadline| now + turn < deadline)
    }
}
