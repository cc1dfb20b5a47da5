// Updates the spins of one colour. A thread takes one word down one tile.
//
// Twin of src/lattice/packed/cpu/sweep.rs and decide.rs. src/lattice/packed/thresholds.rs explains
// classes, exceptions and tosses.

// Whether there is no field and no face. Up and down are then alike, so the classes with k up
// neighbours and with k down neighbours have the same probabilities.
override SYMMETRIC: bool;
override METROPOLIS: bool;

// The entries of a class that follow its eight leading digits. They mirror the fields of `Class`.
const TAIL = 8u;
const PREFERS_UP = 9u;
const HEAT_BATH = 10u;
const VECTORS_PER_CLASS = 3u;
const CLASSES = 13u;
// Mirrors `random::Purpose::LatticeSweep`.
const PURPOSE = 0u;

// Mirrors `Thresholds`. The elements of a uniform array must be 16 bytes apart.
@group(0) @binding(7) var<uniform> thresholds: array<vec4<u32>, CLASSES * VECTORS_PER_CLASS>;

// Each spin's class, as bit planes. The class is twice `up`, plus `odd`.
struct Classes {
    // The number of neighbours that count as up.
    up: Tally,
    // The spins that lack an odd number of neighbours.
    odd: u32,
}

// What chance has decided so far for the spins of a word.
struct Outcome {
    // The spins that have an exception.
    exception: u32,
    // The spins that have their answer.
    settled: u32,
    // The latest toss drawn, which in the end is the first toss: a fair coin for each spin.
    first_toss: u32,
}

// Missing neighbours count as down and up in turn, so they cancel but for an odd one.
fn fill_missing(word: u32, present: u32, odd: ptr<function, u32>) -> u32 {
    let counted = choose(present, word, *odd);
    *odd ^= ~present;
    return counted;
}

fn classify(neighbours: Neighbours) -> Classes {
    var in_plane = neighbours.in_plane;
    var lines = neighbours.lines;
    var odd = 0u;
    if OPEN {
        in_plane.x = fill_missing(in_plane.x, neighbours.in_plane_present.x, &odd);
        in_plane.y = fill_missing(in_plane.y, neighbours.in_plane_present.y, &odd);
        in_plane.z = fill_missing(in_plane.z, neighbours.in_plane_present.z, &odd);
        in_plane.w = fill_missing(in_plane.w, neighbours.in_plane_present.w, &odd);
        if CUBIC {
            lines.x = fill_missing(lines.x, neighbours.lines_present.x, &odd);
            lines.y = fill_missing(lines.y, neighbours.lines_present.y, &odd);
        }
    }
    return Classes(tally(in_plane, lines), odd);
}

fn class_entry(class_index: u32, entry: u32) -> u32 {
    return thresholds[VECTORS_PER_CLASS * class_index + entry / 4u][entry % 4u];
}

// The entry that each spin would have if `count` of its neighbours were up.
fn with_up(classes: Classes, count: u32, entry: u32) -> u32 {
    let coordination = select(4u, 6u, CUBIC);
    let even = class_entry(2u * count, entry);
    if OPEN && count < coordination {
        return choose(classes.odd, class_entry(2u * count + 1u, entry), even);
    }
    return even;
}

// Gives each spin its bit of one entry of its class, by a tree of choices over the bit planes.
fn look_up(classes: Classes, entry: u32) -> u32 {
    let up = classes.up;
    let zero_up = with_up(classes, 0u, entry);
    let one_up = with_up(classes, 1u, entry);

    if SYMMETRIC {
        // Mirrored classes are equal, and a tie takes a plain coin, so its entry is not used.
        var even_up = zero_up;
        if CUBIC {
            even_up = choose(up.twos ^ up.fours, with_up(classes, 2u, entry), zero_up);
        }
        return choose(up.ones, one_up, even_up);
    }

    let zero_or_one = choose(up.ones, one_up, zero_up);
    let two_or_three = choose(up.ones, with_up(classes, 3u, entry), with_up(classes, 2u, entry));
    var four_or_more = with_up(classes, 4u, entry);
    if CUBIC {
        let four_or_five = choose(up.ones, with_up(classes, 5u, entry), four_or_more);
        four_or_more = choose(up.twos, with_up(classes, 6u, entry), four_or_five);
    }
    let below_four = choose(up.twos, two_or_three, zero_or_one);
    return choose(up.fours, four_or_more, below_four);
}

