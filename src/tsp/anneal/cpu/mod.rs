//! Anneals chains on the CPU, a thread to a chain and one proposal at a time. Twin of anneal.wgsl.
//!
//! A sweep makes one proposal for each city: to join it to one of its neighbours. Sweeps cycle
//! through 2-opt and Or-opt, forward and backward, so that no branch depends on a random kind.

mod moves;
mod tour;

use super::backend::{Backend, STRIP_CITIES, Sweep};
use super::chain::Chain;
use super::metric::Metric;
use super::space::Space;
use crate::random::{Purpose, threefry};
use crate::{Engine, Result};
use fearless_simd::{dispatch, prelude::*};
use moves::{Proposal, or_opt, two_opt};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use tour::{Direction, Tour};

/// A Threefry block has four words, which serve two proposals.
const BLOCKS_PER_STRIP: usize = STRIP_CITIES / 2;
/// The fewest chains whose measuring is worth a thread's while.
const MIN_TASK_CHAINS: usize = 16;

pub(super) struct CpuBackend<'a> {
    pub engine: Engine,
    pub space: Arc<Space<'a>>,
    pub chains: Vec<Chain>,
}

impl Backend for CpuBackend<'_> {
    fn advance(&mut self, sweeps: &[Sweep]) -> Result<()> {
        let level = self.engine.simd.level;
        let space = &*self.space;
        let chains = self.chains.par_iter_mut().with_max_len(1);
        chains.for_each(|chain| {
            // Each arm inlines a kernel of its own, in which the metric is a constant.
            dispatch!(level, simd => match space.metric {
                Metric::Points => anneal(simd, Metric::Points, space, chain, sweeps),
                Metric::Table => anneal(simd, Metric::Table, space, chain, sweeps),
                Metric::Directed => anneal(simd, Metric::Directed, space, chain, sweeps),
            });
        });
        Ok(())
    }

    fn lengths(&self) -> Vec<u64> {
        self.chains
            .par_iter()
            .with_min_len(MIN_TASK_CHAINS)
            .map(Chain::length)
            .collect()
    }

    fn orders(&self, chains: &[usize]) -> Result<Vec<Vec<u32>>> {
        let order_of = |&chain: &usize| self.chains[chain].order().to_vec();
        Ok(chains.iter().map(order_of).collect())
    }
}

#[inline(always)]
fn anneal<S: Simd>(simd: S, metric: Metric, space: &Space, chain: &mut Chain, sweeps: &[Sweep]) {
    let cities = chain.cities();
    let chain_id = chain.id;
    let mut tour = Tour::new(metric, space, chain);
    for sweep in sweeps {
        for first_city in (0..cities).step_by(STRIP_CITIES) {
            let strip = Strip::draw(simd, sweep, chain_id, first_city..cities);
            match sweep.number() % 4 {
                // A directed tour cannot be reversed, which rules out 2-opt.
                _ if metric == Metric::Directed => strip.try_or_opt(&mut tour, Direction::Forward),
                0 => strip.try_two_opt(&mut tour, Direction::Forward),
                1 => strip.try_or_opt(&mut tour, Direction::Forward),
                2 => strip.try_two_opt(&mut tour, Direction::Backward),
                _ => strip.try_or_opt(&mut tour, Direction::Backward),
            }
        }
    }
}

/// The random part of the proposals for some consecutive cities.
struct Strip {
    /// The cities that the sweep has left. The strip serves the first [`STRIP_CITIES`] of them.
    cities: Range<usize>,
    choices: [u32; STRIP_CITIES],
    thresholds: [u32; STRIP_CITIES],
}

impl Strip {
    /// Block k gives two words to the strip's city k, and two to the city half a strip later.
    #[inline(always)]
    fn draw<S: Simd>(simd: S, sweep: &Sweep, chain_id: [u32; 2], cities: Range<usize>) -> Self {
        let lanes = S::u32s::LEN;
        let first_block = cities.start / 2;
        let mut choices = [0; STRIP_CITIES];
        let mut thresholds = [0; STRIP_CITIES];
        for block in (0..BLOCKS_PER_STRIP).step_by(lanes) {
            let counter = [
                S::u32s::from_fn(simd, |lane| lane as u32) + (first_block + block) as u32,
                S::u32s::splat(simd, chain_id[0]),
                S::u32s::splat(simd, chain_id[1]),
                S::u32s::splat(simd, Purpose::TourProposal as u32),
            ];
            let words = threefry(simd, sweep.key, counter);
            for half in 0..2 {
                let start = half * BLOCKS_PER_STRIP + block;
                words[2 * half].store_slice(&mut choices[start..start + lanes]);
                words[2 * half + 1].store_slice(&mut thresholds[start..start + lanes]);
            }
        }
        for word in &mut thresholds {
            *word = sweep.scale.threshold(*word);
        }
        Self {
            cities,
            choices,
            thresholds,
        }
    }

    #[inline(always)]
    fn proposals(&self) -> impl Iterator<Item = Proposal> {
        let draws = self.choices.iter().zip(&self.thresholds);
        self.cities
            .clone()
            .zip(draws)
            .map(|(city, (&choice, &threshold))| Proposal {
                city,
                choice,
                threshold: threshold as i32,
            })
    }

    #[inline(always)]
    fn try_two_opt(&self, tour: &mut Tour, direction: Direction) {
        for proposal in self.proposals() {
            two_opt(tour, proposal, direction);
        }
    }

    #[inline(always)]
    fn try_or_opt(&self, tour: &mut Tour, direction: Direction) {
        for proposal in self.proposals() {
            or_opt(tour, proposal, direction);
        }
    }
}
