//! A member of the population, and changes to one.

use crate::tsp::problem::{NO_NODE, Problem, edges, walk};

/// What removing a fixed edge saves: so little that no splice that does it can be the cheapest.
const UNREMOVABLE: i64 = -(1 << 60);

/// The lower node first.
pub(super) type Edge = [u32; 2];

/// Each node's two neighbours, and what removing the edge to each would save.
#[derive(Clone, Default)]
pub(super) struct Links {
    pub nodes: Vec<[u32; 2]>,
    pub savings: Vec<[i64; 2]>,
}

#[derive(Clone)]
pub(super) struct Tour {
    pub order: Vec<u32>,
    pub position: Vec<u32>,
    /// The lower neighbour first, so that equal tours have equal links.
    pub links: Links,
    pub cost: i64,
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
        replace(&mut self.nodes[a as usize], b, NO_NODE);
        replace(&mut self.nodes[b as usize], a, NO_NODE);
    }

    #[inline]
    pub fn join(&mut self, [a, b]: [u32; 2], saving: i64) {
        for (node, other) in [(a as usize, b), (b as usize, a)] {
            let place = replace(&mut self.nodes[node], NO_NODE, other);
            self.savings[node][place] = saving;
        }
    }

    #[inline]
    pub fn saving(&self, node: u32, neighbour: u32) -> i64 {
        self.savings[node as usize][usize::from(self.nodes[node as usize][0] != neighbour)]
    }

    fn sort(&mut self, node: usize) {
        if self.nodes[node][0] > self.nodes[node][1] {
            self.nodes[node].reverse();
            self.savings[node].reverse();
        }
    }
}

impl Tour {
    pub fn new(problem: &Problem, order: Vec<u32>) -> Self {
        let nodes = order.len();
        let mut links = Links {
            nodes: vec![[NO_NODE; 2]; nodes],
            savings: vec![[0; 2]; nodes],
        };
        for (a, b) in edges(&order) {
            links.join(
                [a, b],
                if problem.is_fixed(a, b) {
                    UNREMOVABLE
                } else {
                    problem.cost(a, b)
                },
            );
        }
        (0..nodes).for_each(|node| links.sort(node));
        let mut tour = Self {
            cost: problem.tour_cost(&order),
            order,
            position: vec![0; nodes],
            links,
        };
        tour.index();
        tour
    }

    /// Makes a change that leaves one tour.
    pub fn apply(&mut self, problem: &Problem, change: &Change) {
        change.removed.iter().for_each(|&edge| self.links.cut(edge));
        change
            .added
            .iter()
            .for_each(|&[a, b]| self.links.join([a, b], problem.cost(a, b)));
        change
            .added
            .as_flattened()
            .iter()
            .for_each(|&node| self.links.sort(node as usize));
        self.cost -= change.gain;
        walk(&self.links.nodes, &mut self.order);
        self.index();
    }

    fn index(&mut self) {
        self.order
            .iter()
            .zip(0..)
            .for_each(|(&node, position)| self.position[node as usize] = position);
    }
}

impl Change {
    pub fn clear(&mut self) {
        self.removed.clear();
        self.added.clear();
        self.gain = 0;
    }

    /// Notes that an edge goes, which may only undo its coming.
    pub fn remove(&mut self, edge: [u32; 2]) {
        note(&mut self.removed, &mut self.added, sorted(edge));
    }

    pub fn add(&mut self, edge: [u32; 2]) {
        note(&mut self.added, &mut self.removed, sorted(edge));
    }
}

fn note(list: &mut Vec<Edge>, opposite: &mut Vec<Edge>, edge: Edge) {
    match opposite.iter().position(|other| *other == edge) {
        Some(index) => drop(opposite.swap_remove(index)),
        None => list.push(edge),
    }
}

#[inline]
pub(super) fn sorted([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

/// Returns the place where `old` was.
#[inline]
pub(super) fn replace(pair: &mut [u32; 2], old: u32, new: u32) -> usize {
    let place = usize::from(pair[0] != old);
    pair[place] = new;
    place
}
