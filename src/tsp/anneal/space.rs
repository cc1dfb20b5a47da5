//! The cities as the annealing kernels see them: whole-number distances and short neighbour lists.
//!
//! The kernels know nothing of stops or instances, so here every node of a problem is a "city".

use super::metric::{Metric, POINT_CELLS, distance_between};
use crate::tsp::geometry::point::{Bounds, Point};
use crate::tsp::problem::{Costs, MAX_TABLE_COST, NEIGHBOURS, Problem};
use crate::tsp::scales::{NarrowedGaps, median};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use std::borrow::Cow;

/// The diagonal of the fixed-point coordinates. Up to here, a GPU's float root can be corrected
/// in 32-bit integers.
const MAX_DIAGONAL: f64 = ((1 << 24) - 4) as f64;
/// Up to this size a table of the problem's own costs is as fast as points, and exact.
const MAX_TABLE_NODES: usize = 1100;
/// A table that is scaled down leaves a typical edge at least this many bits.
const TYPICAL_EDGE_BITS: u32 = 10;
/// If a typical edge spans fewer cells of the grid than this, the map's empty stretches are narrowed,
/// to this many typical edges.
const MIN_EDGE_CELLS: f64 = 16.0;
const MAX_GAP_EDGES: f64 = 4096.0;
/// About this many nodes tell the length of a typical edge.
const SAMPLED_NODES: usize = 1000;
/// The fewest points to locate, and the fewest lists to measure, that are worth a thread's while.
const MIN_TASK_POINTS: usize = 4096;
const MIN_TASK_LISTS: usize = 256;

/// A city that moves try to join another to. Mirrored in moves.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Neighbour {
    /// The city's number within its chain.
    pub city: u32,
    pub distance: i32,
}

/// The neighbours of one city, before their distances are measured.
pub(in crate::tsp) struct NeighbourList {
    /// The space's number for the first city of the chain that this city belongs to.
    pub first_city: usize,
    /// The neighbours, numbered from there.
    pub cities: [u32; NEIGHBOURS],
}

/// What chains read and never change. They either share all its cities, or each has a run of them.
pub(in crate::tsp) struct Space<'a> {
    pub(super) metric: Metric,
    /// Coordinates or a table, as the metric says.
    pub(super) cells: Cow<'a, [i32]>,
    pub(super) neighbours: Vec<[Neighbour; NEIGHBOURS]>,
    /// Units of distance in one of the user's.
    pub(super) unit: f64,
}

impl<'a> Space<'a> {
    /// The space for chains that each tour the whole problem.
    pub fn whole(problem: &'a Problem) -> Self {
        let space = match &problem.costs {
            Costs::Table(table) => Self::new(Metric::Table, table.into(), problem.unit),
            Costs::Directed(table) => Self::new(Metric::Directed, table.into(), problem.unit),
            Costs::Wide(table) => {
                let metric = if table.is_directed {
                    Metric::Directed
                } else {
                    Metric::Table
                };
                Self::new(metric, (&table.narrow_costs).into(), table.narrow_unit)
            }
            Costs::Points(_) if problem.nodes <= MAX_TABLE_NODES => Self::tabulated(problem),
            Costs::Points(_) => {
                let all: Vec<u32> = (0..problem.nodes as u32).collect();
                Self::of_points(problem, &all)
            }
        };
        let lists = problem
            .candidates
            .par_iter()
            .map(|candidates| NeighbourList {
                first_city: 0,
                cities: std::array::from_fn(|slot| candidates[slot].node),
            });
        space.with_neighbours(lists)
    }

    /// The space on some nodes of a problem that has points, with a list for each of them.
    pub fn part(
        problem: &Problem,
        nodes: &[u32],
        lists: impl IndexedParallelIterator<Item = NeighbourList>,
    ) -> Self {
        Self::of_points(problem, nodes).with_neighbours(lists)
    }

    fn new(metric: Metric, cells: Cow<'a, [i32]>, unit: f64) -> Self {
        Self {
            metric,
            cells,
            neighbours: Vec::new(),
            unit,
        }
    }

    /// Puts the problem's own costs in a table, scaled down by a power of two if they must be.
    fn tabulated(problem: &Problem) -> Self {
        let shift = table_shift(problem);
        let mut table = vec![0; problem.nodes * problem.nodes];
        let rows = table.par_chunks_mut(problem.nodes);
        rows.zip(0..problem.nodes as u32).for_each(|(row, from)| {
            for (cell, to) in row.iter_mut().zip(0..) {
                let scaled = problem.cost(from, to) >> shift;
                *cell = scaled.min(MAX_TABLE_COST.into()) as i32;
            }
        });
        let unit = problem.unit / (1u64 << shift) as f64;
        Self::new(Metric::Table, table.into(), unit)
    }

