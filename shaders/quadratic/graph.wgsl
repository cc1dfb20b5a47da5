// The graph, the chains' states and their local fields, which both graph shaders read.
// Twin of src/quadratic/kernel/cpu/fields.rs.
//
// A workgroup owns one pack of 32 chains. Its threads form 32 slots of 8. All threads of a slot
// work on one variable, each for its own four chains, which it holds as the lanes of a `vec4`.

// Whether weights have 64 bits. Otherwise they have 32, which serve the CPU's 16 too.
override WIDE: bool;

const CHAINS_PER_PACK = 32u;
const CHAINS_PER_THREAD = 4u;
const THREADS_PER_SLOT = CHAINS_PER_PACK / CHAINS_PER_THREAD;
// Mirrors `MAX_SLOTS`.
const SLOTS = 32u;
const THREADS = SLOTS * THREADS_PER_SLOT;

// The bits of a thread's four chains, before they are shifted up by `first_bit`.
const LANE_BITS = vec4(1u, 2u, 4u, 8u);

// Mirrors `Shape`.
struct Shape {
    variables: u32,
    // The number of the pack that workgroup 0 owns.
    first_pack: u32,
    // The words of `tables` at which the weights' high halves and the groups' members start.
    highs_offset: u32,
    members_offset: u32,
    // The variables that a slot sums in a measurement.
    variables_per_slot: u32,
}

// The layout of `records`, in words, which mirrors `ChainRecord`. The first record is no chain's,
// and only counts finished work.
const FINISHED_WORK = 0u;
const RECORD_WORDS = 4u;
const RECORD_RUNG = 0u;
const RECORD_ENERGY_LOW = 2u;
const RECORD_ENERGY_HIGH = 3u;

@group(0) @binding(0) var<uniform> shape: Shape;
// Rows and edges are stored as vectors so that each is one load. `load_row` and `load_edge` name
// their parts.
@group(0) @binding(1) var<storage> rows: array<vec4<u32>>;
@group(0) @binding(2) var<storage> edges: array<vec2<u32>>;
// The moves, the weights' high halves and the groups' members, end to end.
@group(0) @binding(3) var<storage> tables: array<u32>;
// The states, by pack and variable, with a bit for each chain.
@group(0) @binding(4) var<storage, read_write> words: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> records: array<atomic<u32>>;

// Where this thread's pack starts in `words`, and where its four chains start in each word.
var<private> first_word: u32;
var<private> first_bit: u32;

fn locate_thread(pack: u32, thread: u32) {
    first_word = pack * shape.variables;
    first_bit = CHAINS_PER_THREAD * (thread % THREADS_PER_SLOT);
}

// The first of this thread's chains, counted from the first of the dispatch.
fn first_chain(pack: u32) -> u32 {
    return CHAINS_PER_PACK * pack + first_bit;
}

// Where a chain's record starts in `records`.
fn record_of(chain: u32) -> u32 {
    return RECORD_WORDS + RECORD_WORDS * chain;
}

// Whether a variable is on in each of this thread's chains.
fn is_on(variable: u32) -> vec4<bool> {
    let word = atomicLoad(&words[first_word + variable]);
    return (vec4(word) & (LANE_BITS << vec4(first_bit))) != vec4(0u);
}

// An energy for each of this thread's chains, in two's complement. Without WIDE, `high` is unused.
struct Energies {
    low: vec4<u32>,
    high: vec4<u32>,
}

fn add(a: Energies, b: Energies) -> Energies {
    let low = a.low + b.low;
    if !WIDE {
        return Energies(low, a.high);
    }
    let carry = vec4<u32>(low < a.low);
    return Energies(low, a.high + b.high + carry);
}

fn negate(a: Energies) -> Energies {
    let one = Energies(vec4(1u), vec4(0u));
    return add(Energies(~a.low, ~a.high), one);
}

fn select_energies(if_false: Energies, if_true: Energies, condition: vec4<bool>) -> Energies {
    return Energies(
        select(if_false.low, if_true.low, condition),
        select(if_false.high, if_true.high, condition),
    );
}

// Zeroes the lanes in which the condition fails.
fn only_where(energies: Energies, condition: vec4<bool>) -> Energies {
    return select_energies(Energies(), energies, condition);
}

// Mirrors `Row`. The variable's edges are those from `start` to before `end`.
struct Row {
    start: u32,
    end: u32,
    bias: Energies,
}

fn load_row(variable: u32) -> Row {
    let stored = rows[variable];
    return Row(stored.x, stored.y, Energies(stored.zzzz, stored.wwww));
}

// Mirrors `Edge`, with the weight's high half joined to it.
struct Edge {
    neighbour: u32,
    weight: Energies,
}

fn load_edge(index: u32) -> Edge {
    let stored = edges[index];
    var weight = Energies(stored.yyyy, vec4(0u));
    if WIDE {
        weight.high = vec4(tables[shape.highs_offset + index]);
    }
    return Edge(stored.x, weight);
}

// A variable's local fields: what turning it on costs in each chain.
fn fields_of(variable: u32) -> Energies {
    let row = load_row(variable);
    var fields = row.bias;
    for (var index = row.start; index < row.end; index++) {
        let edge = load_edge(index);
        fields = add(fields, only_where(edge.weight, is_on(edge.neighbour)));
    }
    return fields;
}
