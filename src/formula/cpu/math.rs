//! Elementary functions of vectors, good to a few units in the last place.
//!
//! Each reduces its argument to a short interval, and sums a Taylor series there. Nothing is fused,
//! so every instruction set gives the same bits. Subnormal numbers count as 0.

use fearless_simd::{f64x8, prelude::*, u64x8};
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

const MANTISSA_BITS: u32 = 52;
const SIGN_BIT: u32 = 63;
const EXPONENT_BIAS: f64 = 1023.0;

/// Adding this to a small whole number leaves that number in the lowest bits of the sum.
/// That converts between floats and integers on every instruction set.
pub(super) const TWO_TO_52: f64 = (1u64 << MANTISSA_BITS) as f64;

/// Below the first of these arguments `exp` gives 0, and above the second infinity.
const EXP_UNDERFLOW: f64 = -708.0;
const EXP_OVERFLOW: f64 = 709.0;

/// A sine's reduced argument lies within π/2, unless it has lost all its digits.
const MAX_REDUCED_ANGLE: f64 = 2.0;

/// The series of exp(x), in powers of x.
const EXP_SERIES: [f64; 14] = inverse_factorials(0, 1);

/// The series of sin(x) / x, in powers of -x².
const SIN_SERIES: [f64; 12] = inverse_factorials(1, 2);

/// The series of ln((1 + s) / (1 - s)) / s, in powers of s².
const LN_SERIES: [f64; 10] = [
    2.0,
    2.0 / 3.0,
    2.0 / 5.0,
    2.0 / 7.0,
    2.0 / 9.0,
    2.0 / 11.0,
    2.0 / 13.0,
    2.0 / 15.0,
    2.0 / 17.0,
    2.0 / 19.0,
];

/// A constant in two parts, for Cody and Waite's argument reduction.
struct SplitConstant {
    /// The leading bits. They are so few that their multiples are exact.
    high: f64,
    low: f64,
}

impl SplitConstant {
    /// The bits of the mantissa that go to the low part.
    const LOW_BITS: u32 = 27;

    /// The true constant is `rounded + rounding_error`.
    const fn new(rounded: f64, rounding_error: f64) -> Self {
        let high = f64::from_bits(rounded.to_bits() >> Self::LOW_BITS << Self::LOW_BITS);
        Self {
            high,
            low: rounded - high + rounding_error,
        }
    }
}

const SPLIT_LN_2: SplitConstant = SplitConstant::new(LN_2, 2.319_046_813_846_299_6e-17);
const SPLIT_PI: SplitConstant = SplitConstant::new(PI, 1.224_646_799_147_353_2e-16);

/// The numbers 1 / (first + k step)!, for k from 0.
const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let mut terms = [0.0; N];
    let mut n = 0;
    let mut n_factorial = 1.0;
    let mut k = 0;
    while k < N {
        while n < first + k * step {
            n += 1;
            n_factorial *= n as f64;
        }
        terms[k] = 1.0 / n_factorial;
        k += 1;
    }
    terms
}

/// Evaluates a polynomial of an even number of coefficients, of which the constant term is first.
///
/// Horner's rule runs over the even and the odd powers apart, which halves the chain of
/// operations that wait for each other.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: f64x8<S>, coefficients: [f64; N]) -> f64x8<S> {
    let square = x * x;
    let mut even = f64x8::splat(x.simd, coefficients[N - 2]);
    let mut odd = f64x8::splat(x.simd, coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + coefficients[2 * pair];
        odd = odd * square + coefficients[2 * pair + 1];
    }
    even + odd * x
}

