//! What both backends run: moves as lists of steps, and the numbers of the chains that they act on.

mod grid;
mod moves;
mod routines;
mod schedule;

pub(crate) use grid::{Grid, LANES};
pub(super) use moves::MAX_TRIES;
pub(crate) use moves::{Move, MoveRequest, Pass};
pub(crate) use routines::Program;
pub(super) use routines::Routine;
pub(super) use schedule::Step;
