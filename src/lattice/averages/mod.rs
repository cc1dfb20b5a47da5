//! The averages that suit a model, and whether they can be trusted.
//!
//! Chains that share one sample of any disorder are averaged over time by `thermal`. Replicas are
//! compared two by two in `pairs`, which also averages over many samples of disorder.

pub(crate) mod caveat;
pub(crate) mod correlation;
pub(crate) mod observables;
pub(crate) mod pairs;
pub(crate) mod thermal;

use crate::lattice::averages::caveat::Caveat;
use crate::lattice::averages::observables::Observables;
use crate::lattice::averages::pairs::Pairs;
use crate::lattice::averages::thermal::Thermal;
use crate::lattice::model::Model;
use crate::lattice::state::measurement::Measurement;
use crate::stats::ErrorBars;
use crate::{Error, Remedy, Result, memory};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The running sums of the measurements at one temperature.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Averages {
    /// All chains have the same couplings and fields.
    OneSample {
        thermal: Thermal,
        /// The overlaps, if there is disorder and the chains pair up.
        pairs: Option<Pairs>,
        #[serde(rename = "is_alone")]
        is_single_chain: bool,
    },
    /// The chains are replicas of several samples of the disorder.
    ManySamples(Pairs),
}

/// The temperature at which measurements were taken.
#[derive(Clone, Copy)]
pub(crate) struct Temperature {
    /// The temperature of the last sweep.
    pub last: f64,
    pub is_constant: bool,
}

/// What a run's measurements come to. Checkpoints hold it as a pair.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "SavedSummary", into = "SavedSummary")]
pub(crate) struct Summary {
    pub observables: Observables,
    /// Why the observables have no errors, if they have none.
    pub caveat: Option<Caveat>,
}

type SavedSummary = (Observables, Option<Caveat>);

impl From<SavedSummary> for Summary {
    fn from((observables, caveat): SavedSummary) -> Self {
        Self {
            observables,
            caveat,
        }
    }
}

impl From<Summary> for SavedSummary {
    fn from(summary: Summary) -> Self {
        (summary.observables, summary.caveat)
    }
}

impl Averages {
    /// Empty sums of the kind that suits these chains.
    pub fn new(model: &Model, chains: &Range<u32>) -> Result<Self> {
        let samples = model.disorder.samples_of(chains).len();
        if let Some(replicas) = model.disorder.replicas
            && samples > 1
        {
            if replicas % 2 == 1 || !are_whole_groups(chains, replicas) {
                let reason =
                    "averages over disorder need an even number, and whole samples of that many";
                return Err(Error::unusable("replicas", reason)
                    .with_remedy(Remedy::Change("chains"))
                    .with_remedy(Remedy::Change("first_chain")));
            }
            let bytes = Pairs::most_bytes_of_many_samples(samples);
            memory::ensure_fits(bytes, "averaging over the disorder")?;
            let pairs = Pairs::of_many_samples(model, chains.len(), samples);
            return Ok(Self::ManySamples(pairs));
        }

        let has_overlaps = model.disorder.is_present() && are_whole_groups(chains, 2);
        Ok(Self::OneSample {
            thermal: Thermal::new(chains.len()),
            pairs: has_overlaps.then(|| Pairs::of_one_sample(model, chains.len())),
            is_single_chain: chains.len() == 1,
        })
    }

    /// The most memory that the sums of these chains take, with at most so many measurements.
    pub fn most_bytes(model: &Model, chains: &Range<u32>, measurements: Option<u64>) -> u128 {
        let samples = model.disorder.samples_of(chains).len();
        if samples > 1 {
            return Pairs::most_bytes_of_many_samples(samples);
        }
        let mut bytes = Thermal::most_bytes(chains.len(), measurements);
        if model.disorder.is_present() {
            bytes += Pairs::most_bytes_of_one_sample(chains.len(), measurements);
        }
        bytes
    }

    /// The memory that the sums take now.
    pub fn bytes(&self) -> u128 {
        self.thermal().map_or(0, Thermal::bytes) + self.pairs().map_or(0, Pairs::bytes)
    }

    fn thermal(&self) -> Option<&Thermal> {
        match self {
            Self::OneSample { thermal, .. } => Some(thermal),
            Self::ManySamples(_) => None,
        }
    }

