//! Collects a run's measurements: sums over all draws, and an even selection of the draws themselves.

use super::draws::{Draws, DrawsView};
use super::fault::{Fault, FaultKind, withhold};
use super::moments::{DIAGNOSIS_LENGTH, Moments};
use super::part::{Evidence, MAX_PART_NUMBERS};
use super::statistics::Summary;
use crate::Result;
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

/// What the measurements come to.
pub(super) struct Analysis {
    /// The summary of each variable, without what its faults spoil.
    pub summaries: Vec<Summary>,
    pub worst_fault: Option<Fault>,
    /// The same summaries with nothing withheld.
    raw_summaries: Vec<Summary>,
    /// The draws that the chains were judged by, which may be more than the report is to have.
    diagnosed: Draws,
}

impl Analysis {
    /// What is needed to judge these chains anew among others.
    pub fn evidence(&self, model: &Model) -> Result<Evidence> {
        let mut draws = None;
        if self.diagnosed.values.len() <= MAX_PART_NUMBERS {
            draws = Some(self.diagnosed.clone().into_array()?);
        }
        let variables = model.variables.iter();
        Ok(Evidence {
            summaries: self.raw_summaries.clone(),
            are_integers: variables.map(|variable| variable.is_integer).collect(),
            fault: self.worst_fault,
            draws,
        })
    }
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

    /// Whether a collector from a checkpoint is consistent, and is what `fresh` would be after so many
    /// measurements.
    pub fn fits(&self, fresh: &Self, measurements: u64) -> bool {
        let variables = fresh.moments.len();
        let moments_fit =
            |moments: &Moments| moments.fits(self.chains) && moments.length() == measurements;
        self.chains == fresh.chains
            && self.wanted_length == fresh.wanted_length
            && self.moments.len() == variables
            && self.moments.iter().all(moments_fit)
            && self.keep_every > 0
            && self.kept_sweeps.len() as u64 == measurements.div_ceil(self.keep_every)
            && self.kept.len() == self.kept_sweeps.len() * variables * self.kept_chains()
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
            chains,
            variables,
            values,
            sweeps,
        }
    }

    /// Summarises the measurements, of which there must be at least one. `known_fault` is any that the
    /// chains' last state shows.
    pub fn analyse(
        &self,
        model: &Model,
        known_fault: Option<Fault>,
        measured: Measured,
    ) -> Analysis {
        let diagnosed = self.select(self.needed_measurements() as usize);
        let (raw_summaries, kinds): (Vec<Summary>, Vec<Option<FaultKind>>) =
            (0..self.moments.len())
                .into_par_iter()
                .map(|variable| self.summarise(model, variable, diagnosed.view(), measured))
                .unzip();
        let mut summaries = raw_summaries.clone();
        let worst_fault = withhold(&mut summaries, &kinds, known_fault);
        Analysis {
            summaries,
            worst_fault,
            raw_summaries,
            diagnosed,
        }
    }

    /// Gives up an analysis for its summaries and for the draws that the report is to have.
    pub fn reported(&self, analysis: Analysis) -> (Vec<Summary>, Draws) {
        let mut draws = analysis.diagnosed;
        if self.wanted_length < draws.sweeps.len() {
            draws = self.select(self.wanted_length);
        }
        (analysis.summaries, draws)
    }

    fn summarise(
        &self,
        model: &Model,
        variable: usize,
        draws: DrawsView,
        measured: Measured,
    ) -> (Summary, Option<FaultKind>) {
        let values: Vec<f64> = draws.of(variable).collect();
        let agreement = Agreement::of(&values, draws.length);

        let moments = &self.moments[variable];
        let is_integer = model.variables[variable].is_integer;
        let mut kind = moments.diagnose(is_integer, &agreement, draws.length);
        if measured == Measured::AtEarlyEnd && kind != Some(FaultKind::RunsOff) {
            kind = Some(FaultKind::EndedInBurnIn);
        }
        (moments.summary(self.chains, &agreement), kind)
    }
}
