//! The way back from the graph that is searched to the model that was given.

use super::incumbent::Incumbent;
use super::presolve::Presolve;
use super::residues::Residues;
use crate::quadratic::kernel::Graph;
use crate::quadratic::model::Model;
use crate::quadratic::restrictions::Resolved;

/// Sums in floating point move an energy by less than this part of its distance from the offset.
const ROUNDING_MARGIN: f64 = 1e-6;

/// A model, and the graph that its restrictions and the presolve have left of it.
pub(super) struct Problem<'a> {
    pub model: &'a Model,
    pub restrictions: &'a Resolved,
    pub presolve: &'a Presolve,
    pub graph: &'a Graph,
    /// There are none if the graph's weights are exact.
    pub residues: Option<&'a Residues>,
    /// The value of the objective at which the search stops.
    pub target: Option<f64>,
}

/// The best state that a search has seen.
pub(super) struct Best {
    /// The values of all the model's variables.
    pub assignment: Vec<i8>,
    pub hits: u64,
}

impl Problem<'_> {
    /// The objective at an energy in the graph's units.
    pub fn value(&self, energy: i64) -> f64 {
        self.model.signed(self.graph.energy(energy))
    }

    /// The incumbent, or the referee's champion if the model itself finds that better.
    pub fn best(&self, incumbent: &Incumbent) -> Best {
        let best = Best {
            assignment: self.assignment(&incumbent.state),
            hits: incumbent.hits,
        };
        let champion = incumbent.champion();
        let Some(champion) = champion.filter(|champion| champion.state != incumbent.state) else {
            return best;
        };
        let assignment = self.assignment(&champion.state);
        let change = self.model.change(&best.assignment, &assignment);
        // Weights such as 0.1 are inexact, which parts states that are meant to be equal.
        if self.model.signed(change.value) >= -change.uncertainty {
            return best;
        }
        Best {
            assignment,
            hits: champion.hits,
        }
    }

    /// The values of all the model's variables, at a state of the graph's.
    fn assignment(&self, state: &[bool]) -> Vec<i8> {
        let mut are_on: Vec<bool> = self.restrictions.held_on().collect();
        for (&index, &is_on) in self.graph.model_indices.iter().zip(state) {
            are_on[index as usize] = is_on;
        }
        self.presolve.restore(&mut are_on);
        let domain = self.model.domain();
        are_on.iter().map(|&is_on| domain.value(is_on)).collect()
    }

    fn target_energy(&self) -> Option<f64> {
        self.target.map(|target| self.model.signed(target))
    }

    /// Whether the incumbent meets the target by the graph's rounded weights, which is quick to tell.
    pub fn seems_at_target(&self, incumbent: &Incumbent) -> bool {
        self.target_energy()
            .is_some_and(|target| self.graph.energy(incumbent.energy) <= target)
    }

    /// Whether the incumbent meets the target by the model's own weights.
    pub fn is_at_target(&self, incumbent: &Incumbent) -> bool {
        let Some(target) = self.target_energy() else {
            return false;
        };
        let margin = ROUNDING_MARGIN * (target - self.graph.offset).abs();
        if self.graph.energy(incumbent.energy - incumbent.margin()) > target + margin {
            return false;
        }
        let value = self.model.value(&self.best(incumbent).assignment);
        self.model.signed(value) <= target
    }
}
