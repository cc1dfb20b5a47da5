//! The best tour so far, and the history of the search.

use super::state::{Done, SavedSearch, Stage, Throughput, Underway};
use crate::run::{Flow, Session, Tracer};
use crate::tsp::instance::Instance;
use crate::tsp::reduction::Reduction;
use crate::tsp::tours::Tours;
use crate::{Control, Result, Saved};

pub(in crate::tsp) const TRACE_COLUMNS: [&str; 7] = [
    "seconds",
    "step",
    "sweep",
    "temperature",
    "generation",
    "best_length",
    "mean_length",
];

/// Where a step stands when it adds a row to the trace.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Annealing {
        sweep: u64,
        temperature: f64,
    },
    /// A step of windows counts those in place of generations.
    Merging {
        generation: u64,
    },
}

pub(super) struct Record<'a> {
    instance: &'a Instance,
    reduction: &'a Reduction,
    control: &'a Control,
    tracer: Tracer<'a>,
    target: Option<f64>,
    pub done: Vec<Done>,
    pub underway: Option<Underway>,
    pub annealed: Throughput,
    /// The best tour, as nodes of the problem.
    pub order: Vec<u32>,
    pub cost: i64,
    /// The best tour's length, by the instance's own rule.
    length: f64,
}

impl<'a> Record<'a> {
    /// Starts the trace, with `order` as the best tour.
    pub fn new(
        instance: &'a Instance,
        reduction: &'a Reduction,
        session: &Session<'a>,
        target: Option<f64>,
        order: Vec<u32>,
    ) -> Result<Self> {
        let mut record = Self {
            instance,
            reduction,
            control: session.control,
            tracer: session.start_trace(&TRACE_COLUMNS)?,
            target,
            done: Vec::new(),
            underway: None,
            annealed: Throughput::default(),
            cost: reduction.problem.tour_cost(&order),
            order,
            length: 0.0,
        };
        record.measure();
        Ok(record)
    }

    /// The number of the step that is under way, from 1.
    pub fn step(&self) -> u32 {
        self.done.len() as u32 + 1
    }

    /// The state of the whole search, which has reached this stage of its step.
    pub fn save(&self, stage: Stage) -> Result<Option<Saved>> {
        let search = SavedSearch {
            done: self.done.clone(),
            underway: self.underway.clone(),
            stage,
            annealed: self.annealed,
            best: Tours::new([&self.order]),
            length: self.length,
        };
        Saved::new(&search).map(Some)
    }

    /// Takes up a saved search, and returns the stage that it had reached.
    pub fn restore(&mut self, saved: SavedSearch) -> Result<Stage> {
        let problem = &self.reduction.problem;
        self.order = saved.best.orders(problem)?.swap_remove(0);
        self.cost = problem.tour_cost(&self.order);
        self.length = saved.length;
        self.done = saved.done;
        self.underway = saved.underway;
        self.annealed = saved.annealed;
        Ok(saved.stage)
    }

    /// Keeps the tour if it is the shortest yet, and returns its cost.
    pub fn offer(&mut self, order: &[u32]) -> i64 {
        let cost = self.reduction.problem.tour_cost(order);
        if cost < self.cost {
            self.order = order.into();
            self.cost = cost;
            self.measure();
        }
        cost
    }

    /// Takes a tour that is known to cost `gain` less, without going over all of it.
    pub fn improve(&mut self, order: Vec<u32>, gain: i64) {
        self.order = order;
        self.length = self.length_at((self.cost - gain) as f64);
        self.cost -= gain;
        // Costs are rounded, so only the instance can confirm that the target is reached.
        if self.has_reached_target() {
            self.measure();
        }
    }

    fn measure(&mut self) {
        let open = self.reduction.ends.open;
        self.length = self.instance.length(&self.cities(), open);
    }

    /// The cities along the best tour.
    pub fn cities(&self) -> Vec<usize> {
        self.reduction.cities(&self.order)
    }

    /// The length, in the user's units, that a cost stands for.
    pub fn length_at(&self, cost: f64) -> f64 {
        self.length + (cost - self.cost as f64) / self.reduction.problem.unit
    }

    pub fn has_reached_target(&self) -> bool {
        self.target.is_some_and(|target| self.length <= target)
    }

    /// Whether annealing is to go on.
    pub fn flow(&self) -> Flow {
        if self.has_reached_target() {
            Flow::TargetReached
        } else {
            Flow::Continue
        }
    }

    /// Adds a row to the trace. The mean length is NaN where there is none.
    pub fn trace(&self, moment: Moment, mean_length: f64) -> Result<()> {
        if !self.tracer.is_wanted() {
            return Ok(());
        }
        let [sweep, temperature, generation] = match moment {
            Moment::Annealing { sweep, temperature } => [sweep as f64, temperature, f64::NAN],
            Moment::Merging { generation } => [f64::NAN, f64::NAN, generation as f64],
        };
        self.tracer.push(&[
            self.control.seconds(),
            self.step().into(),
            sweep,
            temperature,
            generation,
            self.length,
            mean_length,
        ])
    }
}
