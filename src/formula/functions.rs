//! The functions of the language, made of the primitive operations.

use super::graph::{Expr, Graph, Operand};
use std::f64::consts::{FRAC_PI_2, LN_2, LN_10, PI, SQRT_2, TAU};

/// ln(erfc(x) exp(x²) / t), with t = 2 / (2 + x), in powers of 2t - 1: a least-squares fit, off by at most 8e-12.
const ERFC: [f64; 18] = [
    -0.6717940840638895,
    0.6726432239971769,
    0.047343308019469385,
    -0.046895611438699844,
    -0.009872721153277687,
    0.008824960627185642,
    0.0017592649169623214,
    -0.002345997723437321,
    -0.00014798465809795827,
    0.000674533295810375,
    -8.858315786425023e-05,
    -0.0001766711393805142,
    6.23428046492959e-05,
    3.585909464020737e-05,
    -2.0765506744469007e-05,
    -4.3918391228584826e-06,
    3.1610630439320174e-06,
    1.5686735975307124e-07,
];
/// Stirling's series for ln Γ(z), times z, in powers of 1 / z².
const STIRLING: [f64; 6] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
];
/// Below this size, a series stands in for a difference that would lose its digits.
const SMALL: f64 = 0.02;

type Function = for<'g> fn(&[Expr<'g>]) -> Expr<'g>;

/// Each with its number of arguments. Operators go by their signs.
pub(super) const FUNCTIONS: &[(&str, usize, Function)] = &[
    ("+", 2, |x| x[0] + x[1]),
    ("-", 2, |x| x[0] - x[1]),
    ("*", 2, |x| x[0] * x[1]),
    ("/", 2, |x| x[0] / x[1]),
    ("%", 2, |x| x[0] - x[1] * (x[0] / x[1]).floor()),
    ("<", 2, |x| x[0].less(x[1])),
    (">", 2, |x| x[1].less(x[0])),
    ("<=", 2, |x| 1.0 - x[1].less(x[0])),
    (">=", 2, |x| 1.0 - x[0].less(x[1])),
    ("==", 2, |x| x[0].equals(x[1])),
    ("!=", 2, |x| 1.0 - x[0].equals(x[1])),
    ("and", 2, |x| x[0].select(x[1].select(1.0, 0.0), 0.0)),
    ("or", 2, |x| x[0].select(1.0, x[1].select(1.0, 0.0))),
    ("not", 1, |x| x[0].equals(0.0)),
    ("negative", 1, |x| -x[0]),
    ("if", 3, |x| x[0].select(x[1], x[2])),
    ("pow", 2, |x| x[0].pow(x[1])),
    ("min", 2, |x| x[0].min(x[1])),
    ("max", 2, |x| x[0].max(x[1])),
    ("abs", 1, |x| x[0].abs()),
    ("sign", 1, |x| x[0].sign()),
    ("floor", 1, |x| x[0].floor()),
    ("ceil", 1, |x| -(-x[0]).floor()),
    ("round", 1, |x| (x[0].abs() + 0.5).floor() * x[0].sign()),
    ("sqrt", 1, |x| x[0].sqrt()),
    ("hypot", 2, |x| (x[0].squared() + x[1].squared()).sqrt()),
    ("exp", 1, |x| x[0].exp()),
    ("expm1", 1, |x| x[0].exp_m1()),
    ("log", 1, |x| x[0].ln()),
    ("ln", 1, |x| x[0].ln()),
    ("log2", 1, |x| x[0].ln() / LN_2),
    ("log10", 1, |x| x[0].ln() / LN_10),
    ("log1p", 1, |x| x[0].ln_1p()),
    ("logaddexp", 2, |x| x[0].ln_add_exp(x[1])),
    ("sin", 1, |x| x[0].sin()),
    ("cos", 1, |x| x[0].cos()),
    ("tan", 1, |x| x[0].sin() / x[0].cos()),
    ("asin", 1, |x| x[0].asin()),
    ("acos", 1, |x| FRAC_PI_2 - x[0].asin()),
    ("atan", 1, |x| x[0].atan()),
    ("atan2", 2, |x| {
        let turn = x[1].less(0.0) * x[0].less(0.0).select(-PI, PI);
        x[1].select((x[0] / x[1]).atan() + turn, x[0].sign() * FRAC_PI_2)
    }),
    ("sinh", 1, |x| (x[0].exp_m1() - (-x[0]).exp_m1()) * 0.5),
    ("cosh", 1, |x| (x[0].exp() + (-x[0]).exp()) * 0.5),
    ("tanh", 1, |x| {
        let decay = (x[0].abs() * -2.0).exp_m1();
        -decay / (decay + 2.0) * x[0].sign()
    }),
    ("sigmoid", 1, |x| x[0].sigmoid()),
    ("logit", 1, |x| x[0].ln() - (-x[0]).ln_1p()),
    ("softplus", 1, |x| x[0].softplus()),
    ("lgamma", 1, |x| x[0].ln_gamma()),
    ("erf", 1, |x| {
        (1.0 - x[0].abs().ln_erfc().exp()) * x[0].sign()
    }),
    ("erfc", 1, |x| x[0].ln_erfc().exp()),
    ("normal_cdf", 3, |x| {
        ((x[1] - x[0]) / (x[2] * SQRT_2)).ln_erfc().exp() * 0.5
    }),
    ("normal_lcdf", 3, |x| {
        ((x[1] - x[0]) / (x[2] * SQRT_2)).ln_erfc() - LN_2
    }),
];

