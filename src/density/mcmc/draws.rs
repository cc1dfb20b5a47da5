//! Sums over all draws, and an even selection of the draws themselves.

use super::fault::Fault;
use super::{Draws, Summary};
use crate::density::model::{Model, Variable};
use crate::formula::Grid;
use crate::stats::{Agreement, Diagnosis, Series, quantile};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Draws are kept from at most this many chains, so that each has enough for R-hat.
const KEPT_CHAINS: usize = 256;
/// Each chain keeps at least this many for the diagnosis, however few are asked for.
const LEAST_LENGTH: usize = 200;
const DISAGREEING: f64 = 1.05;
/// Draws beyond this may have run off.
const ASTRONOMICAL: f64 = 1e30;

#[derive(Clone, Serialize, Deserialize)]
struct Sums {
    /// Taken off every draw, so that a large mean costs no digits.
    centre: f64,
    series: Series<1>,
    squares: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Collector {
    chains: usize,
    sums: Vec<Sums>,
    /// By draw, variable and chain. When there are twice as many as are needed, every other is dropped.
    #[serde(with = "crate::bytes")]
    kept: Vec<f64>,
    sweeps: Vec<u64>,
    keep_every: u64,
    /// Of each kept chain.
    wanted: usize,
}

impl Collector {
    pub fn new(variables: usize, chains: usize, samples: u64) -> Self {
        let wanted = samples.div_ceil(chains.min(KEPT_CHAINS) as u64) as usize;
        let sums = vec![
            Sums {
                centre: 0.0,
                series: Series::new(chains),
                squares: 0.0
            };
            variables
        ];
        Self {
            chains,
            sums,
            kept: Vec::new(),
            sweeps: Vec::new(),
            keep_every: 1,
            wanted,
        }
    }

    fn kept_chains(&self) -> usize {
        self.chains.min(KEPT_CHAINS)
    }

    /// Of each chain.
    pub fn looks(&self) -> u64 {
        self.sums[0].series.samples()
    }

    pub fn enough_looks(&self) -> u64 {
        self.wanted.max(LEAST_LENGTH) as u64
    }

    pub fn fits(&self, variables: usize) -> bool {
        let is_alike = |sums: &Sums| sums.series.is_like(&Series::new(self.chains));
        self.chains * self.wanted > 0
            && self.sums.len() == variables
            && self.kept.len() == self.sweeps.len() * variables * self.kept_chains()
            && self.sums.iter().all(is_alike)
    }

    /// `records` holds every variable at each of these sweep counts.
    pub fn take(&mut self, records: &Grid, sweeps: &[u64]) {
        let (variables, chains, kept_chains, first) = (
            self.sums.len(),
            self.chains,
            self.kept_chains(),
            self.looks(),
        );
        self.sums
            .par_iter_mut()
            .enumerate()
            .with_min_len(1 + 4096 / (1 + chains * sweeps.len()))
            .for_each(|(variable, sums)| {
                let mut offsets = Vec::with_capacity(chains);
                for look in 0..sweeps.len() {
                    let column = look * variables + variable;
                    sums.centre = if first == 0 && look == 0 {
                        records[(0, column)]
                    } else {
                        sums.centre
                    };
                    offsets.clear();
                    records
                        .blocks(column)
                        .take(chains.div_ceil(crate::formula::LANES))
                        .for_each(|block| {
                            offsets.extend(block.iter().map(|value| value - sums.centre))
                        });
                    let offsets = nalgebra::DVectorView::from(&offsets[..chains]);
                    sums.squares += offsets.dot(&offsets);
                    sums.series
                        .push(offsets.as_slice().iter().map(|&offset| [offset]));
                }
            });
        for (look, &sweep) in sweeps.iter().enumerate() {
            if !(first + look as u64).is_multiple_of(self.keep_every) {
                continue;
            }
            if self.sweeps.len() == 2 * self.enough_looks() as usize {
                self.kept = self
                    .kept
                    .chunks(variables * kept_chains)
                    .step_by(2)
                    .collect::<Vec<_>>()
                    .concat();
                self.sweeps = self.sweeps.iter().copied().step_by(2).collect();
                self.keep_every *= 2;
            }
            (0..variables).for_each(|variable| {
                self.kept.extend(
                    records
                        .column(look * variables + variable)
                        .take(kept_chains),
                )
            });
            self.sweeps.push(sweep);
        }
    }

