//! How a sampler defines its moves, and how it asks a backend to make them.

use crate::formula::expr::Id;
use crate::random::Key;

/// How often a move with an `until` is tried. A chain whose tries all fail keeps its state.
pub(in crate::formula) const MAX_TRIES: u32 = 64;

/// Values that are computed from a chain's slots, and then stored in slots or recorded.
#[derive(Default)]
pub(crate) struct Move {
    pub values: Vec<Id>,
    /// The slot that each value is stored in. If there are none, the values are recorded instead.
    ///
    /// The values are stored one by one, so none may be a plain copy of another of these slots.
    pub slots: Vec<usize>,
    /// The move is tried again, with new random numbers, until this node is 1.
    pub until: Option<Id>,
}

/// A request that every chain make one move.
#[derive(Clone, Copy)]
pub(crate) struct MoveRequest {
    /// The index of the move in its program.
    pub action: usize,
    /// The Threefry key of the move's random numbers.
    pub key: Key,
    /// With the chain and its rung, this makes up the Threefry counter.
    pub place: u32,
    pub temperature: f64,
}

impl MoveRequest {
    /// A request for a move that needs no random numbers and no temperature.
    pub fn fixed(action: usize) -> Self {
        Self {
            action,
            key: [0; 4],
            place: 0,
            temperature: 0.0,
        }
    }
}

/// The moves that all chains make in one call of a backend.
pub(crate) struct Pass<'a> {
    pub requests: &'a [MoveRequest],
    /// The parameters of each rung. The rungs share the chains equally, in whole blocks.
    pub parameters: &'a [Vec<f64>],
    /// The number by which the first chain of each rung addresses its random numbers.
    pub first_chain: u32,
}
