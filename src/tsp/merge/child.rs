//! Makes a child of a tour: swaps the edges of some cycles, then joins the subtours that this leaves.

use super::cycles::swaps;
use super::tour::{Change, Links, Tour, sorted};
use crate::tsp::problem::{NO_NODE, Problem};

/// Buffers that are reused from child to child.
#[derive(Default)]
pub(super) struct Child {
    pub change: Change,
    /// The child's links. Between children they are the parent's.
    links: Links,
    touched: Vec<u32>,
    /// The parent falls into segments. Segment k ends at position `cuts[k]`, where an edge was removed.
    cuts: Vec<u32>,
    /// Each segment's subtour.
    subtours: Vec<u32>,
    /// Each subtour's nodes; none once it has joined another.
    sizes: Vec<u32>,
    members: Vec<u32>,
    /// For a node at the end of a segment, that segment.
    segment_at: Vec<u32>,
    /// Holds `stamp` at the members of the subtour that is being joined.
    marks: Vec<u32>,
    stamp: u32,
}

/// Removes a-b and c-d, and adds a-c and b-d.
#[derive(Clone, Copy)]
struct Splice {
    nodes: [u32; 4],
    cost: i64,
}

impl Child {
    pub fn adopt(&mut self, parent: &Tour) {
        self.touched.clear();
        self.links.nodes.clone_from(&parent.links.nodes);
        self.links.savings.clone_from(&parent.links.savings);
        self.segment_at.resize(parent.order.len(), 0);
        self.marks.resize(parent.order.len(), 0);
    }

