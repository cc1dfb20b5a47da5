//! Random numbers that are addressed, not drawn in turn.
//!
//! The key is (seed, sweep) and the counter names a chain and a place in the model, so no
//! number depends on which thread, lane or buffer asks for it. `shaders/random` holds the twins.

mod exponential;
mod threefry;
mod xoshiro;

pub(crate) use exponential::{Heat, Scale, exponential, logistic};
pub(crate) use threefry::threefry;
pub(crate) use xoshiro::Xoshiro;

use fearless_simd::{Level, dispatch, prelude::*, u32x4};
use rand::{RngExt, SeedableRng};

/// The WGSL twins of this module.
pub(crate) const WGSL: &str = concat!(
    include_str!("../../shaders/random/threefry.wgsl"),
    include_str!("../../shaders/random/xoshiro.wgsl"),
    include_str!("../../shaders/random/exponential.wgsl"),
);

/// A Threefry key.
pub(crate) type Key = [u32; 4];

/// The last word of every counter: no two uses of one seed can meet.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// Colour 0. Colour 1 takes the next value.
    LatticeSweep = 0,
    LatticeSign = 2,
    TourProposal = 3,
    TourStart = 4,
    TourMerge = 5,
    TourPieces = 6,
    GraphSweep = 7,
    GraphRun = 8,
    Tempering = 9,
    SiteSweep = 10,
    Disorder = 11,
    LatticeRun = 12,
    Formula = 13,
    FormulaRun = 14,
    Markov = 15,
    Learning = 16,
}

pub(crate) fn key(seed: u64, sweep: u64) -> Key {
    [
        seed as u32,
        (seed >> 32) as u32,
        sweep as u32,
        (sweep >> 32) as u32,
    ]
}

/// A sequential generator for decisions that the host makes alone.
pub(crate) type HostRng = rand_xoshiro::Xoshiro128PlusPlus;

pub(crate) fn host_rng(key: Key, place: [u32; 3], purpose: Purpose) -> HostRng {
    let counter = [place[0], place[1], place[2], purpose as u32];
    let state = dispatch!(Level::baseline(), simd => {
        threefry(simd, key, counter.map(|word| u32x4::splat(simd, word))).map(|lanes| lanes[0].to_le_bytes())
    });
    HostRng::from_seed(bytemuck::cast(state))
}

/// A standard normal variate, by Box and Muller's method, the same on every platform.
pub(crate) fn normal(rng: &mut HostRng) -> f64 {
    let radius = (-2.0 * libm::log(1.0 - rng.random::<f64>())).sqrt();
    radius * libm::cos(std::f64::consts::TAU * rng.random::<f64>())
}

/// Compiles to one instruction where the processor has a vector rotation. `bits` is below 32.
#[inline(always)]
pub(crate) fn rotate_left<S: Simd, V: SimdInt<S, Element = u32>>(words: V, bits: u32) -> V {
    (words << bits) | (words >> ((32 - bits) & 31))
}
