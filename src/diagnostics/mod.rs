//! Proves a device right and measures its speed.

mod bench;
mod check;
mod generators;
mod words;

pub use bench::{Throughput, bench};
pub use check::{Check, check};
pub use words::{Neighbours, random_words};

use crate::gpu::Kernel;
use crate::tsp::Instance;
use crate::{Result, density, game, lattice, quadratic, random::HostRng, tsp};
use rand::{RngExt, SeedableRng};

/// Every variant of every compute shader.
pub fn kernels() -> Vec<Kernel> {
    let formula = MIXED_MODEL
        .parse()
        .and_then(|model| density::kernel(&model))
        .expect("the model is sound");
    [
        vec![generators::kernel(), formula, game::kernel()],
        lattice::kernels(),
        tsp::kernels(),
        quadratic::kernels(),
    ]
    .concat()
}

/// Has every kind of move.
const MIXED_MODEL: &str = r#"
    log_density = "gamma_lpdf(rate, 3, 2) + poisson_lpmf(count, rate) + normal_lpdf(x, cos(count), sqrt(rate))"
    variables = { rate = { min = 0 }, count = { min = 0, integer = true }, x = {}, y = {} }
    conditionals = { y = "binomial(9, sigmoid(x))" }
"#;

fn random_points(cities: usize) -> Result<Instance> {
    let mut rng = HostRng::seed_from_u64(1);
    Instance::from_points(&(0..cities).map(|_| rng.random()).collect::<Vec<[f64; 2]>>())
}

/// An asymmetric instance.
fn random_matrix(cities: usize) -> Result<Instance> {
    let mut rng = HostRng::seed_from_u64(1);
    Instance::from_matrix(cities, (0..cities * cities).map(|_| rng.random()).collect())
}

/// A spin glass on a random graph, with weights that `weight` makes of uniform numbers from -1 to 1.
fn random_graph(
    variables: usize,
    degree: usize,
    weight: fn(f64) -> f64,
) -> Result<quadratic::Model> {
    let mut rng = HostRng::seed_from_u64(1);
    let term = |_| {
        (
            rng.random_range(0..variables),
            rng.random_range(0..variables),
            weight(rng.random_range(-1.0..1.0)),
        )
    };
    quadratic::Model::new(
        quadratic::Domain::Spin,
        (0..variables as i64).collect(),
        0.0,
        (0..variables * degree / 2).map(term),
    )
}

/// Agents on a ring, each of which would like a channel to itself.
fn ring_game(agents: usize) -> Result<game::Game> {
    let edges = Vec::from_iter((0..agents).map(|agent| [agent, (agent + 1) % agents]));
    format!("actions = 3\npayoff = '0.9 / (1 + sum(neighbours == action))'\nedges = {edges:?}")
        .parse()
}
