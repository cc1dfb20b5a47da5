//! Exponential, logistic and Gumbel variates in fixed point, to compare with any integer cost.
//!
//! A random word stands for the uniform number u = word / 2^32, and its complement for 1 - u.
//! Variates are base-2 logarithms in units of 2^-16. A [`Scale`] multiplies one by T ln 2, which
//! gives a natural logarithm in the units of the costs. Only 32-bit integer operations are used,
//! so the twins in `shaders/random/exponential.wgsl` give the same bits.

use super::address::Key;
use bytemuck::{Pod, Zeroable};
use std::f64::consts::LN_2;

/// The largest variate: -log2(2^-32) = 32, in units of 2^-16.
const LARGEST_VARIATE: u32 = 1 << 21;

/// The Gumbel variate uses a series where the word's complement is below this, so 1 - u < 1/32.
const GUMBEL_SERIES_BELOW: u32 = 1 << 27;
/// 5 + log2(ln 2), in units of 2^-16. It gives the series the offset that the direct formula has.
const GUMBEL_SHIFT: i32 = 293_027;
/// 1 / (2 ln 2), in units of 2^-16. It is the slope of log2(1 + x / 2) at x = 0.
const GUMBEL_SLOPE: u32 = 47_274;

/// -log2(u) in units of 2^-16, off by at most 4 units. A word of 0 counts as 1.
#[inline(always)]
pub(crate) fn exponential(word: u32) -> u32 {
    // Write u as (1 + m) / 2^(zeros + 1), with the fraction m in units of 2^-16.
    let nonzero = word | 1;
    let zeros = nonzero.leading_zeros();
    let m = ((nonzero << zeros) >> 15) & 0xFFFF;

    // log2(1 + m) = m + m (1 - m) q(m). The least-squares cubic q is in units of 2^-17, and is
    // evaluated by Horner's rule.
    let q_linear = 19_178 - ((5_768 * m) >> 16);
    let q_quadratic = 34_869 - ((q_linear * m) >> 16);
    let q = 57_900 - ((q_quadratic * m) >> 16);
    // m (1 - m) is in units of 2^-18. Three quarters of a unit are added before rounding down.
    let parabola = (m * (0xFFFF - m)) >> 14;
    let correction = (parabola * q + (3 << 17)) >> 19;

    ((zeros + 1) << 16) - (m + correction)
}

/// log2((1 - u) / u) in units of 2^-16. Under the Gibbs rule, a flip is accepted if it costs no
/// more than T ln 2 times this.
#[inline(always)]
pub(crate) fn logistic(word: u32) -> i32 {
    exponential(word) as i32 - exponential(!word) as i32
}

/// A temperature as a factor for variates: T ln 2 = mantissa * 2^(6 - shift), to 20 bits.
///
/// `Scale` in exponential.wgsl has the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Scale {
    pub mantissa: u32,
    pub shift: u32,
}

impl Scale {
    /// The mantissa times the high part of a variate must fit in a word.
    const MANTISSA_BITS: i32 = 20;
    /// A variate has 16 fractional bits, of which [`Self::times`] drops 10 before it shifts.
    const SHIFT_BIAS: i32 = 6;
    /// The largest T ln 2. It keeps thresholds below 2^28.
    const MAX_FACTOR: f64 = ((1 << 23) - 8) as f64;
    /// The shift of the largest factor.
    const MIN_SHIFT: i32 = 3;
    /// No word can be shifted further, so smaller factors lose bits of their mantissa.
    const MAX_SHIFT: i32 = 31;

    /// Temperatures above about 2^23 / ln 2 count as that. [`SweepParams`] handles higher ones.
    pub fn new(temperature: f64) -> Self {
        let factor = (temperature * LN_2).min(Self::MAX_FACTOR);
        let (_, exponent) = libm::frexp(factor);
        let shift = Self::MANTISSA_BITS + Self::SHIFT_BIAS - exponent;
        let shift = shift.clamp(Self::MIN_SHIFT, Self::MAX_SHIFT);
        Self {
            mantissa: libm::ldexp(factor, shift - Self::SHIFT_BIAS) as u32,
            shift: shift as u32,
        }
    }

    /// floor(-T ln u). Under the Metropolis rule, a move is accepted if it costs no more than this.
    #[inline(always)]
    pub fn threshold(self, word: u32) -> u32 {
        self.times(exponential(word))
    }

    /// -T ln(-ln u), up to a constant. Either tail's probability is right to 0.2%.
    #[inline(always)]
    pub fn gumbel(self, word: u32) -> i32 {
        // Near u = 1 the inner logarithm has few digits, and the series
        // -ln u = (1 - u)(1 + (1 - u) / 2) serves better.
        let complement = !word;
        let second_order = ((complement >> 16) * GUMBEL_SLOPE) >> 16;
        let series = exponential(complement) as i32 + GUMBEL_SHIFT - second_order as i32;
        let variate = if complement < GUMBEL_SERIES_BELOW {
            series
        } else {
            // The inner logarithm has 21 bits, and is widened to a whole word for the outer one.
            let inner = exponential(word).min(LARGEST_VARIATE - 1);
            exponential(inner << 11) as i32
        };
        self.times_signed(variate)
    }

