//! The steps of a search. A list of them, with the seed, repeats it bit for bit.

use super::anneal::MAX_CHAIN_NODES;
use super::problem::Problem;
use crate::{Annealing, Error, Result};
use serde::{Deserialize, Serialize};

/// The fewest nodes in a piece or window. Halves and remainders of these still have room for moves.
pub(super) const MIN_PART_NODES: usize = 64;
/// The most nodes in a piece or window. In a larger piece, reversals are no longer short.
const MAX_PART_NODES: usize = MAX_CHAIN_NODES / 2;

/// One step of a search. Each leaves the best tour so far as it is, or shortens it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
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
    /// How a round or pieces are annealed. Each window has an annealing of its own.
    pub fn annealing(&self) -> Option<&Annealing> {
        match self {
            Self::Round { annealing, .. } | Self::Pieces { annealing, .. } => Some(annealing),
            Self::Windows { .. } => None,
        }
    }

    pub(crate) fn annealing_mut(&mut self) -> Option<&mut Annealing> {
        match self {
            Self::Round { annealing, .. } | Self::Pieces { annealing, .. } => Some(annealing),
            Self::Windows { .. } => None,
        }
    }

    /// The number of a round's chains, which take their numbers from the job's first chain on.
    pub(super) fn independent_chains(&self) -> Option<u32> {
        match self {
            Self::Round { chains, .. } => Some(*chains),
            Self::Pieces { .. } | Self::Windows { .. } => None,
        }
    }

    /// Whether this is the planned step, but for having ended sooner.
    pub(super) fn follows(&self, planned: &Self) -> bool {
        let mut shortened = planned.clone();
        match (&mut shortened, self) {
            (
                Self::Round {
                    generations: most, ..
                },
                Self::Round { generations, .. },
            ) => {
                *most = *generations.min(most);
            }
            (Self::Windows { count: most, .. }, Self::Windows { count, .. }) => {
                *most = *count.min(most);
            }
            _ => {}
        }
        *self == shortened
    }

    /// Refuses a step that does nothing, or that does not suit the problem.
    pub(super) fn validate(&self, problem: &Problem) -> Result<()> {
        let refuse = |reason: &str| Err(Error::unusable("plan", reason));
        if !self.has_work() {
            return refuse("every step needs at least one chain and one sweep");
        }
        if let Some(annealing) = self.annealing() {
            annealing.schedule.validate()?;
        }
        match self {
            Self::Round { .. } if problem.nodes > MAX_CHAIN_NODES => {
                refuse(&format!("a round takes at most {MAX_CHAIN_NODES} cities"))
            }
            Self::Pieces { cities, .. } | Self::Windows { cities, .. }
                if !can_be_cut(problem, *cities) =>
            {
                refuse(&format!(
                    "pieces and windows need coordinates, and hold {MIN_PART_NODES} to {MAX_PART_NODES} cities"
                ))
            }
            _ => Ok(()),
        }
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

fn can_be_cut(problem: &Problem, part_nodes: usize) -> bool {
    !problem.points.is_empty()
        && problem.nodes >= MIN_PART_NODES
        && (MIN_PART_NODES..=MAX_PART_NODES).contains(&part_nodes)
}
