// Counts up spins and unsatisfied bonds. Twin of src/lattice/packed/cpu/measure.rs.
//
// Every bond has exactly one end of colour 1, so the count walks over that colour alone.

// The order of a chain's sums, which is that of the fields of `Counts`.
const UP_COLOUR_0 = 0u;
const UP_COLOUR_1 = 1u;
const UNSATISFIED = 2u;
const SUMS_PER_CHAIN = 3u;
const MAX_MEMBERS = 32u;

// The sums of each member of the workgroup's first group. On a large lattice that is its only
// group, so the whole workgroup makes three atomic additions to global memory.
var<workgroup> pooled: array<atomic<u32>, SUMS_PER_CHAIN * MAX_MEMBERS>;

struct Sums {
    up_colour_0: u32,
    up_colour_1: u32,
    unsatisfied: u32,
}

// The bits of the walk's row that are sites, given a mask of whether they stand for odd x.
fn sites(walk: Walk, odd_x: u32) -> u32 {
    // Short strips end two rows early.
    let strips = select(~0u, shard.long_strips, walk.row + 2u >= shard.rows);
    if !OPEN {
        return strips;
    }
    let before_end = select(~0u, ~shard.last_strip, walk.row > shard.last_row);
    return strips & before_end & (walk.paired | ~odd_x);
}

// The number of unsatisfied bonds at those of `spins` that are in `counted`.
fn count_unsatisfied(neighbours: Neighbours, spins: u32, counted: u32) -> u32 {
    let unlike = (neighbours.in_plane ^ vec4(spins)) & neighbours.in_plane_present;
    let in_plane = countOneBits(unlike & vec4(counted));
    var total = in_plane.x + in_plane.y + in_plane.z + in_plane.w;
    if CUBIC {
        let unlike_lines = (neighbours.lines ^ vec2(spins)) & neighbours.lines_present;
        let lines = countOneBits(unlike_lines & vec2(counted));
        total += lines.x + lines.y;
    }
    return total;
}

// Counts one member's bits of one word, down one tile.
fn count_tile(start: Walk, member_bits: u32) -> Sums {
    var walk = start;
    var sums = Sums();
    while walk.row < walk.end_row {
        let spins = own[walk.at];
        let own_sites = sites(walk, walk.odd_x) & member_bits;
        let others_up = walk.centre & sites(walk, ~walk.odd_x) & member_bits;
        let neighbours = step_walk(&walk);
        sums.up_colour_0 += countOneBits(others_up);
        sums.up_colour_1 += countOneBits(spins & own_sites);
        sums.unsatisfied += count_unsatisfied(neighbours, spins, own_sites);
    }
    return sums;
}

// Adds to one of a group's 64-bit sums, which are numbered by member and then in the order above.
fn add_to_results(group: u32, sum: u32, amount: u32) {
    let groups = shard.stride / plane_words();
    let group_index = this_step.measurement * groups + group;
    let low_word = FIRST_COUNTS_WORD + 2u * (SUMS_PER_CHAIN * group_index * shard.members + sum);
    let carries = atomicAdd(&results[low_word], amount) > ~amount;
    if carries {
        atomicAdd(&results[low_word + 1u], 1u);
    }
}

@compute @workgroup_size(THREADS)
fn measure(
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let owns_pooled_sum = thread < SUMS_PER_CHAIN * shard.members;
    if owns_pooled_sum {
        atomicStore(&pooled[thread], 0u);
    }
    workgroupBarrier();

    let first = first_word(workgroup);
    let pooled_group = first / plane_words();
    if first + thread < shard.stride {
        let walk = start_walk(workgroup, first + thread);
        for (var member = 0u; member < shard.members; member++) {
            let sums = count_tile(walk, shard.member_mask << member);
            let first_sum = SUMS_PER_CHAIN * member;
            if walk.group == pooled_group {
                atomicAdd(&pooled[first_sum + UP_COLOUR_0], sums.up_colour_0);
                atomicAdd(&pooled[first_sum + UP_COLOUR_1], sums.up_colour_1);
                atomicAdd(&pooled[first_sum + UNSATISFIED], sums.unsatisfied);
            } else {
                add_to_results(walk.group, first_sum + UP_COLOUR_0, sums.up_colour_0);
                add_to_results(walk.group, first_sum + UP_COLOUR_1, sums.up_colour_1);
                add_to_results(walk.group, first_sum + UNSATISFIED, sums.unsatisfied);
            }
        }
    }
    workgroupBarrier();

    if owns_pooled_sum && first < shard.stride {
        add_to_results(pooled_group, thread, atomicLoad(&pooled[thread]));
    }
    finish_workgroup(thread);
}
