//! The steps of a search. A list of them, with the seed, repeats it bit for bit.

use super::anneal::MAX_CHAIN_NODES;
use super::problem::Problem;
use crate::error::require;
use crate::{Annealing, Result};
use serde::{Deserialize, Serialize};

/// The fewest nodes in a piece or window. Halves and remainders of these still have room for moves.
pub(super) const MIN_PART_NODES: usize = 64;
/// The most nodes in a piece or window. In a larger piece, reversals are no longer short.
const MAX_PART_NODES: usize = MAX_CHAIN_NODES / 2;

/// One step of a search. Each leaves the best tour so far as it is, or shortens it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    /// Anneal independent whole tours, and merge the shortest with each other and the best so far.
    Round {
        /// The tours to anneal.
        chains: u32,
        /// How to anneal them.
        annealing: Annealing,
        /// The tours to merge. With fewer than two, nothing is merged.
        merged: u32,
        /// The most generations of merging, which also ends when it stalls.
        generations: u64,
    },
    /// Cut the best tour into pieces, and anneal them all at once.
    Pieces {
        /// The most cities in a piece.
        cities: usize,
        /// Sweeps after which the tour is cut anew, elsewhere.
        cut_every: u64,
        /// How to anneal them.
        annealing: Annealing,
    },
    /// Cut the map into windows, and give each in turn a round of its own.
    Windows {
        /// The most cities in a window.
        cities: usize,
        /// The tours to anneal and merge in each.
        chains: u32,
        /// The most windows to visit.
        count: usize,
    },
}

impl Step {
    /// Refuses a step that does nothing, or that does not suit the problem.
    pub(super) fn validate(&self, problem: &Problem) -> Result<()> {
        require!(
            self.has_work(),
            "every step of a plan needs at least one chain and one sweep"
        );
        match self {
            Self::Round { .. } => require!(
                problem.nodes <= MAX_CHAIN_NODES,
                "a round takes at most {MAX_CHAIN_NODES} cities"
            ),
            Self::Pieces { cities, .. } | Self::Windows { cities, .. } => {
                let can_be_cut = !problem.points.is_empty() && problem.nodes >= MIN_PART_NODES;
                require!(
                    can_be_cut && (MIN_PART_NODES..=MAX_PART_NODES).contains(cities),
                    "pieces and windows need coordinates, and hold {MIN_PART_NODES} to {MAX_PART_NODES} cities"
                );
            }
        }
        Ok(())
    }

    fn has_work(&self) -> bool {
        match self {
            Self::Round {
                chains, annealing, ..
            } => *chains > 0 && annealing.is_sound(),
            Self::Pieces {
                cut_every,
                annealing,
                ..
            } => *cut_every > 0 && annealing.is_sound(),
            Self::Windows { chains, .. } => *chains > 0,
        }
    }
}
