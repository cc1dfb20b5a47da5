// A workgroup anneals one chain. Twin of src/tsp/anneal/cpu/mod.rs.
//
// Its threads try 32 consecutive proposals at once, make the first that passes together, and try
// the later ones again. So the path is that of the CPU, which takes one proposal at a time.

// A sweep takes the cities in strips of this many. A strip's random words come from one Threefry
// block for each thread.
const STRIP_CITIES = 64u;
// Loop iterations after which a workgroup stops, to go on in the next dispatch. This keeps a
// dispatch short, and a whole one within the 65,535 iterations that Mesa's software adapter allows.
const MAX_ITERATIONS = 16384u;
// The iterations that are counted for each half of a strip, and for each move besides its pairs.
const HALF_STRIP_ITERATIONS = 2u;
const MOVE_ITERATIONS = 8u;
// Mirrors `random::Purpose::TourProposal`.
const PURPOSE = 3u;
// Stands for a thread when no proposal has passed.
const NO_THREAD = THREADS;

// Mirrors `ChainRecord`.
struct ChainRecord {
    id: vec2<u32>,
    first_city: u32,
    cities: u32,
    state_start: u32,
}

// Mirrors `Sweep`. The key's z holds the low 32 bits of the sweep's number.
struct Sweep {
    key: vec4<u32>,
    scale: Scale,
}

// Mirrors `ChainStatus`. The length is two sums, of the edges' low 16 bits and of their higher
// bits, so that neither overflows.
struct ChainStatus {
    strips_done: u32,
    length_low: u32,
    length_high: u32,
}

@group(0) @binding(3) var<storage> chains: array<ChainRecord>;
@group(0) @binding(4) var<storage> sweeps: array<Sweep>;
// Its x is the number of sweeps in the batch, and the rest is padding.
@group(0) @binding(5) var<uniform> batch: vec4<u32>;
@group(0) @binding(6) var<storage, read_write> statuses: array<ChainStatus>;

// The lowest thread whose proposal has passed.
var<workgroup> first_passed: atomic<u32>;
// That thread and its move, in plain variables that can be loaded as uniform values.
var<workgroup> winner: u32;
var<workgroup> winning_move: Move;
// The strips that earlier dispatches of this batch finished.
var<workgroup> first_strip: u32;
var<workgroup> length_low: atomic<u32>;
var<workgroup> length_high: atomic<u32>;

// Returns the lowest thread whose move has passed, or `NO_THREAD`, and sets `winning_move`.
fn elect_winner(own_move: Move, thread: u32) -> u32 {
    if has_passed(own_move) {
        atomicMin(&first_passed, thread);
    }
    workgroupBarrier();
    // With no winner, the last thread says so.
    let first = atomicLoad(&first_passed);
    if thread == min(first, THREADS - 1u) {
        winner = first;
        winning_move = own_move;
    }
    return workgroupUniformLoad(&winner);
}

// All threads together make the winning move, and clear the way for the next election. Returns the
// loop iterations that this took.
fn make_winning_move(thread: u32) -> u32 {
    let made = workgroupUniformLoad(&winning_move);
    reverse_section(made.starts.x, made.counts.x, thread);
    reverse_section(made.starts.y, made.counts.y, thread);
    reverse_section(made.starts.z, made.counts.z, thread);
    if thread == 0u {
        atomicStore(&first_passed, NO_THREAD);
        set_edge(made.edges.x, made.lengths.x);
        set_edge(made.edges.y, made.lengths.y);
        set_edge(made.edges.z, made.lengths.z);
    }
    state_barrier();

    let reversed_cities = made.counts.x + made.counts.y + made.counts.z;
    return MOVE_ITERATIONS + reversed_cities / (2u * THREADS);
}

// Decides one proposal for each thread, in order. Returns the loop iterations that this took.
// Of the thread's two random words, x is the choice and y gives the threshold.
fn decide_proposals(city: u32, sweep: Sweep, words: vec2<u32>, thread: u32) -> u32 {
    // Threads beyond the last city propose nothing, but must still reach the barriers.
    let neighbour = neighbour_of(min(city, cities - 1u), words.x);
    let proposal = Proposal(city, neighbour, words.x, i32(threshold(sweep.scale, words.y)));
    var first_undecided = 0u;
    var iterations = 1u;
    loop {
        var own_move = Move();
        if thread >= first_undecided && city < cities {
            own_move = try_proposal(proposal, sweep.key.z);
        }
        first_undecided = elect_winner(own_move, thread) + 1u;
        if first_undecided > NO_THREAD {
            break;
        }
        iterations += make_winning_move(thread);
    }
    return iterations;
}

// Runs one strip of a sweep, in two halves. Returns the loop iterations that this took.
fn run_strip(chain_id: vec2<u32>, sweep: Sweep, strip: u32, thread: u32) -> u32 {
    let block = threefry(sweep.key, vec4(strip * THREADS + thread, chain_id, PURPOSE));
    var iterations = 0u;
    for (var part = 0u; part < 2u; part++) {
        let city = strip * STRIP_CITIES + part * THREADS + thread;
        let words = select(block.xy, block.zw, part == 1u);
        iterations += HALF_STRIP_ITERATIONS + decide_proposals(city, sweep, words, thread);
    }
    return iterations;
}

// Adds this thread's share of the edges to the tour's length. Fixed edges count as nothing.
fn add_up_length(thread: u32) {
    var low = 0u;
    var high = 0u;
    for (var position = thread; position < cities; position += THREADS) {
        let edge = u32(max(edge_at(position), 0));
        low += edge & 0xFFFFu;
        high += edge >> 16u;
    }
    atomicAdd(&length_low, low);
    atomicAdd(&length_high, high);
}

@compute @workgroup_size(THREADS)
fn anneal(
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let chain = chains[workgroup.x];
    first_city = chain.first_city;
    cities = chain.cities;
    state_start = chain.state_start;
    if thread == 0u {
        first_strip = statuses[workgroup.x].strips_done;
        atomicStore(&first_passed, NO_THREAD);
        atomicStore(&length_low, 0u);
        atomicStore(&length_high, 0u);
    }
    load_state(thread);

    // The loop holds barriers, so its bound comes from the record: a private variable is not
    // uniform.
    let strips_per_sweep = (chain.cities + STRIP_CITIES - 1u) / STRIP_CITIES;
    var strips_done = workgroupUniformLoad(&first_strip);
    var iterations = 0u;
    while strips_done < batch.x * strips_per_sweep && iterations < MAX_ITERATIONS {
        let sweep = sweeps[strips_done / strips_per_sweep];
        iterations += run_strip(chain.id, sweep, strips_done % strips_per_sweep, thread);
        strips_done++;
    }

    add_up_length(thread);
    store_state(thread);
    workgroupBarrier();
    if thread == 0u {
        let low = atomicLoad(&length_low);
        let high = atomicLoad(&length_high);
        statuses[workgroup.x] = ChainStatus(strips_done, low, high);
    }
}
