//! Collects a run's measurements: sums over all draws, and an even selection of the draws themselves.

use super::fault::{Fault, FaultKind};
use super::job::{Draws, Summary};
use super::moments::{DIAGNOSIS_LENGTH, Moments};
use crate::density::model::Model;
use crate::formula::Grid;
use crate::stats::Agreement;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Draws are kept from at most this many chains, so that each has enough for R-hat.
const MAX_KEPT_CHAINS: usize = 256;
/// A thread is given about this many numbers to sum at the least.
const NUMBERS_PER_TASK: usize = 4096;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Collector {
    chains: usize,
    /// The sums of each variable.
    #[serde(rename = "sums")]
    moments: Vec<Moments>,
    /// The kept values, indexed by measurement, then variable, then chain.
    #[serde(with = "crate::bytes")]
    kept: Vec<f64>,
    /// The sweep count at each kept measurement.
    #[serde(rename = "sweeps")]
    kept_sweeps: Vec<u64>,
    /// One measurement in this many is kept. It doubles whenever twice as many are held as are needed.
    keep_every: u64,
    /// The number of draws that the report is to have of each kept chain.
    #[serde(rename = "wanted")]
    wanted_length: usize,
}

/// How the measurements came about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measured {
    AfterBurnIn,
    /// The run ended before its first draw, and the chains were measured where they stood.
    AtEarlyEnd,
}

/// What a run found.
pub(super) struct Results {
    pub draws: Draws,
    /// The summary of each variable.
    pub summaries: Vec<Summary>,
    /// The description of the worst fault.
    pub warning: Option<String>,
}

impl Collector {
    /// `samples` is the number of draws to keep of all chains together.
    pub fn new(variables: usize, chains: usize, samples: u64) -> Self {
        let kept_chains = chains.min(MAX_KEPT_CHAINS);
        Self {
            chains,
            moments: vec![Moments::new(chains); variables],
            kept: Vec::new(),
            kept_sweeps: Vec::new(),
            keep_every: 1,
            wanted_length: samples.div_ceil(kept_chains as u64) as usize,
        }
    }

    fn kept_chains(&self) -> usize {
        self.chains.min(MAX_KEPT_CHAINS)
    }

    /// The number of times that the chains have been measured.
    pub fn measurements(&self) -> u64 {
        self.moments[0].length()
    }

    /// The number of measurements that serves both the report and the diagnosis.
    pub fn needed_measurements(&self) -> u64 {
        self.wanted_length.max(DIAGNOSIS_LENGTH) as u64
    }

    /// Whether a collector from a checkpoint is consistent, and for this many variables.
    pub fn fits(&self, variables: usize) -> bool {
        self.chains * self.wanted_length > 0
            && self.moments.len() == variables
            && self.kept.len() == self.kept_sweeps.len() * variables * self.kept_chains()
            && self.moments.iter().all(|moments| moments.fits(self.chains))
    }

    /// Adds the measurements that were made at these sweep counts. For each of them in order, `records`
    /// has a column for each variable.
    pub fn add(&mut self, records: &Grid, sweeps: &[u64]) {
        let earlier = self.measurements();
        self.add_to_moments(records, sweeps.len());
        for (index, &sweep) in sweeps.iter().enumerate() {
            if (earlier + index as u64).is_multiple_of(self.keep_every) {
                self.keep(records, index, sweep);
            }
        }
    }

    fn add_to_moments(&mut self, records: &Grid, measurements: usize) {
        let variables = self.moments.len();
        let chains = self.chains;
        let variables_per_task = 1 + NUMBERS_PER_TASK / (1 + chains * measurements);
        self.moments
            .par_iter_mut()
            .enumerate()
            .with_min_len(variables_per_task)
            .for_each(|(variable, moments)| {
                let columns = (0..measurements).map(|index| index * variables + variable);
                moments.add(records, columns, chains);
            });
    }

    /// Keeps the measurement that has this index in `records`.
    fn keep(&mut self, records: &Grid, index: usize, sweep: u64) {
        if self.kept_sweeps.len() == 2 * self.needed_measurements() as usize {
            self.drop_every_other();
        }
        let variables = self.moments.len();
        let kept_chains = self.kept_chains();
        for variable in 0..variables {
            let values = records.column(index * variables + variable);
            self.kept.extend(values.take(kept_chains));
        }
        self.kept_sweeps.push(sweep);
    }

    fn drop_every_other(&mut self) {
        let measurement_len = self.moments.len() * self.kept_chains();
        let remaining: Vec<&[f64]> = self.kept.chunks(measurement_len).step_by(2).collect();
        self.kept = remaining.concat();
        self.kept_sweeps = self.kept_sweeps.iter().copied().step_by(2).collect();
        self.keep_every *= 2;
    }

    /// Selects at most `max_length` evenly spread draws of each kept chain.
    fn select(&self, max_length: usize) -> Draws {
        let chains = self.kept_chains();
        let variables = self.moments.len();
        let available = self.kept_sweeps.len();
        let length = max_length.min(available);
        let selected: Vec<usize> = (0..length).map(|draw| draw * available / length).collect();

        let mut values = Vec::with_capacity(chains * length * variables);
        for chain in 0..chains {
            for &measurement in &selected {
                let first = measurement * variables;
                let columns = first..first + variables;
                values.extend(columns.map(|column| self.kept[column * chains + chain]));
            }
        }
        let sweeps = selected
            .iter()
            .map(|&measurement| self.kept_sweeps[measurement])
            .collect();
        Draws {
            shape: [chains, length, variables],
            values,
            sweeps,
        }
    }

    /// Summarises the measurements, of which there must be at least one. `known_fault` is any that the
    /// chains' last state shows.
    pub fn finish(&self, model: &Model, known_fault: Option<Fault>, measured: Measured) -> Results {
        let mut draws = self.select(self.needed_measurements() as usize);
        let (mut summaries, faults): (Vec<Summary>, Vec<Option<Fault>>) = (0..self.moments.len())
            .into_par_iter()
            .map(|variable| self.summarise(model, variable, &draws, measured))
            .unzip();

        let worst_fault = faults.into_iter().flatten().chain(known_fault).min();
        if worst_fault.is_some_and(Fault::withholds_estimates) {
            for summary in &mut summaries {
                withhold_estimates(summary);
            }
        }

        let [_, diagnosed_length, _] = draws.shape;
        if self.wanted_length < diagnosed_length {
            draws = self.select(self.wanted_length);
        }
        Results {
            draws,
            summaries,
            warning: worst_fault.map(|fault| fault.warning(model)),
        }
    }

    fn summarise(
        &self,
        model: &Model,
        variable: usize,
        draws: &Draws,
        measured: Measured,
    ) -> (Summary, Option<Fault>) {
        let [_, length, _] = draws.shape;
        let values: Vec<f64> = draws.of(variable).collect();
        let agreement = Agreement::of(&values, length);

        let moments = &self.moments[variable];
        let mut kind = moments.diagnose(&model.variables[variable], &agreement, length);
        if kind.is_none() && measured == Measured::AtEarlyEnd {
            kind = Some(FaultKind::Unsettled);
        }
        let summary = moments.summary(self.chains, &agreement, kind);
        (summary, kind.map(|kind| Fault { kind, variable }))
    }
}

/// Blanks everything but R-hat.
fn withhold_estimates(summary: &mut Summary) {
    summary.mean = f64::NAN;
    summary.error = None;
    summary.sd = f64::NAN;
    summary.ess = f64::NAN;
    summary.quantiles.fill(f64::NAN);
}