    /// Rounds the nodes' locations to the finest grid that [`MAX_DIAGONAL`] allows.
    fn of_points(problem: &Problem, nodes: &[u32]) -> Self {
        let mut locations: Vec<_> = nodes
            .par_iter()
            .with_min_len(MIN_TASK_POINTS)
            .map(|&node| problem.location(node))
            .collect();
        let mut bounds = Bounds::around(locations.iter().flatten());
        let edge = sampled_edge(problem, nodes);
        if edge > 0.0 && edge * MAX_DIAGONAL < MIN_EDGE_CELLS * bounds.diagonal() {
            narrow_gaps(&mut locations, MAX_GAP_EDGES * edge);
            bounds = Bounds::around(locations.iter().flatten());
        }
        let diagonal = bounds.diagonal();
        let unit = if diagonal > 0.0 {
            MAX_DIAGONAL / diagonal
        } else {
            1.0
        };

        let mut cells = Vec::with_capacity(POINT_CELLS * locations.len());
        for location in locations {
            if let Some(point) = location {
                let on_grid = |axis: usize| ((point[axis] - bounds.low[axis]) * unit + 0.5) as i32;
                let mask = !0;
                cells.extend([on_grid(0), on_grid(1), on_grid(2), mask]);
            } else {
                cells.extend([0; POINT_CELLS]);
            }
        }
        Self::new(Metric::Points, cells.into(), unit)
    }

    /// Takes a list for each city, and measures the distances to its neighbours.
    fn with_neighbours(
        mut self,
        lists: impl IndexedParallelIterator<Item = NeighbourList>,
    ) -> Self {
        let cities = lists.len();
        self.neighbours = lists
            .enumerate()
            .with_min_len(MIN_TASK_LISTS)
            .map(|(city, list)| {
                let city_in_chain = (city - list.first_city) as u32;
                list.cities.map(|other| Neighbour {
                    city: other,
                    distance: self.distance(list.first_city, cities, city_in_chain, other),
                })
            })
            .collect();
        self
    }

    /// The distance between two cities, numbered from `first_city`. A table has `cities` columns.
    pub(super) fn distance(&self, first_city: usize, cities: usize, a: u32, b: u32) -> i32 {
        distance_between(self.metric, self.cells_from(first_city), cities, a, b)
    }

    /// The cells of a chain that starts at this city. Only on points can that be other than 0.
    pub(super) fn cells_from(&self, first_city: usize) -> &[i32] {
        &self.cells[POINT_CELLS * first_city..]
    }
}

/// The median distance of these nodes from their second candidates, in the user's units.
fn sampled_edge(problem: &Problem, nodes: &[u32]) -> f64 {
    let sample = nodes.iter().step_by(nodes.len() / SAMPLED_NODES + 1);
    let mut costs: Vec<f64> = sample
        .map(|&node| problem.candidates[node as usize][1].cost as f64)
        .collect();
    median(&mut costs).unwrap_or(0.0) / problem.unit
}

/// Moves far outliers and far clusters nearer, along each axis, and keeps the shape of each cluster.
fn narrow_gaps(locations: &mut [Option<Point>], max_gap: f64) {
    for axis in 0..3 {
        let coordinates = locations.iter().flatten().map(|point| point[axis]);
        let narrowed = NarrowedGaps::new(coordinates.collect(), max_gap);
        for point in locations.iter_mut().flatten() {
            point[axis] = narrowed.map(point[axis]);
        }
    }
}

/// The number of low bits that a table drops from the problem's costs.
fn table_shift(problem: &Problem) -> u32 {
    // Twice the farthest from any one node bounds every distance, give or take rounding.
    let farthest = (0..problem.nodes as u32)
        .map(|node| problem.cost(0, node))
        .max()
        .unwrap_or(0);
    let cost_bound = 2 * farthest + 2;
    let shift_to_fit = match (cost_bound / i64::from(MAX_TABLE_COST)).checked_ilog2() {
        Some(log) => log + 1,
        None => 0,
    };

    // A far outlier's edges are capped before they may cost the typical edge its precision.
    let mut second_nearest: Vec<i64> = problem
        .candidates
        .iter()
        .map(|candidates| candidates[1].cost)
        .collect();
    let (_, typical_edge, _) = second_nearest.select_nth_unstable(problem.nodes / 2);
    match typical_edge.checked_ilog2() {
        Some(log) => shift_to_fit.min(log.saturating_sub(TYPICAL_EDGE_BITS)),
        None => shift_to_fit,
    }
}
