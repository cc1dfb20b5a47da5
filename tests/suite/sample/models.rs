//! The models and jobs that the tests of `sample` share, and exact answers by enumeration.

use crate::support::*;
use heatbath::quadratic::sample::{Job, Report};
use heatbath::quadratic::{Domain, Model};
use heatbath::{Context, Engine, Job as _};

pub fn job(temperature: f64, samples: u64) -> Job {
    let mut job = Job::default();
    job.run = seeded(1);
    job.temperature = Some(temperature);
    job.samples = Some(samples);
    job
}

#[track_caller]
pub fn sample(model: &Model, job: &Job, engine: &Engine) -> Report {
    job.run(model, &Context::new(engine)).unwrap()
}

/// A context whose time passes with the batches. Adaptive batches would grow without bound on it.
pub fn timed_context() -> Context {
    ticking(&cpu_in_batches(16), 1e-4)
}

pub fn states(report: &Report) -> &[i8] {
    report.states.as_ref().unwrap().values()
}

pub fn has_warning(report: &Report, text: &str) -> bool {
    let mut warnings = report.warnings.iter();
    warnings.any(|warning| warning.text.contains(text))
}

/// Nine spins that mix quickly at a temperature of 2 or more.
pub fn small_glass() -> Model {
    random_model(Domain::Spin, 9, 16, 1, f64::signum)
}

/// Two ferromagnetic wells of unequal depth, with a barrier of about 40 between them.
pub fn two_wells() -> Model {
    let mut terms = Vec::new();
    for one in 0..10 {
        for other in 0..one {
            terms.push((one, other, -0.8));
        }
    }
    for loose in 10..14 {
        terms.push((loose, loose - 10, 0.1 * (loose - 9) as f64));
    }
    terms.push((0, 0, 0.6));
    Model::new(Domain::Spin, (0..14).collect(), 0.0, terms).unwrap()
}

/// A state's number, in which each variable that is on sets its bit.
pub fn index_of(state: &[i8]) -> usize {
    let mut index = 0;
    for (variable, &value) in state.iter().enumerate() {
        index |= usize::from(value == 1) << variable;
    }
    index
}

/// A model's Boltzmann distribution, by a sum over all states.
pub struct Exact {
    /// By the states' numbers.
    pub probabilities: Vec<f64>,
    pub log_z: f64,
    pub energy: f64,
    /// The standard deviation of the energy.
    pub energy_spread: f64,
    pub marginals: Vec<f64>,
}

impl Exact {
    pub fn of(model: &Model, temperature: f64) -> Self {
        let variables = model.ids().len();
        let all_states: Vec<Vec<i8>> = (0..1 << variables)
            .map(|index| state_of(model, index))
            .collect();
        let energies: Vec<f64> = all_states
            .iter()
            .map(|state| energy_of(model, state))
            .collect();
        let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
        let weight = |energy: &f64| ((least - energy) / temperature).exp();
        let total: f64 = energies.iter().map(weight).sum();

        let mut exact = Self {
            probabilities: energies
                .iter()
                .map(|energy| weight(energy) / total)
                .collect(),
            log_z: total.ln() - least / temperature,
            energy: 0.0,
            energy_spread: 0.0,
            marginals: vec![0.0; variables],
        };
        let mut mean_square = 0.0;
        for (index, &probability) in exact.probabilities.iter().enumerate() {
            if probability == 0.0 {
                continue;
            }
            exact.energy += probability * energies[index];
            mean_square += probability * energies[index].powi(2);
            for (marginal, &value) in exact.marginals.iter_mut().zip(&all_states[index]) {
                *marginal += probability * f64::from(value);
            }
        }
        exact.energy_spread = (mean_square - exact.energy.powi(2)).sqrt();
        exact
    }
}

fn state_of(model: &Model, index: usize) -> Vec<i8> {
    let off = if model.domain() == Domain::Spin {
        -1
    } else {
        0
    };
    (0..model.ids().len())
        .map(|variable| if index >> variable & 1 == 1 { 1 } else { off })
        .collect()
}

/// It is infinite for a state that breaks a restriction.
fn energy_of(model: &Model, state: &[i8]) -> f64 {
    if !is_feasible(model, state) {
        f64::INFINITY
    } else if model.maximize {
        -model.value(state)
    } else {
        model.value(state)
    }
}

fn is_feasible(model: &Model, state: &[i8]) -> bool {
    let restrictions = &model.restrictions;
    let mut groups = restrictions.one_hot.clone();
    for square in &restrictions.permutations {
        let side = square.len().isqrt();
        for line in 0..side {
            groups.push(square[line * side..][..side].to_vec());
            groups.push(square[line..].iter().copied().step_by(side).collect());
        }
    }
    let has_one_on = |group: &Vec<usize>| {
        let on = group.iter().filter(|&&variable| state[variable] == 1);
        on.count() == 1
    };
    let mut clamps = restrictions.clamps.iter();
    clamps.all(|clamp| (state[clamp.variable] == 1) == clamp.is_on) && groups.iter().all(has_one_on)
}

/// Asserts that a report has no warnings, and that its estimates and samples are the model's.
#[track_caller]
pub fn assert_exact(model: &Model, report: &Report, what: &str) {
    /// Weights that are worth 80% of 512 equal ones give log Z an error of 0.022.
    const MAX_LOG_Z_ERROR: f64 = 0.045;
    /// Averages are exact but for rounding where the model leaves no freedom.
    const ROUNDING: f64 = 1e-9;

    assert!(report.warnings.is_empty(), "{what}: {:?}", report.warnings);
    let exact = Exact::of(model, report.settings.temperature.unwrap());
    let samples = report.settings.samples.unwrap() as f64;
    // Twice the error of independent samples with a standard deviation of 1.
    let max_error = 2.0 / samples.sqrt();

    let log_z = report.log_z.unwrap();
    assert_agrees(
        log_z,
        exact.log_z,
        MAX_LOG_Z_ERROR,
        &format!("{what}, log Z"),
    );
    let max_energy_error = max_error * exact.energy_spread;
    assert_agrees(
        report.energy,
        exact.energy,
        max_energy_error,
        &format!("{what}, energy"),
    );
    for (variable, &marginal) in report.marginals.iter().enumerate() {
        let truth = exact.marginals[variable];
        if marginal.error == Some(0.0) {
            assert!((marginal.mean - truth).abs() < ROUNDING, "{what}");
        } else {
            assert_agrees(
                marginal,
                truth,
                max_error,
                &format!("{what}, variable {variable}"),
            );
        }
    }

    let mut counts = vec![0.0; exact.probabilities.len()];
    for state in states(report).chunks(model.ids().len()) {
        counts[index_of(state)] += 1.0;
    }
    assert_eq!(counts.iter().sum::<f64>(), samples);
    assert_histogram(&counts, exact.probabilities.into_iter(), what);
}
