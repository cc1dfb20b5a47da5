// A thread takes one chain through a list of turns. src/formula/wgsl.rs generates `act`, which makes a move.

// Mirrors `gpu::DeviceTurn`.
struct Turn {
    key: vec4<u32>,
    action: u32,
    place: u32,
    temperature: f32,
    // The first column that it records in.
    record: u32,
}

// Mirrors `gpu::Span`.
struct Span {
    first_turn: u32,
    end_turn: u32,
    first_chain: u32,
    // Columns of the state, parameters of a rung, and columns of the records. The last of those counts turns.
    slots: u32,
    parameters: u32,
    records: u32,
    purpose: u32,
}

@group(0) @binding(0) var<uniform> span: Span;
@group(0) @binding(1) var<storage> turns: array<Turn>;
@group(0) @binding(2) var<storage> parameters: array<f32>;
@group(0) @binding(3) var<storage> data: array<f32>;
@group(0) @binding(4) var<storage, read_write> state: array<f32>;
@group(0) @binding(5) var<storage, read_write> records: array<f32>;

const LANES = 64u;
// Stands for infinity, which WGSL may assume never occurs.
const HUGE = 1e30;

// Where this chain's numbers begin.
var<private> own_state: u32;
var<private> own_records: u32;
var<private> own_parameters: u32;
var<private> turn: Turn;
var<private> stream: vec4<u32>;

fn uniform_number() -> f32 {
    var words = stream;
    let word = draw(&words);
    stream = words;
    return (f32(word >> 9u) + 0.5) / 8388608.0;
}

// Below 2^66, which HUGE stays above when scaled. It goes by the bits, which also show
// an overflow that the compiler takes to be impossible.
fn is_moderate(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7FFFFFFFu) < (0xC1u << 23u);
}

@compute @workgroup_size(LANES)
fn take_turns(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let block = group.y * groups.x + group.x;
    own_state = block * span.slots * LANES + lane;
    own_records = block * span.records * LANES + lane;
    own_parameters = group.y * span.parameters;
    var taken = 0.0;
    for (var index = span.first_turn; index < span.end_turn; index++) {
        turn = turns[index];
        stream = threefry(turn.key, vec4(span.first_chain + group.x * LANES + lane, turn.place, group.y, span.purpose));
        act();
        taken += 1.0;
    }
    records[own_records + (span.records - 1u) * LANES] += taken;
}
