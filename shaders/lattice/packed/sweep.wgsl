// Updates one colour: a thread takes one word down one tile. Twin of src/lattice/packed/cpu/sweep.rs;
// src/lattice/packed/thresholds.rs explains how a spin decides.

// With no field and no faces, up and down are alike and fewer classes differ.
override SYMMETRIC: bool;
override METROPOLIS: bool;

// The entries of a class, after its eight leading digits.
const TAIL = 8u;
const PREFERS_UP = 9u;
const HEAT_BATH = 10u;
// Mirrors `random::Purpose::LatticeSweep`.
const PURPOSE = 0u;

// Thirteen classes of twelve entries. Mirrors `lattice::Thresholds`.
@group(0) @binding(7) var<uniform> thresholds: array<vec4<u32>, 39>;

// Each spin's class, as bit planes: twice its up neighbours, plus `odd`.
struct Classes {
    up: Tally,
    odd: u32,
}

struct Tosses {
    exception: u32,
    settled: u32,
    latest: u32,
}

// Missing neighbours count as down and up in turn, so they cancel but for an odd one.
fn or_stand_in(word: u32, present: u32, odd: ptr<function, u32>) -> u32 {
    let counted = choose(present, word, *odd);
    *odd ^= ~present;
    return counted;
}

fn classify(neighbours: Neighbours) -> Classes {
    var four = neighbours.in_plane;
    var two = neighbours.lines;
    var odd = 0u;
    if OPEN {
        four.x = or_stand_in(four.x, neighbours.in_plane_present.x, &odd);
        four.y = or_stand_in(four.y, neighbours.in_plane_present.y, &odd);
        four.z = or_stand_in(four.z, neighbours.in_plane_present.z, &odd);
        four.w = or_stand_in(four.w, neighbours.in_plane_present.w, &odd);
        if CUBIC {
            two.x = or_stand_in(two.x, neighbours.lines_present.x, &odd);
            two.y = or_stand_in(two.y, neighbours.lines_present.y, &odd);
        }
    }
    return Classes(tally(four, two), odd);
}

fn threshold(index: u32, entry: u32) -> u32 {
    return thresholds[3u * index + entry / 4u][entry % 4u];
}

fn with_up(classes: Classes, count: u32, entry: u32) -> u32 {
    if OPEN && count < select(4u, 6u, CUBIC) {
        return choose(classes.odd, threshold(2u * count + 1u, entry), threshold(2u * count, entry));
    }
    return threshold(2u * count, entry);
}

// Each spin's bit of one entry of its class.
fn look_up(c: Classes, entry: u32) -> u32 {
    if SYMMETRIC {
        var even = with_up(c, 0u, entry);
        if CUBIC {
            even = choose(c.up.twos ^ c.up.fours, with_up(c, 2u, entry), even);
        }
        return choose(c.up.ones, with_up(c, 1u, entry), even);
    }
    let none_or_one = choose(c.up.ones, with_up(c, 1u, entry), with_up(c, 0u, entry));
    let two_or_three = choose(c.up.ones, with_up(c, 3u, entry), with_up(c, 2u, entry));
    var more = with_up(c, 4u, entry);
    if CUBIC {
        more = choose(c.up.twos, with_up(c, 6u, entry), choose(c.up.ones, with_up(c, 5u, entry), more));
    }
    return choose(c.up.fours, more, choose(c.up.twos, two_or_three, none_or_one));
}

fn toss(so_far: Tosses, classes: Classes, digit: u32, stream: ptr<function, vec4<u32>>) -> Tosses {
    let word = draw(stream);
    return Tosses(choose(word, look_up(classes, digit), so_far.exception), so_far.settled | word, word);
}

// `bit` if that spin, which is still open after its tosses, is an exception.
fn settle(classes: Classes, bit: u32, word: u32) -> u32 {
    let up = Tally(all_if((classes.up.ones & bit) != 0u), all_if((classes.up.twos & bit) != 0u), all_if((classes.up.fours & bit) != 0u));
    return select(0u, bit, word < look_up(Classes(up, all_if((classes.odd & bit) != 0u)), TAIL));
}

fn decide(classes: Classes, stream: ptr<function, vec4<u32>>, at: u32) -> u32 {
    // The last word drawn is the first toss, so each one simply overrules those before it.
    // Written out, since drivers need not unroll a loop.
    var tosses = toss(Tosses(), classes, 7u, stream);
    tosses = toss(tosses, classes, 6u, stream);
    tosses = toss(tosses, classes, 5u, stream);
    tosses = toss(tosses, classes, 4u, stream);
    tosses = toss(tosses, classes, 3u, stream);
    tosses = toss(tosses, classes, 2u, stream);
    tosses = toss(tosses, classes, 1u, stream);
    tosses = toss(tosses, classes, 0u, stream);
    var exception = tosses.exception;
    var settled = tosses.settled;
    loop {
        let lowest_open = ~settled & (settled + 1u);
        exception |= settle(classes, lowest_open, draw(stream));
        settled |= lowest_open;
        if settled == ~0u {
            break;
        }
    }

    let up = classes.up;
    var preferred: u32;
    var heat_bath: u32;
    if SYMMETRIC {
        preferred = select(up.fours | (up.ones & up.twos), up.fours, CUBIC) ^ threshold(0u, PREFERS_UP);
        heat_bath = threshold(0u, HEAT_BATH);
    } else {
        preferred = look_up(classes, PREFERS_UP);
        heat_bath = look_up(classes, HEAT_BATH);
    }
    if METROPOLIS {
        exception &= heat_bath | ~(own[at] ^ preferred);
    }
    if SYMMETRIC {
        return choose(up.twos & select(~up.ones, up.ones, CUBIC), tosses.latest, preferred ^ exception);
    }
    return preferred ^ exception;
}

@compute @workgroup_size(THREADS)
fn sweep(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let word = first_word(workgroup) + thread;
    if word < shard.stride {
        var walk = start_walk(workgroup, word);
        let counter = vec4(walk.word_in_group, walk.tile, shard.first_group + walk.group, PURPOSE + shard.colour);
        var stream = threefry(this_step.key, counter);
        while walk.row < walk.end_row {
            let at = walk.at;
            own[at] = decide(classify(step_walk(&walk)), &stream, at);
        }
    }
    if thread == 0u {
        atomicAdd(&results[0], 1u);
    }
}
