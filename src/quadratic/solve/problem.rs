//! The way back from the graph that is searched to the model that was given.

use super::incumbent::Incumbent;
use super::presolve::Presolve;
use crate::quadratic::kernel::Graph;
use crate::quadratic::model::Model;
use crate::quadratic::restrictions::Resolved;

/// Rounding the weights moves an energy by less than this part of its distance from the offset.
const ROUNDING_MARGIN: f64 = 1e-6;

/// A model, and the graph that its restrictions and the presolve have left of it.
pub(super) struct Problem<'a> {
    pub model: &'a Model,
    pub restrictions: &'a Resolved,
    pub presolve: &'a Presolve,
    pub graph: &'a Graph,
    /// The value of the objective at which the search stops.
    pub target: Option<f64>,
}

impl Problem<'_> {
    /// The objective at an energy in the graph's units.
    pub fn value(&self, energy: i64) -> f64 {
        self.model.signed(self.graph.energy(energy))
    }

    /// The incumbent's values for all the model's variables.
    pub fn assignment(&self, incumbent: &Incumbent) -> Vec<i8> {
        let mut are_on: Vec<bool> = self.restrictions.held_on().collect();
        for (&index, &is_on) in self.graph.model_indices.iter().zip(&incumbent.state) {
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
        if self.graph.energy(incumbent.energy) > target + margin {
            return false;
        }
        let value = self.model.value(&self.assignment(incumbent));
        self.model.signed(value) <= target
    }
}
