//! Splits the edges in which two tours differ into cycles that alternate between them.
//!
//! These are the AB-cycles of edge assembly crossover. A random walk takes an edge of the base, one
//! of the donor, and so on. Whenever it returns to a node after an even number of steps, it has
//! closed a cycle, which is cut off its path.

use super::tour::{Parents, replace};
use crate::random::HostRng;
use crate::tsp::order::NO_NODE;
use rand::RngExt;
use std::ops::Range;

/// The place on the path of a node that is not on it.
const OFF_PATH: u32 = u32::MAX;
/// The walk leaves even places of its path along an edge of the base, and odd ones along one of the
/// donor. So parents, like places, are indexed by parity.
const EVEN: usize = 0;

/// Swapping a cycle's edges keeps two at every node, but may leave several subtours.
pub(super) struct Cycle {
    /// Where the cycle lies in [`Cycles::nodes`].
    span: Range<usize>,
    /// The cost of its edges in the base, less that of its edges in the donor.
    pub gain: i64,
}

/// The cycles of one pair of parents. Its buffers are reused from pair to pair.
#[derive(Default)]
pub(super) struct Cycles {
    pub found: Vec<Cycle>,
    /// Whether `found` holds every differing edge.
    pub is_complete: bool,
    /// The cycles' nodes, end to end. Each cycle starts with an edge of the base.
    nodes: Vec<u32>,
    /// The nodes that may still have differing edges. The next two fields are valid only for these.
    open_nodes: Vec<u32>,
    /// By node and parity, the neighbours along differing edges that have not been walked.
    unwalked: Vec<[[u32; 2]; 2]>,
    /// By node and parity, the node's place on the path.
    path_places: Vec<[u32; 2]>,
    path: Vec<u32>,
}

impl Cycles {
    /// The nodes around the cycle with this index in `found`.
    pub fn nodes(&self, cycle: usize) -> &[u32] {
        &self.nodes[self.found[cycle].span.clone()]
    }

    /// Walks at random until `wanted` of the cycles would shorten the base, or no edge is left.
    pub fn trace(&mut self, parents: Parents, wanted: usize, rng: &mut HostRng) {
        self.found.clear();
        self.nodes.clear();
        self.find_differences(parents);

        let mut gaining = 0;
        while gaining < wanted && !self.open_nodes.is_empty() {
            let index = rng.random_range(0..self.open_nodes.len() as u32) as usize;
            let start = self.open_nodes[index];
            if self.unwalked[start as usize][EVEN] == [NO_NODE; 2] {
                self.open_nodes.swap_remove(index);
            } else {
                gaining += self.walk_from(start, parents, wanted - gaining, rng);
            }
        }
        self.is_complete = gaining < wanted;
    }

    fn find_differences(&mut self, parents: Parents) {
        let base = &parents.base.links.neighbours;
        let donor = &parents.donor.links.neighbours;
        let nodes = base.len();

        // This loop has no branch, since about one node in four differs, unpredictably.
        self.open_nodes.resize(nodes, 0);
        let mut count = 0;
        for (node, (in_base, in_donor)) in base.iter().zip(donor).enumerate() {
            self.open_nodes[count] = node as u32;
            count += usize::from(in_base != in_donor);
        }
        self.open_nodes.truncate(count);

        self.unwalked.resize(nodes, [[NO_NODE; 2]; 2]);
        self.path_places.resize(nodes, [OFF_PATH; 2]);
        for &node in &self.open_nodes {
            let node = node as usize;
            let only_in_base = without(base[node], donor[node]);
            let only_in_donor = without(donor[node], base[node]);
            self.unwalked[node] = [only_in_base, only_in_donor];
            self.path_places[node] = [OFF_PATH; 2];
        }
    }

    /// Walks until the path shrinks back to its start, or `wanted` of the cycles on the way gain.
    /// Returns the number that gain.
    #[inline]
    fn walk_from(
        &mut self,
        start: u32,
        parents: Parents,
        wanted: usize,
        rng: &mut HostRng,
    ) -> usize {
        self.path.clear();
        self.path.push(start);
        self.path_places[start as usize][EVEN] = 0;
        let mut gaining = 0;
        loop {
            let Some(cycle_start) = self.step(rng) else {
                continue;
            };
            let gain = self.cut_off_cycle(parents, cycle_start);
            gaining += usize::from(gain > 0);
            if self.path.len() == 1 || gaining == wanted {
                break;
            }
        }
        self.path_places[start as usize][EVEN] = OFF_PATH;
        gaining
    }

    /// Extends the path by a random edge of the parent that comes next. If that closes a cycle,
    /// returns the place on the path where the cycle starts.
    #[inline]
    fn step(&mut self, rng: &mut HostRng) -> Option<usize> {
        let next_place = self.path.len();
        let node = self.path[next_place - 1];
        let parent = (next_place - 1) % 2;

        // If the edge that is drawn has been walked, the other is taken.
        let choices = &mut self.unwalked[node as usize][parent];
        let drawn = usize::from(rng.random::<bool>());
        let slot = drawn ^ usize::from(choices[drawn] == NO_NODE);
        let next = std::mem::replace(&mut choices[slot], NO_NODE);
        replace(&mut self.unwalked[next as usize][parent], node, NO_NODE);

        let earlier_place = &mut self.path_places[next as usize][next_place % 2];
        if *earlier_place != OFF_PATH {
            return Some(*earlier_place as usize);
        }
        *earlier_place = next_place as u32;
        self.path.push(next);
        None
    }

    /// Moves the cycle that starts at this place from the path to `found`, and returns its gain.
    fn cut_off_cycle(&mut self, parents: Parents, first_place: usize) -> i64 {
        // A cycle that starts with an edge of the donor is rotated by one node.
        let start = self.nodes.len();
        let (head, tail) = self.path[first_place..].split_at(first_place % 2);
        self.nodes.extend(tail.iter().chain(head));
        let span = start..self.nodes.len();

        // Its first node stays on the path, for the walk to go on from.
        let kept = first_place + 1;
        for (place, node) in (kept..).zip(self.path.drain(kept..)) {
            self.path_places[node as usize][place % 2] = OFF_PATH;
        }

        let mut gain = 0;
        for swap in swaps(&self.nodes[start..]) {
            gain +=
                parents.base.links.saving(swap.removed) - parents.donor.links.saving(swap.added);
        }
        self.found.push(Cycle { span, gain });
        gain
    }
}

/// A node's neighbours, with [`NO_NODE`] in place of those that are also among the `others`.
#[inline]
fn without(neighbours: [u32; 2], others: [u32; 2]) -> [u32; 2] {
    neighbours.map(|node| {
        let is_shared = (node == others[0]) | (node == others[1]);
        if is_shared { NO_NODE } else { node }
    })
}

/// An edge of the base, and the donor's edge that follows it around a cycle.
pub(super) struct Swap {
    pub removed: [u32; 2],
    pub added: [u32; 2],
}

/// All the edges of a cycle, in pairs.
pub(super) fn swaps(cycle: &[u32]) -> impl Iterator<Item = Swap> {
    let (base_edges, _) = cycle.as_chunks::<2>();
    let next_base_edges = base_edges[1..].iter().chain(&base_edges[..1]);
    base_edges
        .iter()
        .zip(next_base_edges)
        .map(|(&[a, b], &[c, _])| Swap {
            removed: [a, b],
            added: [b, c],
        })
}
