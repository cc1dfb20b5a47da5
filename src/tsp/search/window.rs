//! Parts of the map as problems of their own, for instances too large to merge whole.
//!
//! Each stretch of the tour outside a window shrinks to one fixed edge. Any tour of the window that
//! keeps those edges, in whatever order and direction, is then a tour of the whole.

use crate::random::HostRng;
use crate::tsp::geometry::kdtree::{KdTree, LabelledPoint};
use crate::tsp::order::edges;
use crate::tsp::problem::Problem;
use rand::RngExt;

/// Cuts the map into boxes of at most `max_nodes`, along axes rotated by a random angle.
pub(super) fn tile(problem: &Problem, max_nodes: usize, rng: &mut HostRng) -> Vec<Vec<u32>> {
    let angle = rng.random_range(0.0..std::f64::consts::TAU);
    let (sin, cos) = libm::sincos(angle);
    let mut rotated = Vec::new();
    for node in 0..problem.nodes as u32 {
        if let Some([x, y, z]) = problem.location(node) {
            rotated.push(LabelledPoint {
                point: [cos * x - sin * y, sin * x + cos * y, z],
                label: node,
            });
        }
    }
    let order: Vec<u32> = KdTree::new(rotated).order().collect();

    // The tree halves its points, so halves of halves of its order are boxes.
    let mut tiles = vec![order.as_slice()];
    while tiles.iter().any(|tile| tile.len() > max_nodes) {
        tiles = tiles.into_iter().flat_map(halves).collect();
    }
    tiles.into_iter().map(<[u32]>::to_vec).collect()
}

fn halves(nodes: &[u32]) -> [&[u32]; 2] {
    let (low, high) = nodes.split_at(nodes.len() / 2);
    [low, high]
}

/// A part of a tour as a problem of its own, whose nodes are numbered afresh.
pub(super) struct Window {
    pub problem: Problem,
    /// The whole tour's way through the window.
    pub order: Vec<u32>,
    /// Each node's position in the whole tour.
    positions: Vec<usize>,
    /// For a node from which the whole tour leaves the window, the node at which it returns.
    returns_at: Vec<Option<u32>>,
}

impl Window {
    /// The window on the `inner` nodes of the `whole` problem, through which `tour` runs.
    pub fn new(whole: &Problem, tour: &[u32], inner: &[u32]) -> Self {
        let visits = positions_in_window(whole, tour, inner);
        let mut nodes: Vec<u32> = visits.iter().map(|&position| tour[position]).collect();
        nodes.sort_unstable();

        let mut order = Vec::with_capacity(nodes.len());
        let mut positions = vec![0; nodes.len()];
        for position in visits {
            let local_node = nodes.partition_point(|&node| node < tour[position]);
            order.push(local_node as u32);
            positions[local_node] = position;
        }

        let mut problem = whole.subproblem(&nodes);
        let mut returns_at = vec![None; nodes.len()];
        for [from, to] in edges(&order) {
            let next_position = (positions[from as usize] + 1) % tour.len();
            if next_position != positions[to as usize] {
                problem.fix(from, to);
                returns_at[from as usize] = Some(to);
            }
        }
        Self {
            problem: problem.with_candidates(),
            order,
            positions,
            returns_at,
        }
    }

    /// The whole `tour`, with its way through the window replaced by `order`.
    pub fn splice(&self, tour: &[u32], order: &[u32]) -> Vec<u32> {
        let mut spliced = Vec::with_capacity(tour.len());
        for [from, to] in edges(order) {
            spliced.push(tour[self.positions[from as usize]]);
            if self.returns_at[from as usize] == Some(to) {
                for part in self.stretch_outside(tour, from, to) {
                    spliced.extend_from_slice(part);
                }
            } else if self.returns_at[to as usize] == Some(from) {
                for part in self.stretch_outside(tour, to, from).into_iter().rev() {
                    spliced.extend(part.iter().rev());
                }
            }
        }
        spliced
    }

    /// The tour between leaving the window and returning. It has two parts if it wraps around.
    fn stretch_outside<'a>(&self, tour: &'a [u32], leaves: u32, returns: u32) -> [&'a [u32]; 2] {
        let start = self.positions[leaves as usize] + 1;
        let end = self.positions[returns as usize];
        if start <= end {
            [&tour[start..end], &[]]
        } else {
            [&tour[start..], &tour[..end]]
        }
    }
}

/// The positions in the tour of the inner nodes and of those next to them, in rising order.
///
/// With its far end in the window, an edge that leaves the box can move too. That is how a long one
/// shrinks, window by window.
fn positions_in_window(whole: &Problem, tour: &[u32], inner: &[u32]) -> Vec<usize> {
    let mut is_inner = vec![false; whole.nodes];
    for &node in inner {
        is_inner[node as usize] = true;
    }
    let mut positions = Vec::new();
    for (position, &node) in tour.iter().enumerate() {
        if is_inner[node as usize] {
            let previous = (position + tour.len() - 1) % tour.len();
            let next = (position + 1) % tour.len();
            positions.extend([previous, position, next]);
        }
    }
    positions.sort_unstable();
    positions.dedup();
    positions
}
