//! The vector instruction sets that the CPU kernels can use.

use crate::Error;
use fearless_simd::{Level, Simd};
use std::fmt;
use std::str::FromStr;

/// An instruction set that this processor has. Every level gives the same bits.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel {
    name: &'static str,
    pub(crate) level: Level,
}

impl SimdLevel {
    /// The levels of this processor, the fastest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let named = [
            ("avx512", best.as_avx512().map(Simd::level)),
            ("avx2", best.as_avx2().map(Simd::level)),
            ("sse4.2", best.as_sse4_2().map(Simd::level)),
            ("sse2", best.as_sse2().map(Simd::level)),
        ];
        #[cfg(target_arch = "aarch64")]
        let named = [("neon", best.as_neon().map(Simd::level))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let named = [("portable", Some(best))];
        named
            .into_iter()
            .filter_map(|(name, level)| {
                Some(Self {
                    name,
                    level: level?,
                })
            })
            .collect()
    }

    /// The fastest level of this processor.
    pub fn best() -> Self {
        Self::available()[0]
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl FromStr for SimdLevel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let levels = Self::available();
        levels
            .iter()
            .copied()
            .find(|level| level.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let names: Vec<_> = levels.iter().map(|level| level.name).collect();
                Error::Invalid(format!("this processor has {}", names.join(", ")))
            })
    }
}
