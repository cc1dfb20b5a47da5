//! The steps of a search. A list of them, with the seed, repeats it bit for bit.

use super::anneal::MAX_CHAIN_NODES;
use super::problem::Problem;
use crate::error::require;

use crate::{Annealing, Result};
use serde::{Deserialize, Serialize};

/// The fewest nodes in a piece or window. Halves and remainders of these still have room for moves.
pub(super) const LEAST_PART: usize = 64;

/// The most, beyond which a piece's reversals are no longer short.
const MOST_PART: usize = MAX_CHAIN_NODES / 2;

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
    pub(super) fn validate(&self, problem: &Problem) -> Result<()> {
        let (chains, annealing, part) = match self {
            Self::Round {
                chains, annealing, ..
            } => (*chains, Some(annealing), None),
            Self::Pieces {
                cities,
                cut_every,
                annealing,
            } => (u32::from(*cut_every > 0), Some(annealing), Some(*cities)),
            Self::Windows { cities, chains, .. } => (*chains, None, Some(*cities)),
        };
        require!(
            chains > 0 && annealing.is_none_or(Annealing::is_sound),
            "every step of a plan needs at least one chain and one sweep"
        );
        match part {
            None => require!(
                problem.nodes <= MAX_CHAIN_NODES,
                "a round takes at most {MAX_CHAIN_NODES} cities"
            ),
            Some(cities) => require!(
                !problem.points.is_empty()
                    && problem.nodes >= LEAST_PART
                    && (LEAST_PART..=MOST_PART).contains(&cities),
                "pieces and windows need coordinates, and hold {LEAST_PART} to {MOST_PART} cities"
            ),
        }
        Ok(())
    }
}
