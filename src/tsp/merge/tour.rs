//! A member of the population, and changes to one.

use crate::tsp::order::{NO_NODE, edges, fill_positions, follow_links};
use crate::tsp::problem::Problem;

/// What removing a fixed edge saves: so little that no splice that does it can be the cheapest.
const UNREMOVABLE: i64 = -(1 << 60);

/// The two nodes of an edge, the lower first.
pub(super) type Edge = [u32; 2];

/// The edges at each node.
#[derive(Clone, Default)]
pub(super) struct Links {
    /// Each node's two neighbours. An edge that has been cut leaves [`NO_NODE`].
    pub neighbours: Vec<[u32; 2]>,
    /// What removing the edge to each of those neighbours would save.
    pub savings: Vec<[i64; 2]>,
}

#[derive(Clone)]
pub(super) struct Tour {
    pub order: Vec<u32>,
    /// Each node's position in the order.
    pub positions: Vec<u32>,
    /// Each node has its lower neighbour first, so that equal tours have equal links.
    pub links: Links,
    pub cost: i64,
}

/// Two tours that are crossed.
#[derive(Clone, Copy)]
pub(super) struct Parents<'a> {
    /// The tour that a child starts from, and may replace.
    pub base: &'a Tour,
    /// The tour from which the child takes a few edges.
    pub donor: &'a Tour,
}

/// Edges to take out of a tour and to put in. None is in both lists.
#[derive(Clone, Default)]
pub(super) struct Change {
    pub removed: Vec<Edge>,
    pub added: Vec<Edge>,
    /// What the tour's cost falls by.
    pub gain: i64,
}

impl Links {
    #[inline]
    pub fn cut(&mut self, [a, b]: [u32; 2]) {
        replace(&mut self.neighbours[a as usize], b, NO_NODE);
        replace(&mut self.neighbours[b as usize], a, NO_NODE);
    }

    /// Adds an edge between two nodes that each lack one.
    #[inline]
    pub fn join(&mut self, [a, b]: [u32; 2], saving: i64) {
        for [node, neighbour] in [[a, b], [b, a]] {
            let slot = replace(&mut self.neighbours[node as usize], NO_NODE, neighbour);
            self.savings[node as usize][slot] = saving;
        }
    }

    /// What removing one of the tour's edges would save.
    #[inline]
    pub fn saving(&self, [node, neighbour]: [u32; 2]) -> i64 {
        let slot = slot_of(&self.neighbours[node as usize], neighbour);
        self.savings[node as usize][slot]
    }

    /// Puts a node's lower neighbour first.
    fn sort(&mut self, node: usize) {
        let [first, second] = self.neighbours[node];
        if first > second {
            self.neighbours[node].reverse();
            self.savings[node].reverse();
        }
    }
}

impl Tour {
    pub fn new(problem: &Problem, order: Vec<u32>) -> Self {
        let nodes = order.len();
        let mut links = Links {
            neighbours: vec![[NO_NODE; 2]; nodes],
            savings: vec![[0; 2]; nodes],
        };
        for [a, b] in edges(&order) {
            let saving = if problem.is_fixed(a, b) {
                UNREMOVABLE
            } else {
                problem.cost(a, b)
            };
            links.join([a, b], saving);
        }
        for node in 0..nodes {
            links.sort(node);
        }
        let mut positions = vec![0; nodes];
        fill_positions(&order, &mut positions);
        Self {
            cost: problem.tour_cost(&order),
            order,
            positions,
            links,
        }
    }

    /// Makes a change, which must leave a single tour.
    pub fn apply(&mut self, problem: &Problem, change: &Change) {
        for &edge in &change.removed {
            self.links.cut(edge);
        }
        for &[a, b] in &change.added {
            self.links.join([a, b], problem.cost(a, b));
        }
        for &node in change.added.as_flattened() {
            self.links.sort(node as usize);
        }
        self.cost -= change.gain;
        follow_links(&self.links.neighbours, &mut self.order);
        fill_positions(&self.order, &mut self.positions);
    }
}

impl Change {
    pub fn clear(&mut self) {
        self.removed.clear();
        self.added.clear();
        self.gain = 0;
    }

    /// Notes that an edge goes. If this change had added it, the two cancel.
    pub fn remove(&mut self, edge: [u32; 2]) {
        push_or_cancel(&mut self.removed, &mut self.added, sorted(edge));
    }

    /// Notes that an edge comes. If this change had removed it, the two cancel.
    pub fn add(&mut self, edge: [u32; 2]) {
        push_or_cancel(&mut self.added, &mut self.removed, sorted(edge));
    }
}

fn push_or_cancel(list: &mut Vec<Edge>, opposite: &mut Vec<Edge>, edge: Edge) {
    if let Some(index) = opposite.iter().position(|other| *other == edge) {
        opposite.swap_remove(index);
    } else {
        list.push(edge);
    }
}

#[inline]
pub(super) fn sorted([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

/// Which of a pair's two places holds `node`. One of them must.
#[inline]
fn slot_of(pair: &[u32; 2], node: u32) -> usize {
    usize::from(pair[0] != node)
}

/// Replaces `old`, which must be in the pair, and returns the place where it was.
#[inline]
pub(super) fn replace(pair: &mut [u32; 2], old: u32, new: u32) -> usize {
    let slot = slot_of(pair, old);
    pair[slot] = new;
    slot
}
