//! Densities with known moments and costs with known minima, on both backends.

mod checkpoints;
mod format1;
mod inputs;
mod language;
mod laws;
mod markov;
mod minima;
mod moments;
mod parts;
mod settings;

use crate::support::*;
use heatbath::density::{Model, mcmc, minimize};
use heatbath::{Context, Engine, Job};

/// The burn-in spaces the draws so that at most about this many are worth an independent one.
const DRAWS_PER_INDEPENDENT: f64 = 2.5;
/// The kurtosis of the exponential distribution, which few of the tested ones exceed.
const MODERATE_KURTOSIS: f64 = 9.0;

const STANDARD_NORMAL: &str = "log_density = '-x^2/2'\nvariables.x = {}";
const DOUBLE_WELL: &str = "log_density = '-(x^2 - 4)^2'\nvariables.x = {}";
const RIPPLED_COST: &str = "cost = 'abs(x - 1) + cos(9*x) + (y - x)^2'
    variables = { x = { min = -9, max = 9 }, y = {} }";

fn model(text: &str) -> Model {
    text.parse().unwrap()
}

/// The error that a model's text is refused with.
#[track_caller]
fn refusal(text: &str) -> heatbath::Error {
    text.parse::<Model>().err().unwrap()
}

fn sampling() -> mcmc::Job {
    let mut job = mcmc::Job::default();
    job.run = seeded(1);
    job.samples = Some(50_000);
    job
}

fn minimizing() -> minimize::Job {
    let mut job = minimize::Job::default();
    job.run = seeded(1);
    job
}

#[track_caller]
fn sample(text: &str, job: &mcmc::Job, engine: &Engine) -> mcmc::Report {
    job.run(&model(text), &Context::new(engine)).unwrap()
}

#[track_caller]
fn least(text: &str, engine: &Engine) -> minimize::Report {
    minimizing()
        .run(&model(text), &Context::new(engine))
        .unwrap()
}

/// What is known of a variable's distribution.
#[derive(Clone, Copy)]
struct Exact {
    mean: f64,
    variance: f64,
    /// At least the true kurtosis, which tells how well draws can give the variance.
    kurtosis: f64,
}

impl Exact {
    fn new(mean: f64, variance: f64) -> Self {
        Self {
            mean,
            variance,
            kurtosis: MODERATE_KURTOSIS,
        }
    }

    fn with_kurtosis(self, kurtosis: f64) -> Self {
        Self { kurtosis, ..self }
    }
}

/// Each chain's kept draws of one variable.
fn chains_of(report: &mcmc::Report, name: &str) -> Vec<Vec<f64>> {
    let states = report.states.as_ref().unwrap();
    let &[_, length, variables] = states.shape() else {
        panic!("the draws have three axes");
    };
    let variable = report.variables.get_index_of(name).unwrap();
    let chains = states.values().chunks(length * variables);
    chains
        .map(|chain| chain.chunks(variables).map(|row| row[variable]).collect())
        .collect()
}

/// Tests the mean against its own error, and the variance against the scatter of the kept chains' own.
#[track_caller]
fn assert_moments(report: &mcmc::Report, name: &str, exact: Exact) {
    assert!(report.warnings.is_empty(), "{:?}", report.warnings);
    let independent_draws = report.settings.samples.unwrap() as f64 / DRAWS_PER_INDEPENDENT;
    let max_error = |variance: f64| 2.0 * (variance / independent_draws).sqrt();
    assert_agrees(
        report.variables[name].estimate(),
        exact.mean,
        max_error(exact.variance),
        &format!("the mean of {name}"),
    );

    let mut chain_variances = Vec::new();
    for chain in chains_of(report, name) {
        let squares: f64 = chain.iter().map(|draw| (draw - exact.mean).powi(2)).sum();
        chain_variances.push(squares / chain.len() as f64);
    }
    assert_agrees(
        mean_of(&chain_variances),
        exact.variance,
        max_error((exact.kurtosis - 1.0) * exact.variance.powi(2)),
        &format!("the variance of {name}"),
    );
}