    /// The floor of T ln 2 times a variate, which is at most 2^21 in units of 2^-16.
    #[inline(always)]
    pub fn times(self, variate: u32) -> u32 {
        // The whole product has 41 bits, so the variate's low 10 bits are multiplied apart.
        let high = (variate >> 10) * self.mantissa;
        let low = ((variate & 1023) * self.mantissa) >> 10;
        (high + low) >> self.shift
    }

    /// T ln 2 times a variate of either sign. A negative variate gives at most -1, even at T = 0,
    /// so that a tie is decided by a fair coin.
    #[inline(always)]
    pub fn times_signed(self, variate: i32) -> i32 {
        // The mask is all ones for a negative variate. An exclusive or with it takes x to -1 - x.
        let sign_mask = variate >> 31;
        let magnitude = ((variate ^ sign_mask) as u32).min(LARGEST_VARIATE);
        self.times(magnitude) as i32 ^ sign_mask
    }
}

/// What a kernel needs for one sweep at one temperature, in the units of whole-number costs.
///
/// `SweepParams` in exponential.wgsl has the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SweepParams {
    pub key: Key,
    /// The temperature divided by 2^cost_shift.
    pub scale: Scale,
    /// Costs are shifted right by this many bits before they are compared with a variate. That
    /// brings any temperature into the range of a [`Scale`].
    pub cost_shift: u32,
    padding: u32,
}

impl SweepParams {
    /// Higher temperatures count as this, which gives an infinite one an exponent.
    const MAX_TEMPERATURE: f64 = 1e30;
    /// The temperature that is left for the [`Scale`] is below 2 to this power.
    const SCALE_BITS: i32 = 22;
    /// Costs have at most 64 bits.
    const MAX_COST_SHIFT: i32 = 63;

    pub fn new(key: Key, temperature: f64) -> Self {
        let temperature = temperature.min(Self::MAX_TEMPERATURE);
        let (_, exponent) = libm::frexp(temperature);
        let cost_shift = (exponent - Self::SCALE_BITS).max(0);
        Self {
            key,
            scale: Scale::new(libm::ldexp(temperature, -cost_shift)),
            cost_shift: cost_shift.min(Self::MAX_COST_SHIFT) as u32,
            padding: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uniform(word: u32) -> f64 {
        f64::from(word) / 2f64.powi(32)
    }

    #[test]
    fn the_logarithm_keeps_its_stated_error() {
        // Small words have logarithms of their own, so they are sampled more densely.
        for shift in [0, 7, 15] {
            let stride = 4099 >> (shift / 2);
            for word in (1..=u32::MAX >> shift).step_by(stride) {
                let word = word | 1;
                let exact = -uniform(word).log2() * 65_536.0;
                let error = (f64::from(exponential(word)) - exact).abs();
                assert!(error <= 4.0, "{word}");
            }
        }
    }

    #[test]
    fn logistic_and_gumbel_variates_follow_their_formulas() {
        let temperature = 1e6;
        let scale = Scale::new(temperature);
        let gumbel_offset = (32.0 * LN_2).ln();
        for word in (99..u32::MAX - 99).step_by(65_537) {
            let u = uniform(word);

            let log_odds = f64::from(scale.times_signed(logistic(word))) / temperature;
            let error = (log_odds - ((1.0 - u) / u).ln()).abs();
            assert!(error < 2e-4 + 2.0 / f64::from(word), "{word}");

            let gumbel = f64::from(scale.gumbel(word)) / temperature - gumbel_offset;
            let probability = (-(-gumbel).exp()).exp();
            let nearer_tail = u.min(1.0 - u);
            assert!(
                (probability - u).abs() < 2e-3 * nearer_tail + 1e-7,
                "{word}"
            );
        }
    }

    #[test]
    fn thresholds_follow_the_temperature_at_every_scale() {
        for temperature in [0.0, 1e-9, 0.7, 31.0, 12_345.6, 1.2e7] {
            let scale = Scale::new(temperature);
            for word in [1, 77, 1 << 20, 0x7654_3211, u32::MAX] {
                let exact = -temperature * uniform(word).ln();
                let error = (f64::from(scale.threshold(word)) - exact).abs();
                assert!(
                    error <= 1.0 + 1.1e-4 * temperature,
                    "T = {temperature}, word {word}: {error}"
                );
            }
        }
        assert!(Scale::new(1e300).threshold(0) < 1 << 28);
    }
}
