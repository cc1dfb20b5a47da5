//! Makes a child of a tour: swaps the edges of some cycles, then joins the subtours that this
//! leaves.

use super::cycles::{Swap, swaps};
use super::subtours::Subtours;
use super::tour::{Change, Links, Parents, Tour, sorted};
use crate::tsp::order::NO_NODE;
use crate::tsp::problem::{Candidate, Problem};

/// One child at a time. Its buffers are reused, and a child costs time only where it differs from
/// the base.
#[derive(Default)]
pub(super) struct Child {
    /// How the child differs from the base.
    pub change: Change,
    links: Links,
    /// The nodes whose links may differ from the base's.
    touched: Vec<u32>,
    subtours: Subtours,
    /// The nodes of the subtour that is being joined to another.
    members: NodeSet,
}

/// A list of nodes that can tell at once whether it holds one.
#[derive(Default)]
struct NodeSet {
    nodes: Vec<u32>,
    /// Holds `stamp` at the nodes of the list, so that a new stamp clears all marks.
    marks: Vec<u32>,
    stamp: u32,
}

impl NodeSet {
    /// Brings the marks up to date after `nodes` has changed.
    fn mark(&mut self) {
        self.stamp = self.stamp.wrapping_add(1);
        if self.stamp == 0 {
            self.marks.fill(0);
            self.stamp = 1;
        }
        for &node in &self.nodes {
            self.marks[node as usize] = self.stamp;
        }
    }

    #[inline(always)]
    fn contains(&self, node: u32) -> bool {
        self.marks[node as usize] == self.stamp
    }
}

/// A 2-opt move that joins two subtours. It removes an edge of each, and adds one from `inside` to
/// `outside` and one between the nodes beside those.
#[derive(Clone, Copy)]
struct Splice {
    inside: u32,
    beside_inside: u32,
    outside: u32,
    beside_outside: u32,
    cost: i64,
}

impl Splice {
    /// Stands for no splice, which any that costs less than `limit` beats.
    fn none(limit: i64) -> Self {
        Self {
            inside: NO_NODE,
            beside_inside: NO_NODE,
            outside: NO_NODE,
            beside_outside: NO_NODE,
            cost: limit,
        }
    }
}

impl Child {
    /// Prepares for the children of another base.
    pub fn set_base(&mut self, base: &Tour) {
        self.touched.clear();
        self.links.neighbours.clone_from(&base.links.neighbours);
        self.links.savings.clone_from(&base.links.savings);
        self.subtours.resize(base.order.len());
        self.members.marks.resize(base.order.len(), 0);
    }

