//! A sampling job as parts with other chains, and one report from theirs.

use super::diagnosis::{LOG_Z_WARNING, log_z_warning};
use super::options::Job;
use super::results::Results;
use crate::error::require;
use crate::quadratic::Model;
use crate::quadratic::kernel::LANES;
use crate::run::{Findings, even_ranges, warnings_of};
use crate::stats::MIN_TERMS;
use crate::stats::WeightedEstimate;
use crate::{Array, Error, Estimate, Report, Result, Split, TemperingRates, Warning, WarningKind};
use std::ops::Range;

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &[
        "samples",
        "burn_in",
        "thin",
        "ladder",
        "no_log_z",
        "log_z_sweeps",
        "trial_sweeps",
        "trial_run",
    ];

    /// Shares out the chains, which must be given, and the samples with them.
    fn split(&self, _model: &Model, parts: usize) -> Result<Vec<Self>> {
        self.run.validate()?;
        self.validate()?;
        let Some(chains) = self.run.chains else {
            return Err(Error::missing("chains", "a job is split by its chains"));
        };
        let samples = self.samples();
        let samples_before =
            |chain: u32| (u128::from(samples) * u128::from(chain) / u128::from(chains)) as u64;
        let seed = self.run.seed_or_drawn();

        let mut jobs = Vec::new();
        for range in chain_ranges(chains, (parts as u64).min(samples) as usize) {
            let share = samples_before(range.end) - samples_before(range.start);
            jobs.push(Self {
                samples: Some(share.max(1)),
                // Parts with one seed would all find the same log Z.
                no_log_z: self.no_log_z || range.start > 0,
                run: self.run.for_part(seed, range),
                ..self.clone()
            });
        }
        Ok(jobs)
    }

    fn join(mut parts: Vec<Report<Job>>) -> Result<Findings<Self>> {
        let variables = parts[0].variables.len();
        require!(
            parts.iter().all(|part| part.marginals.len() == variables),
            "a part is damaged: it does not have a marginal for each variable"
        );
        let mut pool = Pool::new(&parts);
        let energy = pool.estimate(|part| part.energy);
        let marginals = (0..variables)
            .map(|variable| pool.estimate(|part| part.marginals[variable]))
            .collect();
        let tempering = pool.tempering_rates();
        let log_z = pooled_log_z(&parts);

        let mut warnings = warnings_of(&parts);
        warnings.retain(|warning| warning.text != LOG_Z_WARNING);
        warnings.extend(pool.warning());
        warnings.extend(log_z_warning(log_z));

        let settings = merged_settings(&parts);
        let states: Option<Vec<Array<i8>>> =
            parts.iter_mut().map(|part| part.states.take()).collect();
        let first = parts.swap_remove(0);
        Ok(Findings {
            device: first.device,
            stop: first.stop,
            warnings,
            settings,
            model_settings: first.model_settings,
            results: Results {
                energy,
                log_z,
                tempering,
                marginals,
                states: states.and_then(Array::stack),
                ..first.results
            },
        })
    }
}

/// Cuts the chains into whole packs. A last part that is too small to have errors joins the one
/// before.
fn chain_ranges(chains: u32, parts: usize) -> Vec<Range<u32>> {
    let mut ranges = even_ranges(chains, parts, LANES as u32);
    if let [.., before, last] = ranges.as_mut_slice()
        && last.len() < MIN_TERMS
    {
        before.end = last.end;
        ranges.pop();
    }
    ranges
}

/// The first part's settings, with the chains and samples of all.
fn merged_settings(parts: &[Report<Job>]) -> Job {
    let mut chains: u32 = 0;
    let mut samples: u64 = 0;
    for part in parts {
        chains = chains.saturating_add(part.settings.run.chains.unwrap_or(1));
        samples = samples.saturating_add(part.settings.samples());
    }
    let mut settings = parts[0].settings.clone();
    settings.run.chains = Some(chains);
    settings.samples = Some(samples);
    if let Some(part) = parts.iter().find(|part| part.log_z.is_some()) {
        settings.no_log_z = false;
        settings.log_z_sweeps = part.settings.log_z_sweeps;
    }
    settings
}

