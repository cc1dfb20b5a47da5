//! Anneals a chain one proposal at a time. Twin of shaders/tsp.
//!
//! A sweep makes one proposal for each city in turn: to join it to one of its aims. Sweeps take
//! turns at 2-opt and Or-opt, forward and backward, so that no branch depends on a random kind.

use super::space::{Aim, Chain, FIXED, Metric, Space, distance};
use super::{Backend, Sweep};
use crate::random::{Purpose, threefry};
use crate::tsp::problem::AIMED;
use crate::{Engine, Result};
use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;
use std::sync::Arc;

/// Cities whose random words come from one round of 32 Threefry blocks.
const WINDOW: usize = 64;

pub(super) struct Cpu<'a> {
    pub engine: Engine,
    pub space: Arc<Space<'a>>,
    pub chains: Vec<Chain>,
}

impl Backend for Cpu<'_> {
    fn advance(&mut self, sweeps: &[Sweep]) -> Result<()> {
        let (level, space) = (self.engine.simd.level, &*self.space);
        self.chains
            .par_iter_mut()
            .with_max_len(1)
            .for_each(|chain| {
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
            .with_min_len(16)
            .map(Chain::length)
            .collect()
    }

    fn orders(&self, chains: &[usize]) -> Result<Vec<Vec<u32>>> {
        Ok(chains
            .iter()
            .map(|&chain| self.chains[chain].order().into())
            .collect())
    }
}

#[inline(always)]
fn anneal<S: Simd>(simd: S, metric: Metric, space: &Space, chain: &mut Chain, sweeps: &[Sweep]) {
    let cities = chain.cities();
    let (order, rest) = chain.state.split_at_mut(cities);
    let (position, edge) = rest.split_at_mut(cities);
    let mut tour = Tour {
        metric,
        cells: space.cells_from(chain.first_city),
        aims: &space.aims[chain.first_city..][..cities],
        order,
        position,
        edge: &mut bytemuck::cast_slice_mut(edge)[..cities],
    };
    for sweep in sweeps {
        for first in (0..cities).step_by(WINDOW) {
            let (choices, allowances) = draw(simd, sweep, chain.id, first);
            let proposals = (first..cities).zip(choices.iter().zip(&allowances));
            macro_rules! each {
                ($propose:ident, $forward:literal) => {
                    for (city, (&choice, &allowance)) in proposals {
                        tour.$propose(city, $forward, choice, allowance as i32);
                    }
                };
            }
            match sweep.key[2] % 4 {
                _ if metric == Metric::Directed => each!(or_opt, true),
                0 => each!(two_opt, true),
                1 => each!(or_opt, true),
                2 => each!(two_opt, false),
                _ => each!(or_opt, false),
            }
        }
    }
}

/// Each proposal's word of choices, and the most that it may cost.
#[inline(always)]
fn draw<S: Simd>(
    simd: S,
    sweep: &Sweep,
    id: [u32; 2],
    first: usize,
) -> ([u32; WINDOW], [u32; WINDOW]) {
    let (mut choices, mut allowances) = ([0; WINDOW], [0; WINDOW]);
    for lane in (0..WINDOW / 2).step_by(S::u32s::LEN) {
        let counter = [
            S::u32s::from_fn(simd, |offset| offset as u32) + (first / 2 + lane) as u32,
            S::u32s::splat(simd, id[0]),
            S::u32s::splat(simd, id[1]),
            S::u32s::splat(simd, Purpose::TourProposal as u32),
        ];
        let words = threefry(simd, sweep.key, counter);
        for half in 0..2 {
            let at = half * WINDOW / 2 + lane;
            words[2 * half].store_slice(&mut choices[at..at + S::u32s::LEN]);
            words[2 * half + 1].store_slice(&mut allowances[at..at + S::u32s::LEN]);
        }
    }
    for word in &mut allowances {
        *word = sweep.scale.allowance(*word);
    }
    (choices, allowances)
}

/// Edge p runs from position p to the next. Positions wrap around.
struct Tour<'a> {
    metric: Metric,
    cells: &'a [i32],
    aims: &'a [[Aim; AIMED]],
    order: &'a mut [u32],
    position: &'a mut [u32],
    edge: &'a mut [i32],
}

