//! log Z by annealed importance sampling (Neal, 2001).

use crate::quadratic::kernel::Simulator;
use crate::{Control, Estimate, Progress, Result};
use std::time::Instant;

const CHAINS: u32 = 512;
const FIRST_STEPS: u64 = 256;
/// The path is lengthened until the weights are worth this many equal ones.
const WANTED_EFFECTIVE: f64 = 0.8 * CHAINS as f64;
/// With fewer, a few weights carry the sum, and their scatter says little about it.
const LEAST_EFFECTIVE: f64 = 0.15 * CHAINS as f64;
/// Runs from this number on are these, and not the pilot's.
const FIRST_RUN: u32 = 1 << 16;

pub(super) struct Partition<'a> {
    pub simulator: &'a Simulator<'a>,
    pub control: &'a Control,
    pub deadline: Option<Instant>,
    pub temperature: f64,
    /// Above this temperature the model is close to uniform.
    pub hottest: f64,
}

impl Partition<'_> {
    /// Reads at most about `work` edges, unless even the shortest path needs more.
    pub fn log_z(&self, mut work: f64) -> Result<Estimate> {
        let cost = |steps: u64| {
            (2.0 * self.simulator.graph.sweep_cost() + 3000.0) * f64::from(CHAINS) * steps as f64
        };
        let (mut steps, mut best) = (
            FIRST_STEPS.min((work / cost(1)) as u64).max(8),
            Estimate {
                mean: f64::NAN,
                error: None,
            },
        );
        for run in FIRST_RUN.. {
            let Some(log_weights) = self.anneal(steps, run)? else {
                break;
            };
            let greatest = log_weights
                .iter()
                .copied()
                .fold(f64::NEG_INFINITY, f64::max);
            let weights = || log_weights.iter().map(|log| libm::exp(log - greatest));
            let (sum, count) = (weights().sum::<f64>(), f64::from(CHAINS));
            let effective = sum * sum / weights().map(|weight| weight * weight).sum::<f64>();
            let mean = self.log_states() - self.simulator.graph.offset / self.temperature
                + greatest
                + libm::log(sum / count);
            let error = ((count / effective - 1.0).max(0.0) / (count - 1.0)).sqrt();
            best = Estimate {
                mean,
                error: (effective >= LEAST_EFFECTIVE).then_some(error),
            };
            (work, steps) = (work - cost(steps), 4 * steps);
            if effective >= WANTED_EFFECTIVE || cost(steps) > work {
                break;
            }
        }
        Ok(best)
    }

    /// The logarithm of the number of feasible states.
    fn log_states(&self) -> f64 {
        let graph = &self.simulator.graph;
        let grouped: usize = graph
            .one_hot
            .iter()
            .chain(&graph.permutations)
            .map(Vec::len)
            .sum();
        let groups = graph
            .one_hot
            .iter()
            .map(|group| libm::log(group.len() as f64));
        let squares = graph
            .permutations
            .iter()
            .map(|square| libm::lgamma(square.len().isqrt() as f64 + 1.0));
        groups.chain(squares).fold(
            (graph.variables() - grouped) as f64 * std::f64::consts::LN_2,
            |sum, log| sum + log,
        )
    }

    /// Each chain's log weight, or nothing if time ran out. The inverse temperature rises evenly at
    /// first, and by a constant factor once the model has begun to freeze.
    fn anneal(&self, steps: u64, run: u32) -> Result<Option<Vec<f64>>> {
        let (mut replicas, started) = (self.simulator.start(0..CHAINS, run)?, Instant::now());
        let growth = libm::log1p(self.hottest.max(self.temperature) / self.temperature);
        let coldness = |step: u64| {
            libm::expm1(growth * step as f64 / steps as f64)
                / libm::expm1(growth)
                / self.temperature
        };
        let mut log_weights = vec![0.0; CHAINS as usize];
        for step in 1..=steps {
            if self.control.is_over(self.deadline) {
                return Ok(None);
            }
            let rise = (coldness(step) - coldness(step - 1)) * self.simulator.graph.quantum;
            log_weights
                .iter_mut()
                .zip(replicas.energies()?)
                .for_each(|(log, energy)| *log -= rise * energy as f64);
            replicas.sweep(&[1.0 / coldness(step)], 1)?;
            let (fraction, rate) = (
                step as f64 / steps as f64,
                step as f64 / started.elapsed().as_secs_f64(),
            );
            self.control.report(Progress {
                phase: "estimating log Z",
                fraction,
                rate,
                unit: "sweeps",
            });
        }
        Ok(Some(log_weights))
    }
}