    /// Starts afresh from the parent, and takes the donor's edges in these cycles. Returns the
    /// number of subtours.
    pub fn swap<'a>(
        &mut self,
        [parent, donor]: [&Tour; 2],
        cycles: impl Iterator<Item = &'a [u32]>,
    ) -> usize {
        for node in self.touched.drain(..).map(|node| node as usize) {
            (self.links.nodes[node], self.links.savings[node]) =
                (parent.links.nodes[node], parent.links.savings[node]);
        }
        self.change.clear();
        for [a, b, c] in cycles.flat_map(swaps) {
            self.change.removed.push(sorted([a, b]));
            self.change.added.push(sorted([b, c]));
            self.change.gain += parent.links.saving(a, b);
            self.links.cut([a, b]);
            self.touched.extend([a, b]);
        }
        for &[a, b] in &self.change.added {
            self.change.gain -= donor.links.saving(a, b);
            self.links.join([a, b], donor.links.saving(a, b));
        }
        self.find_subtours(parent);
        self.sizes.len()
    }

    /// Joins the subtours, and says whether that gave a shorter tour.
    pub fn repair(&mut self, problem: &Problem, parent: &Tour) -> bool {
        // A splice seldom gains, so a child that has no lead, or loses it, is given up.
        self.change.gain > 0 && (1..self.sizes.len()).all(|_| self.join_smallest(problem, parent))
    }

    /// Whether a cycle runs both inside and outside the smallest subtour, and so might join it.
    pub fn is_bridged_by(&self, parent: &Tour, cycle: &[u32]) -> bool {
        let smallest = self.smallest();
        let inside = cycle
            .iter()
            .step_by(2)
            .filter(|&&node| self.subtour_of(parent, node) == smallest)
            .count();
        inside > 0 && inside < cycle.len() / 2
    }

    fn smallest(&self) -> u32 {
        let living =
            (0..self.sizes.len() as u32).filter(|&subtour| self.sizes[subtour as usize] > 0);
        living
            .min_by_key(|&subtour| self.sizes[subtour as usize])
            .unwrap_or(0)
    }

    fn subtour_of(&self, parent: &Tour, node: u32) -> u32 {
        let segment = self
            .cuts
            .partition_point(|&cut| cut < parent.position[node as usize]);
        *self.subtours.get(segment).unwrap_or(&self.subtours[0])
    }

    /// The positions of a segment's first and last nodes.
    fn span(&self, segment: usize, nodes: usize) -> (usize, usize) {
        let before = self.cuts[segment.checked_sub(1).unwrap_or(self.cuts.len() - 1)] as usize;
        (
            if before + 1 == nodes { 0 } else { before + 1 },
            self.cuts[segment] as usize,
        )
    }

    fn find_subtours(&mut self, parent: &Tour) {
        let nodes = parent.order.len();
        self.cuts.clear();
        self.cuts.extend(self.change.removed.iter().map(|edge| {
            let [low, high] = sorted(edge.map(|node| parent.position[node as usize]));
            if high == low + 1 { low } else { high }
        }));
        self.cuts.sort_unstable();
        for segment in 0..self.cuts.len() {
            let (first, last) = self.span(segment, nodes);
            self.segment_at[parent.order[first] as usize] = segment as u32;
            self.segment_at[parent.order[last] as usize] = segment as u32;
        }
        self.subtours.clear();
        self.subtours.resize(self.cuts.len(), NO_NODE);
        self.sizes.clear();
        for start in 0..self.cuts.len() {
            let (mut segment, mut size) = (start, 0);
            let (mut entry, mut came_from) = (parent.order[self.cuts[start] as usize], NO_NODE);
            while self.subtours[segment] == NO_NODE {
                self.subtours[segment] = self.sizes.len() as u32;
                let (first, last) = self.span(segment, nodes);
                size += (if last >= first {
                    last - first
                } else {
                    last + nodes - first
                }) as u32
                    + 1;
                // Leave by the far end, along the link that does not lead back.
                let (exit, inward) = match parent.order[first] == entry {
                    _ if first == last => (entry, came_from),
                    true => (
                        parent.order[last],
                        parent.order[last.checked_sub(1).unwrap_or(nodes - 1)],
                    ),
                    false => (
                        parent.order[first],
                        parent.order[if first + 1 == nodes { 0 } else { first + 1 }],
                    ),
                };
                let links = self.links.nodes[exit as usize];
                (entry, came_from) = (links[usize::from(links[0] == inward)], exit);
                segment = self.segment_at[entry as usize] as usize;
            }
            self.sizes.extend((size > 0).then_some(size));
        }
    }

    /// Joins the smallest subtour to another by the cheapest splice, if that costs less than the lead.
    fn join_smallest(&mut self, problem: &Problem, parent: &Tour) -> bool {
        let smallest = self.smallest();
        self.gather(parent, smallest);
        let Some(Splice {
            nodes: [a, b, c, d],
            cost,
        }) = self.cheapest_splice(problem)
        else {
            return false;
        };
        for edge in [[a, b], [c, d]] {
            self.links.cut(edge);
            self.change.remove(edge);
        }
        for [from, to] in [[a, c], [b, d]] {
            self.links.join([from, to], problem.cost(from, to));
            self.change.add([from, to]);
        }
        self.touched.extend([a, b, c, d]);
        self.change.gain -= cost;
        let other = self.subtour_of(parent, c);
        self.subtours
            .iter_mut()
            .filter(|subtour| **subtour == smallest)
            .for_each(|subtour| *subtour = other);
        self.sizes[other as usize] += std::mem::take(&mut self.sizes[smallest as usize]);
        true
    }

    /// Lists and marks a subtour's nodes.
    fn gather(&mut self, parent: &Tour, subtour: u32) {
        self.members.clear();
        for segment in (0..self.cuts.len()).filter(|&segment| self.subtours[segment] == subtour) {
            let (first, last) = self.span(segment, parent.order.len());
            if first > last {
                self.members.extend_from_slice(&parent.order[first..]);
            }
            self.members
                .extend_from_slice(&parent.order[if first > last { 0 } else { first }..=last]);
        }
        self.stamp = self.stamp.wrapping_add(1);
        if self.stamp == 0 {
            self.marks.fill(0);
            self.stamp = 1;
        }
        self.members
            .iter()
            .for_each(|&node| self.marks[node as usize] = self.stamp);
    }

    fn cheapest_splice(&self, problem: &Problem) -> Option<Splice> {
        let is_outside = |node: u32| self.marks[node as usize] != self.stamp;
        let mut best = Splice {
            nodes: [NO_NODE; 4],
            cost: self.change.gain,
        };
        let mut reaches_out = false;
        for &a in &self.members {
            let candidates = &problem.candidates[a as usize];
            // Most members have no candidate outside, and this finds so with one branch.
            let mut outside = (0..).zip(candidates).fold(0u32, |bits, (bit, other)| {
                bits | (u32::from(is_outside(other.node)) << bit)
            });
            while outside != 0 {
                let candidate = candidates[outside.trailing_zeros() as usize];
                self.try_splices(problem, a, candidate.node, candidate.cost, &mut best);
                (outside, reaches_out) = (outside & (outside - 1), true);
            }
        }
        if !reaches_out {
            // No candidate leaves the subtour, but the edges that were removed did.
            for &a in self.touched.iter().filter(|&&node| !is_outside(node)) {
                for &c in self.touched.iter().filter(|&&node| is_outside(node)) {
                    self.try_splices(problem, a, c, problem.cost(a, c), &mut best);
                }
            }
        }
        (best.nodes[0] != NO_NODE).then_some(best)
    }

    #[inline(always)]
    fn try_splices(&self, problem: &Problem, a: u32, c: u32, joining: i64, best: &mut Splice) {
        let beside = |node: u32| {
            self.links.nodes[node as usize]
                .into_iter()
                .zip(self.links.savings[node as usize])
        };
        for (b, first) in beside(a) {
            for (d, second) in beside(c) {
                // The closing edge is taken to be no shorter than the joining one. If it is, it
                // is nearly always a candidate too, and the splice is found from there.
                let without_closing = joining - first - second;
                if without_closing + joining < best.cost && problem.allows(a, c) {
                    let cost = without_closing + problem.cost(b, d);
                    if cost < best.cost {
                        *best = Splice {
                            nodes: [a, b, c, d],
                            cost,
                        };
                    }
                }
            }
        }
    }
}
