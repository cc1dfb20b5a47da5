//! What a sampling job takes and gives.

use crate::{Device, Estimate, Rule, RunOptions, Scan, Stop, TemperingRates};
use serde::Serialize;
use std::path::PathBuf;

/// Whether, and over which temperatures, to temper.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ladder {
    /// Temper if plain chains do not mix, on a ladder found by trial.
    #[default]
    Auto,
    /// The rising temperatures above the wanted one. With none, chains are plain.
    Given(Vec<f64>),
}

/// What to draw, and which files to write.
#[derive(Clone, Debug)]
pub struct Job {
    /// Seed, time limit and a constant temperature, which is 1 by default. `chains` and
    /// `first_chain` count walkers, each of which has a chain on every rung.
    pub run: RunOptions,
    /// How many states to draw.
    pub samples: u64,
    /// Sweeps before the first sample's own; measured by default.
    pub burn_in: Option<u64>,
    /// Sweeps between a walker's samples; measured by default, or spread over `run.sweeps`.
    pub thin: Option<u64>,
    /// Parallel tempering.
    pub ladder: Ladder,
    /// Gibbs by default.
    pub rule: Rule,
    /// The order of updates.
    pub scan: Scan,
    /// Whether to estimate log Z.
    pub log_z: bool,
    /// Whether [`Report::states`] is wanted even without `output`.
    pub keep_states: bool,
    /// The samples, as .npy or .csv.
    pub output: Option<PathBuf>,
    /// A .csv of the running mean energy.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of the marginals.
    pub plot: Option<PathBuf>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            run: RunOptions::default(),
            samples: 1000,
            burn_in: None,
            thin: None,
            ladder: Ladder::Auto,
            rule: Rule::Gibbs,
            scan: Scan::Systematic,
            log_z: true,
            keep_states: false,
            output: None,
            trace: None,
            plot: None,
        }
    }
}

/// Every setting that bears on the samples. Run with no time limit, they give the same ones.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    pub seed: u64,
    pub chains: u32,
    pub first_chain: u32,
    pub maximize: bool,
    pub temperature: f64,
    pub samples: u64,
    pub burn_in: u64,
    pub thin: u64,
    pub ladder: Vec<f64>,
    pub rule: Rule,
    pub scan: Scan,
}

/// What was drawn.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What it ran on.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the result should know.
    pub warnings: Vec<String>,
    /// How to repeat it. `samples` is the number that was really drawn.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// The format and objective that were used.
    pub input: String,
    /// The bits in which the kernels summed local fields.
    pub bits: u32,
    /// The mean energy.
    pub energy: Estimate,
    /// The logarithm of the sum of exp(-E / T) over the feasible states.
    pub log_z: Option<Estimate>,
    /// How the ladder worked, if there was one.
    pub tempering: Option<TemperingRates>,
    /// The variables' ids.
    pub variables: Vec<i64>,
    /// Each variable's mean value, in that order.
    pub marginals: Vec<Estimate>,
    /// The samples, each in that order, if they were kept.
    #[serde(skip)]
    pub states: Vec<i8>,
}