/// Averages over the parts, each of which counts by the states that it measured.
struct Pool<'a> {
    parts: Vec<WeightedPart<'a>>,
    /// The averages so far that have lost their errors because the parts disagree.
    disagreements: u64,
}

struct WeightedPart<'a> {
    report: &'a Report<Job>,
    weight: f64,
}

impl<'a> Pool<'a> {
    fn new(reports: &'a [Report<Job>]) -> Self {
        let mut parts = Vec::new();
        for report in reports {
            // Every measurement takes all chains, though the last may keep fewer as samples.
            let chains = f64::from(report.settings.run.chains.unwrap_or(1));
            let weight = (report.settings.samples() as f64 / chains).ceil() * chains;
            parts.push(WeightedPart { report, weight });
        }
        // A timed part of format 1 may have measured nothing, and its means are then NaN.
        if parts.iter().any(|part| part.weight > 0.0) {
            parts.retain(|part| part.weight > 0.0);
        }
        Self {
            parts,
            disagreements: 0,
        }
    }

    fn estimate(&mut self, quantity: impl Fn(&Report<Job>) -> Estimate) -> Estimate {
        let first = quantity(self.parts[0].report);
        let estimates = self.parts.iter().map(|part| quantity(part.report));
        // Rounding must not move a held variable off its value.
        if first.error == Some(0.0) && estimates.clone().all(|estimate| estimate == first) {
            return first;
        }
        let all_have_errors = estimates.clone().all(|estimate| estimate.error.is_some());
        let weights = self.parts.iter().map(|part| part.weight);
        let weighted: Vec<_> = estimates
            .zip(weights)
            .map(|(estimate, weight)| estimate.weighted(weight))
            .collect();
        let pooled = Estimate::pooled(&weighted);
        if all_have_errors && pooled.error.is_none() {
            self.disagreements += 1;
        }
        pooled
    }

    fn warning(&self) -> Option<Warning> {
        if self.disagreements == 0 {
            return None;
        }
        let text = format!(
            "the parts disagree on {} of the averages, which therefore have no errors; the samples may not follow the distribution",
            self.disagreements
        );
        Some(Warning::new(WarningKind::NotEquilibrated, text))
    }

    /// The mean rates of the parts that had the first part's ladder.
    fn tempering_rates(&self) -> Option<TemperingRates> {
        let first = self.parts[0].report;
        let mut mean = first.tempering.clone()?;
        let mut total_weight = self.parts[0].weight;
        for part in &self.parts[1..] {
            if let Some(rates) = &part.report.tempering
                && part.report.settings.ladder == first.settings.ladder
            {
                total_weight += part.weight;
                let share = part.weight / total_weight;
                for (mean_rate, rate) in mean.swap_rates.iter_mut().zip(&rates.swap_rates) {
                    *mean_rate += share * (rate - *mean_rate);
                }
                mean.round_trip_rate += share * (rates.round_trip_rate - mean.round_trip_rate);
            }
        }
        Some(mean)
    }
}

/// The mean of the independent estimates of log Z. Parts with one seed share the random numbers of
/// their paths, so only the first of them counts.
fn pooled_log_z(parts: &[Report<Job>]) -> Option<Estimate> {
    let mut independent: Vec<WeightedEstimate> = Vec::new();
    for same_seed in parts.chunk_by(|one, other| one.seed() == other.seed()) {
        let mut estimates = same_seed.iter().filter_map(|part| part.log_z);
        if let Some(estimate) = estimates.find(|estimate| !estimate.mean.is_nan()) {
            independent.push(estimate.weighted(1.0));
        }
    }
    if independent.len() < 2 {
        let only = independent.first().map(|only| only.estimate);
        return only.or_else(|| parts.iter().find_map(|part| part.log_z));
    }
    Some(Estimate::pooled(&independent))
}
