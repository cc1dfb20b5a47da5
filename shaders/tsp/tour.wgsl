// One tour, shared by a workgroup. Edge p runs from position p to the next; positions wrap around.

// Cities that fit in workgroup memory. With 0, the tour stays in the storage buffer.
override CAPACITY: u32;
const THREADS = 32u;

// For each chain: the city at each position, each city's position, and each edge's length.
@group(0) @binding(1) var<storage, read_write> states: array<u32>;
var<workgroup> near_state: array<u32, 3u * CAPACITY + 1u>;
var<private> state_start: u32;

fn get_word(index: u32) -> u32 {
    if CAPACITY > 0u {
        return near_state[index];
    }
    return states[state_start + index];
}

fn set_word(index: u32, word: u32) {
    if CAPACITY > 0u {
        near_state[index] = word;
    } else {
        states[state_start + index] = word;
    }
}

fn share_writes() {
    if CAPACITY == 0u {
        storageBarrier();
    }
    workgroupBarrier();
}

fn city_at(position: u32) -> u32 {
    return get_word(position);
}

fn position_of(city: u32) -> u32 {
    return get_word(cities + city);
}

fn edge_at(position: u32) -> i32 {
    return bitcast<i32>(get_word(2u * cities + position));
}

fn set_edge(position: u32, length: i32) {
    set_word(2u * cities + position, bitcast<u32>(length));
}

fn plus(position: u32, steps: u32) -> u32 {
    return min(position + steps, position + steps - cities);
}

fn less(position: u32, steps: u32) -> u32 {
    return min(position - steps, position + cities - steps);
}

fn beside(position: u32, forward: bool) -> u32 {
    return plus(position, select(cities - 1u, 1u, forward));
}

// All threads together reverse `count` cities and the edges between them, a pair each.
fn reverse_section(start: u32, count: u32, thread: u32) {
    for (var pair = thread; pair < count / 2u; pair += THREADS) {
        let left = plus(start, pair);
        let right = plus(start, count - 1u - pair);
        let swapped = vec2(city_at(right), city_at(left));
        let edges = vec2(edge_at(less(right, 1u)), edge_at(left));
        set_word(left, swapped.x);
        set_word(right, swapped.y);
        set_word(cities + swapped.x, left);
        set_word(cities + swapped.y, right);
        set_edge(left, edges.x);
        set_edge(less(right, 1u), edges.y);
    }
    share_writes();
}
