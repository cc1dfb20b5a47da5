//! What a scan takes and gives.

use crate::lattice::averages::observables::Observables;
use crate::lattice::model::disorder::Disorder;
use crate::lattice::model::size::Size;
use crate::lattice::model::{Boundary, Geometry, Model, Update};
use crate::lattice::state::start::Start;
use crate::{Device, Estimate, RunOptions, Stop};
use serde::Serialize;
use std::path::PathBuf;

/// What to scan, and which files to write.
#[derive(Clone, Debug)]
pub struct Job {
    /// Its size gives the dimensions, and its rule counts only if `chooses_rule` is false.
    pub model: Model,
    /// Whether to take cluster updates where they are faster than Gibbs's.
    pub chooses_rule: bool,
    /// By default sides of 16, 32 and 64, or smaller ones in three dimensions or with disorder.
    pub sizes: Vec<Size>,
    /// By default a window around where order is expected.
    pub temperatures: Vec<f64>,
    /// The standard error wanted of each average: absolute, or relative where the average exceeds 1.
    /// 0.01 by default; with a time limit and no precision, the scan uses its time.
    pub precision: Option<f64>,
    /// Seed, time limit, and chains at each point. `sweeps` gives every point that length.
    pub run: RunOptions,
    /// With `run.sweeps`; a fifth of them by default.
    pub burn_in: Option<u64>,
    /// Chosen for each point by default.
    pub measure_every: Option<u64>,
    /// Whether the temperatures of a size trade states. By default they do where bonds or fields compete.
    pub tempering: Option<bool>,
    /// Whether to add temperatures near the critical one.
    pub refines: bool,
    /// The first state.
    pub start: Start,
    /// Stop after so many turns of work, as an earlier report's [`Settings::turns`] gives them.
    pub turns: Option<u64>,
    /// The points, as .csv.
    pub output: Option<PathBuf>,
    /// Their figure, as .svg or .png.
    pub plot: Option<PathBuf>,
    /// Independent configurations with their temperatures, as .npz or .npy.
    pub dataset: Option<PathBuf>,
    /// Configurations at each temperature.
    pub samples: u64,
}

impl Job {
    /// Default settings, and no files.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            chooses_rule: true,
            sizes: Vec::new(),
            temperatures: Vec::new(),
            precision: None,
            run: RunOptions::default(),
            burn_in: None,
            measure_every: None,
            tempering: None,
            refines: true,
            start: Start::Auto,
            turns: None,
            output: None,
            plot: None,
            dataset: None,
            samples: 1000,
        }
    }
}

/// Every setting that bears on the result. Run with no time limit, on the same kind of device, they give the same bits.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    pub sizes: Vec<Size>,
    pub temperatures: Vec<f64>,
    pub geometry: Geometry,
    pub coupling: f64,
    pub field: f64,
    pub boundary: Boundary,
    /// Null where each point has its own.
    pub rule: Option<Update>,
    #[serde(flatten)]
    pub disorder: Disorder,
    pub start: Start,
    pub seed: u64,
    /// Null where each size has its own.
    pub chains: Option<u32>,
    pub first_chain: u32,
    pub sweeps: Option<u64>,
    pub burn_in: Option<u64>,
    pub measure_every: Option<u64>,
    pub tempering: bool,
    pub refine: bool,
    pub precision: f64,
    pub turns: u64,
}

/// One size at one temperature.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    /// The side along x.
    pub size: usize,
    /// All sides.
    pub shape: Size,
    /// The temperature.
    pub temperature: f64,
    /// Whether the scan added this temperature, to find the critical one.
    pub refined: bool,
    /// The rule that was used.
    pub rule: Update,
    /// Chains in all samples of any disorder.
    pub chains: u32,
    /// Each chain's length, burn-in included.
    pub sweeps: u64,
    /// Sweeps left out.
    pub burn_in: u64,
    /// With tempering, the chance of a swap with the next hotter point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub swap_rate: Option<f64>,
    /// The averages.
    #[serde(flatten)]
    pub observables: Observables,
}

/// Where the Binder cumulants of two sizes meet.
#[derive(Clone, Debug, Serialize)]
pub struct Crossing {
    /// The sides along x.
    pub sizes: [usize; 2],
    /// With its statistical error alone.
    pub temperature: Estimate,
}

/// What a scan found.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What it ran on.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// Extrapolated to infinite size. The error includes the drift with size.
    pub critical_temperature: Option<Estimate>,
    /// Of the largest sizes.
    pub crossings: Vec<Crossing>,
    /// By size and then by temperature.
    pub points: Vec<Point>,
}
