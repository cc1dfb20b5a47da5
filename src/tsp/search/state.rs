//! How far a search has come, in the form that a checkpoint holds.

use crate::run::{Cursor, Deadline};
use crate::tsp::merge::SavedPopulation;
use crate::tsp::step::Step;
use crate::tsp::tours::Tours;
use serde::{Deserialize, Serialize};

/// The whole state of a search.
#[derive(Serialize, Deserialize)]
pub(in crate::tsp) struct SavedSearch {
    pub done: Vec<Done>,
    pub underway: Option<Underway>,
    pub stage: Stage,
    pub annealed: Throughput,
    pub best: Tours,
    /// The best tour's length, by the instance's own rule.
    pub length: f64,
}

/// What a step came to.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::tsp) struct Done {
    /// The step as it was really run.
    pub step: Step,
    pub seconds: f64,
    /// False if it ended before it had visited all its windows.
    pub is_whole: bool,
    /// The cost of the best tour before it.
    pub cost_before: i64,
    /// The least cost that it reached without that tour's help.
    pub own_cost: i64,
}

/// A step that has begun.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::tsp) struct Underway {
    pub step: Step,
    pub deadlines: Deadlines,
    /// When it began, in seconds on the job's clock.
    pub started: f64,
    /// The cost of the best tour before it.
    pub cost_before: i64,
}

/// When a step must end. With no deadline, it runs exactly as written.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::tsp) struct Deadlines {
    pub annealing: Option<Deadline>,
    /// Whether the annealing is to last until its deadline, however many sweeps that takes.
    pub fills: bool,
    pub step: Option<Deadline>,
}

/// Where within its step a search stands.
#[derive(Serialize, Deserialize)]
pub(in crate::tsp) enum Stage {
    Start,
    /// The sweeps so far, and each chain's tour or, for pieces, the one tour that is to be cut.
    Annealing(Cursor, Tours),
    Merging(SavedPopulation),
    /// The number of windows visited.
    Windows(usize),
}

/// The proposals that chains have consumed, and the time that those took.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(in crate::tsp) struct Throughput {
    pub proposals: f64,
    pub seconds: f64,
}

impl Throughput {
    pub fn add(&mut self, more: Self) {
        self.proposals += more.proposals;
        self.seconds += more.seconds;
    }

    pub fn per_second(self) -> f64 {
        if self.seconds > 0.0 {
            self.proposals / self.seconds
        } else {
            0.0
        }
    }
}

impl Underway {
    /// Makes the step end by the deadline of a resumed job, which may have another time limit. The
    /// annealing keeps its share of the step's time.
    pub fn move_deadline(&mut self, deadline: Deadline) {
        let deadlines = &mut self.deadlines;
        if let Some(old) = deadlines.step
            && let Some(annealing) = &mut deadlines.annealing
        {
            let share = if *annealing < old {
                (annealing.seconds - self.started) / (old.seconds - self.started)
            } else {
                1.0
            };
            let moved = self.started + share * (deadline.seconds - self.started);
            annealing.seconds = moved.min(deadline.seconds);
        }
        deadlines.step = Some(deadline);
    }
}