impl<'g> Expr<'g> {
    pub fn squared(self) -> Self {
        self * self
    }

    pub fn exceeds(self, other: impl Operand<'g>) -> Self {
        other.within(self.graph).less(self)
    }

    fn sign(self) -> Self {
        self.exceeds(0.0) - self.less(0.0)
    }

    /// The constant term comes first.
    fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        coefficients
            .rev()
            .map(|term| self.graph.constant(term))
            .reduce(|sum, term| sum * self + term)
            .unwrap_or(self)
    }

    fn pow(self, exponent: Self) -> Self {
        match (self.as_constant(), exponent.as_constant()) {
            (Some(base), Some(exponent)) => self.graph.constant(libm::pow(base, exponent)),
            (_, Some(0.0)) => self.graph.constant(1.0),
            (_, Some(0.5)) => self.sqrt(),
            (_, Some(whole)) if whole.fract() == 0.0 && whole.abs() < 1e9 => {
                let count = whole.abs() as u32;
                let step = |power: Self, bit: u32| {
                    if count >> bit & 1 == 1 {
                        power.squared() * self
                    } else {
                        power.squared()
                    }
                };
                let power = (0..count.ilog2()).rev().fold(self, step);
                if whole < 0.0 { 1.0 / power } else { power }
            }
            (Some(f64::MIN_POSITIVE..), _) | (_, Some(_)) => (exponent * self.ln()).exp(),
            _ => {
                let odd = exponent - (exponent * 0.5).floor() * 2.0;
                let sign = self
                    .less(0.0)
                    .select(odd.select(odd.equals(1.0).select(-1.0, f64::NAN), 1.0), 1.0);
                self.abs().ln_times(exponent).exp() * sign
            }
        }
    }

    /// `factor` times the logarithm, and 0 where the factor is.
    pub(super) fn ln_times(self, factor: Self) -> Self {
        factor.select(factor * self.ln(), 0.0)
    }

    pub(super) fn ln_1p(self) -> Self {
        let series = (-self).polynomial((1..10).map(|power| 1.0 / f64::from(power))) * self;
        self.abs().less(SMALL).select(series, (self + 1.0).ln())
    }

    pub(super) fn exp_m1(self) -> Self {
        let series = self
            .polynomial((1..8).map(|power| 1.0 / f64::from((1..=power).product::<u32>())))
            * self;
        self.abs().less(SMALL).select(series, self.exp() - 1.0)
    }

    pub fn sigmoid(self) -> Self {
        let small = (-self.abs()).exp();
        self.less(0.0).select(small, 1.0) / (small + 1.0)
    }

    /// ln(1 + exp(x)).
    pub fn softplus(self) -> Self {
        self.max(0.0) + ((-self.abs()).exp() + 1.0).ln()
    }

    pub fn ln_add_exp(self, other: Self) -> Self {
        self.max(other) + ((-(self - other).abs()).exp() + 1.0).ln()
    }

    fn atan(self) -> Self {
        let halve = |x: Self, _| x / ((x.squared() + 1.0).sqrt() + 1.0);
        let small = (0..3).fold(self.max(-1e18).min(1e18), halve);
        (-small.squared()).polynomial((0..11).map(|term| 8.0 / f64::from(2 * term + 1))) * small
    }

    fn asin(self) -> Self {
        (self / ((1.0 - self.squared()).sqrt() + 1.0)).atan() * 2.0
    }

    /// For arguments of at least 0.
    pub(super) fn ln_gamma(self) -> Self {
        if let Some(value @ 0.0..) = self.as_constant() {
            return self.graph.constant(libm::lgamma(value));
        }
        let is_small = self.less(8.0);
        let (z, rising) = (
            self + is_small * 8.0,
            (1..8).fold(self, |product, step| product * (self + f64::from(step))),
        );
        let (inverse, shift) = (
            1.0 / z,
            is_small
                .select(self.less(0.0).select(f64::NAN, rising), 1.0)
                .ln(),
        );
        (z - 0.5) * z.ln() - z
            + 0.5 * libm::log(TAU)
            + inverse.squared().polynomial(STIRLING.into_iter()) * inverse
            - shift
    }

    fn ln_erfc(self) -> Self {
        let t = 2.0 / (self.abs() + 2.0);
        let upper = t.ln() - self.squared() + (t * 2.0 - 1.0).polynomial(ERFC.into_iter());
        self.less(0.0).select((2.0 - upper.exp()).ln(), upper)
    }
}

impl Graph {
    /// Independent standard normal variates, by Box and Muller's method.
    pub fn normals(&self, count: usize) -> Vec<Expr<'_>> {
        let pair = |_| {
            let (radius, angle) = (
                (self.uniform().ln() * -2.0).sqrt(),
                self.uniform() * TAU - PI,
            );
            [radius * angle.cos(), radius * angle.sin()]
        };
        (0..count.div_ceil(2)).flat_map(pair).take(count).collect()
    }
}
