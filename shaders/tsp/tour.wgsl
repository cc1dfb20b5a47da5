// One tour as a ring of positions, shared by a workgroup. Twin of src/tsp/anneal/cpu/tour.rs.
//
// Edge p runs from position p to the next, and positions wrap around.

// The cities that fit in workgroup memory. With 0, the tour stays in the storage buffer.
override CAPACITY: u32;
const THREADS = 32u;
// A chain's state is three arrays end to end: the city at each position, each city's position, and
// each edge's length.
const WORDS_PER_CITY = 3u;

@group(0) @binding(1) var<storage, read_write> states: array<u32>;
// The index in `states` of this chain's first word.
var<private> state_start: u32;
// The workgroup's copy of its state. It has a spare word, since no array may be empty.
var<workgroup> local_state: array<u32, WORDS_PER_CITY * CAPACITY + 1u>;

// All threads together copy the state into workgroup memory, if it is to be kept there.
fn load_state(thread: u32) {
    if CAPACITY > 0u {
        for (var index = thread; index < WORDS_PER_CITY * cities; index += THREADS) {
            local_state[index] = states[state_start + index];
        }
    }
}

// All threads together copy the state back to the storage buffer.
fn store_state(thread: u32) {
    if CAPACITY > 0u {
        for (var index = thread; index < WORDS_PER_CITY * cities; index += THREADS) {
            states[state_start + index] = local_state[index];
        }
    }
}

fn get_word(index: u32) -> u32 {
    if CAPACITY > 0u {
        return local_state[index];
    }
    return states[state_start + index];
}

fn set_word(index: u32, word: u32) {
    if CAPACITY > 0u {
        local_state[index] = word;
    } else {
        states[state_start + index] = word;
    }
}

// Waits until every thread can see what the others have written to the state.
fn state_barrier() {
    if CAPACITY == 0u {
        storageBarrier();
    }
    workgroupBarrier();
}

fn city_at(position: u32) -> u32 {
    return get_word(position);
}

fn set_city(position: u32, city: u32) {
    set_word(position, city);
}

fn position_of(city: u32) -> u32 {
    return get_word(cities + city);
}

fn set_position(city: u32, position: u32) {
    set_word(cities + city, position);
}

fn edge_at(position: u32) -> i32 {
    return bitcast<i32>(get_word(2u * cities + position));
}

fn set_edge(position: u32, length: i32) {
    set_word(2u * cities + position, bitcast<u32>(length));
}

// The distance between the cities at two positions.
fn distance_at(one: u32, other: u32) -> i32 {
    return distance_between(city_at(one), city_at(other));
}

// The position up to one lap ahead. Of the two forms, the wrong one is always the greater.
fn plus(position: u32, steps: u32) -> u32 {
    return min(position + steps, position + steps - cities);
}

// The position up to one lap behind. If `steps` is a position, this is the way from there.
fn minus(position: u32, steps: u32) -> u32 {
    return min(position - steps, position + cities - steps);
}

// The next position, or the previous one.
fn beside(position: u32, forward: bool) -> u32 {
    return plus(position, select(cities - 1u, 1u, forward));
}

// All threads together reverse `count` cities and the edges between them, a pair each. The edges at
// both ends keep their old lengths, for the caller to set.
fn reverse_section(start: u32, count: u32, thread: u32) {
    for (var pair = thread; pair < count / 2u; pair += THREADS) {
        let left = plus(start, pair);
        let right = plus(start, count - 1u - pair);
        let before_right = minus(right, 1u);
        let right_city = city_at(right);
        let left_city = city_at(left);
        let right_length = edge_at(before_right);
        let left_length = edge_at(left);

        set_city(left, right_city);
        set_city(right, left_city);
        set_position(right_city, left);
        set_position(left_city, right);
        set_edge(left, right_length);
        set_edge(before_right, left_length);
    }
    state_barrier();
}
