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
        let candidates = [
            ("avx512", best.as_avx512().map(Simd::level)),
            ("avx2", best.as_avx2().map(Simd::level)),
            ("sse4.2", best.as_sse4_2().map(Simd::level)),
            ("sse2", best.as_sse2().map(Simd::level)),
        ];
        #[cfg(target_arch = "aarch64")]
        let candidates = [("neon", best.as_neon().map(Simd::level))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let candidates = [("portable", Some(best))];

        let mut levels = Vec::new();
        for (name, level) in candidates {
            if let Some(level) = level {
                levels.push(Self { name, level });
            }
        }
        levels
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
        for level in &levels {
            if level.name.eq_ignore_ascii_case(name) {
                return Ok(*level);
            }
        }
        let names: Vec<&str> = levels.iter().map(|level| level.name).collect();
        Err(Error::Invalid(format!(
            "this processor has {}",
            names.join(", ")
        )))
    }
}
