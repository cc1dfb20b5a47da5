//! A chain's tour as a ring of positions, and the reversal of a section of it. Twin of tour.wgsl.

use crate::tsp::anneal::chain::Chain;
use crate::tsp::anneal::metric::{Metric, distance_between};
use crate::tsp::anneal::space::{Neighbour, Space};
use crate::tsp::problem::NEIGHBOURS;
use std::hint::select_unpredictable;

/// A way around the ring. Forward leads to higher positions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Backward,
    Forward,
}

impl Direction {
    #[inline(always)]
    pub fn forward_if(condition: bool) -> Self {
        if condition {
            Self::Forward
        } else {
            Self::Backward
        }
    }

    #[inline(always)]
    pub fn is_forward(self) -> bool {
        matches!(self, Self::Forward)
    }
}

/// A view of one chain and its part of the space. Positions wrap around.
pub(super) struct Tour<'a> {
    pub metric: Metric,
    cells: &'a [i32],
    pub neighbours: &'a [[Neighbour; NEIGHBOURS]],
    /// The city at each position.
    pub order: &'a mut [u32],
    /// Each city's position.
    positions: &'a mut [u32],
    /// Each edge's length. Edge p runs from position p to the next.
    pub edges: &'a mut [i32],
}

impl<'a> Tour<'a> {
    #[inline(always)]
    pub fn new(metric: Metric, space: &'a Space, chain: &'a mut Chain) -> Self {
        let cities = chain.cities();
        let (order, rest) = chain.state.split_at_mut(cities);
        let (positions, edges) = rest.split_at_mut(cities);
        // Slices that visibly have one length let the compiler share their bounds checks.
        Self {
            metric,
            cells: space.cells_from(chain.first_city),
            neighbours: &space.neighbours[chain.first_city..][..cities],
            order,
            positions,
            edges: &mut bytemuck::cast_slice_mut(edges)[..cities],
        }
    }

    #[inline(always)]
    pub fn cities(&self) -> usize {
        self.order.len()
    }

    #[inline(always)]
    pub fn position_of(&self, city: usize) -> usize {
        self.positions[city] as usize
    }

    /// The distance between the cities at two positions.
    #[inline(always)]
    pub fn distance_at(&self, one: usize, other: usize) -> i32 {
        let a = self.order[one];
        let b = self.order[other];
        distance_between(self.metric, self.cells, self.cities(), a, b)
    }

    /// The position up to one lap ahead. Of the two forms, the wrong one is always the greater.
    #[inline(always)]
    pub fn plus(&self, position: usize, steps: usize) -> usize {
        let unwrapped = position + steps;
        unwrapped.min(unwrapped.wrapping_sub(self.cities()))
    }

    /// The position up to one lap behind. If `steps` is a position, this is the way from there.
    #[inline(always)]
    pub fn minus(&self, position: usize, steps: usize) -> usize {
        let unwrapped = position.wrapping_sub(steps);
        unwrapped.min((position + self.cities()).wrapping_sub(steps))
    }

    /// The next position in a direction, which may be random.
    #[inline(always)]
    pub fn beside(&self, position: usize, direction: Direction) -> usize {
        let steps = select_unpredictable(direction.is_forward(), 1, self.cities() - 1);
        self.plus(position, steps)
    }

    /// Reverses `count` cities and the edges between them. The edges at both ends keep their old
    /// lengths, for the caller to set.
    #[inline(always)]
    pub fn reverse_section(&mut self, start: usize, count: usize) {
        let end = start + count;
        if end <= self.cities() {
            self.order[start..end].reverse();
            self.edges[start..end - 1].reverse();
            for (&city, position) in self.order[start..end].iter().zip(start as u32..) {
                self.positions[city as usize] = position;
            }
            return;
        }

        // The section wraps around the end of the arrays.
        for pair in 0..count / 2 {
            let left = self.plus(start, pair);
            let right = self.plus(start, count - 1 - pair);
            self.order.swap(left, right);
            self.edges.swap(left, self.minus(right, 1));
            self.positions[self.order[left] as usize] = left as u32;
            self.positions[self.order[right] as usize] = right as u32;
        }
    }
}