// Tosses a coin for each spin. Those that see a 1 take this digit as their answer.
fn toss(
    so_far: Outcome,
    classes: Classes,
    digit: u32,
    stream: ptr<function, vec4<u32>>,
) -> Outcome {
    let coins = draw(stream);
    let exception = choose(coins, look_up(classes, digit), so_far.exception);
    return Outcome(exception, so_far.settled | coins, coins);
}

// Settles the spin at `bit` by a random word, and returns that bit if the spin has an exception.
fn settle(classes: Classes, bit: u32, word: u32) -> u32 {
    // With that spin's class in all 32 bits, the look-up yields its whole tail.
    let up = Tally(
        all_if((classes.up.ones & bit) != 0u),
        all_if((classes.up.twos & bit) != 0u),
        all_if((classes.up.fours & bit) != 0u),
    );
    let odd = all_if((classes.odd & bit) != 0u);
    let tail = look_up(Classes(up, odd), TAIL);
    return select(0u, bit, word < tail);
}

fn draw_exceptions(classes: Classes, stream: ptr<function, vec4<u32>>) -> Outcome {
    // The last word drawn is the first toss, so each one simply overrules those before it.
    // The tosses are written out, since a driver need not unroll a loop.
    var outcome = toss(Outcome(), classes, 7u, stream);
    outcome = toss(outcome, classes, 6u, stream);
    outcome = toss(outcome, classes, 5u, stream);
    outcome = toss(outcome, classes, 4u, stream);
    outcome = toss(outcome, classes, 3u, stream);
    outcome = toss(outcome, classes, 2u, stream);
    outcome = toss(outcome, classes, 1u, stream);
    outcome = toss(outcome, classes, 0u, stream);

    // One more word is always drawn, and further ones only while spins are open.
    var exception = outcome.exception;
    var settled = outcome.settled;
    loop {
        let lowest_open = ~settled & (settled + 1u);
        exception |= settle(classes, lowest_open, draw(stream));
        settled |= lowest_open;
        if settled == ~0u {
            break;
        }
    }
    return Outcome(exception, settled, outcome.first_toss);
}

// Returns the spins that replace `own[at]`. Only Metropolis needs to load the old ones.
fn decide(classes: Classes, stream: ptr<function, vec4<u32>>, at: u32) -> u32 {
    let outcome = draw_exceptions(classes, stream);
    let up = classes.up;

    var preferred: u32;
    var heat_bath: u32;
    if SYMMETRIC {
        // The majority of the neighbours and the sign of J give the preference. Class 0, with all
        // neighbours down, prefers up if J is negative.
        let majority = select(up.fours | (up.ones & up.twos), up.fours, CUBIC);
        preferred = majority ^ class_entry(0u, PREFERS_UP);
        heat_bath = class_entry(0u, HEAT_BATH);
    } else {
        preferred = look_up(classes, PREFERS_UP);
        heat_bath = look_up(classes, HEAT_BATH);
    }

    var turned = outcome.exception;
    if METROPOLIS {
        let can_turn = heat_bath | ~(own[at] ^ preferred);
        turned &= can_turn;
    }
    if SYMMETRIC {
        let tie = up.twos & select(~up.ones, up.ones, CUBIC);
        return choose(tie, outcome.first_toss, preferred ^ turned);
    }
    return preferred ^ turned;
}

fn seed_stream(walk: Walk) -> vec4<u32> {
    let group = shard.first_group + walk.group;
    let counter = vec4(walk.word_in_group, walk.tile, group, PURPOSE + shard.colour);
    return threefry(this_step.key, counter);
}

@compute @workgroup_size(THREADS)
fn sweep(
    @builtin(workgroup_id) workgroup: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let word = first_word(workgroup) + thread;
    if word < shard.stride {
        var walk = start_walk(workgroup, word);
        var stream = seed_stream(walk);
        while walk.row < walk.end_row {
            let at = walk.at;
            let classes = classify(step_walk(&walk));
            own[at] = decide(classes, &stream, at);
        }
    }
    finish_workgroup(thread);
}
