// Exponential, logistic and Gumbel variates in fixed point. Twin of src/random/exponential.rs.
//
// A random word stands for the uniform number u = word / 2^32, and its complement for 1 - u.
// Variates are base-2 logarithms in units of 2^-16.

// The largest variate: -log2(2^-32) = 32, in units of 2^-16.
const LARGEST_VARIATE: u32 = 1u << 21u;

// The Gumbel variate uses a series where the word's complement is below this, so 1 - u < 1/32.
const GUMBEL_SERIES_BELOW: u32 = 1u << 27u;
// 5 + log2(ln 2), in units of 2^-16. It gives the series the offset that the direct formula has.
const GUMBEL_SHIFT: i32 = 293027;
// 1 / (2 ln 2), in units of 2^-16. It is the slope of log2(1 + x / 2) at x = 0.
const GUMBEL_SLOPE: u32 = 47274u;

// A temperature as a factor for variates: T ln 2 = mantissa * 2^(6 - shift).
// `random::Scale` has the same layout.
struct Scale {
    mantissa: u32,
    shift: u32,
}

// What a kernel needs for one sweep at one temperature. `random::SweepParams` has the same layout.
struct SweepParams {
    key: vec4<u32>,
    // The temperature divided by 2^cost_shift.
    scale: Scale,
    // Costs are shifted right by this many bits before they are compared with a variate.
    cost_shift: u32,
}

// -log2(u) in units of 2^-16. A word of 0 counts as 1.
fn exponential(word: u32) -> u32 {
    // Write u as (1 + m) / 2^(zeros + 1), with the fraction m in units of 2^-16.
    let nonzero = word | 1u;
    let zeros = 31u - firstLeadingBit(nonzero);
    let m = ((nonzero << zeros) >> 15u) & 0xFFFFu;

    // log2(1 + m) = m + m (1 - m) q(m). The least-squares cubic q is in units of 2^-17, and is
    // evaluated by Horner's rule.
    let q_linear = 19178u - ((5768u * m) >> 16u);
    let q_quadratic = 34869u - ((q_linear * m) >> 16u);
    let q = 57900u - ((q_quadratic * m) >> 16u);
    // m (1 - m) is in units of 2^-18. Three quarters of a unit are added before rounding down.
    let parabola = (m * (0xFFFFu - m)) >> 14u;
    let correction = (parabola * q + (3u << 17u)) >> 19u;

    return ((zeros + 1u) << 16u) - (m + correction);
}

// The floor of T ln 2 times a variate, which is at most 2^21 in units of 2^-16.
fn times(scale: Scale, variate: u32) -> u32 {
    // The whole product has 41 bits, so the variate's low 10 bits are multiplied apart.
    let high = (variate >> 10u) * scale.mantissa;
    let low = ((variate & 1023u) * scale.mantissa) >> 10u;
    return (high + low) >> scale.shift;
}

// T ln 2 times a variate of either sign. A negative variate gives at most -1, even at T = 0, so
// that a tie is decided by a fair coin.
fn times_signed(scale: Scale, variate: i32) -> i32 {
    // The mask is all ones for a negative variate. An exclusive or with it takes x to -1 - x.
    let sign_mask = variate >> 31u;
    let magnitude = min(u32(variate ^ sign_mask), LARGEST_VARIATE);
    return i32(times(scale, magnitude)) ^ sign_mask;
}

// floor(-T ln u). Under the Metropolis rule, a move is accepted if it costs no more than this.
fn threshold(scale: Scale, word: u32) -> u32 {
    return times(scale, exponential(word));
}

// floor(T ln((1 - u) / u)). Under the Gibbs rule, a flip is accepted if it costs no more than this.
fn logistic(scale: Scale, word: u32) -> i32 {
    let log_odds = i32(exponential(word)) - i32(exponential(~word));
    return times_signed(scale, log_odds);
}

// -T ln(-ln u), up to a constant.
fn gumbel(scale: Scale, word: u32) -> i32 {
    // Near u = 1 the inner logarithm has few digits, and the series
    // -ln u = (1 - u)(1 + (1 - u) / 2) serves better.
    let complement = ~word;
    let second_order = ((complement >> 16u) * GUMBEL_SLOPE) >> 16u;
    let series = i32(exponential(complement)) + GUMBEL_SHIFT - i32(second_order);

    // The inner logarithm has 21 bits, and is widened to a whole word for the outer one.
    let inner = min(exponential(word), LARGEST_VARIATE - 1u);
    let direct = i32(exponential(inner << 11u));

    let is_near_one = complement < GUMBEL_SERIES_BELOW;
    return times_signed(scale, select(direct, series, is_near_one));
}
