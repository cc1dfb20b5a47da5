// Exponential, logistic and Gumbel variates in fixed point. Twin of src/random/exponential.rs.

// T ln 2 = mantissa * 2^(6 - shift). Mirrors `random::Scale`.
struct Scale {
    mantissa: u32,
    shift: u32,
}

// One sweep at one temperature. Mirrors `random::Heat`.
struct Heat {
    key: vec4<u32>,
    scale: Scale,
    lift: u32,
}

// -log2(word / 2^32) in units of 2^-16.
fn exponential(word: u32) -> u32 {
    let zeros = 31u - firstLeadingBit(word | 1u);
    let m = (((word | 1u) << zeros) >> 15u) & 0xFFFFu;
    let q = 57900u - (((34869u - (((19178u - ((5768u * m) >> 16u)) * m) >> 16u)) * m) >> 16u);
    let logarithm = m + ((((m * (0xFFFFu - m)) >> 14u) * q + (3u << 17u)) >> 19u);
    return ((zeros + 1u) << 16u) - logarithm;
}

// The floor of T ln 2 times a variate of at most 2^21.
fn times(scale: Scale, variate: u32) -> u32 {
    return ((variate >> 10u) * scale.mantissa + (((variate & 1023u) * scale.mantissa) >> 10u)) >> scale.shift;
}

// A negative variate gives at most -1, even at T = 0, so that a tie is a fair coin.
fn times_signed(scale: Scale, variate: i32) -> i32 {
    let sign = variate >> 31u;
    return i32(times(scale, min(u32(variate ^ sign), 1u << 21u))) ^ sign;
}

// floor(-T ln u): a move passes if it costs no more than this.
fn allowance(scale: Scale, word: u32) -> u32 {
    return times(scale, exponential(word));
}

// The floor of T ln((1 - u) / u).
fn logistic(scale: Scale, word: u32) -> i32 {
    return times_signed(scale, i32(exponential(word)) - i32(exponential(~word)));
}

// -T ln(-ln u), up to a constant.
fn gumbel(scale: Scale, word: u32) -> i32 {
    let near_one = i32(exponential(~word)) + 293027 - i32(((~word >> 16u) * 47274u) >> 16u);
    let elsewhere = i32(exponential(min(exponential(word), (1u << 21u) - 1u) << 11u));
    return times_signed(scale, select(elsewhere, near_one, ~word < (1u << 27u)));
}