impl Tour<'_> {
    /// Joins `city` to an aim and their successors (or predecessors) to each other, by reversing
    /// the section between.
    #[inline(always)]
    fn two_opt(&mut self, city: usize, forward: bool, choice: u32, allowance: i32) {
        let aim = self.aims[city][choice as usize % AIMED];
        let (here, there) = (
            self.position[city] as usize,
            self.position[aim.city as usize] as usize,
        );
        let (beside_here, beside_there) = (self.beside(here, forward), self.beside(there, forward));
        let (first, second) = if forward {
            (here, there)
        } else {
            (beside_here, beside_there)
        };
        let closing = self.distance(beside_here, beside_there);
        let passes = aim.distance + closing <= self.edge[first] + self.edge[second] + allowance;
        if passes & (beside_here != there) & (beside_there != here) & (here != there) {
            let inner = self.less(second, first);
            let outer = self.order.len() - inner;
            let (start, count) = if inner <= outer {
                (first, inner)
            } else {
                (second, outer)
            };
            self.reverse(self.plus(start, 1), count);
            // Reversing the other side of the ring gives the same tour, mirrored.
            let (near, far) = if forward {
                (aim.distance, closing)
            } else {
                (closing, aim.distance)
            };
            (self.edge[start], self.edge[self.plus(start, count)]) = (near, far);
        }
    }

    /// Moves the segment that starts at `city` to one side of an aim.
    #[inline(always)]
    fn or_opt(&mut self, city: usize, forward: bool, choice: u32, allowance: i32) {
        let aim = self.aims[city][choice as usize % AIMED];
        let (here, there) = (
            self.position[city] as usize,
            self.position[aim.city as usize] as usize,
        );
        let directed = self.metric == Metric::Directed;
        // In a directed tour the pairs of nodes settle both directions.
        let forward = if directed {
            self.edge[here] == FIXED
        } else {
            forward
        };
        let after_aim = if directed {
            self.edge[there] != FIXED
        } else {
            choice & 8 != 0
        };
        let beside_there = self.beside(there, after_aim);
        let target = if after_aim { there } else { beside_there };
        let reach = if directed {
            // Nothing can be reversed, so the far end is aimed too, and the segment has any length.
            let end =
                self.aims[self.order[beside_there] as usize][(choice >> 4) as usize % AIMED].city;
            let end = self.position[end as usize] as usize;
            if forward {
                self.less(end, here)
            } else {
                self.less(here, end)
            }
        } else {
            (((choice >> 16) * 3) >> 16) as usize
        };
        let (low, high) = if forward {
            (here, self.plus(here, reach))
        } else {
            (self.less(here, reach), here)
        };
        let (entry, exit) = (self.less(low, 1), self.plus(high, 1));
        let bridge = self.distance(entry, exit);
        let closing = self.distance(if forward { high } else { low }, beside_there);
        let removed = self.edge[entry] + self.edge[high] + self.edge[target];
        if (aim.distance + bridge + closing <= removed + allowance)
            & (self.less(target, entry) > reach + 1)
        {
            let (near, far) = if after_aim {
                (aim.distance, closing)
            } else {
                (closing, aim.distance)
            };
            self.transplant(
                low,
                reach + 1,
                target,
                forward == after_aim,
                [bridge, near, far],
            );
        }
    }

    /// Moves `count` cities from `low` into the edge `target`, past the shorter side of the ring.
    #[inline(always)]
    fn transplant(
        &mut self,
        low: usize,
        count: usize,
        target: usize,
        keeps_direction: bool,
        [bridge, near, far]: [i32; 3],
    ) {
        let ahead = self.less(target, low) + 1 - count;
        let behind = self.order.len() - count - ahead;
        let (start, passed) = if ahead <= behind {
            (low, ahead)
        } else {
            (self.plus(target, 1), behind)
        };
        let (landed, rest) = if ahead <= behind {
            (self.plus(start, ahead), start)
        } else {
            (start, self.plus(start, count))
        };
        self.reverse(start, count + passed);
        self.reverse(rest, passed);
        if keeps_direction {
            self.reverse(landed, count);
        }
        let gap = if ahead <= behind {
            self.less(low, 1)
        } else {
            self.plus(low, count - 1)
        };
        (
            self.edge[gap],
            self.edge[self.less(landed, 1)],
            self.edge[self.plus(landed, count - 1)],
        ) = (bridge, near, far);
    }

    /// Reverses `count` cities and the edges between them.
    #[inline(always)]
    fn reverse(&mut self, start: usize, count: usize) {
        if start + count <= self.order.len() {
            self.order[start..start + count].reverse();
            self.edge[start..start + count - 1].reverse();
            for (&city, position) in self.order[start..start + count].iter().zip(start as u32..) {
                self.position[city as usize] = position;
            }
            return;
        }
        for pair in 0..count / 2 {
            let (left, right) = (self.plus(start, pair), self.plus(start, count - 1 - pair));
            self.order.swap(left, right);
            self.edge.swap(left, self.less(right, 1));
            self.position[self.order[left] as usize] = left as u32;
            self.position[self.order[right] as usize] = right as u32;
        }
    }

    #[inline(always)]
    fn distance(&self, from: usize, to: usize) -> i32 {
        distance(
            self.metric,
            self.cells,
            self.order.len(),
            self.order[from],
            self.order[to],
        )
    }

    #[inline(always)]
    fn beside(&self, position: usize, forward: bool) -> usize {
        self.plus(
            position,
            std::hint::select_unpredictable(forward, 1, self.order.len() - 1),
        )
    }

    #[inline(always)]
    fn plus(&self, position: usize, steps: usize) -> usize {
        (position + steps).min((position + steps).wrapping_sub(self.order.len()))
    }

    #[inline(always)]
    fn less(&self, position: usize, steps: usize) -> usize {
        position
            .wrapping_sub(steps)
            .min((position + self.order.len()).wrapping_sub(steps))
    }
}
