//! Independent chains, each a whole tour.

use super::{Annealer, MAX_BATCH_SWEEPS, Space, Workshop};
use crate::random::{self, Purpose};
use crate::run::{Batch, Chains, Cursor, Flow, thinning_pause};
use crate::tsp::greedy::greedy_tour;
use crate::tsp::problem::Problem;
use crate::tsp::progress::{Stage, Tours};
use crate::tsp::record::{Moment, Record};
use crate::{Control, Device, Result, memory};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Annealing seldom changes which clusters a tour joins, so chains must differ in that from the start.
/// They take these levels of noise in turn.
const START_NOISE: [f32; 4] = [0.5, 1.0, 0.5, 3.0];
/// A chain, and its copies on the way to a device and back.
const BYTES_PER_NODE: u128 = 32;

pub(in crate::tsp) struct Independent<'a, 'r> {
    annealer: Annealer<'a>,
    proposals_per_sweep: usize,
    /// Is shown the shortest chain now and then.
    pub record: Option<&'a mut Record<'r>>,
}

impl<'a> Independent<'a, '_> {
    /// Chains with these numbers in one round of the search. They take the tours of `starts` in turn
    /// or, given none, each a greedy tour of its own.
    pub fn new(
        workshop: &Workshop,
        (problem, space): (&Problem, Arc<Space<'a>>),
        (chains, round): (Range<u32>, u32),
        starts: &[Vec<u32>],
    ) -> Result<Self> {
        let proposals_per_sweep = chains.len() * problem.nodes;
        memory::reserve(BYTES_PER_NODE * proposals_per_sweep as u128, "the tours")?;
        let chain = |number: u32| {
            let mut rng = random::host_rng(
                random::key(workshop.seed, 0),
                [number, round, 0],
                Purpose::TourStart,
            );
            let start = starts
                .get((number - chains.start) as usize % starts.len().max(1))
                .cloned();
            let order = start.unwrap_or_else(|| {
                greedy_tour(problem, START_NOISE[number as usize % 4], &mut rng)
            });
            space.chain([number, round], 0, &order, |a, b| problem.is_fixed(a, b))
        };
        let chains = chains.clone().into_par_iter().map(chain).collect();
        Ok(Self {
            annealer: Annealer::new(workshop, space, chains)?,
            proposals_per_sweep,
            record: None,
        })
    }

    pub fn device(&self) -> &Device {
        &self.annealer.device
    }

    /// The tours of the shortest chains, the shortest first.
    pub fn shortest(&self, count: usize) -> Result<Vec<Vec<u32>>> {
        let lengths = self.annealer.backend.lengths();
        let mut ranking: Vec<usize> = (0..lengths.len()).collect();
        ranking.sort_by_key(|&chain| lengths[chain]);
        ranking.truncate(count);
        self.annealer.backend.orders(&ranking)
    }
}

impl Chains for Independent<'_, '_> {
    fn work(&self) -> (&'static str, f64) {
        ("proposals", self.proposals_per_sweep as f64)
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_SWEEPS as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        if self.record.is_some() {
            thinning_pause(done, 20)
        } else {
            u64::MAX
        }
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.annealer.advance(batch)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let (lengths, shortest) = (self.annealer.backend.lengths(), self.shortest(1)?);
        let Some(record) = &mut self.record else {
            return Ok(Flow::Continue);
        };
        let least = lengths.iter().min().unwrap_or(&0);
        let excess = lengths
            .iter()
            .map(|length| (length - least) as f64)
            .sum::<f64>()
            / lengths.len() as f64;
        let cost = record.offer(&shortest[0]);
        let mean = record.length_at(cost as f64) + excess / self.annealer.unit;
        record.note(
            Moment::Annealing {
                sweep: done,
                temperature: self.annealer.temperature,
            },
            mean,
        )
    }

    fn save(&mut self, cursor: Cursor, _: &Control) -> Result<()> {
        let orders = self
            .annealer
            .backend
            .orders(&Vec::from_iter(0..self.annealer.backend.lengths().len()))?;
        self.record.as_mut().map_or(Ok(()), |record| {
            record.save(Stage::Annealing(cursor, Tours::new(&orders)))
        })
    }
}
