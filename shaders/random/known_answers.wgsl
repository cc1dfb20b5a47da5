// Runs the generators on given inputs, one workgroup for each case, for the host to compare with
// the published outputs. Twin of `known_answers` in src/diagnostics/generators.rs.

const XOSHIRO_WORDS: u32 = 8u;

// `Case` in generators.rs has the same layout. The kernel fills in the last two fields.
struct Case {
    counter: vec4<u32>,
    key: vec4<u32>,
    xoshiro_state: vec4<u32>,
    threefry_words: vec4<u32>,
    xoshiro_words: array<u32, XOSHIRO_WORDS>,
}

@group(0) @binding(0) var<storage, read_write> cases: array<Case>;

@compute @workgroup_size(1)
fn known_answers(@builtin(workgroup_id) id: vec3<u32>) {
    cases[id.x].threefry_words = threefry(cases[id.x].key, cases[id.x].counter);

    var stream = cases[id.x].xoshiro_state;
    for (var index = 0u; index < XOSHIRO_WORDS; index++) {
        cases[id.x].xoshiro_words[index] = draw(&stream);
    }
}
