//! The models on which devices are checked and timed. Each is the same on every run.

use crate::density::{self, Data};
use crate::game::{Game, GraphicalGame};
use crate::lattice::{self, Values};
use crate::quadratic::{self, Domain};
use crate::random::HostRng;
use crate::tsp::Instance;
use crate::{Error, Result};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

fn rng() -> HostRng {
    HostRng::seed_from_u64(1)
}

/// A periodic ferromagnet, or with `bonds` a disordered lattice.
pub(super) fn lattice(size: &str, bonds: Option<Values>) -> Result<lattice::Model> {
    let mut model = lattice::Model::new(size.parse()?);
    model.disorder.bonds = bonds;
    Ok(model)
}

/// Uniform points in the unit square.
pub(super) fn random_points(cities: usize) -> Result<Instance> {
    let mut rng = rng();
    let points: Vec<[f64; 2]> = (0..cities).map(|_| rng.random()).collect();
    Instance::from_points(&points)
}

/// An asymmetric instance.
pub(super) fn random_matrix(cities: usize) -> Result<Instance> {
    let mut rng = rng();
    let distances = (0..cities * cities).map(|_| rng.random()).collect();
    Instance::from_matrix(cities, distances)
}

/// The kinds of weight, for each of which graphs have a kernel of another width.
#[derive(Clone, Copy)]
pub(super) enum Weights {
    /// +1 and -1.
    Signs,
    /// Uniform from -1 to 1.
    Real,
    /// Spread over so many orders of magnitude that fields need 64 bits.
    Wide,
}

/// A spin glass on a random graph of this mean degree.
pub(super) fn random_graph(
    variables: usize,
    degree: usize,
    weights: Weights,
) -> Result<quadratic::Model> {
    let mut rng = rng();
    let mut terms = Vec::new();
    for _ in 0..variables * degree / 2 {
        let first = rng.random_range(0..variables);
        let second = rng.random_range(0..variables);
        let uniform: f64 = rng.random_range(-1.0..1.0);
        let weight = match weights {
            Weights::Signs => uniform.signum(),
            Weights::Real => uniform,
            Weights::Wide => uniform.powi(31),
        };
        terms.push((first, second, weight));
    }
    quadratic::Model::new(Domain::Spin, (0..variables as i64).collect(), 0.0, terms)
}

/// Agents on a ring, each of which would like one of three channels to itself.
pub(super) fn ring_game(agents: usize) -> Result<Game> {
    let edges = (0..agents).map(|agent| [agent, (agent + 1) % agents]);
    GraphicalGame::uniform(3, "0.9 / (1 + sum(neighbours == action))", edges).into_game()
}

/// A density that has every kind of move.
pub(super) fn mixed_density() -> Result<density::Model> {
    described(json!({
        "log_density": "gamma_lpdf(rate, 3, 2) + poisson_lpmf(count, rate) + normal_lpdf(x, cos(count), sqrt(rate))",
        "variables": {"rate": {"min": 0}, "count": {"min": 0, "integer": true}, "x": {}, "y": {}},
        "conditionals": {"y": "binomial(9, sigmoid(x))"},
    }))
}

/// A normal density in which each variable leans on the one before.
pub(super) fn normal_density(variables: usize) -> Result<density::Model> {
    described(json!({
        "log_density": "-sum((x[1:] - 0.9*x[:-1])^2) - x[0]^2",
        "variables": {"x": {"size": variables}},
    }))
}

fn described(description: Value) -> Result<density::Model> {
    let description =
        serde_json::from_value(description).map_err(|cause| Error::Invalid(cause.to_string()))?;
    density::Model::new(&description, &Data::default())
}
