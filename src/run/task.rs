//! Work that is done a step at a time, so that it can be timed, watched, interrupted and saved.

use super::encoding::Saved;
use crate::error::Result;
use serde::{Deserialize, Serialize};

/// Anything that [`Session::run`](super::Session::run) steps.
///
/// A step may itself run tasks, as a search runs one annealing after another. The innermost task then saves the
/// whole job.
pub(crate) trait Task {
    /// Does a piece of work, which should take some tens of milliseconds or else run tasks of its own.
    fn step(&mut self) -> Result<Status>;

    /// How far it has come. A task whose steps report their own progress has none.
    fn work(&self) -> Option<Work> {
        None
    }

    /// The state of the whole job between two steps. A task that is done again on resuming has none.
    fn save(&mut self) -> Result<Option<Saved>> {
        Ok(None)
    }
}

/// Where a task stands after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Working,
    Done,
    TargetReached,
    /// A task within the step was interrupted. That one has saved what could be saved, so this one must not.
    Interrupted,
}

/// The work that a task has done.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    /// What the task is doing, in a word.
    pub phase: &'static str,
    /// The unit of work, in the plural.
    pub unit: &'static str,
    /// The units done so far.
    pub done: f64,
    /// The part of the task that is done, from 0 to 1.
    pub fraction: f64,
}

/// Why the loop stopped stepping a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Done,
    TargetReached,
    /// Another step would not have ended before the deadline.
    OutOfTime,
    Interrupted,
}

impl Ending {
    /// How a report tells of it.
    pub fn stop(self) -> Stop {
        match self {
            Self::Done | Self::OutOfTime => Stop::Done,
            Self::TargetReached => Stop::Target,
            Self::Interrupted => Stop::Interrupted,
        }
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// It ran its course, which a time limit may have set.
    Done,
    /// It reached its target.
    Target,
    /// It was interrupted. The results are those so far.
    Interrupted,
}
