//! The 2-opt and Or-opt moves, each tried and, if it passes, made. Twin of moves.wgsl.
//!
//! Both join the proposal's city, at position `here`, to one of its neighbours, at `there`.
//! Conditions are combined by `&`, so that a proposal has one unpredictable branch.

use super::tour::{Direction, Tour};
use crate::tsp::anneal::chain::FIXED;
use crate::tsp::anneal::metric::Metric;
use crate::tsp::anneal::space::Neighbour;
use crate::tsp::problem::NEIGHBOURS;

/// The bit of a choice that puts a segment after the neighbour, and not before.
const SIDE_BIT: u32 = 1 << 3;
/// The first bit of a choice that picks the far end of a directed segment.
const FAR_END_SHIFT: u32 = 4;
/// The most cities in a segment of an undirected tour.
const MAX_SEGMENT_CITIES: u32 = 3;

#[derive(Clone, Copy)]
pub(super) struct Proposal {
    pub city: usize,
    /// A random word. Bits 0 to 2 pick the neighbour. For Or-opt, bit 3 picks the side of it, and
    /// the high half the segment's length; in a directed tour, bits 4 to 6 pick the segment's end.
    pub choice: u32,
    /// The most by which the move may lengthen the tour: -T ln u, which is Metropolis's rule.
    pub threshold: i32,
}

#[inline(always)]
fn neighbour_of(tour: &Tour, city: usize, choice: u32) -> Neighbour {
    tour.neighbours[city][choice as usize % NEIGHBOURS]
}

/// Joins the city to a neighbour, and the cities beside those two to each other, by reversing the
/// section between.
#[inline(always)]
pub(super) fn two_opt(tour: &mut Tour, proposal: Proposal, direction: Direction) {
    let neighbour = neighbour_of(tour, proposal.city, proposal.choice);
    let here = tour.position_of(proposal.city);
    let there = tour.position_of(neighbour.city as usize);
    let beside_here = tour.beside(here, direction);
    let beside_there = tour.beside(there, direction);
    let forward = direction.is_forward();
    let first_cut = if forward { here } else { beside_here };
    let second_cut = if forward { there } else { beside_there };

    let closing = tour.distance_at(beside_here, beside_there);
    let added = neighbour.distance + closing;
    let removed = tour.edges[first_cut] + tour.edges[second_cut];
    let passes = added <= removed + proposal.threshold;
    let changes_tour = (beside_here != there) & (beside_there != here) & (here != there);
    if !(passes & changes_tour) {
        return;
    }

    // Reversing either side of the ring gives the same tour, so the shorter is taken.
    let inner = tour.minus(second_cut, first_cut);
    let outer = tour.cities() - inner;
    let edge_before = if inner <= outer {
        first_cut
    } else {
        second_cut
    };
    let count = inner.min(outer);
    tour.reverse_section(tour.plus(edge_before, 1), count);
    let edge_after = tour.plus(edge_before, count);
    tour.edges[edge_before] = if forward { neighbour.distance } else { closing };
    tour.edges[edge_after] = if forward { closing } else { neighbour.distance };
}

