//! Exponential, logistic and Gumbel variates in fixed point, to compare with any integer cost.

/// 5 + log2(ln 2), in units of 2^-16: what a Gumbel variate's inner logarithm is scaled by.
const GUMBEL_SHIFT: i32 = 293_027;

/// -log2(word / 2^32) in units of 2^-16, off by at most 4 units. The least word counts as 1.
#[inline(always)]
pub(crate) fn exponential(word: u32) -> u32 {
    let zeros = (word | 1).leading_zeros();
    let m = (((word | 1) << zeros) >> 15) & 0xFFFF;
    // log2(1 + m) = m + m (1 - m) q(m), with a least-squares cubic q in units of 2^-17.
    let q = 57_900 - (((34_869 - (((19_178 - ((5_768 * m) >> 16)) * m) >> 16)) * m) >> 16);
    let log = m + ((((m * (0xFFFF - m)) >> 14) * q + (3 << 17)) >> 19);
    ((zeros + 1) << 16) - log
}

/// log2((1 - u) / u) in units of 2^-16. Under Gibbs, a flip passes if it costs no more than T ln 2 times this.
#[inline(always)]
pub(crate) fn logistic(word: u32) -> i32 {
    exponential(word) as i32 - exponential(!word) as i32
}

/// T ln 2 = mantissa * 2^(6 - shift), to 20 bits. Mirrored by `Scale` in exponential.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Scale {
    pub mantissa: u32,
    pub shift: u32,
}

impl Scale {
    /// Temperatures above 2^23 / ln 2 count as that, which keeps allowances below 2^28.
    pub fn new(temperature: f64) -> Self {
        let scale = (temperature * std::f64::consts::LN_2).min(f64::from((1 << 23) - 8));
        let shift = (26 - libm::frexp(scale).1).clamp(3, 31);
        Self {
            mantissa: libm::ldexp(scale, shift - 6) as u32,
            shift: shift as u32,
        }
    }

    /// floor(-T ln u): a move passes if it costs no more than this.
    #[inline(always)]
    pub fn allowance(self, word: u32) -> u32 {
        self.times(exponential(word))
    }

    /// -T ln(-ln u), up to a constant. Either tail's probability is right to 0.2%.
    #[inline(always)]
    pub fn gumbel(self, word: u32) -> i32 {
        // Near u = 1 the inner logarithm has few digits, and -ln u = (1 - u)(1 + (1 - u) / 2) serves better.
        let near_one =
            exponential(!word) as i32 + GUMBEL_SHIFT - (((!word >> 16) * 47_274) >> 16) as i32;
        self.times_signed(if !word < 1 << 27 {
            near_one
        } else {
            exponential(exponential(word).min((1 << 21) - 1) << 11) as i32
        })
    }

    /// The floor of T ln 2 times a variate of at most 2^21, in units of 2^-16.
    #[inline(always)]
    pub fn times(self, variate: u32) -> u32 {
        ((variate >> 10) * self.mantissa + (((variate & 1023) * self.mantissa) >> 10)) >> self.shift
    }

    /// A negative variate gives at most -1, even at T = 0, so that a tie is a fair coin.
    #[inline(always)]
    pub fn times_signed(self, variate: i32) -> i32 {
        let sign = variate >> 31;
        self.times(((variate ^ sign) as u32).min(1 << 21)) as i32 ^ sign
    }
}

/// One sweep at one temperature, in the units of whole-number costs. Mirrored by `Heat` in exponential.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Heat {
    pub key: super::Key,
    pub scale: Scale,
    /// Costs are shifted down by this before they meet a variate, which brings any temperature into its range.
    pub lift: u32,
    padding: u32,
}

impl Heat {
    pub fn new(key: super::Key, temperature: f64) -> Self {
        let temperature = temperature.min(1e30);
        let lift = (libm::frexp(temperature).1 - 22).max(0);
        Self {
            key,
            scale: Scale::new(libm::ldexp(temperature, -lift)),
            lift: lift.min(63) as u32,
            padding: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_keeps_its_stated_error() {
        for shift in [0, 7, 15] {
            for word in (1..=u32::MAX >> shift)
                .step_by(4099 >> (shift / 2))
                .map(|word| word | 1)
            {
                let exact = -(f64::from(word) / 2f64.powi(32)).log2() * 65_536.0;
                assert!(
                    (f64::from(exponential(word)) - exact).abs() <= 4.0,
                    "{word}"
                );
            }
        }
    }

    #[test]
    fn logistic_and_gumbel_variates_follow_their_formulas() {
        let (temperature, scale) = (1e6, Scale::new(1e6));
        for word in (99..u32::MAX - 99).step_by(65_537) {
            let u = f64::from(word) / 2f64.powi(32);
            assert!(
                (f64::from(scale.times_signed(logistic(word))) / temperature
                    - ((1.0 - u) / u).ln())
                .abs()
                    < 2e-4 + 2.0 / f64::from(word),
                "{word}"
            );
            let standard =
                f64::from(scale.gumbel(word)) / temperature - (32.0 * std::f64::consts::LN_2).ln();
            assert!(
                ((-(-standard).exp()).exp() - u).abs() < 2e-3 * u.min(1.0 - u) + 1e-7,
                "{word}"
            );
        }
    }

    #[test]
    fn allowances_follow_the_temperature_at_every_scale() {
        for temperature in [0.0, 1e-9, 0.7, 31.0, 12_345.6, 1.2e7] {
            for word in [1, 77, 1 << 20, 0x7654_3211, u32::MAX] {
                let exact = -temperature * (f64::from(word) / 2f64.powi(32)).ln();
                let error = (f64::from(Scale::new(temperature).allowance(word)) - exact).abs();
                assert!(
                    error <= 1.0 + 1.1e-4 * temperature,
                    "T = {temperature}, word {word}: {error}"
                );
            }
        }
        assert!(Scale::new(1e300).allowance(0) < 1 << 28);
    }
}
