//! Keeps the best state by the true weights, where the graph's are rounded.
//!
//! The incumbent goes by whole numbers, and steers the search. States that come within the margin of
//! rounding of each other are compared again here, with the residues added.

use super::exhaustive;
use super::residues::Residues;
use crate::quadratic::kernel::Graph;
use fearless_simd::Level;
use serde::{Deserialize, Serialize};

/// The most passes over the variables in search of gains that rounding hides. Few are ever needed.
const MAX_DESCENT_PASSES: usize = 64;

/// The best state by the true weights.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Champion {
    pub state: Vec<bool>,
    /// The state's energy by the rounded weights.
    pub energy: i64,
    /// The number of chains that ended at this energy.
    pub hits: u64,
}

pub(super) struct Referee<'a> {
    graph: &'a Graph,
    residues: &'a Residues,
    /// There is none until a state has been offered.
    pub champion: Option<Champion>,
}

impl<'a> Referee<'a> {
    pub fn new(graph: &'a Graph, residues: &'a Residues) -> Self {
        Self {
            graph,
            residues,
            champion: None,
        }
    }

    /// The most by which rounding can have changed the difference between two states' energies.
    pub fn margin(&self) -> i64 {
        self.residues.margin
    }

    /// Whether a state with this rounded energy could beat the champion.
    pub fn is_contender(&self, energy: i64) -> bool {
        let champion = self.champion.as_ref();
        champion.is_none_or(|champion| energy - champion.energy <= self.margin())
    }

    /// Keeps the state if it is truly better than the champion. `energy` is its rounded one.
    pub fn offer(&mut self, state: &[bool], energy: i64) {
        if self.is_contender(energy) && self.beats_champion(state, energy) {
            self.champion = Some(Champion {
                state: state.to_vec(),
                energy,
                hits: 0,
            });
        }
    }

    fn beats_champion(&self, state: &[bool], energy: i64) -> bool {
        let Some(champion) = &self.champion else {
            return true;
        };
        let rounded_change = energy - champion.energy;
        rounded_change < -self.margin()
            || rounded_change as f64 + self.residues.change(self.graph, &champion.state, state)
                < 0.0
    }

    /// Offers a state after making every single flip whose gain is too small for the kernels to see.
    pub fn offer_descended(&mut self, mut state: Vec<bool>, mut energy: i64) {
        // A single flip would break a group.
        let passes = if self.graph.has_groups() {
            0
        } else {
            MAX_DESCENT_PASSES
        };
        for _ in 0..passes {
            let mut has_flipped = false;
            for variable in 0..state.len() {
                if let Some(rounded_cost) = self.hidden_gain(&state, variable) {
                    state[variable] ^= true;
                    energy += rounded_cost;
                    has_flipped = true;
                }
            }
            if !has_flipped {
                break;
            }
        }
        self.offer(&state, energy);
    }

    /// The rounded cost of a flip, if that lies within the error of rounding and the flip truly gains.
    fn hidden_gain(&self, state: &[bool], variable: usize) -> Option<i64> {
        let sign = if state[variable] { -1 } else { 1 };
        let rounded_cost = sign * self.graph.field(variable, |other| state[other]);
        // Rounding can leave half a unit for each weight.
        if rounded_cost.unsigned_abs() as usize > self.graph.degree(variable) / 2 + 1 {
            return None;
        }
        let level = |other: usize| f64::from(u8::from(state[other]));
        let residue = sign as f64 * self.residues.field(self.graph, variable, level);
        (rounded_cost as f64 + residue < 0.0).then_some(rounded_cost)
    }

    /// Tries every state that could be better than one whose rounded energy is the `least`.
    pub fn search_exhaustively(&mut self, least: i64, level: Level) {
        let optimum = exhaustive::search_exactly(self.graph, self.residues, least, level);
        self.offer(&optimum.state(self.graph), optimum.energy);
    }
}
