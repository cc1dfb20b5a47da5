// Counts up spins, and sums twice the energy. Twin of src/lattice/sites/cpu/measure.rs.
//
// The sum runs over the sites, so it meets every bond at both of its ends.

// The partial sums of a tile. Its energy would overflow 32 bits, so the high and low 16 bits of the
// terms are summed apart.
const UP_EVEN = 0u;
const UP_ODD = 1u;
const ENERGY_HIGH = 2u;
const ENERGY_LOW = 3u;
const PARTS_PER_TILE = 4u;
const POOLED_PARTS = PARTS_PER_TILE * (THREADS / 32u);

// A chain's 64-bit sums are the fields of `Counts`: the up spins of each parity, and the energy.
const ENERGY_SUM = 2u;
const SUMS_PER_CHAIN = 3u;

// The partial sums of each tile of the workgroup.
var<workgroup> pooled: array<atomic<i32>, POOLED_PARTS>;

// Adds `amount` * 2^`shift` to one of a chain's 64-bit sums.
fn add_to_results(chain: u32, sum: u32, amount: i32, shift: u32) {
    let counts_index = this_step.measurement * shape.chains + chain;
    let low_word = FIRST_COUNTS_WORD + 2u * (SUMS_PER_CHAIN * counts_index + sum);
    let low = u32(amount) << shift;
    // Shifting twice avoids a shift by 32, which WGSL would take as 0.
    let high = u32((amount >> 1u) >> (31u - shift));
    let carry = u32(atomicAdd(&results[low_word], low) > ~low);
    atomicAdd(&results[low_word + 1u], high + carry);
}

@compute @workgroup_size(THREADS)
fn measure_sites(
    @builtin(global_invocation_id) thread: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    if local < POOLED_PARTS {
        atomicStore(&pooled[local], 0);
    }
    workgroupBarrier();

    var place = place_of(thread.x);
    var up_even = 0;
    var up_odd = 0;
    var energy_high = 0;
    var energy_low = 0;
    for (; place.site < place.end; place.site += 32u) {
        let own = spin(place.chain, place.site);
        // Each bond counts twice, so the site's own field must too. With no disorder, the sum is
        // for unit couplings and no field.
        let term = -own * (neighbour_field(place, 1) + 2 * weight(place, field_slot(), 0));
        let odd = is_odd(place.site);
        up_even += i32(own > 0 && !odd);
        up_odd += i32(own > 0 && odd);
        energy_high += term >> 16u;
        energy_low += term & 0xFFFF;
    }

    let first_part = PARTS_PER_TILE * (local / 32u);
    atomicAdd(&pooled[first_part + UP_EVEN], up_even);
    atomicAdd(&pooled[first_part + UP_ODD], up_odd);
    atomicAdd(&pooled[first_part + ENERGY_HIGH], energy_high);
    atomicAdd(&pooled[first_part + ENERGY_LOW], energy_low);
    workgroupBarrier();

    // The first threads of each tile hand on one part each. Both parts of the energy go to one sum.
    let part = local % 32u;
    if part < PARTS_PER_TILE && place.chain < shape.chains {
        let amount = atomicLoad(&pooled[first_part + part]);
        let shift = select(0u, 16u, part == ENERGY_HIGH);
        add_to_results(place.chain, min(part, ENERGY_SUM), amount, shift);
    }
    finish_tile(place);
}
