//! Carries out the steps of a plan.

use super::Step;
use super::anneal::{Independent, Pieces, Space, Workshop};
use super::merge::{self, Population};
use super::planner::brief_annealing;
use super::problem::Problem;
use super::record::{Moment, Record};
use super::windows::{Window, tile};
use crate::random::{self, Purpose};
use crate::run::{Chains, Flow, Plan, drive};
use crate::{Annealing, Control, Device, Progress, Result, RunOptions, Stop, memory};
use rand::RngExt;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// When a step must end. With neither, it runs exactly as written.
#[derive(Clone, Copy, Default)]
pub(super) struct Deadlines {
    pub annealing: Option<Instant>,
    /// Whether the annealing is to last until then, however many sweeps that takes.
    pub fills: bool,
    pub step: Option<Instant>,
}

/// What a step came to.
pub(super) struct Done {
    /// As it was really run.
    pub step: Step,
    pub seconds: f64,
    /// False if time ran out among its windows.
    pub is_whole: bool,
    /// The cost of the best tour before it, and of the best that it found on its own.
    pub cost_before: i64,
    pub own_cost: i64,
}

pub(super) struct Search<'a> {
    pub problem: &'a Problem,
    pub workshop: &'a Workshop<'a>,
    pub control: &'a Control,
    pub record: Record<'a>,
    pub first_chain: u32,
    /// The user's tour, from which the first step's chains start.
    pub start: Option<Vec<u32>>,
    pub space: OnceLock<Arc<Space<'a>>>,
    pub device: Option<Device>,
    /// Proposals consumed, and the seconds that they took.
    pub annealed: (f64, f64),
}

impl<'a> Search<'a> {
    pub fn stop(&self) -> Stop {
        match self.record.flow() {
            Flow::TargetReached => Stop::Target,
            Flow::Continue if self.control.is_interrupted() => Stop::Interrupted,
            Flow::Continue => Stop::Done,
        }
    }

    pub fn take(&mut self, mut step: Step, deadlines: Deadlines) -> Result<Done> {
        step.validate(self.problem)?;
        self.record.step += 1;
        let (started, cost_before) = (Instant::now(), self.record.cost);
        let (mut own_cost, mut is_whole) = (None, true);
        match &mut step {
            Step::Round { chains, annealing, merged, generations } => {
                memory::reserve(
                    u128::from(*merged) * (self.problem.nodes * merge::BYTES_PER_NODE) as u128,
                    "the merge",
                )?;
                let orders = self.anneal_round(*chains, annealing, *merged, deadlines)?;
                (*generations, own_cost) = self.merge_round(orders, *generations, deadlines.step)?;
            }
            Step::Pieces { cities, cut_every, annealing } => {
                let shape = (*cities, *cut_every);
                let mut pieces = Pieces::new(self.workshop, self.problem, &mut self.record, self.first_chain, shape);
                anneal(&mut pieces, annealing, deadlines, (self.workshop, self.control), &mut self.annealed)?;
                self.device = Some(pieces.device);
            }
            Step::Windows { cities, chains, count } => {
                (*count, is_whole) = self.windows(*cities, *chains, *count, deadlines.step)?;
            }
        }
        Ok(Done {
            step,
            seconds: started.elapsed().as_secs_f64(),
            is_whole,
            cost_before,
            own_cost: own_cost.unwrap_or(self.record.cost),
        })
    }

    /// Returns the tours to merge.
    fn anneal_round(
        &mut self,
        chains: u32,
        annealing: &mut Annealing,
        merged: u32,
        deadlines: Deadlines,
    ) -> Result<Vec<Vec<u32>>> {
        let space = self.space.get_or_init(|| Arc::new(Space::whole(self.problem))).clone();
        let numbers = RunOptions { first_chain: self.first_chain, ..Default::default() }.chain_range(chains)?;
        let (round, start) = (self.record.step as u32, self.start.take());
        let mut independent =
            Independent::new(self.workshop, (self.problem, space), (numbers, round), start.as_deref())?;
        self.device = Some(independent.device().clone());
        independent.record = Some(&mut self.record);
        anneal(&mut independent, annealing, deadlines, (self.workshop, self.control), &mut self.annealed)?;
        // The annealer's metric is close to the instance's but not the same, so all are ranked again.
        let orders = independent.shortest(if merged > 1 { merged } else { chains } as usize)?;
        drop(independent);
        for order in &orders {
            self.record.offer(order);
        }
        Ok(if merged > 1 { orders } else { Vec::new() })
    }

