//! What `learn` is asked, and what it answers.

use crate::game::{Interdependence, PayoffMap};
use crate::{Device, Estimate, RunOptions, Schedule, Stop};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// How to learn, and which files to write.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// `sweeps` are the steps that are simulated, and a schedule's temperatures are epsilons, one for each stretch.
    pub run: RunOptions,
    /// Each has runs of its own. With none, and no schedule, epsilon is 0.01.
    pub epsilons: Vec<f64>,
    /// A content agent experiments with the chance epsilon^c. By default, the number of agents plus 1.
    pub c: Option<f64>,
    /// Steps left out of the shares.
    pub burn_in: Option<u64>,
    /// The steps of a stretch, which gives one sample of each run.
    pub measure_every: Option<u32>,
    /// A .csv of the profiles.
    pub output: Option<PathBuf>,
    /// A .csv of the welfare over time.
    pub trace: Option<PathBuf>,
    /// An .svg or .png of the welfare.
    pub plot: Option<PathBuf>,
}

/// Every setting that bears on the result. Where several epsilons had different lengths, their outcomes have those.
#[derive(Clone, Debug, Serialize)]
#[expect(
    missing_docs,
    reason = "each is the resolved value of the option of the same name"
)]
pub struct Settings {
    pub seed: u64,
    pub chains: u32,
    pub first_chain: u32,
    pub epsilon: Option<Vec<f64>>,
    pub schedule: Option<Schedule>,
    pub c: f64,
    pub steps: Option<u64>,
    pub burn_in: Option<u64>,
    pub measure_every: u32,
}

/// One action of each agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// Numbered from 0.
    pub actions: Vec<u8>,
    /// The sum of the payoffs, in the file's units.
    pub welfare: f64,
    /// The fraction of the time that it is played.
    pub share: Estimate,
}

/// A profile of the greatest welfare that any run came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Best {
    /// Numbered from 0.
    pub actions: Vec<u8>,
    /// In the file's units.
    pub welfare: f64,
    /// The runs that came to one as good.
    pub reached_by: u32,
    /// The steps that this takes, those jumped over included: all runs' wait, over the number that arrived.
    pub time: Estimate,
}

/// What the runs at one epsilon did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// Under a schedule, the last.
    pub epsilon: f64,
    /// Simulated in each run, burn-in included.
    pub steps: u64,
    /// Left out of the averages.
    pub burn_in: u64,
    /// The mean over time.
    pub welfare: Estimate,
    /// The fraction of the time that all are content.
    pub content: Estimate,
    /// Of all profiles played.
    pub best: Option<Best>,
    /// Of those with which all were content.
    pub best_settled: Option<Best>,
    /// Up to 1,024, those of greatest share first.
    pub profiles: Vec<Profile>,
    /// Why there are no errors, if there are none.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub doubt: Option<String>,
}

/// What was learnt.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What ran.
    #[serde(flatten)]
    pub device: Device,
    /// What the reader of the numbers should know.
    pub warnings: Vec<String>,
    /// How to repeat it.
    pub settings: Settings,
    /// Why it ended.
    pub stop: Stop,
    /// How the agents saw the payoffs.
    pub payoff_map: PayoffMap,
    /// The condition of the guarantee.
    pub interdependence: Interdependence,
    /// Those jumped over do not count.
    pub agent_steps_per_second: f64,
    /// At the last epsilon.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// At each before it.
    pub earlier: Vec<Outcome>,
}
