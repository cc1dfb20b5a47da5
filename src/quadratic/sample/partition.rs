//! log Z by annealed importance sampling (Neal, 2001).
//!
//! Chains start uniform and are cooled along a path to the wanted temperature, gathering a weight
//! on the way. The mean weight estimates Z over the number of states. Longer paths give more even
//! weights, so ever longer ones are tried.

use super::collector::Collector;
use super::walkers::HOST_COST_PER_ENERGY;
use crate::quadratic::kernel::{Graph, Replicas, Simulator};
use crate::run::{Cursor, Status, Task, Work};
use crate::{Estimate, Result, Saved};

pub(super) const CHAINS: u32 = 512;
/// The first path has this many sweeps, if the work allows.
const FIRST_PATH_SWEEPS: u64 = 256;
/// It has this many even if the work does not allow.
const MIN_PATH_SWEEPS: u64 = 8;
/// Each path is this many times as long as the one before.
const PATH_GROWTH: u64 = 4;
/// Paths are lengthened until the weights are worth this many equal ones.
const WANTED_EFFECTIVE: f64 = 0.8 * CHAINS as f64;
/// With fewer, a few weights carry the sum, and their scatter says little about it.
const MIN_EFFECTIVE: f64 = 0.15 * CHAINS as f64;
/// The runs from this number on are paths, and so have other random numbers than any trial.
pub(super) const FIRST_PATH_RUN: u32 = 1 << 16;

/// What a path found.
#[derive(Clone, Copy)]
pub(super) struct LogZ {
    pub estimate: Estimate,
    /// The length of the path.
    pub sweeps: u64,
}

impl LogZ {
    /// What stands until a path has been followed to its end.
    pub const UNKNOWN: Self = Self {
        estimate: Estimate {
            mean: f64::NAN,
            error: None,
        },
        sweeps: 0,
    };
}

/// Which paths to follow.
#[derive(Clone, Copy)]
pub(super) enum Paths {
    /// One, of this many sweeps.
    One(u64),
    /// Ever longer ones, until the weights are even or the next would read more edges than are left.
    Lengthening { work_left: f64 },
}

/// The task that estimates log Z, at one sweep a step.
pub(super) struct Partition<'a> {
    simulator: &'a Simulator<'a>,
    /// The samples, which a checkpoint keeps. The paths are followed again on resuming.
    collector: &'a Collector<'a>,
    temperature: f64,
    /// The logarithm of the factor by which a path's steps in beta grow from its start to its end.
    growth: f64,
    paths: Paths,
    /// The length of the path that is in progress, or comes next.
    path_sweeps: u64,
    path: Option<Path<'a>>,
    /// The sweeps of all paths so far.
    total_sweeps: u64,
    /// From the last path that was followed to its end.
    pub found: LogZ,
}

/// Chains on their way down.
struct Path<'a> {
    replicas: Replicas<'a>,
    log_weights: Vec<f64>,
    /// The sweeps made so far.
    done: u64,
}

impl<'a> Partition<'a> {
    /// Above `hottest`, the model is close to uniform.
    pub fn new(
        simulator: &'a Simulator<'a>,
        collector: &'a Collector<'a>,
        temperature: f64,
        hottest: f64,
        paths: Paths,
    ) -> Self {
        let path_sweeps = match paths {
            Paths::One(sweeps) => sweeps,
            Paths::Lengthening { work_left } => {
                let affordable = (work_left / path_cost(&simulator.graph, 1)) as u64;
                affordable.clamp(MIN_PATH_SWEEPS, FIRST_PATH_SWEEPS)
            }
        };
        Self {
            simulator,
            collector,
            temperature,
            growth: libm::log1p(hottest.max(temperature) / temperature),
            paths,
            path_sweeps,
            path: None,
            total_sweeps: 0,
            found: LogZ::UNKNOWN,
        }
    }

