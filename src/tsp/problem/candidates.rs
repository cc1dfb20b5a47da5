//! Finds near neighbours, and from them each node's list of candidates.

use super::{CANDIDATES, Candidate, NEIGHBOURS, Problem};
use crate::tsp::geometry::kdtree::{Found, KdTree, LabelledPoint};
use crate::tsp::order::NO_NODE;
use rayon::prelude::*;

/// Candidates that are simply the nearest. The next ones reach into the orthants that these miss.
const NEAREST: usize = 5;
/// The fewest nodes that are worth a thread's while.
const MIN_TASK_NODES: usize = 64;

impl Problem {
    /// Fills in the candidates. A node between two fixed edges can take no other, so no list has
    /// it.
    pub fn with_candidates(self) -> Self {
        self.with_candidates_until(|| false)
    }

    /// As [`Self::with_candidates`], but once `should_stop` holds, the other nodes get none.
    pub fn with_candidates_until(mut self, should_stop: impl Fn() -> bool + Sync) -> Self {
        let nodes = 0..self.nodes as u32;
        let (free_nodes, real_nodes): (Vec<u32>, Vec<u32>) = nodes
            .clone()
            .filter(|&node| self.can_take_edge(node))
            .partition(|&node| self.is_free(node));
        let among = if should_stop() { &[] } else { &real_nodes[..] };
        let finder = NeighbourFinder::new(&self, among);
        self.candidates = nodes
            .into_par_iter()
            .with_min_len(MIN_TASK_NODES)
            .map(|node| {
                if should_stop() {
                    return self.full_list(node, &[]);
                }
                let chosen = finder.choose_candidates(node, &free_nodes);
                self.full_list(node, &chosen)
            })
            .collect();
        self
    }

    /// Repeats the chosen candidates of `node` until they fill a list, and adds their costs.
    fn full_list(&self, node: u32, chosen: &[u32]) -> [Candidate; CANDIDATES] {
        // A node with no candidate names one that no move can join it to.
        let placeholder = match self.fixed.get(node as usize) {
            Some(&[partner, _]) => partner.min(self.nodes as u32 - 1),
            None => node,
        };
        let mut repeated = chosen.iter().copied().cycle();
        std::array::from_fn(|_| {
            let other = repeated.next().unwrap_or(placeholder);
            Candidate {
                node: other,
                cost: self.cost(node, other),
            }
        })
    }

    /// Makes two nodes each other's first candidate.
    pub fn favour(&mut self, a: u32, b: u32) {
        let cost = self.cost(a, b);
        self.move_to_front(a, Candidate { node: b, cost });
        self.move_to_front(b, Candidate { node: a, cost });
    }

    /// If the favourite was not among the node's candidates, the last of them drops out.
    fn move_to_front(&mut self, node: u32, favourite: Candidate) {
        let list = &mut self.candidates[node as usize];
        let slot = list
            .iter()
            .position(|candidate| candidate.node == favourite.node)
            .unwrap_or(CANDIDATES - 1);
        list[..=slot].rotate_right(1);
        list[0] = favourite;
    }
}

/// Finds near neighbours among some nodes: by a k-d tree if they have points, or else by a scan.
pub(in crate::tsp) struct NeighbourFinder<'a> {
    problem: &'a Problem,
    among: &'a [u32],
    tree: Option<KdTree>,
}

impl<'a> NeighbourFinder<'a> {
    /// The nodes must be in rising order, and none may be free.
    pub fn new(problem: &'a Problem, among: &'a [u32]) -> Self {
        let points: Option<Vec<_>> = among
            .iter()
            .map(|&node| labelled_point(problem, node))
            .collect();
        Self {
            problem,
            among,
            tree: points.map(KdTree::new),
        }
    }

    /// Up to `K` of the nearest nodes that this one could be joined to, the nearest first.
    pub fn nearest<const K: usize>(&self, node: u32) -> impl Iterator<Item = u32> + use<K> {
        let nearest = if let Some(tree) = &self.tree
            && let Some(centre) = labelled_point(self.problem, node)
        {
            tree.nearest::<K>(&centre).map(|found| found.label)
        } else {
            self.scan::<K>(node).map(|found| found.label)
        };
        nearest.into_iter().filter(|&other| other != NO_NODE)
    }

    fn scan<const K: usize>(&self, node: u32) -> [Found<i64>; K] {
        let problem = self.problem;
        // Scanning on from the node itself spreads ties over all nodes.
        let start = self.among.partition_point(|&other| other <= node);
        let (before, after) = self.among.split_at(start);
        let mut nearest = [Found::vacant(i64::MAX); K];
        for part in [after, before] {
            for &other in part {
                if other != node && problem.allows(node, other) && !problem.is_fixed(node, other) {
                    let found = Found {
                        distance: problem.cost(node, other),
                        label: other,
                    };
                    found.insert_into(&mut nearest);
                }
            }
        }
        nearest
    }

    /// The nodes worth joining to `node`, the most promising first. They may be too few for a list.
    fn choose_candidates(&self, node: u32, free_nodes: &[u32]) -> Vec<u32> {
        let is_allowed = |other: &u32| self.problem.allows(node, *other);
        if self.problem.is_free(node) {
            // All nodes are equally near to a free one.
            let allowed = self.among.iter().copied().filter(is_allowed);
            return allowed.take(CANDIDATES).collect();
        }

        let mut chosen = self.near_in_all_directions(node);
        // Any node may end an open path, so the annealer must be able to join it to a free node.
        if let Some(free_node) = free_nodes.iter().copied().find(is_allowed) {
            chosen.insert(chosen.len().min(NEIGHBOURS - 1), free_node);
        }
        chosen
    }

    /// The nearest nodes, mixed with the nearest in each orthant ("quadrant neighbours").
    ///
    /// In a cluster all the nearest nodes lie inside it, and only the others lead out.
    fn near_in_all_directions(&self, node: u32) -> Vec<u32> {
        let centre = labelled_point(self.problem, node);
        let Some((tree, centre)) = self.tree.as_ref().zip(centre) else {
            return self.nearest::<CANDIDATES>(node).collect();
        };
        let mut around = tree.surroundings::<CANDIDATES>(&centre);
        around
            .orthants
            .sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let (nearest, farther) = around.nearest.split_at(NEAREST);

        // The spare place is for a free node.
        let mut chosen = Vec::with_capacity(CANDIDATES + 1);
        for found in nearest.iter().chain(&around.orthants).chain(farther) {
            let other = found.label;
            if other != NO_NODE
                && chosen.len() < CANDIDATES
                && !chosen.contains(&other)
                && !self.problem.is_fixed(node, other)
            {
                chosen.push(other);
            }
        }
        chosen
    }
}

fn labelled_point(problem: &Problem, node: u32) -> Option<LabelledPoint> {
    let point = problem.location(node)?;
    Some(LabelledPoint { point, label: node })
}