    fn pairs(&self) -> Option<&Pairs> {
        match self {
            Self::OneSample { pairs, .. } => pairs.as_ref(),
            Self::ManySamples(pairs) => Some(pairs),
        }
    }

    pub fn needs_overlaps(&self) -> bool {
        self.pairs().is_some()
    }

    /// How many measurements of a chain were seen to be worth one independent one. Averages over
    /// many samples of disorder keep no history that would tell, and give 1.
    pub fn inefficiency(&self) -> f64 {
        self.thermal().map_or(1.0, Thermal::inefficiency)
    }

    /// Whether nothing has been averaged yet.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::OneSample { thermal, .. } => thermal.is_empty(),
            Self::ManySamples(pairs) => pairs.is_empty(),
        }
    }

    /// Whether saved averages are of the same kind as these, and for as many chains.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        are_alike(self.thermal(), other.thermal(), Thermal::has_shape_of)
            && are_alike(self.pairs(), other.pairs(), Pairs::has_shape_of)
    }

    /// The sums that one run of these chains and the `later` ones would have had. The two runs must
    /// be of one kind, and have been measured equally often.
    pub fn joined(&self, later: &Self) -> Option<Self> {
        let pairs = match (self.pairs(), later.pairs()) {
            (Some(pairs), Some(later_pairs)) => pairs.joined(later_pairs),
            _ => None,
        };
        match (self.thermal(), later.thermal()) {
            (Some(thermal), Some(later_thermal)) => Some(Self::OneSample {
                thermal: thermal.joined(later_thermal)?,
                pairs,
                is_single_chain: false,
            }),
            (None, None) => pairs.map(Self::ManySamples),
            _ => None,
        }
    }

    /// Adds a measurement of every chain. If overlaps are needed, `differing_sites` has the number
    /// of sites at which each pair of chains differs.
    pub fn push(&mut self, model: &Model, chains: &[Measurement], differing_sites: &[u64]) {
        match self {
            Self::OneSample { thermal, pairs, .. } => {
                thermal.push(model, chains);
                if let Some(pairs) = pairs {
                    pairs.push(model, chains, differing_sites);
                }
            }
            Self::ManySamples(pairs) => pairs.push(model, chains, differing_sites),
        }
    }

    /// The averages so far, with errors if they pass for equilibrium values.
    pub fn summarise(&self, model: &Model, temperature: Temperature) -> Summary {
        let caveat = self.caveat(model, temperature);
        let error_bars = ErrorBars::unless(caveat);
        let observables = match self {
            Self::OneSample { thermal, pairs, .. } => {
                let mut observables = thermal.observables(model, temperature.last, error_bars);
                if let Some(pairs) = pairs {
                    observables.overlap = Some(pairs.one_sample_overlap(model, error_bars));
                }
                observables
            }
            Self::ManySamples(pairs) => {
                pairs.disorder_averages(model, temperature.last, error_bars)
            }
        };
        Summary {
            observables,
            caveat,
        }
    }

    fn caveat(&self, model: &Model, temperature: Temperature) -> Option<Caveat> {
        if !temperature.is_constant {
            return Some(Caveat::ChangingTemperature);
        }
        if temperature.last == 0.0 {
            return Some(Caveat::ZeroTemperature);
        }
        match self {
            Self::OneSample {
                thermal,
                pairs,
                is_single_chain,
            } => {
                if *is_single_chain && model.disorder.is_rugged() {
                    return Some(Caveat::OneChain);
                }
                thermal
                    .caveat(model, temperature.last)
                    .or_else(|| pairs.as_ref().and_then(Pairs::one_sample_caveat))
            }
            Self::ManySamples(pairs) => pairs.disorder_caveat(),
        }
    }
}

/// Whether the chains consist of whole groups of this size, counted from chain 0.
fn are_whole_groups(chains: &Range<u32>, group_size: u32) -> bool {
    chains.start.is_multiple_of(group_size) && chains.end.is_multiple_of(group_size)
}

/// Whether two optional parts are both absent, or both present and alike.
fn are_alike<T>(first: Option<&T>, second: Option<&T>, has_shape_of: fn(&T, &T) -> bool) -> bool {
    match (first, second) {
        (Some(first), Some(second)) => has_shape_of(first, second),
        (None, None) => true,
        _ => false,
    }
}
