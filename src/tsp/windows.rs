//! Parts of the map as problems of their own, for instances too large to merge whole.
//!
//! Each stretch of the tour outside a window shrinks to one fixed edge. Any tour of the window that
//! keeps those edges, in whatever order and direction, is then a tour of the whole.

use super::kdtree::KdTree;
use super::problem::{Problem, edges};
use crate::random::HostRng;
use rand::RngExt;

/// Cuts the map into windows of at most `most` nodes, along axes turned by a random angle.
/// Each window's nodes rise. An open path's free node joins none, so the path's ends stay.
pub(super) fn tile(problem: &Problem, most: usize, rng: &mut HostRng) -> Vec<Vec<u32>> {
    let (sin, cos) = libm::sincos(rng.random_range(0.0..std::f64::consts::TAU));
    let turned = |node: u32| problem.place(node).map(|[x, y, z]| ([cos * x - sin * y, sin * x + cos * y, z], node));
    let order: Vec<u32> = KdTree::new((0..problem.nodes as u32).filter_map(turned).collect()).order().collect();
    // The tree halves its points, so halves of halves are boxes.
    let mut windows = vec![order.as_slice()];
    while windows.iter().any(|window| window.len() > most) {
        windows = windows.iter().flat_map(|window| <[_; 2]>::from(window.split_at(window.len() / 2))).collect();
    }
    let sorted = |window: &[u32]| {
        let mut nodes = window.to_vec();
        nodes.sort_unstable();
        nodes
    };
    windows.into_iter().map(sorted).collect()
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
    pub fn new(whole: &Problem, tour: &[u32], nodes: &[u32]) -> Self {
        let mut is_inside = vec![false; whole.nodes];
        nodes.iter().for_each(|&node| is_inside[node as usize] = true);
        let (mut order, mut positions) = (Vec::new(), vec![0; nodes.len()]);
        for (position, node) in tour.iter().enumerate().filter(|(_, node)| is_inside[**node as usize]) {
            let local = nodes.partition_point(|other| other < node);
            positions[local] = position;
            order.push(local as u32);
        }
        let (mut problem, mut returns) = (whole.part(nodes), vec![None; nodes.len()]);
        for (a, b) in edges(&order).filter(|&(a, b)| (positions[a as usize] + 1) % tour.len() != positions[b as usize])
        {
            problem.fix(a, b);
            returns[a as usize] = Some(b);
        }
        Self { problem: problem.with_candidates(), order, positions, returns }
    }

    /// The whole tour, with its way through the window replaced.
    pub fn splice(&self, tour: &[u32], order: &[u32]) -> Vec<u32> {
        let mut spliced = Vec::with_capacity(tour.len());
        let outside = |from: u32, to: u32| {
            let (first, end) = (self.positions[from as usize] + 1, self.positions[to as usize]);
            if first <= end { [&tour[first..end], &[]] } else { [&tour[first..], &tour[..end]] }
        };
        for (a, b) in edges(order) {
            spliced.push(tour[self.positions[a as usize]]);
            if self.returns[a as usize] == Some(b) {
                outside(a, b).iter().for_each(|stretch| spliced.extend_from_slice(stretch));
            } else if self.returns[b as usize] == Some(a) {
                outside(b, a).iter().rev().for_each(|stretch| spliced.extend(stretch.iter().rev()));
            }
        }
        spliced
    }
}