#[inline(always)]
pub(crate) fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // exp(x) = 2^doublings exp(reduced)
    let doublings = (x * LOG2_E).round_ties_even();
    let reduced = x - doublings * SPLIT_LN_2.high - doublings * SPLIT_LN_2.low;
    let biased_exponent = (doublings + (TWO_TO_52 + EXPONENT_BIAS)).to_bits();
    let scale = f64x8::from_bits(biased_exponent << MANTISSA_BITS);
    let value = polynomial(reduced, EXP_SERIES) * scale;

    let zero = f64x8::splat(x.simd, 0.0);
    let infinity = f64x8::splat(x.simd, f64::INFINITY);
    let value = x.simd_gt(EXP_OVERFLOW).select(infinity, value);
    x.simd_lt(EXP_UNDERFLOW).select(zero, value)
}

#[inline(always)]
pub(super) fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const ONE_BITS: u64 = 1f64.to_bits();

    // x = 2^exponent mantissa, with the mantissa between √½ and √2.
    let biased_exponent: u64x8<S> =
        (x.to_bits() + (ONE_BITS - FRAC_1_SQRT_2.to_bits())) >> MANTISSA_BITS;
    let mantissa = f64x8::from_bits(x.to_bits() - (biased_exponent << MANTISSA_BITS) + ONE_BITS);
    let exponent =
        f64x8::from_bits(biased_exponent | TWO_TO_52.to_bits()) - (TWO_TO_52 + EXPONENT_BIAS);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let value = exponent * LN_2 + s * polynomial(s * s, LN_SERIES);

    // Infinity and NaN are their own logarithms.
    let value = x.simd_le(f64::MAX).select(value, x);
    let nan = f64x8::splat(x.simd, f64::NAN);
    let minus_infinity = f64x8::splat(x.simd, f64::NEG_INFINITY);
    let unless_positive = x.simd_lt(0.0).select(nan, minus_infinity);
    x.simd_lt(f64::MIN_POSITIVE).select(unless_positive, value)
}

#[inline(always)]
pub(super) fn sin<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    shifted_sin(x, 0.0)
}

#[inline(always)]
pub(super) fn cos<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    shifted_sin(x, 0.5)
}

/// Gives sin(x + π shift). Digits are lost beyond an x of 10^8 or so.
#[inline(always)]
fn shifted_sin<S: Simd>(x: f64x8<S>, shift: f64) -> f64x8<S> {
    // sin(x + π shift) = (-1)^half_periods sin(reduced)
    let half_periods = (x * FRAC_1_PI + shift).round_ties_even();
    let multiple = half_periods - shift;
    let reduced = x - multiple * SPLIT_PI.high - multiple * SPLIT_PI.low;
    let is_lost = reduced.abs().simd_gt(MAX_REDUCED_ANGLE);
    let reduced = is_lost.select(f64x8::splat(x.simd, 0.0), reduced);
    let value = polynomial(-reduced * reduced, SIN_SERIES) * reduced;

    // The factor 1.5 puts the parity of negative numbers in the lowest bit too.
    let sign = (half_periods + 1.5 * TWO_TO_52).to_bits() << SIGN_BIT;
    f64x8::from_bits(value.to_bits() ^ sign)
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    /// The error is measured against the exact value, or against `least_scale` if that is greater.
    fn assert_close(x: f64, found: f64, exact: f64, least_scale: f64) {
        let is_same = found == exact || (found.is_nan() && exact.is_nan());
        let tolerance = 1e-15 * exact.abs().max(least_scale);
        assert!(
            is_same || (found - exact).abs() <= tolerance,
            "{x}: {found}, {exact}"
        );
    }

    #[test]
    fn each_function_matches_libm() {
        let grid = (-9000..9000).map(|step| f64::from(step) * 0.0773);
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
        for x in grid.chain(edges) {
            dispatch!(Level::new(), simd => {
                let vector = f64x8::splat(simd, x);
                assert_close(x, exp(vector)[0], libm::exp(x), 0.0);
                assert_close(x, ln(vector)[0], libm::log(x), 0.0);
                assert_close(x, sin(vector)[0], libm::sin(x), 1.0);
                assert_close(x, cos(vector)[0], libm::cos(x), 1.0);
            });
        }
    }
}
