//! Crosses two tours, and picks the child that is to replace the first.

use super::child::Child;
use super::cycles::Cycles;
use super::diversity::Diversity;
use super::tour::{Change, Tour};
use crate::random::HostRng;
use crate::tsp::problem::Problem;
use rand::seq::IndexedRandom;

/// Children tried for each pair. More give shorter tours from a small population, but the same
/// time spent on a larger one gives more.
const CHILDREN: usize = 20;
/// The most cycles in one child.
const MOST_CYCLES: usize = 5;
/// Stands for the entropy that a child loses if it loses none.
const NO_LOSS: f64 = 1e-9;

/// Buffers that one thread reuses from pair to pair.
#[derive(Default)]
pub(super) struct Crosser {
    cycles: Cycles,
    child: Child,
}

/// The best child so far.
struct Choice<'a> {
    problem: &'a Problem,
    diversity: &'a Diversity,
    best: Option<(f64, Change)>,
}

impl Choice<'_> {
    fn consider(&mut self, child: &mut Child, parent: &Tour) {
        if child.repair(self.problem, parent) {
            let merit = child.change.gain as f64 / self.diversity.loss(&child.change).max(NO_LOSS);
            if self.best.as_ref().is_none_or(|best| merit > best.0) {
                self.best = Some((merit, child.change.clone()));
            }
        }
    }
}

impl Crosser {
    /// The change that shortens the first parent most for the diversity that it costs, if any does.
    pub fn cross(
        &mut self,
        problem: &Problem,
        diversity: &Diversity,
        parents: [&Tour; 2],
        rng: &mut HostRng,
    ) -> Option<Change> {
        self.cycles.trace(parents, CHILDREN, rng);
        let found = &self.cycles.found;
        // All the cycles together would only give a copy of the other parent.
        let most_cycles = found
            .len()
            .saturating_sub(usize::from(self.cycles.complete))
            .min(MOST_CYCLES);
        let gaining: Vec<usize> = (0..found.len())
            .filter(|&cycle| found[cycle].gain > 0)
            .collect();
        if most_cycles == 0 || gaining.is_empty() {
            return None;
        }
        self.child.adopt(parents[0]);
        let mut choice = Choice {
            problem,
            diversity,
            best: None,
        };
        for &cycle in &gaining {
            self.child
                .swap(parents, std::iter::once(self.cycles.nodes(cycle)));
            choice.consider(&mut self.child, parents[0]);
        }
        if choice.best.is_none() {
            gaining.iter().for_each(|&cycle| {
                self.combine(parents, vec![cycle], most_cycles, &mut choice, rng)
            });
        }
        choice.best.map(|best| best.1)
    }

    /// Late in a search, a gain often needs a second cycle to close the subtours that the first
    /// opens, as in a double bridge. Adds such cycles at random, one by one.
    fn combine(
        &mut self,
        parents: [&Tour; 2],
        mut set: Vec<usize>,
        most: usize,
        choice: &mut Choice,
        rng: &mut HostRng,
    ) {
        loop {
            let subtours = self
                .child
                .swap(parents, set.iter().map(|&cycle| self.cycles.nodes(cycle)));
            let others = if subtours > 1 && set.len() < most {
                0..self.cycles.found.len()
            } else {
                0..0
            };
            let bridges = |&cycle: &usize| {
                !set.contains(&cycle)
                    && self
                        .child
                        .is_bridged_by(parents[0], self.cycles.nodes(cycle))
            };
            let bridges: Vec<usize> = others.filter(bridges).collect();
            if set.len() > 1 {
                choice.consider(&mut self.child, parents[0]);
            }
            let Some(&next) = bridges.choose(rng) else {
                return;
            };
            set.push(next);
        }
    }
}
