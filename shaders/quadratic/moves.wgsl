// The three kinds of move: a flip, a draw within a one-hot group, and a swap in a permutation.
// Twin of `Pack` in src/quadratic/kernel/cpu/pack.rs.

// Mirrors `NO_ROW`.
const NO_ROW = 0xFFFFFFFFu;
const MOVE_WORDS = 3u;
// A swap turns two variables off and two on.
const FLIPS_PER_SWAP = 4u;

// Mirrors `Move`.
struct Move {
    // The variable of a flip, or else the first member of the group or of the swap's first row.
    first: u32,
    // The first member of a swap's second row, or else NO_ROW.
    second: u32,
    // The members in the group or in each row, or zero for a flip.
    count: u32,
}

fn load_move(index: u32) -> Move {
    let start = MOVE_WORDS * index;
    return Move(tables[start], tables[start + 1u], tables[start + 2u]);
}

// The variable that is a given member of the groups and permutations.
fn member(index: u32) -> u32 {
    return tables[shape.members_offset + index];
}

// Flips a variable in some of this thread's chains. Other threads own the word's other bits.
fn toggle(variable: u32, lanes: vec4<bool>) {
    let bits = dot(vec4<u32>(lanes), LANE_BITS);
    if bits != 0u {
        atomicXor(&words[first_word + variable], bits << first_bit);
    }
}

// The change in energy that flipping a variable would make.
fn flip_change(variable: u32) -> Energies {
    let fields = fields_of(variable);
    return select_energies(fields, negate(fields), is_on(variable));
}

fn flip(variable: u32) {
    toggle(variable, accepts(flip_change(variable)));
}

// Blocked Gibbs by the Gumbel-max trick: the member whose field, less a Gumbel variate, is least
// turns on. A tie goes to the greater random word.
fn draw_one_hot(one_hot: Move) {
    var best_index = vec4(0u);
    var best_field = Energies();
    var best_noise = vec4(0);
    var best_random = vec4(0u);
    for (var index = 0u; index < one_hot.count; index++) {
        let fields = fields_of(member(one_hot.first + index));
        let random = draw_words();
        let noise = vec4(
            gumbel(scale_of(0u), random.x),
            gumbel(scale_of(1u), random.y),
            gumbel(scale_of(2u), random.z),
            gumbel(scale_of(3u), random.w),
        );
        let cost = shifted_cost(add(fields, negate(best_field)));
        let lead = noise - best_noise;
        let wins_tie = (cost == lead) & (random > best_random);
        let wins = vec4(index == 0u) | (cost < lead) | wins_tie;
        best_index = select(best_index, vec4(index), wins);
        best_field = select_energies(best_field, fields, wins);
        best_noise = select(best_noise, noise, wins);
        best_random = select(best_random, random, wins);
    }
    for (var index = 0u; index < one_hot.count; index++) {
        let variable = member(one_hot.first + index);
        let is_chosen = best_index == vec4(index);
        toggle(variable, is_on(variable) != is_chosen);
    }
}

// The column that is on in each of a swap's two rows, for each chain.
struct Columns {
    first: vec4<u32>,
    second: vec4<u32>,
}

fn find_columns(swap: Move) -> Columns {
    var first = vec4(0u);
    var second = vec4(0u);
    for (var column = 0u; column < swap.count; column++) {
        first = select(first, vec4(column), is_on(member(swap.first + column)));
        second = select(second, vec4(column), is_on(member(swap.second + column)));
    }
    return Columns(first, second);
}

// A flip of one variable in one chain.
struct SwapFlip {
    variable: u32,
    // True in that chain's lane alone.
    lane: vec4<bool>,
}

// One of the 16 flips that make a swap in all four chains, counted by chain and stage. Stages 0
// and 1 turn off each row's own column, and stages 2 and 3 turn on the other row's.
fn swap_flip(swap: Move, columns: Columns, index: u32) -> SwapFlip {
    let lane = vec4(0u, 1u, 2u, 3u) == vec4(index / FLIPS_PER_SWAP);
    let stage = index % FLIPS_PER_SWAP;
    // A dot product picks the lane without indexing a vector by a variable.
    let first_column = dot(columns.first, vec4<u32>(lane));
    let second_column = dot(columns.second, vec4<u32>(lane));
    let row = select(swap.first, swap.second, stage % 2u == 1u);
    let column = select(second_column, first_column, stage == 0u || stage == 3u);
    return SwapFlip(member(row + column), lane);
}

// Proposes to exchange the columns of two rows. They differ from chain to chain, so each goes alone.
fn swap_rows(swap: Move) {
    let columns = find_columns(swap);

    // The flips are made one by one, so that each field sees the flips before it.
    var change = Energies();
    for (var index = 0u; index < CHAINS_PER_THREAD * FLIPS_PER_SWAP; index++) {
        let next = swap_flip(swap, columns, index);
        change = add(change, only_where(flip_change(next.variable), next.lane));
        toggle(next.variable, next.lane);
    }

    // Chains that refuse the swap undo its flips.
    let refused = !accepts(change);
    for (var index = 0u; index < CHAINS_PER_THREAD * FLIPS_PER_SWAP; index++) {
        let next = swap_flip(swap, columns, index);
        toggle(next.variable, next.lane & refused);
    }
}

fn make_move(next: Move) {
    // Only a wide graph has other moves than flips.
    if !WIDE || next.count == 0u {
        flip(next.first);
    } else if next.second == NO_ROW {
        draw_one_hot(next);
    } else {
        swap_rows(next);
    }
}
