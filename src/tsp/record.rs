//! The best tour so far, and the history of the search.

use super::instance::Instance;
use super::order::Tours;
use super::progress::{Done, Stage, Underway};
use super::reduction::Reduction;
use crate::files::output::{SavedTrace, Trace};
use crate::run::Flow;
use crate::{Control, Result};

pub(super) const TRACE_HEADER: [&str; 7] = [
    "seconds",
    "step",
    "sweep",
    "temperature",
    "generation",
    "best_length",
    "mean_length",
];

/// Where a step of the search stands.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    Annealing { sweep: u64, temperature: f64 },
    Merging { generation: u64 },
}

pub(super) struct Record<'a> {
    instance: &'a Instance,
    reduction: &'a Reduction,
    control: &'a Control,
    target: Option<f64>,
    pub trace: Trace<7>,
    pub done: Vec<Done>,
    pub underway: Option<Underway>,
    /// Proposals consumed, and the seconds that they took.
    pub annealed: (f64, f64),
    pub order: Vec<u32>,
    pub cost: i64,
    /// By the instance's own rule.
    length: f64,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Saved {
    done: Vec<Done>,
    underway: Option<Underway>,
    stage: Stage,
    annealed: (f64, f64),
    best: Tours,
    length: f64,
    trace: SavedTrace,
}

impl<'a> Record<'a> {
    pub fn new(
        (instance, reduction): (&'a Instance, &'a Reduction),
        control: &'a Control,
        target: Option<f64>,
        trace: Trace<7>,
        order: &[u32],
    ) -> Self {
        let mut record = Self {
            instance,
            reduction,
            control,
            target,
            trace,
            done: Vec::new(),
            underway: None,
            annealed: (0.0, 0.0),
            order: Vec::new(),
            cost: i64::MAX,
            length: 0.0,
        };
        record.offer(order);
        record
    }

    /// The number of the step that is under way, from 1.
    pub fn step(&self) -> u32 {
        self.done.len() as u32 + 1
    }

    pub fn save(&mut self, stage: Stage) -> Result<()> {
        let (done, underway, best) = (
            self.done.clone(),
            self.underway.clone(),
            Tours::new([&self.order]),
        );
        self.control.save(&Saved {
            done,
            underway,
            stage,
            annealed: self.annealed,
            best,
            length: self.length,
            trace: self.trace.save()?,
        })
    }

    /// Takes up a saved search, if there is one, and returns the step that it was in.
    pub fn restore(&mut self) -> Result<Option<(Underway, Stage)>> {
        let Some(saved) = self.control.restore::<Saved>()? else {
            return Ok(None);
        };
        self.order = saved.best.orders(self.order.len())?.swap_remove(0);
        (self.cost, self.length) = (self.reduction.problem.tour_cost(&self.order), saved.length);
        (self.done, self.annealed) = (saved.done, saved.annealed);
        self.trace.restore(saved.trace)?;
        Ok(saved.underway.map(|underway| (underway, saved.stage)))
    }

    /// Keeps the tour if it is the shortest yet, and returns its cost.
    pub fn offer(&mut self, order: &[u32]) -> i64 {
        let cost = self.reduction.problem.tour_cost(order);
        if cost < self.cost {
            (self.order, self.cost) = (order.into(), cost);
            self.measure();
        }
        cost
    }

    /// Takes a tour that is known to cost `gain` less, without going over all of it.
    pub fn improve(&mut self, order: Vec<u32>, gain: i64) {
        (self.order, self.length) = (order, self.length_at((self.cost - gain) as f64));
        self.cost -= gain;
        if self.flow() == Flow::TargetReached {
            self.measure();
        }
    }

    fn measure(&mut self) {
        self.length = self.instance.length(
            &self.reduction.cities(&self.order),
            self.reduction.ends.open,
        );
    }

    /// The length, in the user's units, that a cost stands for.
    pub fn length_at(&self, cost: f64) -> f64 {
        self.length + (cost - self.cost as f64) / self.reduction.problem.unit
    }

    pub fn flow(&self) -> Flow {
        if self.target.is_some_and(|target| self.length <= target) {
            Flow::TargetReached
        } else {
            Flow::Continue
        }
    }

    /// Adds a row to the trace. A mean that is NaN stays empty.
    pub fn note(&mut self, moment: Moment, mean_length: f64) -> Result<Flow> {
        let [sweep, temperature, generation] = match moment {
            Moment::Annealing { sweep, temperature } => [sweep as f64, temperature, f64::NAN],
            Moment::Merging { generation } => [f64::NAN, f64::NAN, generation as f64],
        };
        self.trace.push([
            self.control.seconds(),
            self.step().into(),
            sweep,
            temperature,
            generation,
            self.length,
            mean_length,
        ])?;
        Ok(self.flow())
    }
}