    /// At most so many of each chain, evenly spread.
    fn select(&self, most: usize) -> Draws {
        let shape @ [chains, length, variables] = [
            self.kept_chains(),
            most.min(self.sweeps.len()),
            self.sums.len(),
        ];
        let places: Vec<usize> = (0..length)
            .map(|draw| draw * self.sweeps.len() / length)
            .collect();
        let mut values = Vec::with_capacity(shape.iter().product());
        for (chain, place) in
            (0..chains).flat_map(|chain| places.iter().map(move |place| (chain, place)))
        {
            values.extend(
                (0..variables)
                    .map(|variable| self.kept[(place * variables + variable) * chains + chain]),
            );
        }
        Draws {
            shape,
            values,
            sweeps: places.iter().map(|&place| self.sweeps[place]).collect(),
        }
    }

    /// There must have been a look. Returns the draws, each variable's summary, and any warning.
    pub fn finish(
        &self,
        model: &Model,
        known: Option<(Fault, usize)>,
        is_burnt_in: bool,
    ) -> (Draws, Vec<Summary>, Option<String>) {
        let draws = self.select(self.enough_looks() as usize);
        let summarise = |(index, variable): (usize, &Variable)| {
            self.summarise(index, &draws, is_burnt_in, variable.is_integer)
        };
        let found: Vec<_> = model
            .variables
            .par_iter()
            .enumerate()
            .map(summarise)
            .collect();
        let worst = found
            .iter()
            .zip(0..)
            .filter_map(|(found, variable)| Some((found.1?, variable)))
            .chain(known)
            .min();
        let warning = worst.map(|(fault, variable)| fault.warning(&model.variables[variable].name));
        let mut summaries: Vec<Summary> = found.into_iter().map(|found| found.0).collect();
        if worst.is_some_and(|worst| worst.0 < Fault::Unsettled) {
            for summary in &mut summaries {
                (
                    summary.mean,
                    summary.error,
                    summary.sd,
                    summary.ess,
                    summary.quantiles,
                ) = (f64::NAN, None, f64::NAN, f64::NAN, [f64::NAN; 5]);
            }
        }
        (
            if self.wanted < draws.shape[1] {
                self.select(self.wanted)
            } else {
                draws
            },
            summaries,
            warning,
        )
    }

    fn summarise(
        &self,
        variable: usize,
        draws: &Draws,
        is_burnt_in: bool,
        is_integer: bool,
    ) -> (Summary, Option<Fault>) {
        let (
            Sums {
                centre,
                series,
                squares,
            },
            length,
        ) = (&self.sums[variable], draws.shape[1]);
        let Agreement {
            r_hat,
            has_stuck_chain,
            sorted,
        } = Agreement::of(&Vec::from_iter(draws.of(variable)), length);
        let is_wild = |value: &&f64| value.abs() > ASTRONOMICAL;
        let [low, high] = [0.25, 0.75].map(|share| quantile(&sorted, share).abs());
        // A variable may simply be huge. One that runs off spans many decades too.
        let runs_off = sorted.iter().filter(is_wild).count() > sorted.len() / 4
            && !(1e-12..1e12).contains(&(low / high));
        let doubt = series
            .doubt(0)
            .filter(|&doubt| doubt != Diagnosis::Frozen || !r_hat.is_nan());
        let fault = match doubt {
            _ if runs_off || !squares.is_finite() => Some(Fault::RunsOff),
            _ if r_hat > DISAGREEING && length < LEAST_LENGTH / 2 => Some(Fault::Short),
            _ if r_hat > DISAGREEING
                || has_stuck_chain
                || (r_hat.is_nan() && length >= 4 && !is_integer) =>
            {
                Some(Fault::Disagrees)
            }
            Some(Diagnosis::ChainsDisagree) => Some(Fault::Disagrees),
            _ => (doubt.is_some() || !is_burnt_in).then_some(Fault::Unsettled),
        };
        let estimate = series.estimate(&series.plain(0), fault.is_none());
        let variance =
            (squares / (self.looks() as f64 * self.chains as f64) - estimate.mean.powi(2)).max(0.0);
        let summary = Summary {
            mean: centre + estimate.mean,
            error: estimate.error.map(f64::abs),
            sd: variance.sqrt(),
            quantiles: [0.025, 0.25, 0.5, 0.75, 0.975].map(|share| quantile(&sorted, share)),
            ess: estimate
                .error
                .map_or(f64::NAN, |error| variance / (error * error)),
            r_hat,
            density: Vec::new(),
        };
        (summary, fault)
    }
}
