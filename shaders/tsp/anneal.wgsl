// A workgroup anneals one chain. Its threads try 32 consecutive proposals at once, make the first
// that passes together, and try the later ones again. So the path is that of the CPU, which takes
// one proposal at a time (src/tsp/anneal/cpu.rs).

// Cities whose random words come from one Threefry block a thread.
const WINDOW = 64u;
// Loop turns after which a workgroup stops, to go on in the next dispatch. This keeps a dispatch
// short, and a whole one within the 65,535 turns that Mesa's software adapter allows.
const TURNS = 16384u;
// Mirrors `random::Purpose::TourProposal`.
const PURPOSE = 3u;
const NOBODY = THREADS;

// Mirrors `ChainRecord`.
struct Chain {
    id: vec2<u32>,
    first_city: u32,
    cities: u32,
    state_start: u32,
}

// Mirrors `Sweep`.
struct Sweep {
    key: vec4<u32>,
    scale: Scale,
}

// Mirrors `Tally`. The length is in two parts: the edges' low 16 bits, and the rest.
struct Tally {
    windows_done: u32,
    length_low: u32,
    length_high: u32,
}

@group(0) @binding(3) var<storage> chains: array<Chain>;
@group(0) @binding(4) var<storage> sweeps: array<Sweep>;
// x is the number of sweeps in the batch.
@group(0) @binding(5) var<uniform> batch: vec4<u32>;
@group(0) @binding(6) var<storage, read_write> tallies: array<Tally>;

var<workgroup> first_passed: atomic<u32>;
var<workgroup> winner: u32;
var<workgroup> chosen: Move;
var<workgroup> resume_at: u32;
var<workgroup> length_parts: array<atomic<u32>, 2>;

// Consumes one proposal a thread, and returns the loop turns that this took.
fn consume(city: u32, sweep: Sweep, words: vec2<u32>, thread: u32) -> u32 {
    let aim = aim_of(min(city, cities - 1u), words.x);
    let most = i32(allowance(sweep.scale, words.y));
    var next = 0u;
    var turns = 1u;
    loop {
        var own = Move();
        if thread >= next && city < cities {
            own = propose(city, aim, sweep.key.z, words.x, most);
        }
        if own.counts.x > 0u {
            atomicMin(&first_passed, thread);
        }
        workgroupBarrier();
        // With no winner, the last thread says so.
        let first = atomicLoad(&first_passed);
        if thread == min(first, THREADS - 1u) {
            winner = first;
            chosen = own;
        }
        next = workgroupUniformLoad(&winner) + 1u;
        if next > NOBODY {
            break;
        }
        let made = workgroupUniformLoad(&chosen);
        reverse_section(made.starts.x, made.counts.x, thread);
        reverse_section(made.starts.y, made.counts.y, thread);
        reverse_section(made.starts.z, made.counts.z, thread);
        if thread == 0u {
            atomicStore(&first_passed, NOBODY);
            set_edge(made.edges.x, made.lengths.x);
            set_edge(made.edges.y, made.lengths.y);
            set_edge(made.edges.z, made.lengths.z);
        }
        share_writes();
        turns += 8u + (made.counts.x + made.counts.y + made.counts.z) / (2u * THREADS);
    }
    return turns;
}

@compute @workgroup_size(THREADS)
fn anneal(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let chain = chains[workgroup.x];
    first_city = chain.first_city;
    cities = chain.cities;
    state_start = chain.state_start;
    if thread == 0u {
        resume_at = tallies[workgroup.x].windows_done;
        atomicStore(&first_passed, NOBODY);
        atomicStore(&length_parts[0], 0u);
        atomicStore(&length_parts[1], 0u);
    }
    if CAPACITY > 0u {
        for (var index = thread; index < 3u * cities; index += THREADS) {
            near_state[index] = states[state_start + index];
        }
    }

    let windows = (chain.cities + WINDOW - 1u) / WINDOW;
    var done = workgroupUniformLoad(&resume_at);
    var turns = 0u;
    while done < batch.x * windows && turns < TURNS {
        let sweep = sweeps[done / windows];
        let window = done % windows;
        let words = threefry(sweep.key, vec4(window * THREADS + thread, chain.id, PURPOSE));
        for (var part = 0u; part < 2u; part++) {
            turns += 2u + consume(window * WINDOW + part * THREADS + thread, sweep, select(words.xy, words.zw, part == 1u), thread);
        }
        done++;
    }

    var parts = vec2(0u);
    for (var position = thread; position < cities; position += THREADS) {
        let edge = u32(max(edge_at(position), 0));
        parts += vec2(edge & 0xFFFFu, edge >> 16u);
    }
    if CAPACITY > 0u {
        for (var index = thread; index < 3u * cities; index += THREADS) {
            states[state_start + index] = near_state[index];
        }
    }
    atomicAdd(&length_parts[0], parts.x);
    atomicAdd(&length_parts[1], parts.y);
    workgroupBarrier();
    if thread == 0u {
        tallies[workgroup.x] = Tally(done, atomicLoad(&length_parts[0]), atomicLoad(&length_parts[1]));
    }
}
