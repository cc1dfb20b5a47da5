// The 2-opt and Or-opt moves. Twin of src/tsp/anneal/cpu/moves.rs.
//
// Both join the proposal's city, at position `here`, to one of its neighbours, at `there`. One
// thread tries a proposal and describes it as a `Move`, which all threads then make together.

// The cached length of a fixed edge: removing it costs more than any threshold.
const FIXED = -(1 << 29);
// The length of each city's neighbour list.
const NEIGHBOURS = 8u;
// The bit of a choice that puts a segment after the neighbour, and not before.
const SIDE_BIT = 1u << 3u;
// The first bit of a choice that picks the far end of a directed segment.
const FAR_END_SHIFT = 4u;
// The most cities in a segment of an undirected tour.
const MAX_SEGMENT_CITIES = 3u;

// Mirrors `Neighbour`.
struct Neighbour {
    city: u32,
    distance: i32,
}

@group(0) @binding(2) var<storage> neighbours: array<Neighbour>;

struct Proposal {
    city: u32,
    // The neighbour that bits 0 to 2 of the choice pick. It is read once, however often the
    // proposal is tried.
    neighbour: Neighbour,
    // A random word. For Or-opt, bit 3 picks the side of the neighbour, and the high half the
    // segment's length; in a directed tour, bits 4 to 6 pick the segment's end.
    choice: u32,
    // The most by which the move may lengthen the tour: -T ln u, which is Metropolis's rule.
    threshold: i32,
}

// Three reversals, in order, and then three edges' new lengths. A move of all zeros is a rejection.
struct Move {
    // Each reversal's first position, and its number of cities, which may be 0.
    starts: vec3<u32>,
    counts: vec3<u32>,
    // Each edge's position and new length.
    edges: vec3<u32>,
    lengths: vec3<i32>,
}

fn has_passed(tried: Move) -> bool {
    return tried.counts.x > 0u;
}

fn neighbour_of(city: u32, choice: u32) -> Neighbour {
    return neighbours[NEIGHBOURS * (first_city + city) + choice % NEIGHBOURS];
}

// Joins the city to a neighbour, and the cities beside those two to each other, by reversing the
// section between.
fn two_opt(proposal: Proposal, forward: bool) -> Move {
    let neighbour = proposal.neighbour;
    let here = position_of(proposal.city);
    let there = position_of(neighbour.city);
    let beside_here = beside(here, forward);
    let beside_there = beside(there, forward);
    let first_cut = select(beside_here, here, forward);
    let second_cut = select(beside_there, there, forward);

    let closing = distance_at(beside_here, beside_there);
    let added = neighbour.distance + closing;
    let removed = edge_at(first_cut) + edge_at(second_cut);
    let is_too_long = added > removed + proposal.threshold;
    // Joining a city to itself, or to one beside it, changes nothing.
    if is_too_long || beside_here == there || beside_there == here || here == there {
        return Move();
    }

    // Reversing either side of the ring gives the same tour, so the shorter is taken.
    let inner = minus(second_cut, first_cut);
    let count = min(inner, cities - inner);
    let edge_before = select(second_cut, first_cut, inner == count);
    let edge_after = plus(edge_before, count);
    let length_before = select(closing, neighbour.distance, forward);
    let length_after = select(neighbour.distance, closing, forward);
    // Two of the reversals are empty, and one of the edges is set twice.
    return Move(
        vec3(plus(edge_before, 1u)),
        vec3(count, 0u, 0u),
        vec3(edge_before, edge_before, edge_after),
        vec3(length_before, length_before, length_after),
    );
}

// The steps from `here` to the far end of a directed segment. Nothing can be reversed, so the far
// end is a neighbour of the city that it will join, and the segment has any length.
fn directed_reach(here: u32, beside_there: u32, choice: u32, forward: bool) -> u32 {
    let far_city = neighbour_of(city_at(beside_there), choice >> FAR_END_SHIFT).city;
    let far_end = position_of(far_city);
    return select(minus(here, far_end), minus(far_end, here), forward);
}

// Moves a segment that starts at the city to one side of a neighbour.
fn or_opt(proposal: Proposal, sweep_is_forward: bool) -> Move {
    let neighbour = proposal.neighbour;
    let choice = proposal.choice;
    let here = position_of(proposal.city);
    let there = position_of(neighbour.city);
    var forward = sweep_is_forward;
    var goes_after = (choice & SIDE_BIT) != 0u;
    if METRIC == DIRECTED {
        // A city's two nodes stay together, which settles both directions.
        forward = edge_at(here) == FIXED;
        goes_after = edge_at(there) != FIXED;
    }
    let beside_there = beside(there, goes_after);
    let target_edge = select(beside_there, there, goes_after);

    // The segment covers the positions from `low` to `high`, which are `reach` steps apart.
    var reach = ((choice >> 16u) * MAX_SEGMENT_CITIES) >> 16u;
    if METRIC == DIRECTED {
        reach = directed_reach(here, beside_there, choice, forward);
    }
    let low = select(minus(here, reach), here, forward);
    let high = plus(low, reach);
    let far_end = select(low, high, forward);
    let before_low = minus(low, 1u);
    let count = reach + 1u;

    let bridge = distance_at(before_low, plus(high, 1u));
    let closing = distance_at(far_end, beside_there);
    let added = neighbour.distance + bridge + closing;
    let removed = edge_at(before_low) + edge_at(high) + edge_at(target_edge);
    let is_too_long = added > removed + proposal.threshold;
    // The target must lie outside the segment and the edges at its ends.
    if is_too_long || minus(target_edge, before_low) <= count {
        return Move();
    }

    // The segment swaps with the cities between it and its target, on the shorter side of the ring.
    let ahead = minus(target_edge, low) + 1u - count;
    let behind = cities - count - ahead;
    let passed = min(ahead, behind);
    let goes_ahead = passed == ahead;

    // The section from `start` holds the segment and the cities that it passes. Reversing it swaps
    // the two, and then each can be reversed back.
    let start = select(plus(target_edge, 1u), low, goes_ahead);
    let segment_start = select(start, plus(start, ahead), goes_ahead);
    let passed_start = select(plus(start, count), start, goes_ahead);
    let keeps_direction = forward == goes_after;

    let bridge_edge = select(high, before_low, goes_ahead);
    let edge_before = minus(segment_start, 1u);
    let edge_after = plus(segment_start, reach);
    let length_before = select(closing, neighbour.distance, goes_after);
    let length_after = select(neighbour.distance, closing, goes_after);
    return Move(
        vec3(start, passed_start, segment_start),
        vec3(count + passed, passed, select(0u, count, keeps_direction)),
        vec3(bridge_edge, edge_before, edge_after),
        vec3(bridge, length_before, length_after),
    );
}

// Sweeps cycle through 2-opt and Or-opt, forward and backward. A directed tour cannot be reversed,
// which rules out 2-opt.
fn try_proposal(proposal: Proposal, sweep_number: u32) -> Move {
    let forward = (sweep_number & 2u) == 0u;
    if METRIC != DIRECTED && (sweep_number & 1u) == 0u {
        return two_opt(proposal, forward);
    }
    return or_opt(proposal, forward);
}
