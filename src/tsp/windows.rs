//! Parts of the map as problems of their own, for instances too large to merge whole.
//!
//! Each stretch of the tour outside a window shrinks to one fixed edge. Any tour of the window that
//! keeps those edges, in whatever order and direction, is then a tour of the whole.

use super::kdtree::KdTree;
use super::problem::{Problem, edges};
use crate::random::HostRng;
use rand::RngExt;

/// Cuts the map into windows of at most `most` nodes, along axes turned by a random angle.
pub(super) fn tile(problem: &Problem, most: usize, rng: &mut HostRng) -> Vec<Vec<u32>> {
    let (sin, cos) = libm::sincos(rng.random_range(0.0..std::f64::consts::TAU));
    let turned = |node: u32| {
        problem
            .place(node)
            .map(|[x, y, z]| ([cos * x - sin * y, sin * x + cos * y, z], node))
    };
    let order: Vec<u32> = KdTree::new((0..problem.nodes as u32).filter_map(turned).collect())
        .order()
        .collect();
    // The tree halves its points, so halves of halves are boxes.
    let mut windows = vec![order.as_slice()];
    while windows.iter().any(|window| window.len() > most) {
        windows = windows
            .iter()
            .flat_map(|window| <[_; 2]>::from(window.split_at(window.len() / 2)))
            .collect();
    }
    windows.into_iter().map(<[u32]>::to_vec).collect()
}

pub(super) struct Window {
    pub problem: Problem,
    /// The whole tour's way through the window.
    pub order: Vec<u32>,
    /// Each node's position in the whole tour.
    positions: Vec<usize>,
    /// For a node from which the whole tour leaves the window, the node at which it returns.
    returns: Vec<Option<u32>>,
}

impl Window {
    /// The window also takes the far end of each edge that leaves it, so that those edges can move
    /// too. That is how a long one shrinks, window by window.
    pub fn new(whole: &Problem, tour: &[u32], inner: &[u32]) -> Self {
        let mut is_inner = vec![false; whole.nodes];
        inner
            .iter()
            .for_each(|&node| is_inner[node as usize] = true);
        let mut visits = Vec::new();
        for position in (0..tour.len()).filter(|&position| is_inner[tour[position] as usize]) {
            visits.extend(
                [position + tour.len() - 1, position, position + 1]
                    .map(|position| position % tour.len()),
            );
        }
        visits.sort_unstable();
        visits.dedup();
        let mut nodes: Vec<u32> = visits.iter().map(|&position| tour[position]).collect();
        nodes.sort_unstable();
        let order: Vec<u32> = visits
            .iter()
            .map(|&position| nodes.partition_point(|&node| node < tour[position]) as u32)
            .collect();
        let mut positions = vec![0; nodes.len()];
        order
            .iter()
            .zip(visits)
            .for_each(|(&local, position)| positions[local as usize] = position);
        let (mut problem, mut returns) = (whole.part(&nodes), vec![None; nodes.len()]);
        for (a, b) in edges(&order)
            .filter(|&(a, b)| (positions[a as usize] + 1) % tour.len() != positions[b as usize])
        {
            problem.fix(a, b);
            returns[a as usize] = Some(b);
        }
        Self {
            problem: problem.with_candidates(),
            order,
            positions,
            returns,
        }
    }

    /// The whole tour, with its way through the window replaced.
    pub fn splice(&self, tour: &[u32], order: &[u32]) -> Vec<u32> {
        let mut spliced = Vec::with_capacity(tour.len());
        let outside = |from: u32, to: u32| {
            let (first, end) = (
                self.positions[from as usize] + 1,
                self.positions[to as usize],
            );
            if first <= end {
                [&tour[first..end], &[]]
            } else {
                [&tour[first..], &tour[..end]]
            }
        };
        for (a, b) in edges(order) {
            spliced.push(tour[self.positions[a as usize]]);
            if self.returns[a as usize] == Some(b) {
                outside(a, b)
                    .iter()
                    .for_each(|stretch| spliced.extend_from_slice(stretch));
            } else if self.returns[b as usize] == Some(a) {
                outside(b, a)
                    .iter()
                    .rev()
                    .for_each(|stretch| spliced.extend(stretch.iter().rev()));
            }
        }
        spliced
    }
}
