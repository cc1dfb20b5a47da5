//! A lattice job as parts with other chains, and the averages of all their chains together.

use crate::lattice::averages::{Averages, Summary};
use crate::lattice::job::advice::Run;
use crate::lattice::job::options::Job;
use crate::lattice::job::part::{self, Part};
use crate::lattice::job::results::Results;
use crate::lattice::model::Model;
use crate::lattice::state::measurement::lowest;
use crate::lattice::state::spins::Spins;
use crate::lattice::state::start::Start;
use crate::run::{Findings, even_ranges};
use crate::{Array, Error, Input, Remedy, Report, Result, Split, TemperingRates};
use std::ops::Range;

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &[];

    fn split(&self, model: &Model, parts: usize) -> Result<Vec<Self>> {
        self.validate(model)?;
        let Some(chains) = self.run.chains else {
            let reason = "a lattice job is split by its chains";
            return Err(Error::missing("chains", reason));
        };
        let reason = "parts must all make the same sweeps";
        if self.run.time_limit.is_some() {
            let error = Error::unusable("time_limit", reason);
            return Err(error.with_remedy(Remedy::Give("sweeps")));
        }
        if self.given_sweeps().is_none() {
            return Err(Error::missing("sweeps", reason));
        }

        // Some parts may pair up their chains where the whole does not, and would then measure less often.
        let averages = Averages::new(model, &self.run.chain_range(chains)?)?;
        let mut measure_every = self.measure_every;
        if !averages.needs_overlaps() && self.hotter_rungs().is_empty() {
            measure_every = measure_every.or(Some(1));
        }

        let seed = self.run.seed_or_drawn();
        let mut jobs = Vec::new();
        for range in chain_ranges(model, &averages, chains, parts) {
            jobs.push(Self {
                start: start_of_part(&self.start, model, chains, &range)?,
                run: self.run.for_part(seed, range),
                measure_every,
                ..self.clone()
            });
        }
        Ok(jobs)
    }

    fn join(mut parts: Vec<Report<Self>>) -> Result<Findings<Self>> {
        let model = parts[0].model_settings.clone();
        model.validate()?;
        let sums: Vec<Part> = parts
            .iter()
            .map(|report| sums_of(report, &model))
            .collect::<Result<_>>()?;
        let averages = part::join(&sums, &model)?;
        let temperature = sums[0].temperature();
        let Summary {
            observables,
            caveat,
        } = averages.summarise(&model, temperature);

        let mut settings = parts[0].settings.clone();
        let all_chains = parts.iter().map(chain_count).fold(0, u32::saturating_add);
        settings.run.chains = Some(all_chains);
        settings.start = start_of_whole(&parts, &model)?;
        let states: Option<Vec<_>> = parts.iter_mut().map(|part| part.states.take()).collect();
        let results = Results {
            sweeps_done: parts[0].sweeps_done,
            observables,
            correlations: None,
            domain_sizes: None,
            tempering: mean_tempering_rates(&parts),
            lowest: lowest(parts.iter().map(|part| part.lowest)),
            updates_per_ns: parts.iter().map(|part| part.updates_per_ns).sum(),
            state_hash: None,
            part: None,
            states: states.and_then(Array::stack),
        };
        let run = Run {
            settings: &settings,
            model: &model,
            averages: &averages,
            temperature,
            ran_out_of_time: false,
        };
        let warning = caveat.and_then(|caveat| run.warning(caveat));
        Ok(Findings {
            device: parts[0].device.clone(),
            stop: parts[0].stop,
            warnings: warning.into_iter().collect(),
            settings,
            model_settings: model,
            results,
        })
    }
}

/// Cuts the chains so that pairs of replicas stay together, and so do samples of the disorder.
fn chain_ranges(model: &Model, averages: &Averages, chains: u32, parts: usize) -> Vec<Range<u32>> {
    let (Averages::ManySamples(_), Some(replicas)) = (averages, model.disorder.replicas) else {
        // Under disorder, consecutive chains form the pairs whose overlap is measured.
        let unit = if model.disorder.is_present() { 2 } else { 1 };
        return even_ranges(chains, parts, unit);
    };
    // A part needs two samples, so an odd one at the end joins the part before it.
    let unit = 2 * replicas;
    let mut ranges = even_ranges(chains - chains % unit, parts, unit);
    if let Some(last) = ranges.last_mut() {
        last.end = chains;
    }
    ranges
}

/// The start of some of a job's chains. It differs from the job's if that has a lattice for each chain.
fn start_of_part(start: &Start, model: &Model, chains: u32, range: &Range<u32>) -> Result<Start> {
    match start.spins() {
        Some(spins) if chains > 1 && spins.lattices(model.size) == Some(chains as usize) => {
            let own = spins.slice(range.start as usize..range.end as usize)?;
            Ok(Start::Given(Input::new(own)))
        }
        _ => Ok(start.clone()),
    }
}

/// The starts of all parts in one array if each has a lattice for each chain, and otherwise the first part's.
fn start_of_whole(parts: &[Report<Job>], model: &Model) -> Result<Start> {
    let first = &parts[0].settings.start;
    let mut all_spins = Vec::new();
    for part in parts {
        match part.settings.start.spins() {
            Some(spins) if spins.lattices(model.size) == Some(chain_count(part) as usize) => {
                all_spins.push(spins);
            }
            _ => return Ok(first.clone()),
        }
    }
    // One lattice for one chain may also be a single start that all parts were given.
    let is_shared =
        chain_count(&parts[0]) == 1 && parts.iter().all(|part| part.settings.start == *first);
    if is_shared {
        return Ok(first.clone());
    }
    let stacked = Spins::stack(&all_spins, model.size)?;
    Ok(Start::Given(Input::new(stacked)))
}

fn chain_count(part: &Report<Job>) -> u32 {
    part.settings.run.chains.unwrap_or(1)
}

fn sums_of(report: &Report<Job>, model: &Model) -> Result<Part> {
    let Some(text) = &report.part else {
        let reason =
            "a part lacks its sums, which a run keeps if its first chain is given, even as 0";
        return Err(Error::missing("first_chain", reason));
    };
    let run = &report.settings.run;
    run.validate()?;
    Part::from_text(text, model, run.chain_range(chain_count(report))?)
}

/// The rates of all chains together, if the parts had a ladder.
fn mean_tempering_rates(parts: &[Report<Job>]) -> Option<TemperingRates> {
    let all_chains: f64 = parts.iter().map(|part| f64::from(chain_count(part))).sum();
    let mut whole = TemperingRates {
        swap_rates: vec![0.0; parts[0].tempering.as_ref()?.swap_rates.len()],
        round_trip_rate: 0.0,
    };
    for part in parts {
        let rates = part.tempering.as_ref()?;
        let weight = f64::from(chain_count(part)) / all_chains;
        for (mean, rate) in whole.swap_rates.iter_mut().zip(&rates.swap_rates) {
            *mean += weight * rate;
        }
        whole.round_trip_rate += weight * rates.round_trip_rate;
    }
    Some(whole)
}
