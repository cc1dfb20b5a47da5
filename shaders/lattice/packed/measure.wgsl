// Counts up spins and unsatisfied bonds, from the sites of colour 1: every bond has exactly one such end.
// Twin of src/lattice/packed/cpu/measure.rs.

// Three sums for each member of the workgroup's first group. On a large lattice that is the only
// group, and a workgroup then makes three atomic additions to global memory, not three a thread.
var<workgroup> pooled: array<atomic<u32>, 96>;

// The bits of a row that are sites, given whether they stand for odd x.
fn sites(walk: Walk, odd_x: u32) -> u32 {
    let strips = select(~0u, shard.long_strips, walk.row + 2u >= shard.rows);
    if !OPEN {
        return strips;
    }
    return strips & select(~0u, ~shard.last_strip, walk.row > shard.last_row) & (walk.paired | ~odd_x);
}

// Up spins of each colour and unsatisfied bonds, among the `member` bits of one word down one tile.
fn count(start: Walk, member: u32) -> vec3<u32> {
    var walk = start;
    var sums = vec3(0u);
    while walk.row < walk.end_row {
        let spins = own[walk.at];
        let own_sites = sites(walk, walk.odd_x) & member;
        let others_up = walk.centre & sites(walk, ~walk.odd_x) & member;
        let neighbours = step_walk(&walk);
        let in_plane = countOneBits((neighbours.in_plane ^ vec4(spins)) & neighbours.in_plane_present & vec4(own_sites));
        sums += vec3(countOneBits(others_up), countOneBits(spins & own_sites), in_plane.x + in_plane.y + in_plane.z + in_plane.w);
        if CUBIC {
            let lines = countOneBits((neighbours.lines ^ vec2(spins)) & neighbours.lines_present & vec2(own_sites));
            sums.z += lines.x + lines.y;
        }
    }
    return sums;
}

// Adds to one of a group's 64-bit sums, numbered 3 * member + quantity.
fn deliver(group: u32, sum: u32, amount: u32) {
    let groups = shard.stride / (shard.columns * shard.lines);
    let low = 2u + 2u * (3u * (this_step.measurement * groups + group) * shard.members + sum);
    if atomicAdd(&results[low], amount) > ~amount {
        atomicAdd(&results[low + 1u], 1u);
    }
}

@compute @workgroup_size(THREADS)
fn measure(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let pools = thread < 3u * shard.members;
    if pools {
        atomicStore(&pooled[thread], 0u);
    }
    workgroupBarrier();
    let first = first_word(workgroup);
    let first_group = first / (shard.columns * shard.lines);
    if first + thread < shard.stride {
        let walk = start_walk(workgroup, first + thread);
        for (var member = 0u; member < shard.members; member++) {
            let sums = count(walk, shard.member_mask << member);
            if walk.group == first_group {
                atomicAdd(&pooled[3u * member], sums.x);
                atomicAdd(&pooled[3u * member + 1u], sums.y);
                atomicAdd(&pooled[3u * member + 2u], sums.z);
            } else {
                deliver(walk.group, 3u * member, sums.x);
                deliver(walk.group, 3u * member + 1u, sums.y);
                deliver(walk.group, 3u * member + 2u, sums.z);
            }
        }
    }
    workgroupBarrier();
    if pools && first < shard.stride {
        deliver(first_group, thread, atomicLoad(&pooled[thread]));
    }
    if thread == 0u {
        atomicAdd(&results[0], 1u);
    }
}
