// Flips, draws within a one-hot group, and swaps in a permutation. Twin of `Group` in
// src/quadratic/kernel/cpu.rs.

override METROPOLIS: bool;

const NO_ROW = 0xFFFFFFFFu;
// Costs are clamped to this, beyond any variate.
const SURE = 1 << 30;

// Mirrors `Move`.
struct Move {
    first: u32,
    second: u32,
    count: u32,
}

// The four chains' streams and temperatures. Named, since an indexed array may leave the registers.
var<private> stream_x: vec4<u32>;
var<private> stream_y: vec4<u32>;
var<private> stream_z: vec4<u32>;
var<private> stream_w: vec4<u32>;
var<private> mantissas: vec4<u32>;
var<private> shifts: vec4<u32>;
var<private> lifts: vec4<u32>;

fn draw_four() -> vec4<u32> {
    var x = stream_x;
    var y = stream_y;
    var z = stream_z;
    var w = stream_w;
    let random = vec4(draw(&x), draw(&y), draw(&z), draw(&w));
    stream_x = x;
    stream_y = y;
    stream_z = z;
    stream_w = w;
    return random;
}

fn scale_of(lane: u32) -> Scale {
    return Scale(mantissas[lane], shifts[lane]);
}

fn lower(cost: Sums) -> vec4<i32> {
    if !WIDE {
        return bitcast<vec4<i32>>(cost.low) >> min(lifts, vec4(31u));
    }
    let high = bitcast<vec4<i32>>(cost.high);
    let small = lifts < vec4(32u);
    let by = lifts % 32u;
    let low = select(high >> by, bitcast<vec4<i32>>((cost.low >> by) | ((cost.high << vec4(1u)) << (31u - by))), small);
    let sign = high >> vec4(31u);
    let fits = select(sign, high >> by, small) == low >> vec4(31u);
    return select(select(vec4(SURE), vec4(-SURE), high < vec4(0)), clamp(low, vec4(-SURE), vec4(SURE)), fits);
}

fn limit_of(lane: u32, word: u32) -> i32 {
    if METROPOLIS {
        return i32(allowance(scale_of(lane), word));
    }
    return logistic(scale_of(lane), word);
}

// A free Metropolis move is not certain, or some states would only ever cycle.
fn passes(cost: Sums) -> vec4<bool> {
    let random = draw_four();
    let passed = lower(cost) <= vec4(limit_of(0u, random.x), limit_of(1u, random.y), limit_of(2u, random.z), limit_of(3u, random.w));
    if METROPOLIS {
        return passed & ((cost.low | select(vec4(0u), cost.high, WIDE) | (random % 8u)) != vec4(0u));
    }
    return passed;
}

// Other threads own the word's other bits.
fn toggle(variable: u32, lanes: vec4<bool>) {
    let bits = dot(vec4<u32>(lanes), vec4(1u, 2u, 4u, 8u));
    if bits != 0u {
        atomicXor(&words[first_word + variable], bits << first_bit);
    }
}

fn flip_cost(variable: u32) -> Sums {
    let fields = fields_of(variable);
    return pick(fields, negative(fields), are_on(variable));
}

fn member(index: u32) -> u32 {
    return extras[shape.members + index];
}

// Blocked Gibbs: the member whose field, less a Gumbel variate, is least turns on.
fn draw_member(group: Move) {
    var chosen = vec4(0u);
    var least = Sums();
    var noise = vec4(0);
    var luck = vec4(0u);
    for (var index = 0u; index < group.count; index++) {
        let fields = fields_of(member(group.first + index));
        let random = draw_four();
        let own_noise = vec4(gumbel(scale_of(0u), random.x), gumbel(scale_of(1u), random.y), gumbel(scale_of(2u), random.z), gumbel(scale_of(3u), random.w));
        let cost = lower(add(fields, negative(least)));
        let lead = own_noise - noise;
        let wins = vec4(index == 0u) | (cost < lead) | ((cost == lead) & (random > luck));
        chosen = select(chosen, vec4(index), wins);
        least = pick(least, fields, wins);
        noise = select(noise, own_noise, wins);
        luck = select(luck, random, wins);
    }
    for (var index = 0u; index < group.count; index++) {
        let variable = member(group.first + index);
        toggle(variable, are_on(variable) != (chosen == vec4(index)));
    }
}

// The variable that one chain's swap changes at each of its four stages: two go off, and two on.
fn swapped(pair: Move, columns: vec2<u32>, stage: u32) -> u32 {
    return member(select(pair.first, pair.second, stage % 2u == 1u) + select(columns.y, columns.x, stage == 0u || stage == 3u));
}

// Exchanges the columns of two rows. They differ from chain to chain, so each goes alone.
fn swap_rows(pair: Move) {
    var left = vec4(0u);
    var right = vec4(0u);
    for (var column = 0u; column < pair.count; column++) {
        left = select(left, vec4(column), are_on(member(pair.first + column)));
        right = select(right, vec4(column), are_on(member(pair.second + column)));
    }
    var cost = Sums();
    for (var change = 0u; change < 16u; change++) {
        let only = vec4(0u, 1u, 2u, 3u) == vec4(change / 4u);
        let variable = swapped(pair, vec2(dot(left, vec4<u32>(only)), dot(right, vec4<u32>(only))), change % 4u);
        cost = add(cost, pick(Sums(), flip_cost(variable), only));
        toggle(variable, only);
    }
    let refused = !passes(cost);
    for (var change = 0u; change < 16u; change++) {
        let only = vec4(0u, 1u, 2u, 3u) == vec4(change / 4u);
        toggle(swapped(pair, vec2(dot(left, vec4<u32>(only)), dot(right, vec4<u32>(only))), change % 4u), only & refused);
    }
}

// Only a wide graph has groups.
fn make(next: Move) {
    if !WIDE || next.count == 0u {
        toggle(next.first, passes(flip_cost(next.first)));
    } else if next.second == NO_ROW {
        draw_member(next);
    } else {
        swap_rows(next);
    }
}
