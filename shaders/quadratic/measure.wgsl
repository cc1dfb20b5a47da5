// Sums twice each chain's energy, in 64 bits. Twin of `Pack::energies` in
// src/quadratic/kernel/cpu/pack.rs.
//
// Workgroup (x, y) takes pack x and the y-th stretch of the variables.

// A variable's share of twice the energy, in 64 bits at any width. The fields of the variables that
// are on count each coupling twice. Adding the bias once more counts that twice as well.
fn twice_energy_term(variable: u32) -> Energies {
    var term = only_where(add(fields_of(variable), load_row(variable).bias), is_on(variable));
    if !WIDE {
        let sign = bitcast<vec4<i32>>(term.low) >> vec4(31u);
        term.high = bitcast<vec4<u32>>(sign);
    }
    return term;
}

// Adds 64 bits to a chain's record by two 32-bit atomics. Whoever overflows the low word carries.
fn add_to_record(chain: u32, low: u32, high: u32) {
    let record = record_of(chain);
    let low_before = atomicAdd(&records[record + RECORD_ENERGY_LOW], low);
    let carry = u32(low_before > ~low);
    atomicAdd(&records[record + RECORD_ENERGY_HIGH], high + carry);
}

@compute @workgroup_size(THREADS)
fn measure_graph(
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let pack = workgroup.x;
    let slot = thread / THREADS_PER_SLOT;
    locate_thread(pack, thread);

    let stretch = SLOTS * shape.variables_per_slot;
    let start = workgroup.y * stretch;
    let end = min(start + stretch, shape.variables);
    var low = vec4(0u);
    var high = vec4(0u);
    for (var variable = start + slot; variable < end; variable += SLOTS) {
        let term = twice_energy_term(variable);
        low += term.low;
        let carry = vec4<u32>(low < term.low);
        high += term.high + carry;
    }

    let chain = first_chain(pack);
    add_to_record(chain, low.x, high.x);
    add_to_record(chain + 1u, low.y, high.y);
    add_to_record(chain + 2u, low.z, high.z);
    add_to_record(chain + 3u, low.w, high.w);
    if thread == 0u {
        atomicAdd(&records[FINISHED_WORK], 1u);
    }
}
