// Takes a word of chains through a list of turns. The moves of a turn share no edge, and go one to
// each slot. Twin of `Group::run` in src/quadratic/kernel/cpu.rs.

const SAME_PART = 0xFFFFFFFFu;
// Mirrors `random::Purpose::GraphSweep`.
const PURPOSE = 7u;

// Mirrors `Step`.
struct Step {
    first_move: u32,
    moves: u32,
    heat: u32,
    part: u32,
}

@group(0) @binding(6) var<storage> steps: array<Step>;
@group(0) @binding(7) var<storage> heats: array<Heat>;
// x and y are this dispatch's first step and its end.
@group(0) @binding(8) var<uniform> span: vec4<u32>;

fn begin_part(turn: Step, group: u32, slot: u32) {
    let chain = 32u * group + first_bit;
    let at = FIRST_CHAIN + 4u * chain;
    let x = heats[turn.heat + atomicLoad(&chains[at])];
    let y = heats[turn.heat + atomicLoad(&chains[at + 4u])];
    let z = heats[turn.heat + atomicLoad(&chains[at + 8u])];
    let w = heats[turn.heat + atomicLoad(&chains[at + 12u])];
    mantissas = vec4(x.scale.mantissa, y.scale.mantissa, z.scale.mantissa, w.scale.mantissa);
    shifts = vec4(x.scale.shift, y.scale.shift, z.scale.shift, w.scale.shift);
    lifts = vec4(x.lift, y.lift, z.lift, w.lift);
    let number = 32u * shape.first_group + chain;
    stream_x = threefry(x.key, vec4(number, turn.part, slot, PURPOSE));
    stream_y = threefry(x.key, vec4(number + 1u, turn.part, slot, PURPOSE));
    stream_z = threefry(x.key, vec4(number + 2u, turn.part, slot, PURPOSE));
    stream_w = threefry(x.key, vec4(number + 3u, turn.part, slot, PURPOSE));
}

@compute @workgroup_size(THREADS)
fn sweep_graph(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    take_place(workgroup.x, thread);
    let slot = thread / 8u;
    var index = span.x;
    for (; index < span.y; index++) {
        let turn = steps[index];
        if turn.part != SAME_PART {
            begin_part(turn, workgroup.x, slot);
        }
        if slot < turn.moves {
            let at = 3u * (turn.first_move + slot);
            make(Move(extras[at], extras[at + 1u], extras[at + 2u]));
        }
        storageBarrier();
    }
    if thread == 0u {
        atomicAdd(&chains[0], index - span.x);
    }
}
