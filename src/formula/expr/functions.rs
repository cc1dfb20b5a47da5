//! Elementary and special functions, made of the primitive operations.

use super::graph::Expr;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// The coefficients of ln(erfc(x) exp(x²) / t) in powers of 2t - 1, where t = 2 / (2 + x).
/// They are a least-squares fit, which is off by at most 8e-12.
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

/// Stirling's series is used from this argument on. Smaller ones are first raised by as much.
const STIRLING_FROM: u32 = 8;

/// Below this magnitude, a Taylor series stands in for a difference that would lose its digits.
const SERIES_BELOW: f64 = 0.02;

/// The terms of each Taylor series.
const LN_1P_TERMS: u32 = 9;
const EXP_M1_TERMS: u32 = 7;
const ATAN_TERMS: u32 = 11;

/// The angle is halved so many times before the arctangent's series, which leaves it below π/16.
const ATAN_HALVINGS: u32 = 3;

/// The arctangent's argument is clamped to this, so that its square is finite in f32.
const ATAN_MAX_ARGUMENT: f64 = 1e18;

/// Whole exponents below this are computed by repeated squaring. They fit in a `u32`.
const MAX_WHOLE_EXPONENT: f64 = 1e9;

impl Expr<'_> {
    pub fn squared(self) -> Self {
        self * self
    }

    /// Gives -1, 0 or 1.
    pub(in crate::formula) fn sign(self) -> Self {
        self.exceeds(0.0) - self.less(0.0)
    }

    /// Evaluates a polynomial by Horner's rule. The constant term comes first.
    fn polynomial(self, coefficients: impl DoubleEndedIterator<Item = f64>) -> Self {
        coefficients
            .rev()
            .map(|coefficient| self.graph.constant(coefficient))
            .reduce(|sum, coefficient| sum * self + coefficient)
            .expect("a polynomial has a coefficient")
    }

    pub(in crate::formula) fn pow(self, exponent: Self) -> Self {
        match (self.as_constant(), exponent.as_constant()) {
            (Some(base), Some(exponent)) => self.graph.constant(libm::pow(base, exponent)),
            (_, Some(0.0)) => self.graph.constant(1.0),
            (_, Some(0.5)) => self.sqrt(),
            (_, Some(whole)) if whole.fract() == 0.0 && whole.abs() < MAX_WHOLE_EXPONENT => {
                let power = self.pow_by_squaring(whole.abs() as u32);
                if whole < 0.0 { 1.0 / power } else { power }
            }
            // The base is known to be positive, or else the exponent needs it to be.
            (Some(f64::MIN_POSITIVE..), _) | (_, Some(_)) => (exponent * self.ln()).exp(),
            _ => self.pow_of_any_base(exponent),
        }
    }

    /// Left-to-right binary exponentiation. The exponent must not be 0.
    fn pow_by_squaring(self, exponent: u32) -> Self {
        let mut power = self;
        for bit in (0..exponent.ilog2()).rev() {
            power = power.squared();
            if (exponent >> bit) & 1 == 1 {
                power = power * self;
            }
        }
        power
    }

    /// A negative base has a power only if the exponent is whole, and its parity gives the sign.
    fn pow_of_any_base(self, exponent: Self) -> Self {
        let parity = exponent - (exponent * 0.5).floor() * 2.0;
        let is_negative = self.less(0.0);
        let sign_unless_even = parity.equals(1.0).select(-1.0, f64::NAN);
        let sign_if_negative = parity.select(sign_unless_even, 1.0);
        let sign = is_negative.select(sign_if_negative, 1.0);
        self.abs().ln_times(exponent).exp() * sign
    }

    /// Gives `factor * ln(self)`, and 0 wherever the factor is 0.
    pub(in crate::formula) fn ln_times(self, factor: Self) -> Self {
        factor.select(factor * self.ln(), 0.0)
    }

    /// Gives ln(1 + x), accurately also for small x.
    pub(in crate::formula) fn ln_1p(self) -> Self {
        let coefficients = (1..=LN_1P_TERMS).map(|power| 1.0 / f64::from(power));
        let series = (-self).polynomial(coefficients) * self;
        let is_small = self.abs().less(SERIES_BELOW);
        is_small.select(series, (self + 1.0).ln())
    }

    /// Gives exp(x) - 1, accurately also for small x.
    pub(in crate::formula) fn exp_m1(self) -> Self {
        let factorial = |n: u32| (1..=n).product::<u32>();
        let coefficients = (1..=EXP_M1_TERMS).map(|power| 1.0 / f64::from(factorial(power)));
        let series = self.polynomial(coefficients) * self;
        let is_small = self.abs().less(SERIES_BELOW);
        is_small.select(series, self.exp() - 1.0)
    }

    /// Gives 1 / (1 + exp(-x)), without overflow.
    pub fn sigmoid(self) -> Self {
        let decay = (-self.abs()).exp();
        self.less(0.0).select(decay, 1.0) / (decay + 1.0)
    }

    /// Gives ln(1 + exp(x)), without overflow.
    pub fn softplus(self) -> Self {
        let greater = self.max(0.0);
        let ratio = (-self.abs()).exp();
        greater + (ratio + 1.0).ln()
    }

    /// Gives ln(exp(self) + exp(other)), without overflow.
    pub fn ln_add_exp(self, other: Self) -> Self {
        let greater = self.max(other);
        let ratio = (-(self - other).abs()).exp();
        greater + (ratio + 1.0).ln()
    }

    pub(in crate::formula) fn tanh(self) -> Self {
        let decay_m1 = (self.abs() * -2.0).exp_m1();
        -decay_m1 / (decay_m1 + 2.0) * self.sign()
    }

    pub(in crate::formula) fn atan(self) -> Self {
        let mut tangent = self.max(-ATAN_MAX_ARGUMENT).min(ATAN_MAX_ARGUMENT);
        for _ in 0..ATAN_HALVINGS {
            tangent = tangent / ((tangent.squared() + 1.0).sqrt() + 1.0);
        }
        // Scaling the coefficients undoes the halvings.
        let scale = f64::from(1u32 << ATAN_HALVINGS);
        let coefficients = (0..ATAN_TERMS).map(|term| scale / f64::from(2 * term + 1));
        (-tangent.squared()).polynomial(coefficients) * tangent
    }

    /// The angle of the point (x, y), where `self` is y.
    pub(in crate::formula) fn atan2(self, x: Self) -> Self {
        let y = self;
        let left_half_offset = x.less(0.0) * y.less(0.0).select(-PI, PI);
        let angle = (y / x).atan() + left_half_offset;
        let angle_on_y_axis = y.sign() * FRAC_PI_2;
        x.select(angle, angle_on_y_axis)
    }

    pub(in crate::formula) fn asin(self) -> Self {
        let cosine = (1.0 - self.squared()).sqrt();
        let half_angle = (self / (cosine + 1.0)).atan();
        half_angle * 2.0
    }

    /// Gives ln Γ(x) by Stirling's series, and NaN for negative x.
    pub(in crate::formula) fn ln_gamma(self) -> Self {
        if let Some(value @ 0.0..) = self.as_constant() {
            return self.graph.constant(libm::lgamma(value));
        }
        // A small argument is raised by n, with Γ(x) = Γ(x + n) / (x (x + 1) ... (x + n - 1)).
        let shift = f64::from(STIRLING_FROM);
        let is_small = self.less(shift);
        let z = self + is_small * shift;
        let mut rising_factorial = self;
        for step in 1..STIRLING_FROM {
            rising_factorial = rising_factorial * (self + f64::from(step));
        }
        let inverse = 1.0 / z;
        let divisor = self.less(0.0).select(f64::NAN, rising_factorial);
        let log_divisor = is_small.select(divisor, 1.0).ln();

        let leading = (z - 0.5) * z.ln() - z + 0.5 * libm::log(TAU);
        let series = inverse.squared().polynomial(STIRLING.into_iter()) * inverse;
        leading + series - log_divisor
    }

    /// Gives ln erfc(x), which keeps its digits far into the upper tail.
    pub(in crate::formula) fn ln_erfc(self) -> Self {
        let t = 2.0 / (self.abs() + 2.0);
        let leading = t.ln() - self.squared();
        let upper_tail = leading + (t * 2.0 - 1.0).polynomial(ERFC.into_iter());
        // The lower half follows from erfc(-x) = 2 - erfc(x).
        let is_negative = self.less(0.0);
        is_negative.select((2.0 - upper_tail.exp()).ln(), upper_tail)
    }
}
