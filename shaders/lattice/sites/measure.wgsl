// Counts up spins, and sums twice the energy. Twin of src/lattice/sites/cpu/measure.rs.

// For each tile of the workgroup: the up spins of each parity, and the high and low halves of the energy's terms.
var<workgroup> pooled: array<atomic<i32>, 16>;

// Adds `amount` * 2^`shift` to one of a chain's 64-bit sums.
fn deliver(chain: u32, sum: u32, amount: i32, shift: u32) {
    let at = 2u + 2u * (3u * (this_step.measurement * shape.chains + chain) + sum);
    let low = u32(amount) << shift;
    let high = u32((amount >> 1u) >> (31u - shift)) + u32(atomicAdd(&results[at], low) > ~low);
    atomicAdd(&results[at + 1u], high);
}

@compute @workgroup_size(THREADS)
fn measure_sites(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    if local < 16u {
        atomicStore(&pooled[local], 0);
    }
    workgroupBarrier();
    var place = place_of(thread.x);
    var sums = vec4(0);
    for (; place.site < place.end; place.site += 32u) {
        let own = spin(place.chain, place.site);
        let term = -own * (pull(place, 1) + 2 * weight(place, shape.ways, 0));
        let is_odd = is_in(shape.link_count + 1u, place.site);
        sums += vec4(i32(own > 0 && !is_odd), i32(own > 0 && is_odd), term >> 16u, term & 0xFFFF);
    }
    let pool = 4u * (local / 32u);
    atomicAdd(&pooled[pool], sums.x);
    atomicAdd(&pooled[pool + 1u], sums.y);
    atomicAdd(&pooled[pool + 2u], sums.z);
    atomicAdd(&pooled[pool + 3u], sums.w);
    workgroupBarrier();
    let part = local % 32u;
    if part < 4u && place.chain < shape.chains {
        deliver(place.chain, min(part, 2u), atomicLoad(&pooled[pool + part]), select(0u, 16u, part == 2u));
    }
    finish(place);
}
