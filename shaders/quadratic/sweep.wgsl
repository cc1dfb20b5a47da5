// Takes a pack of chains through a list of steps. The moves of a step share no edge, and go one to
// each slot. Twin of `Pack::run` in src/quadratic/kernel/cpu/pack.rs.

// Mirrors `SAME_SEGMENT`.
const SAME_SEGMENT = 0xFFFFFFFFu;

// One move group at the temperatures of one sweep. Mirrors `Step`.
struct Step {
    first_move: u32,
    move_count: u32,
    // The index of rung 0 in `sweep_params`. The other rungs follow it.
    first_params: u32,
    // The number, within its sweep, of the segment that this step begins, or SAME_SEGMENT.
    segment: u32,
}

// The steps that this dispatch runs. The first one begins a segment. Mirrors `Span`.
struct Span {
    first_step: u32,
    end_step: u32,
    padding: vec2<u32>,
}

@group(0) @binding(6) var<storage> steps: array<Step>;
@group(0) @binding(7) var<storage> sweep_params: array<SweepParams>;
@group(0) @binding(8) var<uniform> span: Span;

// The parameters of the chain whose record starts at this word.
fn params_of(current: Step, record: u32) -> SweepParams {
    let rung = atomicLoad(&records[record + RECORD_RUNG]);
    return sweep_params[current.first_params + rung];
}

// Gives this thread's chains the temperatures and random streams of a new segment.
fn begin_segment(current: Step, pack: u32, slot: u32) {
    let chain = first_chain(pack);
    let record = record_of(chain);
    let x = params_of(current, record);
    let y = params_of(current, record + RECORD_WORDS);
    let z = params_of(current, record + 2u * RECORD_WORDS);
    let w = params_of(current, record + 3u * RECORD_WORDS);
    set_params(x, y, z, w);

    // All rungs share the sweep's key.
    let chain_number = CHAINS_PER_PACK * shape.first_pack + chain;
    seed_streams(x.key, chain_number, current.segment, slot);
}

@compute @workgroup_size(THREADS)
fn sweep_graph(
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let pack = workgroup.x;
    let slot = thread / THREADS_PER_SLOT;
    locate_thread(pack, thread);

    var index = span.first_step;
    for (; index < span.end_step; index++) {
        let current = steps[index];
        if current.segment != SAME_SEGMENT {
            begin_segment(current, pack, slot);
        }
        if slot < current.move_count {
            make_move(load_move(current.first_move + slot));
        }
        storageBarrier();
    }

    // Counting the steps that really ran lets the host see if the driver cut the loop short.
    if thread == 0u {
        atomicAdd(&records[FINISHED_WORK], index - span.first_step);
    }
}
