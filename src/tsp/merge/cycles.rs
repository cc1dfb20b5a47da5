//! Splits the edges in which two tours differ into cycles that alternate between them.

use super::tour::{Tour, replace};
use crate::random::HostRng;
use crate::tsp::problem::NO_NODE;
use rand::RngExt;
use std::ops::Range;

/// Swapping its edges keeps two at every node, but may leave several subtours.
pub(super) struct Cycle {
    nodes: Range<usize>,
    /// The first tour's edges less the second's.
    pub gain: i64,
}

#[derive(Default)]
pub(super) struct Cycles {
    pub found: Vec<Cycle>,
    /// Whether `found` holds every differing edge.
    pub complete: bool,
    /// The cycles, end to end. Each starts with an edge of the first tour.
    nodes: Vec<u32>,
    /// Nodes that may still have differing edges.
    open: Vec<u32>,
    /// For those nodes, the neighbours in each tour along edges not yet walked.
    unwalked: Vec<[[u32; 2]; 2]>,
    /// For those nodes, their place on the path at an even and at an odd step.
    visited: Vec<[u32; 2]>,
    path: Vec<u32>,
}

impl Cycles {
    pub fn nodes(&self, cycle: usize) -> &[u32] {
        &self.nodes[self.found[cycle].nodes.clone()]
    }

    /// Walks at random until `enough` of the cycles would shorten the first tour, or none is left.
    pub fn trace(&mut self, tours: [&Tour; 2], enough: usize, rng: &mut HostRng) {
        self.compare(tours);
        let mut gaining = 0;
        while gaining < enough && !self.open.is_empty() {
            let pick = rng.random_range(0..self.open.len() as u32) as usize;
            let start = self.open[pick];
            if self.unwalked[start as usize][0] == [NO_NODE; 2] {
                self.open.swap_remove(pick);
                continue;
            }
            self.path.clear();
            self.path.push(start);
            self.visited[start as usize][0] = 0;
            loop {
                if let Some(first) = self.step(rng) {
                    gaining += usize::from(self.close(tours, first));
                    if self.path.len() == 1 || gaining == enough {
                        break;
                    }
                }
            }
            self.visited[start as usize][0] = NO_NODE;
        }
        self.complete = gaining < enough;
    }

    fn compare(&mut self, [first, second]: [&Tour; 2]) {
        let nodes = first.order.len();
        self.found.clear();
        self.nodes.clear();
        self.unwalked.resize(nodes, [[NO_NODE; 2]; 2]);
        self.visited.resize(nodes, [NO_NODE; 2]);
        // Written without a branch: about one node in four differs, unpredictably.
        self.open.resize(nodes, 0);
        let mut count = 0;
        for (node, (ours, theirs)) in first
            .links
            .nodes
            .iter()
            .zip(&second.links.nodes)
            .enumerate()
        {
            self.open[count] = node as u32;
            count += usize::from(ours != theirs);
        }
        self.open.truncate(count);
        let only = |ours: [u32; 2], theirs: [u32; 2]| {
            ours.map(|node| {
                if (node == theirs[0]) | (node == theirs[1]) {
                    NO_NODE
                } else {
                    node
                }
            })
        };
        for node in self.open.iter().map(|&node| node as usize) {
            let (ours, theirs) = (first.links.nodes[node], second.links.nodes[node]);
            self.unwalked[node] = [only(ours, theirs), only(theirs, ours)];
            self.visited[node] = [NO_NODE; 2];
        }
    }

    /// Extends the path by an edge of the tour whose turn it is. If that closes a cycle, returns
    /// the place on the path where the cycle starts.
    #[inline]
    fn step(&mut self, rng: &mut HostRng) -> Option<usize> {
        let place = self.path.len();
        let (node, turn) = (self.path[place - 1], (place - 1) % 2);
        let choices = &mut self.unwalked[node as usize][turn];
        let wish = usize::from(rng.random::<bool>());
        let next = std::mem::replace(
            &mut choices[wish ^ usize::from(choices[wish] == NO_NODE)],
            NO_NODE,
        );
        replace(&mut self.unwalked[next as usize][turn], node, NO_NODE);
        let visited = &mut self.visited[next as usize][place % 2];
        if *visited != NO_NODE {
            return Some(*visited as usize);
        }
        *visited = place as u32;
        self.path.push(next);
        None
    }

    /// Cuts the cycle that starts at this place off the path, and says whether it gains.
    fn close(&mut self, tours: [&Tour; 2], first: usize) -> bool {
        let start = self.nodes.len();
        let (head, tail) = self.path[first..].split_at(first % 2);
        self.nodes.extend(tail.iter().chain(head));
        for (place, node) in (first + 1..).zip(self.path.drain(first + 1..)) {
            self.visited[node as usize][place % 2] = NO_NODE;
        }
        let gain = swaps(&self.nodes[start..])
            .map(|[a, b, c]| tours[0].links.saving(a, b) - tours[1].links.saving(b, c))
            .sum();
        self.found.push(Cycle {
            nodes: start..self.nodes.len(),
            gain,
        });
        gain > 0
    }
}

/// For each edge a-b of the first tour in a cycle, `[a, b, c]`, where b-c is the second tour's.
pub(super) fn swaps(cycle: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let pairs = cycle.as_chunks::<2>().0;
    pairs
        .iter()
        .zip(pairs[1..].iter().chain(&pairs[..1]))
        .map(|(&[a, b], &[c, _])| [a, b, c])
}