    /// Returns the generations bred, and the least cost reached before the record's tour joined in.
    fn merge_round(
        &mut self,
        orders: Vec<Vec<u32>>,
        most: u64,
        deadline: Option<Instant>,
    ) -> Result<(u64, Option<i64>)> {
        if orders.len() < 2 || self.stop() != Stop::Done {
            return Ok((0, None));
        }
        let (started, rival) = (Instant::now(), self.record.order.clone());
        let mut population = Population::new(self.problem, orders, self.workshop.seed, self.record.step as u32, rival);
        let first_spread = population.mean_cost() - population.best().1 as f64;
        let mut timekeeper = Timekeeper::new(deadline);
        while population.generations < most
            && !population.has_stalled()
            && self.stop() == Stop::Done
            && timekeeper.has_time()
        {
            population.breed();
            let ((best, cost), mean) = (population.best(), population.mean_cost());
            if cost < self.record.cost {
                self.record.offer(best);
            }
            self.record.note(Moment::Merging { generation: population.generations }, self.record.length_at(mean))?;
            // The tours draw together as the merge goes on, which is all that foretells its end.
            let fraction = (1.0 - (mean - cost as f64) / first_spread).clamp(0.0, 1.0);
            let rate = population.generations as f64 / started.elapsed().as_secs_f64();
            self.control.report(Progress { phase: "merging", fraction, rate, unit: "generations" });
        }
        Ok((population.generations, Some(population.own_cost())))
    }

    /// Returns the number of windows visited, and whether that is all of them.
    fn windows(&mut self, nodes: usize, chains: u32, most: usize, deadline: Option<Instant>) -> Result<(usize, bool)> {
        let place = [self.first_chain, self.record.step as u32, 1];
        let mut rng = random::host_rng(random::key(self.workshop.seed, 0), place, Purpose::TourPieces);
        let (started, mut timekeeper) = (Instant::now(), Timekeeper::new(deadline));
        let windows = tile(self.problem, nodes, &mut rng);
        for (visited, nodes) in windows.iter().enumerate() {
            if visited == most || self.stop() != Stop::Done || !timekeeper.has_time() {
                return Ok((visited, false));
            }
            let window = Window::new(self.problem, &self.record.order, nodes);
            let Some(order) = self.solve_window(&window, chains, rng.random(), deadline)? else {
                return Ok((visited, false));
            };
            let gain = window.problem.tour_cost(&window.order) - window.problem.tour_cost(&order);
            if gain > 0 {
                self.record.improve(window.splice(&self.record.order, &order), gain);
            }
            self.record.note(Moment::Merging { generation: visited as u64 + 1 }, f64::NAN)?;
            let (fraction, rate) =
                ((visited + 1) as f64 / windows.len() as f64, (visited + 1) as f64 / started.elapsed().as_secs_f64());
            self.control.report(Progress { phase: "refining", fraction, rate, unit: "windows" });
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
        let (problem, workshop) = (&window.problem, Workshop { engine: self.workshop.engine, gpu: None, seed });
        let mut independent =
            Independent::new(&workshop, (problem, Arc::new(Space::whole(problem))), (0..chains, 0), None)?;
        let quiet = self.control.clone().on_progress(|_| {});
        let (mut annealing, deadlines) =
            (brief_annealing(problem)?, Deadlines { annealing: deadline, ..Default::default() });
        let unhurried = annealing.schedule.clone();
        anneal(&mut independent, &mut annealing, deadlines, (&workshop, &quiet), &mut self.annealed)?;
        if annealing.schedule != unhurried {
            return Ok(None);
        }
        let mut population =
            Population::new(problem, independent.shortest(chains as usize)?, seed, 0, window.order.clone());
        let mut timekeeper = Timekeeper::new(deadline);
        while !population.has_stalled() {
            if self.control.is_interrupted() || !timekeeper.has_time() {
                return Ok(None);
            }
            population.breed();
        }
        Ok(Some(population.best().0.into()))
    }
}

/// Runs the chains, and rewrites `annealing` as it was run.
fn anneal(
    chains: &mut dyn Chains,
    annealing: &mut Annealing,
    deadlines: Deadlines,
    (workshop, control): (&Workshop, &Control),
    annealed: &mut (f64, f64),
) -> Result<()> {
    let sweeps = (!deadlines.fills).then_some(annealing.sweeps);
    let plan = Plan { phase: "annealing", schedule: annealing.schedule.clone(), sweeps, deadline: deadlines.annealing };
    let outcome = drive(chains, &plan, workshop.engine, control)?;
    if chains.next_pause(outcome.done - 1) != outcome.done {
        chains.pause(outcome.done)?;
    }
    *annealing = Annealing { sweeps: outcome.sweeps, schedule: outcome.schedule };
    *annealed = (annealed.0 + chains.work().1 * outcome.done as f64, annealed.1 + outcome.seconds);
    Ok(())
}

/// Says whether another turn of a loop, as long as the last, would end in time.
struct Timekeeper {
    deadline: Option<Instant>,
    last_turn: Instant,
}

impl Timekeeper {
    fn new(deadline: Option<Instant>) -> Self {
        Self { deadline, last_turn: Instant::now() }
    }

    fn has_time(&mut self) -> bool {
        let now = Instant::now();
        let turn = now - std::mem::replace(&mut self.last_turn, now);
        self.deadline.is_none_or(|deadline| now + turn < deadline)
    }
}