    /// A path's random numbers follow from its length, so it is the same whether or not shorter
    /// paths came before it.
    fn start_path(&self) -> Result<Path<'a>> {
        let times_first = (self.path_sweeps / FIRST_PATH_SWEEPS).max(1);
        let run = FIRST_PATH_RUN + times_first.ilog(PATH_GROWTH);
        Ok(Path {
            replicas: self.simulator.start(0..CHAINS, run)?,
            log_weights: vec![0.0; CHAINS as usize],
            done: 0,
        })
    }

    /// The inverse temperature of a sweep, counted from 1. It rises evenly at first, and by a
    /// constant factor once the model has begun to freeze.
    fn beta(&self, sweep: u64) -> f64 {
        let exponent = self.growth * sweep as f64 / self.path_sweeps as f64;
        libm::expm1(exponent) / libm::expm1(self.growth) / self.temperature
    }

    /// Weighs the chains for the step to the next temperature, and sweeps them there.
    fn cool(&self, path: &mut Path) -> Result<()> {
        let beta = self.beta(path.done + 1);
        let rise = (beta - self.beta(path.done)) * self.simulator.graph.quantum;
        for (log_weight, energy) in path.log_weights.iter_mut().zip(path.replicas.energies()?) {
            *log_weight -= rise * energy as f64;
        }
        path.done += 1;
        path.replicas.sweep(&[1.0 / beta], 1)
    }

    /// Takes a whole path's estimate, and decides whether a longer path follows.
    fn end_path(&mut self, log_weights: &[f64]) -> Status {
        let graph = &self.simulator.graph;
        let weights = Weights::of(log_weights);
        let uniform = log_state_count(graph) - graph.offset / self.temperature;
        self.found = LogZ {
            estimate: Estimate {
                mean: uniform + weights.log_greatest + libm::log(weights.relative_mean),
                error: weights.relative_error(),
            },
            sweeps: self.path_sweeps,
        };

        let Paths::Lengthening { work_left } = &mut self.paths else {
            return Status::Done;
        };
        *work_left -= path_cost(graph, self.path_sweeps);
        let longer = PATH_GROWTH * self.path_sweeps;
        if weights.effective >= WANTED_EFFECTIVE || path_cost(graph, longer) > *work_left {
            return Status::Done;
        }
        self.path_sweeps = longer;
        Status::Working
    }
}

impl Task for Partition<'_> {
    fn step(&mut self) -> Result<Status> {
        if self.path_sweeps == 0 {
            return Ok(Status::Done);
        }
        let mut path = match self.path.take() {
            Some(path) => path,
            None => self.start_path()?,
        };
        self.cool(&mut path)?;
        self.total_sweeps += 1;
        if path.done == self.path_sweeps {
            return Ok(self.end_path(&path.log_weights));
        }
        self.path = Some(path);
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        let fraction = match &self.path {
            Some(path) => path.done as f64 / self.path_sweeps as f64,
            None => 1.0,
        };
        Some(Work {
            phase: "estimating log Z",
            unit: "sweeps",
            done: self.total_sweeps as f64,
            fraction,
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        // Sampling that ran out of time goes on from its own last checkpoint, if it is given more.
        if !self.collector.is_complete() {
            return Ok(None);
        }
        self.collector.saved(Cursor::default())
    }
}

/// The statistics of the chains' importance weights.
struct Weights {
    log_greatest: f64,
    /// The mean weight over the greatest.
    relative_mean: f64,
    /// The number of equal weights that they are worth (Kish's effective sample size).
    effective: f64,
}

impl Weights {
    fn of(log_weights: &[f64]) -> Self {
        let log_greatest = log_weights
            .iter()
            .copied()
            .fold(f64::NEG_INFINITY, f64::max);
        let relative = log_weights.iter().map(|log| libm::exp(log - log_greatest));
        let sum: f64 = relative.clone().sum();
        let sum_of_squares: f64 = relative.map(|weight| weight * weight).sum();
        Self {
            log_greatest,
            relative_mean: sum / f64::from(CHAINS),
            effective: sum * sum / sum_of_squares,
        }
    }

    /// The relative error of the mean weight, which is the error of its logarithm.
    fn relative_error(&self) -> Option<f64> {
        let count = f64::from(CHAINS);
        let error = ((count / self.effective - 1.0).max(0.0) / (count - 1.0)).sqrt();
        (self.effective >= MIN_EFFECTIVE).then_some(error)
    }
}

/// The work of a path, as a number of edges read. Measuring the energies costs a second sweep.
fn path_cost(graph: &Graph, sweeps: u64) -> f64 {
    (2.0 * graph.sweep_cost() + HOST_COST_PER_ENERGY) * f64::from(CHAINS) * sweeps as f64
}

/// The logarithm of the number of feasible states.
fn log_state_count(graph: &Graph) -> f64 {
    let groups = graph.one_hot.iter().chain(&graph.permutations);
    let grouped: usize = groups.map(Vec::len).sum();
    let mut log_count = (graph.variables() - grouped) as f64 * std::f64::consts::LN_2;
    for group in &graph.one_hot {
        log_count += libm::log(group.len() as f64);
    }
    for square in &graph.permutations {
        let side = square.len().isqrt();
        log_count += libm::lgamma(side as f64 + 1.0);
    }
    log_count
}
