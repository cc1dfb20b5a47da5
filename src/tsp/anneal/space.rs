//! The cities as the annealing kernels see them: whole-number distances and eight aims each.

use crate::tsp::problem::{AIMED, Costs, MAX_TABLE_COST, Problem, directed_cost, edges};
use crate::tsp::rule::{Rule, bounds};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use std::borrow::Cow;

/// The cached length of a fixed edge: removing it costs more than any allowance.
pub(super) const FIXED: i32 = -(1 << 29);
/// The diagonal of the fixed-point coordinates. Up to here, a GPU's float root can be corrected
/// in 32-bit integers.
const SPAN: f64 = ((1 << 24) - 4) as f64;
/// Up to this size a table of the problem's own costs is as fast as points, and exact.
const TABLE_NODES: usize = 1100;

/// Mirrored by `METRIC` in metric.wgsl.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Metric {
    /// `cells` holds x, y, z and a mask for each city. A free node's mask is 0, and so are its distances.
    Points,
    /// `cells` is a row-major table.
    Table,
    /// As [`Costs::Directed`].
    Directed,
}

/// A neighbour at which moves are aimed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Aim {
    pub city: u32,
    pub distance: i32,
}

pub(in crate::tsp) struct Space<'a> {
    pub(super) metric: Metric,
    pub(super) cells: Cow<'a, [i32]>,
    pub(super) aims: Vec<[Aim; AIMED]>,
    /// Distance units in one of the user's.
    pub unit: f64,
}

/// A tour of some consecutive cities of a space, which it numbers from 0.
#[derive(Clone)]
pub(in crate::tsp) struct Chain {
    /// Addresses the chain's random numbers.
    pub(super) id: [u32; 2],
    pub(super) first_city: usize,
    /// The city at each position, each city's position, and the length from each position to the next.
    pub(super) state: Vec<u32>,
}

impl<'a> Space<'a> {
    pub fn whole(problem: &'a Problem) -> Self {
        let mut space = match &problem.costs {
            Costs::Table(table) => Self::bare(Metric::Table, table.into(), problem.unit),
            Costs::Directed(table) => Self::bare(Metric::Directed, table.into(), problem.unit),
            Costs::Points(_) if problem.nodes <= TABLE_NODES => Self::tabulate(problem),
            Costs::Points(_) => Self::of_points(problem, &Vec::from_iter(0..problem.nodes as u32)),
        };
        space.aim(
            problem
                .candidates
                .par_iter()
                .map(|list| (0, std::array::from_fn(|slot| list[slot].node))),
        );
        space
    }

    fn bare(metric: Metric, cells: Cow<'a, [i32]>, unit: f64) -> Self {
        Self {
            metric,
            cells,
            aims: Vec::new(),
            unit,
        }
    }

    fn tabulate(problem: &Problem) -> Self {
        let nodes = problem.nodes as u32;
        // Twice the farthest from any one node bounds every distance, give or take rounding.
        let bound = 2
            * (0..nodes)
                .map(|node| problem.cost(0, node))
                .max()
                .unwrap_or(0)
            + 2;
        let shift = (bound / i64::from(MAX_TABLE_COST))
            .checked_ilog2()
            .map_or(0, |log| log + 1);
        // A far outlier's edges are capped before they may cost the usual edge its ten bits.
        let mut near: Vec<i64> = problem.candidates.iter().map(|list| list[1].cost).collect();
        let shift = shift.min(
            near.select_nth_unstable(problem.nodes / 2)
                .1
                .checked_ilog2()
                .map_or(shift, |log| log.saturating_sub(10)),
        );
        let mut table = vec![0; problem.nodes * problem.nodes];
        table
            .par_chunks_mut(problem.nodes)
            .zip(0..nodes)
            .for_each(|(row, a)| {
                row.iter_mut().zip(0..).for_each(|(cell, b)| {
                    *cell = (problem.cost(a, b) >> shift).min(MAX_TABLE_COST.into()) as i32
                });
            });
        Self::bare(
            Metric::Table,
            table.into(),
            problem.unit / f64::from(1 << shift),
        )
    }

