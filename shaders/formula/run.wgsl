// A thread takes one chain through a list of moves. A workgroup is a block of chains: its x is the
// block within a rung, and its y the rung.
//
// src/formula/gpu/wgsl.rs appends `run_move`, which makes the move that `request` asks for.

// A request that every chain make one move. It mirrors `DeviceRequest` in src/formula/gpu/shader.rs.
struct MoveRequest {
    key: vec4<u32>,
    // The index of the move.
    action: u32,
    // With the chain and its rung, this makes up the Threefry counter.
    place: u32,
    temperature: f32,
    // The first column of the records that this move writes to.
    first_record: u32,
}

// It mirrors `Dispatch` in src/formula/gpu/shader.rs.
struct Dispatch {
    // The range of `requests` that this dispatch runs.
    first_request: u32,
    end_request: u32,
    // The number by which the first chain of each rung addresses its random numbers.
    first_chain: u32,
    // How many slots a chain has.
    state_width: u32,
    // How many parameters a rung has.
    parameter_count: u32,
    // How many columns the records have. The last one counts the moves that a chain has made.
    record_width: u32,
    // The last word of the Threefry counter, which keeps these random numbers apart from others.
    purpose: u32,
}

@group(0) @binding(0) var<uniform> dispatch: Dispatch;
@group(0) @binding(1) var<storage> requests: array<MoveRequest>;
@group(0) @binding(2) var<storage> parameters: array<f32>;
@group(0) @binding(3) var<storage> data: array<f32>;
// The state and the records lie by block, then by column, then by chain within the block.
@group(0) @binding(4) var<storage, read_write> state: array<f32>;
@group(0) @binding(5) var<storage, read_write> records: array<f32>;

// The chains of a block.
const LANES = 64u;
// This stands for infinity, which WGSL may assume never occurs.
const HUGE = 1e30;
// The bits of 2^66, from which on a number counts as infinite. HUGE stays above it when scaled.
const INFINITE_FROM_BITS = (127u + 66u) << 23u;
// All bits of an f32 but its sign.
const MAGNITUDE_MASK = 0x7FFFFFFFu;
const TWO_TO_23 = 8388608.0;

// Where this chain's numbers begin in each buffer.
var<private> state_offset: u32;
var<private> records_offset: u32;
var<private> parameters_offset: u32;
// The current move, and the state of its xoshiro stream.
var<private> request: MoveRequest;
var<private> stream: vec4<u32>;

// Draws a number between 0 and 1, exclusive. It takes 23 bits, so that adding a half is exact.
fn draw_uniform() -> f32 {
    var words = stream;
    let word = draw(&words);
    stream = words;
    return (f32(word >> 9u) + 0.5) / TWO_TO_23;
}

// The test goes by the bits, which also show an overflow that the compiler takes to be impossible.
fn counts_as_finite(value: f32) -> bool {
    return (bitcast<u32>(value) & MAGNITUDE_MASK) < INFINITE_FROM_BITS;
}

// Its twin on the CPU is `Interpreter::run_pass`.
@compute @workgroup_size(LANES)
fn run_pass(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) lane: u32,
) {
    let rung = group.y;
    let block = rung * groups.x + group.x;
    state_offset = block * dispatch.state_width * LANES + lane;
    records_offset = block * dispatch.record_width * LANES + lane;
    parameters_offset = rung * dispatch.parameter_count;

    var move_count = 0.0;
    for (var index = dispatch.first_request; index < dispatch.end_request; index++) {
        request = requests[index];
        let chain = dispatch.first_chain + group.x * LANES + lane;
        stream = threefry(request.key, vec4(chain, request.place, rung, dispatch.purpose));
        run_move();
        move_count += 1.0;
    }
    let count_column = dispatch.record_width - 1u;
    records[records_offset + count_column * LANES] += move_count;
}
