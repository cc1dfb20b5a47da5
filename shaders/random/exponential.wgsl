// Exponential variates in fixed point. Twin of src/random/exponential.rs.

// T ln 2 = mantissa * 2^(6 - shift). Mirrors `random::Scale`.
struct Scale {
    mantissa: u32,
    shift: u32,
}

// -log2(word / 2^32) in units of 2^-16.
fn exponential(word: u32) -> u32 {
    let zeros = 31u - firstLeadingBit(word | 1u);
    let m = (((word | 1u) << zeros) >> 15u) & 0xFFFFu;
    let q = 57900u - (((34869u - (((19178u - ((5768u * m) >> 16u)) * m) >> 16u)) * m) >> 16u);
    let logarithm = m + ((((m * (0xFFFFu - m)) >> 14u) * q + (3u << 17u)) >> 19u);
    return ((zeros + 1u) << 16u) - logarithm;
}

// floor(-T ln u): a move passes if it costs no more than this.
fn allowance(scale: Scale, word: u32) -> u32 {
    let variate = exponential(word);
    return ((variate >> 10u) * scale.mantissa + (((variate & 1023u) * scale.mantissa) >> 10u)) >> scale.shift;
}