/// Moves a segment that starts at the city, and runs in `direction`, to one side of a neighbour.
#[inline(always)]
pub(super) fn or_opt(tour: &mut Tour, proposal: Proposal, mut direction: Direction) {
    let choice = proposal.choice;
    let neighbour = neighbour_of(tour, proposal.city, choice);
    let here = tour.position_of(proposal.city);
    let there = tour.position_of(neighbour.city as usize);
    let is_directed = tour.metric == Metric::Directed;
    let mut side = Direction::forward_if(choice & SIDE_BIT != 0);
    if is_directed {
        // A city's two nodes stay together, which settles both directions.
        direction = Direction::forward_if(tour.edges[here] == FIXED);
        side = Direction::forward_if(tour.edges[there] != FIXED);
    }
    let forward = direction.is_forward();
    let goes_after = side.is_forward();
    let beside_there = tour.beside(there, side);
    let target_edge = if goes_after { there } else { beside_there };

    // The segment covers the positions from `low` to `high`, which are `reach` steps apart.
    let reach = if is_directed {
        directed_reach(tour, here, beside_there, choice, direction)
    } else {
        (((choice >> 16) * MAX_SEGMENT_CITIES) >> 16) as usize
    };
    let low = if forward {
        here
    } else {
        tour.minus(here, reach)
    };
    let high = if forward {
        tour.plus(here, reach)
    } else {
        here
    };
    let far_end = if forward { high } else { low };
    let before_low = tour.minus(low, 1);
    let count = reach + 1;

    let bridge = tour.distance_at(before_low, tour.plus(high, 1));
    let closing = tour.distance_at(far_end, beside_there);
    let added = neighbour.distance + bridge + closing;
    let removed = tour.edges[before_low] + tour.edges[high] + tour.edges[target_edge];
    let passes = added <= removed + proposal.threshold;
    let target_is_outside = tour.minus(target_edge, before_low) > count;
    if passes & target_is_outside {
        let insertion = Insertion {
            low,
            count,
            target_edge,
            keeps_direction: forward == goes_after,
            bridge,
            length_before: if goes_after {
                neighbour.distance
            } else {
                closing
            },
            length_after: if goes_after {
                closing
            } else {
                neighbour.distance
            },
        };
        insert_segment(tour, insertion);
    }
}

/// The steps from `here` to the far end of a directed segment.
///
/// Nothing can be reversed, so the far end is a neighbour of the city that it will join, and the
/// segment has any length.
#[inline(always)]
fn directed_reach(
    tour: &Tour,
    here: usize,
    beside_there: usize,
    choice: u32,
    direction: Direction,
) -> usize {
    let joined_city = tour.order[beside_there] as usize;
    let far_city = neighbour_of(tour, joined_city, choice >> FAR_END_SHIFT).city;
    let far_end = tour.position_of(far_city as usize);
    match direction {
        Direction::Forward => tour.minus(far_end, here),
        Direction::Backward => tour.minus(here, far_end),
    }
}

/// An Or-opt move that has passed.
struct Insertion {
    /// The segment's first position.
    low: usize,
    /// The number of cities in the segment.
    count: usize,
    /// The edge that the segment goes into.
    target_edge: usize,
    keeps_direction: bool,
    /// The length of the edge that closes the gap which the segment leaves.
    bridge: i32,
    /// The lengths of the edges before and after the segment in its new place.
    length_before: i32,
    length_after: i32,
}

/// Swaps the segment with the cities between it and its target, on the shorter side of the ring.
#[inline(always)]
fn insert_segment(tour: &mut Tour, insertion: Insertion) {
    let Insertion {
        low,
        count,
        target_edge,
        ..
    } = insertion;
    let ahead = tour.minus(target_edge, low) + 1 - count;
    let behind = tour.cities() - count - ahead;
    let goes_ahead = ahead <= behind;
    let passed = ahead.min(behind);

    // The section from `start` holds the segment and the cities that it passes. Reversing it swaps
    // the two, and then each can be reversed back.
    let start = if goes_ahead {
        low
    } else {
        tour.plus(target_edge, 1)
    };
    let segment_start = if goes_ahead {
        tour.plus(start, ahead)
    } else {
        start
    };
    let passed_start = if goes_ahead {
        start
    } else {
        tour.plus(start, count)
    };
    tour.reverse_section(start, count + passed);
    tour.reverse_section(passed_start, passed);
    if insertion.keeps_direction {
        tour.reverse_section(segment_start, count);
    }

    let bridge_edge = if goes_ahead {
        tour.minus(low, 1)
    } else {
        tour.plus(low, count - 1)
    };
    let edge_before = tour.minus(segment_start, 1);
    let edge_after = tour.plus(segment_start, count - 1);
    tour.edges[bridge_edge] = insertion.bridge;
    tour.edges[edge_before] = insertion.length_before;
    tour.edges[edge_after] = insertion.length_after;
}
