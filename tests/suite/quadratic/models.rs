//! Models to test with, and the naive answers for small ones.

use crate::support::{random_model, seeded};
use heatbath::quadratic::solve::{Job, Report};
use heatbath::quadratic::{Clamp, Domain, Model};
use heatbath::{Context, Engine, Job as _};

/// Spins with sixteen neighbours each on average, of which the presolve removes next to none.
pub fn glass(variables: usize, seed: u64) -> Model {
    random_model(Domain::Spin, variables, 8 * variables, seed, |weight| {
        weight
    })
}

/// Gives a model of at least 14 variables a clamp, a one-hot group and a permutation.
pub fn grouped(mut model: Model) -> Model {
    model.restrictions.clamps = vec![Clamp {
        variable: 13,
        is_on: false,
    }];
    model.restrictions.one_hot = vec![vec![0, 12, 10, 13]];
    model.restrictions.permutations = vec![(1..10).collect()];
    model
}

/// The number whose bits are a state's variables, with the first as the lowest.
pub fn index_of(state: &[i8]) -> usize {
    let mut index = 0;
    for (variable, &value) in state.iter().enumerate() {
        index |= usize::from(value == 1) << variable;
    }
    index
}

/// The energy of every state, by [`index_of`]. It is infinite for those that break a restriction.
pub fn energies(model: &Model) -> Vec<f64> {
    let variables = model.ids().len();
    let off = match model.domain() {
        Domain::Spin => -1,
        Domain::Binary => 0,
    };
    let sign = if model.maximize { -1.0 } else { 1.0 };
    let mut energies = vec![f64::INFINITY; 1 << variables];
    for (index, energy) in energies.iter_mut().enumerate() {
        let state: Vec<i8> = (0..variables)
            .map(|variable| if (index >> variable) & 1 == 1 { 1 } else { off })
            .collect();
        if is_feasible(model, &state) {
            *energy = sign * model.value(&state);
        }
    }
    energies
}

pub fn least_energy(model: &Model) -> f64 {
    energies(model).into_iter().fold(f64::INFINITY, f64::min)
}

pub fn is_feasible(model: &Model, state: &[i8]) -> bool {
    let restrictions = &model.restrictions;
    let mut groups = restrictions.one_hot.clone();
    for square in &restrictions.permutations {
        let side = square.len().isqrt();
        for line in 0..side {
            groups.push((0..side).map(|at| square[line * side + at]).collect());
            groups.push((0..side).map(|at| square[at * side + line]).collect());
        }
    }
    let is_on = |variable: usize| state[variable] == 1;
    let is_one_hot = |group: &Vec<usize>| group.iter().filter(|&&at| is_on(at)).count() == 1;
    let is_held = |clamp: &Clamp| is_on(clamp.variable) == clamp.is_on;
    groups.iter().all(is_one_hot) && restrictions.clamps.iter().all(is_held)
}

/// A search with a seed, and with every other option left out.
pub fn seeded_job() -> Job {
    let mut job = Job::default();
    job.run = seeded(1);
    job
}

#[track_caller]
pub fn solve(model: &Model, job: &Job, engine: &Engine) -> Report {
    job.run(model, &Context::new(engine)).unwrap()
}
