//! A pass over the map's windows, which gives each in turn a round of its own.

use super::annealing::{anneal, brief_sweeps, default_schedule};
use super::independent::{Independent, Roster};
use super::record::{Moment, Record};
use super::state::{Deadlines, Stage};
use super::window::{Window, tile};
use crate::random::HostRng;
use crate::run::{Cursor, Deadline, Ending, Session, Status, Task, Work};
use crate::tsp::anneal::{Environment, Space};
use crate::tsp::merge::Population;
use crate::tsp::problem::Problem;
use crate::{Annealing, Result, Saved, Stop};
use rand::RngExt;
use std::sync::Arc;

/// The size of a pass, as its step gives it.
pub(super) struct Pass {
    /// The most nodes in a window.
    pub max_nodes: usize,
    /// The tours to anneal and merge in each window.
    pub chains: u32,
    /// The most windows to visit.
    pub max_windows: usize,
    pub deadline: Option<Deadline>,
}

/// The place of a window on the map.
struct Tile {
    nodes: Vec<u32>,
    /// The seed of the window's round.
    seed: u64,
}

pub(super) struct Refining<'a, 'r> {
    /// The session of the windows' rounds, which are too brief to show their progress.
    session: Session<'a>,
    problem: &'a Problem,
    record: &'a mut Record<'r>,
    pass: Pass,
    tiles: Vec<Tile>,
    /// The number of windows that have been solved.
    pub visited: usize,
}

impl<'a, 'r> Refining<'a, 'r> {
    /// `rng` decides how the map is cut, and seeds each window.
    pub fn new(
        session: &Session<'a>,
        problem: &'a Problem,
        record: &'a mut Record<'r>,
        pass: Pass,
        rng: &mut HostRng,
    ) -> Self {
        let tiles = tile(problem, pass.max_nodes, rng)
            .into_iter()
            .map(|nodes| Tile {
                nodes,
                seed: rng.random(),
            })
            .collect();
        Self {
            session: session.quiet(),
            problem,
            record,
            pass,
            tiles,
            visited: 0,
        }
    }

    /// Whether every window of the map has been solved.
    pub fn is_whole(&self) -> bool {
        self.visited >= self.tiles.len()
    }

    fn status(&self) -> Status {
        if self.record.has_reached_target() {
            Status::TargetReached
        } else if self.is_whole() || self.visited >= self.pass.max_windows {
            Status::Done
        } else {
            Status::Working
        }
    }

    /// Solves the next window. One that is cut short leaves no mark, so that the count of windows
    /// is all that a plan needs.
    fn visit(&mut self) -> Result<Ending> {
        let tile = &self.tiles[self.visited];
        let window = Window::new(self.problem, &self.record.order, &tile.nodes);
        let order = match self.solve(&window, tile.seed)? {
            Attempt::Solved(order) => order,
            Attempt::CutShort(ending) => return Ok(ending),
        };
        let gain = window.problem.tour_cost(&window.order) - window.problem.tour_cost(&order);
        if gain > 0 {
            let spliced = window.splice(&self.record.order, &order);
            self.record.improve(spliced, gain);
        }
        self.visited += 1;
        let moment = Moment::Merging {
            generation: self.visited as u64,
        };
        self.record.trace(moment, f64::NAN)?;
        Ok(Ending::Done)
    }

    /// Anneals and merges a window's tours. That is on the CPU, since so few could not fill a GPU.
    fn solve(&mut self, window: &Window, seed: u64) -> Result<Attempt> {
        let problem = &window.problem;
        let environment = Environment {
            engine: self.session.engine,
            gpu: None,
            seed,
        };
        let roster = Roster {
            numbers: 0..self.pass.chains,
            round: 0,
            starts: &[],
        };
        let space = Arc::new(Space::whole(problem));
        let mut chains = Independent::new(&environment, problem, space, &roster)?;
        let annealing = Annealing::new(brief_sweeps(problem), default_schedule(problem)?);
        let deadlines = Deadlines {
            annealing: self.pass.deadline,
            ..Deadlines::default()
        };
        let from = Cursor::default();
        let annealed = anneal(&self.session, &mut chains, &annealing, deadlines, from)?;
        self.record.annealed.add(annealed.throughput);
        if annealed.stop == Stop::Interrupted {
            return Ok(Attempt::CutShort(Ending::Interrupted));
        }
        let was_hurried = annealed.as_run != annealing;
        if was_hurried {
            return Ok(Attempt::CutShort(Ending::OutOfTime));
        }

        let orders = chains.shortest(self.pass.chains as usize)?;
        let incumbent = Some(window.order.clone());
        let mut merging = WindowMerging {
            population: Population::new(problem, orders, seed, 0, incumbent),
        };
        Ok(match self.session.run(&mut merging, self.pass.deadline)? {
            Ending::Done => Attempt::Solved(merging.population.best_order().into()),
            ending => Attempt::CutShort(ending),
        })
    }
}

impl Task for Refining<'_, '_> {
    fn step(&mut self) -> Result<Status> {
        // An interrupted window has saved nothing. The pass stays at work, so the loop saves it.
        if self.status() == Status::Working && self.visit()? == Ending::OutOfTime {
            return Ok(Status::Done);
        }
        Ok(self.status())
    }

    fn work(&self) -> Option<Work> {
        let visited = self.visited as f64;
        Some(Work {
            phase: "refining",
            unit: "windows",
            done: visited,
            fraction: (visited / self.tiles.len() as f64).min(1.0),
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        self.record.save(Stage::Windows(self.visited))
    }
}

/// What a window's round came to.
enum Attempt {
    /// The best way through the window.
    Solved(Vec<u32>),
    CutShort(Ending),
}

/// Merges a window's tours until they stall.
struct WindowMerging<'a> {
    population: Population<'a>,
}

impl Task for WindowMerging<'_> {
    fn step(&mut self) -> Result<Status> {
        self.population.breed();
        Ok(if self.population.has_stalled() {
            Status::Done
        } else {
            Status::Working
        })
    }
}
