// 2-opt and Or-opt proposals. Twin of `Tour` in src/tsp/anneal/cpu.rs.

// The cached length of a fixed edge.
const FIXED = -(1 << 29);

// Mirrors `Aim`. There are eight for each city.
struct Aim {
    city: u32,
    distance: i32,
}

@group(0) @binding(2) var<storage> aims: array<Aim>;

// Up to three reversals, then three edges' new lengths. The first count is 0 for a rejected move.
struct Move {
    starts: vec3<u32>,
    counts: vec3<u32>,
    edges: vec3<u32>,
    lengths: vec3<i32>,
}

fn aim_of(city: u32, choice: u32) -> Aim {
    return aims[8u * (first_city + city) + choice % 8u];
}

fn distance_at(one: u32, other: u32) -> i32 {
    return distance_between(city_at(one), city_at(other));
}

// Joins `city` to an aim and their successors (or predecessors) to each other.
fn two_opt(city: u32, aim: Aim, forward: bool, most: i32) -> Move {
    let here = position_of(city);
    let there = position_of(aim.city);
    let besides = vec2(beside(here, forward), beside(there, forward));
    let cut = select(besides, vec2(here, there), forward);
    let closing = distance_at(besides.x, besides.y);
    if aim.distance + closing > edge_at(cut.x) + edge_at(cut.y) + most || besides.x == there || besides.y == here || here == there {
        return Move();
    }
    let inner = less(cut.y, cut.x);
    let count = min(inner, cities - inner);
    let start = select(cut.y, cut.x, inner == count);
    let lengths = select(vec2(closing, aim.distance), vec2(aim.distance, closing), forward);
    return Move(vec3(plus(start, 1u)), vec3(count, 0u, 0u), vec3(start, start, plus(start, count)), lengths.xxy);
}

// Moves the segment that starts at `city` to one side of an aim.
fn or_opt(city: u32, aim: Aim, sweeps_forward: bool, choice: u32, most: i32) -> Move {
    let here = position_of(city);
    let there = position_of(aim.city);
    var forward = sweeps_forward;
    var after_aim = (choice & 8u) != 0u;
    if METRIC == DIRECTED {
        forward = edge_at(here) == FIXED;
        after_aim = edge_at(there) != FIXED;
    }
    let beside_there = beside(there, after_aim);
    let socket = select(beside_there, there, after_aim);
    var reach = ((choice >> 16u) * 3u) >> 16u;
    if METRIC == DIRECTED {
        let end = position_of(aim_of(city_at(beside_there), choice >> 4u).city);
        reach = select(less(here, end), less(end, here), forward);
    }
    let low = select(less(here, reach), here, forward);
    let high = plus(low, reach);
    let entry = less(low, 1u);
    let bridge = distance_at(entry, plus(high, 1u));
    let closing = distance_at(select(low, high, forward), beside_there);
    let removed = edge_at(entry) + edge_at(high) + edge_at(socket);
    if aim.distance + bridge + closing > removed + most || less(socket, entry) <= reach + 1u {
        return Move();
    }

    // The segment passes the shorter side of the ring.
    let count = reach + 1u;
    let ahead = less(socket, low) + 1u - count;
    let passed = min(ahead, cities - count - ahead);
    let goes_ahead = passed == ahead;
    let start = select(plus(socket, 1u), low, goes_ahead);
    let landed = select(start, plus(start, ahead), goes_ahead);
    return Move(
        vec3(start, select(plus(start, count), start, goes_ahead), landed),
        vec3(count + passed, passed, select(0u, count, forward == after_aim)),
        vec3(select(high, entry, goes_ahead), less(landed, 1u), plus(landed, reach)),
        vec3(bridge, select(vec2(closing, aim.distance), vec2(aim.distance, closing), after_aim)),
    );
}

// Sweeps take turns at the two kinds and the two directions.
fn propose(city: u32, aim: Aim, sweep: u32, choice: u32, most: i32) -> Move {
    let forward = (sweep & 2u) == 0u;
    if METRIC != DIRECTED && (sweep & 1u) == 0u {
        return two_opt(city, aim, forward, most);
    }
    return or_opt(city, aim, forward, choice, most);
}
