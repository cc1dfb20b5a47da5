//! Sequential generators for decisions that the host makes alone. They have no WGSL twin.

use super::address::{Key, Purpose};
use super::threefry::threefry;
use fearless_simd::{Level, dispatch, prelude::*, u32x4};
use rand::{RngExt, SeedableRng};

pub(crate) type HostRng = rand_xoshiro::Xoshiro128PlusPlus;

/// The stream at an address. `place` is the first three words of the counter, and their meaning
/// is up to the caller.
pub(crate) fn host_rng(key: Key, place: [u32; 3], purpose: Purpose) -> HostRng {
    let counter = [place[0], place[1], place[2], purpose as u32];
    // Threefry is written for vectors. Every lane gets the same counter, and the first is read.
    let seed = dispatch!(Level::baseline(), simd => {
        let counters = counter.map(|word| u32x4::splat(simd, word));
        threefry(simd, key, counters).map(|lanes| lanes[0].to_le_bytes())
    });
    HostRng::from_seed(bytemuck::cast(seed))
}

/// A standard normal variate, by the Box-Muller method. libm makes it the same on every platform.
pub(crate) fn normal(rng: &mut HostRng) -> f64 {
    let above_zero = 1.0 - rng.random::<f64>();
    let radius = (-2.0 * libm::log(above_zero)).sqrt();
    let angle = std::f64::consts::TAU * rng.random::<f64>();
    radius * libm::cos(angle)
}
