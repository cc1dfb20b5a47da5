//! Proves a device right and measures its speed.

mod bench;
mod check;
mod generators;

pub use bench::{Throughput, bench};
pub use check::{Check, check};

use crate::gpu::Kernel;
use crate::tsp::Instance;
use crate::{Result, lattice, random::HostRng, tsp};
use rand::{RngExt, SeedableRng};

/// Every variant of every compute shader.
pub fn kernels() -> Vec<Kernel> {
    [vec![generators::kernel()], lattice::kernels(), tsp::kernels()].concat()
}

fn random_points(cities: usize) -> Result<Instance> {
    let mut rng = HostRng::seed_from_u64(1);
    Instance::from_points(&(0..cities).map(|_| rng.random()).collect::<Vec<[f64; 2]>>())
}

/// An asymmetric instance.
fn random_matrix(cities: usize) -> Result<Instance> {
    let mut rng = HostRng::seed_from_u64(1);
    Instance::from_matrix(cities, (0..cities * cities).map(|_| rng.random()).collect())
}
