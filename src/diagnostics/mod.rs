//! Lists the devices, proves one right and measures its speed.

mod bench;
mod check;
mod devices;
mod generators;
mod listing;
mod models;
mod words;

pub use bench::{BENCH_SECONDS, Bench, BenchSettings, Throughput, bench};
pub use check::{Check, CheckSettings, Checks, check};
pub use devices::{Devices, DevicesSettings, devices};
pub use listing::{Listed, Listing};
pub use words::{Neighbours, random_words};

use crate::gpu::Kernel;
use crate::{density, game, lattice, quadratic, tsp};

/// Every variant of every compute shader.
pub fn kernels() -> Vec<Kernel> {
    let formula = models::mixed_density().and_then(|model| density::kernel(&model));
    let mut kernels = vec![
        generators::kernel(),
        formula.expect("the model is sound"),
        game::kernel(),
    ];
    kernels.extend(lattice::kernels());
    kernels.extend(tsp::kernels());
    kernels.extend(quadratic::kernels());
    kernels
}
