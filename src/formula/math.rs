//! Elementary functions of vectors, good to a few units in the last place.
//!
//! Nothing is fused, so every instruction set gives the same bits. Subnormal numbers count as 0.

use fearless_simd::{f64x8, prelude::*, u64x8};
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Added to a small whole number, this leaves it in the lowest bits.
pub(super) const WHOLE: f64 = (1u64 << 52) as f64;
const ONE_BITS: u64 = 1023 << 52;

/// A constant as a short part, whose multiples are exact, and the rest. `beyond` is what f64 drops of it.
const fn split(constant: f64, beyond: f64) -> (f64, f64) {
    let short = f64::from_bits(constant.to_bits() >> 27 << 27);
    (short, constant - short + beyond)
}

const LN_2_PARTS: (f64, f64) = split(LN_2, 2.319_046_813_846_299_6e-17);
const PI_PARTS: (f64, f64) = split(PI, 1.224_646_799_147_353_2e-16);

/// 1 / (first + k step)!, for k from 0.
const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut terms, mut k, mut factorial) = ([1.0; N], 1, 1.0);
    while k < first + N * step - step + 1 {
        factorial *= k as f64;
        terms[k.saturating_sub(first).div_ceil(step)] = 1.0 / factorial;
        k += 1;
    }
    terms
}

/// Even and odd powers are summed apart, which halves the wait for each other's results.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f64x8<S>, terms: [f64; N]) -> f64x8<S> {
    let (square, mut even, mut odd) = (
        x * x,
        f64x8::splat(x.simd, terms[N - 2]),
        f64x8::splat(x.simd, terms[N - 1]),
    );
    for pair in (0..N / 2 - 1).rev() {
        (even, odd) = (
            even * square + terms[2 * pair],
            odd * square + terms[2 * pair + 1],
        );
    }
    even + odd * x
}

#[inline(always)]
pub(crate) fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let doublings = (x * LOG2_E).round_ties_even();
    let rest = x - doublings * LN_2_PARTS.0 - doublings * LN_2_PARTS.1;
    let scale = f64x8::from_bits((doublings + (WHOLE + 1023.0)).to_bits() << 52);
    let value = polynomial(rest, const { inverse_factorials::<14>(0, 1) }) * scale;
    x.simd_lt(-708.0).select(
        f64x8::splat(x.simd, 0.0),
        x.simd_gt(709.0)
            .select(f64x8::splat(x.simd, f64::INFINITY), value),
    )
}

#[inline(always)]
pub(super) fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let splat = |value: f64| f64x8::splat(x.simd, value);
    let biased: u64x8<S> = (x.to_bits() + (ONE_BITS - FRAC_1_SQRT_2.to_bits())) >> 52;
    let mantissa = f64x8::from_bits(x.to_bits() - (biased << 52) + ONE_BITS);
    let exponent = f64x8::from_bits(biased | WHOLE.to_bits()) - (WHOLE + 1023.0);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series = [
        2.0,
        2.0 / 3.0,
        0.4,
        2.0 / 7.0,
        2.0 / 9.0,
        2.0 / 11.0,
        2.0 / 13.0,
        2.0 / 15.0,
        2.0 / 17.0,
        2.0 / 19.0,
    ];
    let value = x
        .simd_le(f64::MAX)
        .select(exponent * LN_2 + s * polynomial(s * s, series), x);
    x.simd_lt(f64::MIN_POSITIVE).select(
        x.simd_lt(0.0)
            .select(splat(f64::NAN), splat(f64::NEG_INFINITY)),
        value,
    )
}

/// sin(x + π shift). Digits are lost beyond 10^8 or so.
#[inline(always)]
pub(super) fn sin<S: Simd>(x: f64x8<S>, shift: f64) -> f64x8<S> {
    let half_turns = (x * FRAC_1_PI + shift).round_ties_even();
    let rest = x - (half_turns - shift) * PI_PARTS.0 - (half_turns - shift) * PI_PARTS.1;
    let rest = rest
        .abs()
        .simd_gt(2.0)
        .select(f64x8::splat(x.simd, 0.0), rest);
    let value = polynomial(-rest * rest, const { inverse_factorials::<12>(1, 2) }) * rest;
    f64x8::from_bits(value.to_bits() ^ ((half_turns + 1.5 * WHOLE).to_bits() << 63))
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn each_function_matches_libm() {
        let edges = [
            0.0,
            -1.0,
            1.0,
            1e-300,
            1e5,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
        ];
        for x in (-9000..9000)
            .map(|step| f64::from(step) * 0.0773)
            .chain(edges)
        {
            let found = dispatch!(Level::new(), simd => {
                let x = f64x8::splat(simd, x);
                [exp(x)[0], ln(x)[0], sin(x, 0.0)[0], sin(x, 0.5)[0]]
            });
            let exact = [
                (libm::exp(x), 0.0),
                (libm::log(x), 0.0),
                (libm::sin(x), 1.0),
                (libm::cos(x), 1.0),
            ];
            for (found, (exact, least)) in found.into_iter().zip(exact) {
                let is_same = found == exact || (found.is_nan() && exact.is_nan());
                assert!(
                    is_same || (found - exact).abs() <= 1e-15 * exact.abs().max(least),
                    "{x}: {found}, {exact}"
                );
            }
        }
    }
}