    /// Starts afresh from the base, and takes the donor's edges in these cycles.
    pub fn swap_cycles<'a>(&mut self, parents: Parents, cycles: impl Iterator<Item = &'a [u32]>) {
        let Parents { base, donor } = parents;
        self.revert(base);
        for Swap { removed, added } in cycles.flat_map(swaps) {
            self.change.removed.push(sorted(removed));
            self.change.added.push(sorted(added));
            self.change.gain += base.links.saving(removed);
            self.links.cut(removed);
            self.touched.extend(removed);
        }
        // A node has room for its new edges only once all the old ones are cut.
        for &edge in &self.change.added {
            let saving = donor.links.saving(edge);
            self.change.gain -= saving;
            self.links.join(edge, saving);
        }
        self.subtours.find(base, &self.change.removed, &self.links);
    }

    /// Undoes the previous child.
    fn revert(&mut self, base: &Tour) {
        for node in self.touched.drain(..) {
            let node = node as usize;
            self.links.neighbours[node] = base.links.neighbours[node];
            self.links.savings[node] = base.links.savings[node];
        }
        self.change.clear();
    }

    /// Whether swapping the cycles left more than one subtour.
    pub fn has_subtours(&self) -> bool {
        self.subtours.count() > 1
    }

    /// Whether a cycle runs both inside and outside the smallest subtour, and so might join it.
    pub fn is_bridged_by(&self, base: &Tour, cycle: &[u32]) -> bool {
        let smallest = self.subtours.smallest();
        // Every other node starts one of the cycle's edges in the base.
        let edges_inside = cycle
            .iter()
            .step_by(2)
            .filter(|&&node| self.subtours.subtour_of(base, node) == smallest)
            .count();
        edges_inside > 0 && edges_inside < cycle.len() / 2
    }

    /// Joins the subtours, the smallest first, and says whether that gave a shorter tour.
    pub fn repair(&mut self, problem: &Problem, base: &Tour) -> bool {
        // A splice seldom gains, so a child that has no lead over the base, or loses it, is given
        // up.
        if self.change.gain <= 0 {
            return false;
        }
        for _ in 1..self.subtours.count() {
            let smallest = self.subtours.smallest();
            self.subtours
                .list_nodes(base, smallest, &mut self.members.nodes);
            self.members.mark();
            let Some(splice) = self.cheapest_splice(problem) else {
                return false;
            };
            self.make_splice(problem, splice);
            let other = self.subtours.subtour_of(base, splice.outside);
            self.subtours.merge(smallest, other);
        }
        true
    }

    fn make_splice(&mut self, problem: &Problem, splice: Splice) {
        let Splice {
            inside,
            beside_inside,
            outside,
            beside_outside,
            cost,
        } = splice;
        for edge in [[inside, beside_inside], [outside, beside_outside]] {
            self.links.cut(edge);
            self.change.remove(edge);
        }
        for [a, b] in [[inside, outside], [beside_inside, beside_outside]] {
            self.links.join([a, b], problem.cost(a, b));
            self.change.add([a, b]);
        }
        self.touched
            .extend([inside, beside_inside, outside, beside_outside]);
        self.change.gain -= cost;
    }

    /// The cheapest splice from the members to another subtour, if it costs less than the lead.
    fn cheapest_splice(&self, problem: &Problem) -> Option<Splice> {
        let mut best = Splice::none(self.change.gain);
        let mut has_candidate_outside = false;
        for &inside in &self.members.nodes {
            let candidates = &problem.candidates[inside as usize];
            // Most members have no candidate outside, and a mask finds so with one branch.
            let mut outside_mask = 0u32;
            for (slot, candidate) in candidates.iter().enumerate() {
                outside_mask |= u32::from(!self.members.contains(candidate.node)) << slot;
            }
            while outside_mask != 0 {
                let candidate = candidates[outside_mask.trailing_zeros() as usize];
                self.try_splices(problem, inside, candidate, &mut best);
                has_candidate_outside = true;
                outside_mask &= outside_mask - 1;
            }
        }
        if !has_candidate_outside {
            self.try_splices_at_cuts(problem, &mut best);
        }
        (best.inside != NO_NODE).then_some(best)
    }

    /// Tries the ends of the removed edges, some of which leave the subtour even if no candidate
    /// does.
    #[inline(always)]
    fn try_splices_at_cuts(&self, problem: &Problem, best: &mut Splice) {
        for &inside in &self.touched {
            if !self.members.contains(inside) {
                continue;
            }
            for &node in &self.touched {
                if !self.members.contains(node) {
                    let cost = problem.cost(inside, node);
                    self.try_splices(problem, inside, Candidate { node, cost }, best);
                }
            }
        }
    }

    /// Tries the four splices that join `inside` to a node outside its subtour.
    #[inline(always)]
    fn try_splices(&self, problem: &Problem, inside: u32, joined: Candidate, best: &mut Splice) {
        let outside = joined.node;
        let edges_at = |node: u32| {
            let neighbours = self.links.neighbours[node as usize];
            neighbours
                .into_iter()
                .zip(self.links.savings[node as usize])
        };
        for (beside_inside, inside_saving) in edges_at(inside) {
            for (beside_outside, outside_saving) in edges_at(outside) {
                // The closing edge is taken to be no shorter than the joining one. If it is, it
                // is nearly always a candidate too, and the splice is found from there.
                let without_closing = joined.cost - inside_saving - outside_saving;
                let may_be_best = without_closing + joined.cost < best.cost;
                if may_be_best && problem.allows(inside, outside) {
                    let cost = without_closing + problem.cost(beside_inside, beside_outside);
                    if cost < best.cost {
                        *best = Splice {
                            inside,
                            beside_inside,
                            outside,
                            beside_outside,
                            cost,
                        };
                    }
                }
            }
        }
    }
}
