//! One long tour, annealed as disjoint pieces whose ends stay put.
//!
//! Each piece is a chain of its own, closed by a fixed edge, so no reversal is longer than half a
//! piece. The tour is cut anew every so often, which frees the ends.

use super::record::{Moment, Record};
use super::state::Stage;
use crate::random::{self, Purpose};
use crate::run::{Batch, Chains, Cursor, Flow};
use crate::tsp::anneal::{Annealer, Chain, Environment, MAX_BATCH_SWEEPS, NeighbourList, Space};
use crate::tsp::order::fill_positions;
use crate::tsp::problem::{NEIGHBOURS, Problem};
use crate::tsp::tours::Tours;
use crate::{Device, Result, Saved};
use rand::RngExt;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The most nodes in one space, whose neighbour lists then fit in any adapter's binding.
const MAX_SPACE_NODES: usize = 1 << 20;

/// A range of positions in the tour. Its chain numbers the cities from the first of them.
type Piece = Range<usize>;

/// How a tour is cut into pieces.
pub(super) struct Cutting {
    /// The most nodes in a piece.
    pub max_nodes: usize,
    /// The sweeps between two cuts.
    pub every: u64,
    /// With the step's number, this addresses the random numbers of the cuts.
    pub first_chain: u32,
}

pub(super) struct Pieces<'a, 'r> {
    environment: &'a Environment<'a>,
    problem: &'a Problem,
    record: &'a mut Record<'r>,
    cutting: Cutting,
    /// The tour as it was when it was last cut or joined.
    order: Vec<u32>,
    /// The pieces keep their positions, and each cut rotates the tour under them.
    pieces: Vec<Piece>,
    /// How far the latest cut rotated the tour to the left.
    rotation: usize,
    /// An annealer for each group of pieces. There are none between a pause and the next batch.
    annealers: Vec<Annealer<'a>>,
    pub device: Device,
}

impl<'a, 'r> Pieces<'a, 'r> {
    /// Starts from the tour `order`.
    pub fn new(
        environment: &'a Environment<'a>,
        problem: &'a Problem,
        record: &'a mut Record<'r>,
        order: Vec<u32>,
        cutting: Cutting,
    ) -> Self {
        let count = problem.nodes.div_ceil(cutting.max_nodes);
        let start_of = |piece: usize| piece * problem.nodes / count;
        let pieces = (0..count)
            .map(|piece| start_of(piece)..start_of(piece + 1))
            .collect();
        Self {
            environment,
            problem,
            record,
            cutting,
            order,
            pieces,
            rotation: 0,
            annealers: Vec::new(),
            device: environment.engine.cpu(),
        }
    }

    /// Runs of consecutive pieces, each of which fits in one space.
    fn groups(&self) -> impl Iterator<Item = &[Piece]> {
        // The pieces differ in length by at most one.
        let longest = self.pieces[0].len() + 1;
        self.pieces.chunks(MAX_SPACE_NODES / longest)
    }

    /// Rotates the tour at random, and makes a chain of each piece.
    fn cut(&mut self, sweep: u64) -> Result<()> {
        let key = random::key(self.environment.seed, sweep);
        let address = [self.cutting.first_chain, self.record.step(), 0];
        let mut rng = random::host_rng(key, address, Purpose::TourPieces);
        self.rotation = rng.random_range(0..self.problem.nodes as u32) as usize;
        self.order.rotate_left(self.rotation);
        let mut positions = vec![0; self.order.len()];
        fill_positions(&self.order, &mut positions);

        // Each cut draws its own streams, which a piece's start then tells apart.
        let stream = rng.random();
        self.annealers = self
            .groups()
            .map(|group| self.annealer_for(group, &positions, stream))
            .collect::<Result<_>>()?;
        self.device = self.annealers[0].device.clone();
        Ok(())
    }

