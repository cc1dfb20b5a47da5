//! One long tour, annealed as disjoint pieces whose ends stay put.
//!
//! Each piece is a chain of its own, closed by a fixed edge, so no reversal is longer than half a
//! piece. The tour is cut anew every so often, which frees the ends.

use super::{Annealer, MAX_BATCH_SWEEPS, Space, Workshop};
use crate::random::{self, Purpose};
use crate::run::{Batch, Chains, Cursor, Flow};
use crate::tsp::problem::{AIMED, Problem};
use crate::tsp::progress::{Stage, Tours};
use crate::tsp::record::{Moment, Record};
use crate::{Control, Device, Result};
use rand::RngExt;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Nodes in one space, whose aims then fit in any adapter's binding.
const SPACE_NODES: usize = 1 << 20;

pub(in crate::tsp) struct Pieces<'a, 'r> {
    workshop: &'a Workshop<'a>,
    problem: &'a Problem,
    record: &'a mut Record<'r>,
    /// With the step's number, this addresses the random numbers.
    first_chain: u32,
    /// The tour as it was cut. Pieces are ranges of it.
    order: Vec<u32>,
    pieces: Vec<Range<usize>>,
    cut_every: u64,
    /// How far the cut rotated the tour.
    turned: usize,
    /// For consecutive pieces. There are none between a pause and the next batch.
    annealers: Vec<Annealer<'a>>,
    pub device: Device,
}

impl<'a, 'r> Pieces<'a, 'r> {
    /// Starts from the tour `order`, in pieces of at most `nodes`.
    pub fn new(
        workshop: &'a Workshop<'a>,
        problem: &'a Problem,
        record: &'a mut Record<'r>,
        (first_chain, order): (u32, Vec<u32>),
        (nodes, cut_every): (usize, u64),
    ) -> Self {
        let count = problem.nodes.div_ceil(nodes);
        let pieces = (0..count)
            .map(|piece| piece * problem.nodes / count..(piece + 1) * problem.nodes / count)
            .collect();
        let device = workshop.engine.cpu();
        Self {
            workshop,
            problem,
            record,
            first_chain,
            order,
            pieces,
            cut_every,
            turned: 0,
            annealers: Vec::new(),
            device,
        }
    }

    fn groups(&self) -> std::slice::Chunks<'_, Range<usize>> {
        self.pieces.chunks(SPACE_NODES / (self.pieces[0].len() + 1))
    }

    fn cut(&mut self, sweep: u64) -> Result<()> {
        let place = [self.first_chain, self.record.step(), 0];
        let mut rng = random::host_rng(
            random::key(self.workshop.seed, sweep),
            place,
            Purpose::TourPieces,
        );
        self.turned = rng.random_range(0..self.problem.nodes as u32) as usize;
        self.order.rotate_left(self.turned);
        let mut position = vec![0; self.order.len()];
        self.order
            .iter()
            .zip(0..)
            .for_each(|(&node, place)| position[node as usize] = place);
        // Each cut draws its own streams, which a piece's start then tells apart.
        let stream = rng.random();
        self.annealers = self
            .groups()
            .map(|group| self.annealer(group, &position, stream))
            .collect::<Result<_>>()?;
        self.device = self.annealers[0].device.clone();
        Ok(())
    }

    fn annealer(
        &self,
        pieces: &[Range<usize>],
        position: &[u32],
        stream: u32,
    ) -> Result<Annealer<'a>> {
        let (problem, order) = (self.problem, &self.order);
        let span = pieces[0].start..pieces[pieces.len() - 1].end;
        let mut space = Space::of_points(problem, &order[span.clone()]);
        space.aim(span.clone().into_par_iter().map(|place| {
            let piece = &pieces[pieces.partition_point(|piece| piece.end <= place)];
            // Aims outside the piece give way to repeats of those inside or, at worst, to a move that changes nothing.
            let (mut inside, mut count) =
                ([((place - piece.start + 1) % piece.len()) as u32; AIMED], 0);
            for candidate in &problem.candidates[order[place] as usize] {
                let other = position[candidate.node as usize] as usize;
                if count < AIMED && piece.contains(&other) {
                    (inside[count], count) = ((other - piece.start) as u32, count + 1);
                }
            }
            (count.max(1)..AIMED).for_each(|slot| inside[slot] = inside[slot - count.max(1)]);
            (piece.start - span.start, inside)
        }));
        let chain = |piece: &Range<usize>| {
            let is_fixed = |a: u32, b: u32| {
                b == 0
                    || problem.is_fixed(
                        order[piece.start + a as usize],
                        order[piece.start + b as usize],
                    )
            };
            space.chain(
                [piece.start as u32, stream],
                piece.start - span.start,
                &Vec::from_iter(0..piece.len() as u32),
                is_fixed,
            )
        };
        let chains = pieces.par_iter().map(chain).collect();
        Annealer::new(self.workshop, Arc::new(space), chains)
    }

    /// Puts the annealed pieces back together.
    fn join(&mut self) -> Result<()> {
        let mut joined = Vec::with_capacity(self.order.len());
        for (annealer, pieces) in self.annealers.iter().zip(self.groups()) {
            for (mut ring, piece) in annealer
                .backend
                .orders(&Vec::from_iter(0..pieces.len()))?
                .into_iter()
                .zip(pieces)
            {
                let first = ring.iter().position(|&city| city == 0).unwrap_or(0);
                ring.rotate_left(first);
                if ring[1] as usize == piece.len() - 1 {
                    ring[1..].reverse();
                }
                joined.extend(
                    ring.into_iter()
                        .map(|city| self.order[piece.start + city as usize]),
                );
            }
        }
        (self.order, self.turned) = (joined, 0);
        Ok(())
    }
}

impl Chains for Pieces<'_, '_> {
    fn work(&self) -> (&'static str, f64) {
        ("proposals", self.order.len() as f64)
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_SWEEPS as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        (done / self.cut_every + 1).saturating_mul(self.cut_every)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        if self.annealers.is_empty() {
            self.cut(batch.first)?;
        }
        self.annealers
            .iter_mut()
            .try_for_each(|annealer| annealer.advance(batch))
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let Some(temperature) = self.annealers.first().map(|annealer| annealer.temperature) else {
            return Ok(self.record.flow());
        };
        self.join()?;
        self.annealers.clear();
        let cost = self.record.offer(&self.order);
        self.record.note(
            Moment::Annealing {
                sweep: done,
                temperature,
            },
            self.record.length_at(cost as f64),
        )
    }

    /// Saves the search as it stood before the latest cut.
    fn save(&mut self, mut cursor: Cursor, _: &Control) -> Result<()> {
        let mut order = self.order.clone();
        order.rotate_right(self.turned);
        cursor.done -= cursor.done % self.cut_every;
        self.record
            .save(Stage::Annealing(cursor, Tours::new([&order])))
    }
}
