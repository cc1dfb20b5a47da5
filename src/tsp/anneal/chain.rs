//! One tour in the layout that both backends anneal.

use super::space::Space;
use crate::tsp::order::{edges, fill_positions};

/// The cached length of a fixed edge: removing it costs more than any threshold. Mirrored in
/// moves.wgsl.
pub(super) const FIXED: i32 = -(1 << 29);
/// A chain's state has three arrays, each with one word for each city.
pub(super) const WORDS_PER_CITY: usize = 3;

/// A tour of some consecutive cities of a space, which it numbers from 0.
#[derive(Clone)]
pub(in crate::tsp) struct Chain {
    /// Two words of the Threefry counter, which tell this chain's random numbers from all others.
    pub(super) id: [u32; 2],
    /// The space's number for the chain's city 0.
    pub(super) first_city: usize,
    /// Three arrays end to end: the city at each position, each city's position, and the length of
    /// the edge from each position to the next, as the bits of an `i32`.
    pub(super) state: Vec<u32>,
}

impl Chain {
    /// A chain that visits the space's cities from `first_city` on in this order.
    pub fn new(
        space: &Space,
        id: [u32; 2],
        first_city: usize,
        order: &[u32],
        is_fixed: impl Fn(u32, u32) -> bool,
    ) -> Self {
        let cities = order.len();
        let mut state = Vec::with_capacity(WORDS_PER_CITY * cities);
        state.extend(order);
        state.resize(2 * cities, 0);
        fill_positions(order, &mut state[cities..]);
        for [a, b] in edges(order) {
            let length = if is_fixed(a, b) {
                FIXED
            } else {
                space.distance(first_city, cities, a, b)
            };
            state.push(length as u32);
        }
        Self {
            id,
            first_city,
            state,
        }
    }

    pub(super) fn cities(&self) -> usize {
        self.state.len() / WORDS_PER_CITY
    }

    pub(super) fn order(&self) -> &[u32] {
        &self.state[..self.cities()]
    }

    /// The tour's length in the space's units, without fixed edges.
    pub(super) fn length(&self) -> u64 {
        let edge_lengths = &self.state[2 * self.cities()..];
        edge_lengths
            .iter()
            .map(|&length| (length as i32).max(0) as u64)
            .sum()
    }
}
