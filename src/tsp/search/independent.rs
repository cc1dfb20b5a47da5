//! The annealing of a round: independent chains, each a whole tour.

use super::record::{Moment, Record};
use super::state::Stage;
use crate::random::{self, Purpose};
use crate::run::{Batch, Chains, Cursor, Flow, thinning_pause};
use crate::tsp::anneal::{Annealer, Chain, Environment, MAX_BATCH_SWEEPS, Space};
use crate::tsp::construction::greedy::greedy_tour;
use crate::tsp::problem::Problem;
use crate::tsp::tours::Tours;
use crate::{Device, Result, Saved, memory};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The chains' greedy tours cycle through these levels of noise. Annealing seldom changes which
/// clusters a tour joins, so chains must differ in that from the start.
const START_NOISE: [f32; 4] = [0.5, 1.0, 0.5, 3.0];
/// Memory for each node of a chain, with its copies on the way to a device and back.
const BYTES_PER_NODE: u128 = 32;
/// The fewest sweeps between two measurements.
const MIN_SWEEPS_BETWEEN_PAUSES: u64 = 20;

/// Which chains to anneal, and from where.
pub(super) struct Roster<'a> {
    /// The chains' numbers. With the round's, they address the chains' random numbers.
    pub numbers: Range<u32>,
    pub round: u32,
    /// The chains cycle through these tours. If there are none, each builds a greedy one.
    pub starts: &'a [Vec<u32>],
}

impl Roster<'_> {
    fn start_of(&self, number: u32, problem: &Problem, seed: u64) -> Vec<u32> {
        if !self.starts.is_empty() {
            let index = (number - self.numbers.start) as usize;
            return self.starts[index % self.starts.len()].clone();
        }
        let address = [number, self.round, 0];
        let mut rng = random::host_rng(random::key(seed, 0), address, Purpose::TourStart);
        let noise = START_NOISE[number as usize % START_NOISE.len()];
        greedy_tour(problem, noise, &mut rng)
    }
}

pub(super) struct Independent<'a, 'r> {
    annealer: Annealer<'a>,
    proposals_per_sweep: usize,
    /// The record that is offered the shortest chain at each pause. With none, there are no pauses.
    pub record: Option<&'a mut Record<'r>>,
}

impl<'a> Independent<'a, '_> {
    pub fn new(
        environment: &Environment,
        problem: &Problem,
        space: Arc<Space<'a>>,
        roster: &Roster,
    ) -> Result<Self> {
        let proposals_per_sweep = roster.numbers.len() * problem.nodes;
        memory::ensure_fits(BYTES_PER_NODE * proposals_per_sweep as u128, "the tours")?;
        let numbers = roster.numbers.clone().into_par_iter();
        let chains = numbers
            .map(|number| {
                let id = [number, roster.round];
                let order = roster.start_of(number, problem, environment.seed);
                Chain::new(&space, id, 0, &order, |a, b| problem.is_fixed(a, b))
            })
            .collect();
        Ok(Self {
            annealer: Annealer::new(environment, space, chains)?,
            proposals_per_sweep,
            record: None,
        })
    }

    pub fn device(&self) -> &Device {
        &self.annealer.device
    }

    /// The tours of the `count` shortest chains, the shortest first.
    pub fn shortest(&self, count: usize) -> Result<Vec<Vec<u32>>> {
        self.annealer.shortest(count)
    }
}

impl Chains for Independent<'_, '_> {
    fn unit(&self) -> &'static str {
        "proposals"
    }

    fn work_per_sweep(&self) -> f64 {
        self.proposals_per_sweep as f64
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_SWEEPS as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        if self.record.is_some() {
            thinning_pause(done, MIN_SWEEPS_BETWEEN_PAUSES)
        } else {
            u64::MAX
        }
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.annealer.advance(batch)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let Some(record) = &mut self.record else {
            return Ok(Flow::Continue);
        };
        let shortest = self.annealer.shortest(1)?;
        let least_cost = record.offer(&shortest[0]);
        // Only the shortest chain is read back, so the mean is reckoned from its length.
        let excess = mean_excess(&self.annealer.lengths()) / self.annealer.unit;
        let mean_length = record.length_at(least_cost as f64) + excess;
        let moment = Moment::Annealing {
            sweep: done,
            temperature: self.annealer.temperature,
        };
        record.trace(moment, mean_length)?;
        Ok(record.flow())
    }

    fn save(&mut self, cursor: Cursor) -> Result<Option<Saved>> {
        let Some(record) = &self.record else {
            return Ok(None);
        };
        let tours = Tours::new(&self.annealer.orders()?);
        record.save(Stage::Annealing(cursor, tours))
    }
}

/// How far the mean of these lengths lies above the least of them.
fn mean_excess(lengths: &[u64]) -> f64 {
    let least = lengths.iter().min().unwrap_or(&0);
    let total: f64 = lengths.iter().map(|length| (length - least) as f64).sum();
    total / lengths.len() as f64
}
