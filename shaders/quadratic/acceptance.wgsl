// Decides, in integers, whether each of a thread's four chains accepts a move.
// Twin of src/quadratic/kernel/cpu/acceptance.rs.

// Whether the rule is Metropolis. Otherwise it is Gibbs.
override METROPOLIS: bool;

// Shifted costs are clamped to this size, which is beyond any variate.
const MAX_COST = 1 << 30;
// Metropolis refuses one in this many moves that cost nothing. If it took them all, some states
// would only ever cycle.
const FREE_MOVES_PER_REFUSAL = 8u;

// The fields of each chain's `SweepParams`.
var<private> mantissas: vec4<u32>;
var<private> shifts: vec4<u32>;
var<private> cost_shifts: vec4<u32>;

fn set_params(x: SweepParams, y: SweepParams, z: SweepParams, w: SweepParams) {
    mantissas = vec4(x.scale.mantissa, y.scale.mantissa, z.scale.mantissa, w.scale.mantissa);
    shifts = vec4(x.scale.shift, y.scale.shift, z.scale.shift, w.scale.shift);
    cost_shifts = vec4(x.cost_shift, y.cost_shift, z.cost_shift, w.cost_shift);
}

fn scale_of(lane: u32) -> Scale {
    return Scale(mantissas[lane], shifts[lane]);
}

// A change in energy, shifted down by each chain's cost shift into the range of the variates.
fn shifted_cost(change: Energies) -> vec4<i32> {
    if !WIDE {
        return bitcast<vec4<i32>>(change.low) >> min(cost_shifts, vec4(31u));
    }

    // This is a 64-bit arithmetic shift. One of 32 bits or more moves the high word into the low.
    let high = bitcast<vec4<i32>>(change.high);
    let is_short_shift = cost_shifts < vec4(32u);
    let bits = cost_shifts % 32u;
    let shifted_high = high >> bits;
    // WGSL takes shift counts modulo 32, so a shift by `32 - bits` is made in two.
    let carried_down = (change.high << vec4(1u)) << (31u - bits);
    let shifted_low = bitcast<vec4<i32>>((change.low >> bits) | carried_down);
    let result_low = select(shifted_high, shifted_low, is_short_shift);
    let result_high = select(high >> vec4(31u), shifted_high, is_short_shift);

    let fits_32_bits = result_high == (result_low >> vec4(31u));
    let saturated = select(vec4(MAX_COST), vec4(-MAX_COST), high < vec4(0));
    let clamped = clamp(result_low, vec4(-MAX_COST), vec4(MAX_COST));
    return select(saturated, clamped, fits_32_bits);
}

// The greatest cost that a chain accepts: its temperature times the variate of a random word.
fn cost_limit(lane: u32, word: u32) -> i32 {
    if METROPOLIS {
        return i32(threshold(scale_of(lane), word));
    }
    return logistic(scale_of(lane), word);
}

// Draws a word for each chain, and decides on a move that would make this change in energy.
fn accepts(change: Energies) -> vec4<bool> {
    let random = draw_words();
    let limits = vec4(
        cost_limit(0u, random.x),
        cost_limit(1u, random.y),
        cost_limit(2u, random.z),
        cost_limit(3u, random.w),
    );
    let is_affordable = shifted_cost(change) <= limits;
    if METROPOLIS {
        // A move is refused if its change and the word's remainder are both zero.
        let change_bits = change.low | select(vec4(0u), change.high, WIDE);
        let is_allowed = (change_bits | (random % FREE_MOVES_PER_REFUSAL)) != vec4(0u);
        return is_affordable & is_allowed;
    }
    return is_affordable;
}
