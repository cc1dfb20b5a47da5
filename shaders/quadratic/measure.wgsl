// Sums twice each chain's energy, in 64 bits: a coupling stands in two fields, so the bias is counted
// twice as well. Twin of `energies` in src/quadratic/kernel/cpu.rs.

fn deliver(chain: u32, low: u32, high: u32) {
    let at = FIRST_CHAIN + 4u * chain + 2u;
    atomicAdd(&chains[at + 1u], high + u32(atomicAdd(&chains[at], low) > ~low));
}

@compute @workgroup_size(THREADS)
fn measure_graph(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    take_place(workgroup.x, thread);
    var low = vec4(0u);
    var high = vec4(0u);
    let first = workgroup.y * 32u * shape.measured;
    for (var variable = first + thread / 8u; variable < min(first + 32u * shape.measured, shape.variables); variable += 32u) {
        var term = pick(Sums(), add(fields_of(variable), bias_of(variable)), are_on(variable));
        if !WIDE {
            term.high = bitcast<vec4<u32>>(bitcast<vec4<i32>>(term.low) >> vec4(31u));
        }
        low += term.low;
        high += term.high + vec4<u32>(low < term.low);
    }
    let chain = 32u * workgroup.x + first_bit;
    deliver(chain, low.x, high.x);
    deliver(chain + 1u, low.y, high.y);
    deliver(chain + 2u, low.z, high.z);
    deliver(chain + 3u, low.w, high.w);
    if thread == 0u {
        atomicAdd(&chains[0], 1u);
    }
}