    /// These nodes of a problem that has points, with no aims yet.
    pub(super) fn of_points(problem: &Problem, nodes: &[u32]) -> Self {
        let places: Vec<_> = nodes
            .par_iter()
            .with_min_len(4096)
            .map(|&node| problem.place(node))
            .collect();
        let [low, high] = bounds(places.iter().flatten());
        let diagonal = Rule::Euclidean.distance(&low, &high);
        let unit = if diagonal > 0.0 { SPAN / diagonal } else { 1.0 };
        let fix = |place: &[f64; 3], axis: usize| ((place[axis] - low[axis]) * unit + 0.5) as i32;
        let cells = places.iter().flat_map(|place| {
            place.map_or([0; 4], |at| [fix(&at, 0), fix(&at, 1), fix(&at, 2), !0])
        });
        Self::bare(Metric::Points, cells.collect(), unit)
    }

    /// Takes for each city the first city of its chain and, numbered from there, its aims.
    pub(super) fn aim(
        &mut self,
        lists: impl IndexedParallelIterator<Item = (usize, [u32; AIMED])>,
    ) {
        let side = lists.len();
        let measure = |(city, (first, list)): (usize, (usize, [u32; AIMED]))| {
            list.map(|other| Aim {
                city: other,
                distance: self.distance(first, side, (city - first) as u32, other),
            })
        };
        self.aims = lists.enumerate().with_min_len(256).map(measure).collect();
    }

    /// A chain that visits the cities from `first_city` on in this order.
    pub fn chain(
        &self,
        id: [u32; 2],
        first_city: usize,
        order: &[u32],
        is_fixed: impl Fn(u32, u32) -> bool,
    ) -> Chain {
        let cities = order.len();
        let mut state = Vec::with_capacity(3 * cities);
        state.extend(order);
        state.resize(2 * cities, 0);
        order
            .iter()
            .zip(0..)
            .for_each(|(&city, position)| state[cities + city as usize] = position);
        let length = |(a, b)| {
            if is_fixed(a, b) {
                FIXED
            } else {
                self.distance(first_city, cities, a, b)
            }
        };
        state.extend(edges(order).map(|edge| length(edge) as u32));
        Chain {
            id,
            first_city,
            state,
        }
    }

    fn distance(&self, first_city: usize, cities: usize, a: u32, b: u32) -> i32 {
        distance(self.metric, self.cells_from(first_city), cities, a, b)
    }

    /// Only chains on points start anywhere but at city 0.
    pub(super) fn cells_from(&self, first_city: usize) -> &[i32] {
        &self.cells[4 * first_city..]
    }
}

/// Twin of `distance_between` in metric.wgsl. Between points it is the floor of the exact root.
#[inline(always)]
pub(super) fn distance(metric: Metric, cells: &[i32], cities: usize, a: u32, b: u32) -> i32 {
    let (a, b) = (a as usize, b as usize);
    match metric {
        Metric::Table => cells[a * cities + b],
        Metric::Directed => directed_cost(cells, cities / 2, a, b),
        Metric::Points => {
            let points = cells.as_chunks::<4>().0;
            let (a, b) = (points[a], points[b]);
            let [x, y, z] = [0, 1, 2].map(|axis| i64::from(a[axis] - b[axis]));
            // The square is below 2^49, so its f64 root never rounds up to a whole number.
            ((x * x + y * y + z * z) as f64).sqrt() as i32 & a[3] & b[3]
        }
    }
}

impl Chain {
    pub fn cities(&self) -> usize {
        self.state.len() / 3
    }

    pub fn order(&self) -> &[u32] {
        &self.state[..self.cities()]
    }

    /// In the space's units, without fixed edges.
    pub(super) fn length(&self) -> u64 {
        self.state[2 * self.cities()..]
            .iter()
            .map(|&edge| (edge as i32).max(0) as u64)
            .sum()
    }
}
