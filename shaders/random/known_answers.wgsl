// Runs the generators on given words, in place. Twin of `on_cpu` in src/diagnostics/generators.rs.

// Threefry's counter and key, then a state for xoshiro.
@group(0) @binding(0) var<storage, read_write> cases: array<array<vec4<u32>, 3>>;

@compute @workgroup_size(1)
fn known_answers(@builtin(workgroup_id) id: vec3<u32>) {
    cases[id.x][0] = threefry(cases[id.x][1], cases[id.x][0]);
    var stream = cases[id.x][2];
    for (var half = 1u; half < 3u; half++) {
        cases[id.x][half] = vec4(draw(&stream), draw(&stream), draw(&stream), draw(&stream));
    }
}
