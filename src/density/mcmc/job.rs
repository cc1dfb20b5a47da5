//! What `mcmc` is asked, and what it answers.

use crate::{Device, Rule, RunOptions, Scan, Stop, TemperingRates};
use indexmap::IndexMap;
use serde::Serialize;
use std::path::PathBuf;

/// How to sample, and which files to write. Whatever is left out follows from the model and from how it mixes.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Seed, chains, sweeps and time limit. The chains of a job adapt together.
    pub run: RunOptions,
    /// Gibbs if the model has conditionals or blocks, and otherwise Metropolis.
    pub rule: Option<Rule>,
    /// The order of the moves in a sweep.
    pub scan: Scan,
    /// Sweeps in which the proposals adapt, left out of the results.
    pub burn_in: Option<u64>,
    /// Sweeps between draws.
    pub thin: Option<u64>,
    /// Draws to keep, of all chains together. Means use every draw.
    pub samples: Option<u64>,
    /// Whether to temper. By default, when plain chains do not mix.
    pub tempering: Option<bool>,
    /// The draws, as .csv or .npy.
    pub output: Option<PathBuf>,
    /// A .csv of each variable's mean over the chains, at each kept draw.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of histograms, traces and pairs.
    pub plot: Option<PathBuf>,
}

/// Every setting that bears on the result. On the CPU, they repeat it exactly.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    pub seed: u64,
    pub chains: u32,
    pub first_chain: u32,
    pub rule: Rule,
    pub scan: Scan,
    pub sweeps: u64,
    pub burn_in: u64,
    pub thin: u64,
    pub samples: u64,
    /// As it was given: left out, tempering begins in the course of the burn-in.
    pub tempering: Option<bool>,
}

/// One variable. All but `r_hat` is NaN (null in JSON) if the chains disagree or run off.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Of all draws.
    pub mean: f64,
    /// One standard error of the mean, if the run can support one.
    pub error: Option<f64>,
    /// The standard deviation.
    pub sd: f64,
    /// At 2.5, 25, 50, 75 and 97.5%.
    pub quantiles: [f64; 5],
    /// The number of independent draws that would give the same error.
    pub ess: f64,
    /// Rank-normalised and split.
    pub r_hat: f64,
    /// For a variable that is drawn from a conditional: points, each with the conditional's mean density there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub density: Vec<(f64, f64)>,
}

/// The draws that were kept.
#[derive(Clone, Debug, Default)]
pub struct Draws {
    /// Chains, draws of each, and variables.
    pub shape: [usize; 3],
    /// In C order.
    pub values: Vec<f64>,
    /// The sweep count at each draw.
    pub sweeps: Vec<u64>,
}

impl Draws {
    /// One variable's draws, chain after chain.
    pub fn of(&self, variable: usize) -> impl Iterator<Item = f64> + Clone {
        self.values
            .iter()
            .copied()
            .skip(variable)
            .step_by(self.shape[2])
    }
}

/// What was drawn.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What sampled. The proposals always adapt on the CPU.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// By name, in the model's order.
    pub variables: IndexMap<String, Summary>,
    /// How the ladder worked, if there was one.
    pub tempering: Option<TemperingRates>,
    /// The draws.
    #[serde(skip)]
    pub draws: Draws,
}
