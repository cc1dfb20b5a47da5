//! Judges whether the history of a quantity looks like equilibrium, and says why not.

use super::correlation::Autocorrelation;
use crate::remedy::Remedy;
use crate::warning::{Warning, WarningKind};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A history of fewer blocks is too short to be judged at all.
pub(super) const MIN_BLOCKS: usize = 32;
/// Independent samples needed in all. With 50, an error bar is itself good to about a fifth.
pub(crate) const MIN_EFFECTIVE: f64 = 50.0;
/// Independent samples needed in each chain, so that the default burn-in spans five correlation
/// times.
pub(crate) const MIN_EFFECTIVE_PER_CHAIN: f64 = 10.0;
/// Rare events make skewed averages, so at least this many blocks must differ from the one before.
const MIN_CHANGES: usize = 40;
/// The test for drift compares the first of this many equal parts of the run with the rest.
const DRIFT_PARTS: usize = 8;
/// Standard errors by which the start of the run may differ from the rest. Chance exceeds this in
/// about one run of a thousand, given the noise of the standard error itself.
const MAX_DRIFT: f64 = 4.5;

/// Why a series supports no error bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Diagnosis {
    TooShort,
    Drifting,
    ChainsDisagree,
    Frozen,
}

impl Diagnosis {
    /// A warning that goes on from `lead`, such as "no errors". Its remedies are options of jobs that sweep.
    pub fn warning(self, lead: &str) -> Warning {
        let remedies = match self {
            Self::TooShort => vec![Remedy::Raise("sweeps")],
            Self::Drifting => vec![Remedy::Raise("burn_in"), Remedy::Raise("sweeps")],
            Self::ChainsDisagree => vec![Remedy::Raise("sweeps"), Remedy::Change("start")],
            Self::Frozen => vec![Remedy::Raise("sweeps"), Remedy::Raise("chains")],
        };
        Warning {
            kind: WarningKind::NotEquilibrated,
            text: format!("{lead}: {self}"),
            remedies,
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::TooShort => "the run is too short for its autocorrelation time",
            Self::Drifting => "the averages still drift",
            Self::ChainsDisagree => "the chains disagree, so some are stuck",
            Self::Frozen => "the state hardly ever changed",
        })
    }
}

/// Finds what is wrong with a history, if anything is.
///
/// `sets` holds, for each independent set of chains, the deviation of each block from the mean of
/// all sets. There are at least [`MIN_BLOCKS`] blocks.
pub(super) fn diagnose(sets: &[Vec<f64>]) -> Option<Diagnosis> {
    let blocks = sets[0].len();
    if count_changes(sets) < MIN_CHANGES {
        let had_room_to_change = blocks >= 2 * MIN_CHANGES;
        return Some(if had_room_to_change {
            Diagnosis::Frozen
        } else {
            Diagnosis::TooShort
        });
    }

    let effective = effective_samples_per_set(sets);
    let is_long_enough =
        effective >= MIN_EFFECTIVE_PER_CHAIN && effective * sets.len() as f64 >= MIN_EFFECTIVE;
    if !is_long_enough {
        // If each set mixes well about its own mean, the correlation came from their disagreement.
        let centred: Vec<_> = sets.iter().map(|set| subtract(set, mean(set))).collect();
        let each_mixes = effective_samples_per_set(&centred) >= MIN_EFFECTIVE;
        return Some(if each_mixes {
            Diagnosis::ChainsDisagree
        } else {
            Diagnosis::TooShort
        });
    }

    drifts(sets).then_some(Diagnosis::Drifting)
}

/// Counts the blocks that differ from the one before, over all sets.
fn count_changes(sets: &[Vec<f64>]) -> usize {
    sets.iter()
        .flat_map(|set| set.windows(2))
        .filter(|pair| pair[0] != pair[1])
        .count()
}

fn effective_samples_per_set(sets: &[Vec<f64>]) -> f64 {
    sets[0].len() as f64 / Autocorrelation::of(sets).inefficiency
}

/// Geweke's test: compares the start of the run with the rest, in units of the rest's own noise.
fn drifts(sets: &[Vec<f64>]) -> bool {
    let set_count = sets.len() as f64;
    let blocks = sets[0].len();
    let early_blocks = blocks / DRIFT_PARTS;
    let late_blocks = blocks - early_blocks;

    let early_sum: f64 = sets.iter().map(|set| mean(&set[..early_blocks])).sum();
    let late_sum: f64 = sets.iter().map(|set| mean(&set[early_blocks..])).sum();
    let early_mean = early_sum / set_count;
    let late_mean = late_sum / set_count;

    let late_deviations: Vec<_> = sets
        .iter()
        .map(|set| subtract(&set[early_blocks..], late_mean))
        .collect();
    let long_run_variance = Autocorrelation::of(&late_deviations).long_run_variance;
    let weight = (1.0 / early_blocks as f64 + 1.0 / late_blocks as f64) / set_count;
    let standard_error = (long_run_variance * weight).sqrt();
    (early_mean - late_mean).abs() > MAX_DRIFT * standard_error
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn subtract(values: &[f64], amount: f64) -> Vec<f64> {
    values.iter().map(|value| value - amount).collect()
}
