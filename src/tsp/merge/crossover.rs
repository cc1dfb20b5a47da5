//! Crosses two tours, and picks the child that is to replace the base.

use super::child::Child;
use super::cycles::Cycles;
use super::diversity::Diversity;
use super::tour::{Change, Parents};
use crate::random::HostRng;
use crate::tsp::problem::Problem;
use rand::seq::IndexedRandom;

/// Children tried for each pair. More give shorter tours from a small population, but the same
/// time spent on a larger one gives more.
const CHILDREN: usize = 20;
/// The most cycles in one child.
const MAX_CYCLES: usize = 5;
/// A child is reckoned to lose at least this much entropy, so that its gain can be divided by that.
const MIN_ENTROPY_LOSS: f64 = 1e-9;

/// Buffers that one thread reuses from pair to pair.
#[derive(Default)]
pub(super) struct Crossover {
    cycles: Cycles,
    child: Child,
}

/// Keeps the best of one pair's children.
struct Selection<'a> {
    problem: &'a Problem,
    diversity: &'a Diversity,
    parents: Parents<'a>,
    best: Option<RatedChange>,
}

struct RatedChange {
    change: Change,
    /// The fall in cost for each unit of entropy that the population loses.
    merit: f64,
}

impl Selection<'_> {
    /// Repairs the child, and keeps it if it is shorter than the base and the best so far.
    fn consider(&mut self, child: &mut Child) {
        if !child.repair(self.problem, self.parents.base) {
            return;
        }
        let loss = self.diversity.loss(&child.change).max(MIN_ENTROPY_LOSS);
        let merit = child.change.gain as f64 / loss;
        if self.best.as_ref().is_none_or(|best| merit > best.merit) {
            self.best = Some(RatedChange {
                change: child.change.clone(),
                merit,
            });
        }
    }
}

impl Crossover {
    /// The change that shortens the base most for the diversity that it costs, if any shortens it.
    pub fn cross(
        &mut self,
        problem: &Problem,
        diversity: &Diversity,
        parents: Parents,
        rng: &mut HostRng,
    ) -> Option<Change> {
        self.cycles.trace(parents, CHILDREN, rng);
        let found = &self.cycles.found;
        let gaining: Vec<usize> = (0..found.len())
            .filter(|&cycle| found[cycle].gain > 0)
            .collect();
        if self.max_cycles() == 0 || gaining.is_empty() {
            return None;
        }

        self.child.set_base(parents.base);
        let mut selection = Selection {
            problem,
            diversity,
            parents,
            best: None,
        };
        for &cycle in &gaining {
            let nodes = self.cycles.nodes(cycle);
            self.child.swap_cycles(parents, std::iter::once(nodes));
            selection.consider(&mut self.child);
        }
        if selection.best.is_none() {
            for &cycle in &gaining {
                self.try_combinations(cycle, &mut selection, rng);
            }
        }
        selection.best.map(|best| best.change)
    }

    /// The most cycles that a child of the current pair may take.
    fn max_cycles(&self) -> usize {
        let mut available = self.cycles.found.len();
        // All the cycles together would only give a copy of the donor.
        if self.cycles.is_complete {
            available = available.saturating_sub(1);
        }
        available.min(MAX_CYCLES)
    }

    /// Adds cycles to the `first` at random, one by one, and considers each child on the way.
    ///
    /// Late in a search, a gain often needs a second cycle to close the subtours that the first
    /// opens, as in a double bridge.
    fn try_combinations(&mut self, first: usize, selection: &mut Selection, rng: &mut HostRng) {
        let parents = selection.parents;
        let mut chosen = vec![first];
        loop {
            let cycles = chosen.iter().map(|&cycle| self.cycles.nodes(cycle));
            self.child.swap_cycles(parents, cycles);
            // This must come first, since considering the child joins its subtours.
            let bridges = self.bridging_cycles(parents, &chosen);
            if chosen.len() > 1 {
                selection.consider(&mut self.child);
            }
            match bridges.choose(rng) {
                Some(&next) => chosen.push(next),
                None => return,
            }
        }
    }

    /// The cycles that the child could still take, and that might join its smallest subtour.
    fn bridging_cycles(&self, parents: Parents, chosen: &[usize]) -> Vec<usize> {
        if !self.child.has_subtours() || chosen.len() >= self.max_cycles() {
            return Vec::new();
        }
        (0..self.cycles.found.len())
            .filter(|cycle| !chosen.contains(cycle))
            .filter(|&cycle| {
                self.child
                    .is_bridged_by(parents.base, self.cycles.nodes(cycle))
            })
            .collect()
    }
}