    fn annealer_for(
        &self,
        group: &[Piece],
        positions: &[u32],
        stream: u32,
    ) -> Result<Annealer<'a>> {
        let start = group[0].start;
        let end = group[group.len() - 1].end;
        let lists = (start..end).into_par_iter().map(|position| {
            let piece = &group[group.partition_point(|piece| piece.end <= position)];
            NeighbourList {
                first_city: piece.start - start,
                cities: self.neighbours_within(piece, position, positions),
            }
        });
        let space = Space::part(self.problem, &self.order[start..end], lists);

        let chains = group
            .par_iter()
            .map(|piece| {
                let id = [piece.start as u32, stream];
                let nodes = &self.order[piece.clone()];
                let order: Vec<u32> = (0..nodes.len() as u32).collect();
                let is_fixed = |from: u32, to: u32| {
                    let closes_the_piece = to == 0;
                    closes_the_piece
                        || self
                            .problem
                            .is_fixed(nodes[from as usize], nodes[to as usize])
                };
                Chain::new(&space, id, piece.start - start, &order, is_fixed)
            })
            .collect();
        Annealer::new(self.environment, Arc::new(space), chains)
    }

    /// The neighbour list of the city at `position`: those of its candidates that are in its piece.
    fn neighbours_within(
        &self,
        piece: &Piece,
        position: usize,
        positions: &[u32],
    ) -> [u32; NEIGHBOURS] {
        // A city with no such candidate gets the next city, to which it is joined already.
        let next_city = (position - piece.start + 1) % piece.len();
        let mut neighbours = [next_city as u32; NEIGHBOURS];
        let mut found = 0;
        for candidate in &self.problem.candidates[self.order[position] as usize] {
            let candidate_position = positions[candidate.node as usize] as usize;
            if found < NEIGHBOURS && piece.contains(&candidate_position) {
                neighbours[found] = (candidate_position - piece.start) as u32;
                found += 1;
            }
        }
        // A short list repeats.
        if found > 0 {
            for slot in found..NEIGHBOURS {
                neighbours[slot] = neighbours[slot - found];
            }
        }
        neighbours
    }

    /// Puts the annealed pieces back together.
    fn join(&mut self) -> Result<()> {
        let mut joined = Vec::with_capacity(self.order.len());
        for (annealer, group) in self.annealers.iter().zip(self.groups()) {
            for (mut ring, piece) in annealer.orders()?.into_iter().zip(group) {
                open_ring(&mut ring);
                let nodes = &self.order[piece.clone()];
                joined.extend(ring.into_iter().map(|city| nodes[city as usize]));
            }
        }
        self.order = joined;
        self.rotation = 0;
        Ok(())
    }
}

/// Arranges a piece's ring as the path from its first city to its last. A fixed edge joins the two.
fn open_ring(ring: &mut [u32]) {
    let start = ring.iter().position(|&city| city == 0).unwrap_or(0);
    ring.rotate_left(start);
    let last_city = ring.len() - 1;
    if ring[1] as usize == last_city {
        ring[1..].reverse();
    }
}

impl Chains for Pieces<'_, '_> {
    fn unit(&self) -> &'static str {
        "proposals"
    }

    fn work_per_sweep(&self) -> f64 {
        self.order.len() as f64
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_SWEEPS as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        (done / self.cutting.every + 1).saturating_mul(self.cutting.every)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        if self.annealers.is_empty() {
            self.cut(batch.first)?;
        }
        for annealer in &mut self.annealers {
            annealer.advance(batch)?;
        }
        Ok(())
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        let Some(annealer) = self.annealers.first() else {
            return Ok(self.record.flow());
        };
        let moment = Moment::Annealing {
            sweep: done,
            temperature: annealer.temperature,
        };
        self.join()?;
        self.annealers.clear();
        let cost = self.record.offer(&self.order);
        let length = self.record.length_at(cost as f64);
        self.record.trace(moment, length)?;
        Ok(self.record.flow())
    }

    /// Saves the search as it stood before the latest cut.
    fn save(&mut self, mut cursor: Cursor) -> Result<Option<Saved>> {
        let mut order = self.order.clone();
        order.rotate_right(self.rotation);
        cursor.done -= cursor.done % self.cutting.every;
        let stage = Stage::Annealing(cursor, Tours::new([&order]));
        self.record.save(stage)
    }
}
