//! A search as parts with other chains, of which the shortest tour wins.

use super::instance::Instance;
use super::options::Job;
use super::step::Step;
use crate::run::{Findings, even_ranges, warnings_of};
use crate::stats::index_of_best;
use crate::{Error, Report, Result, Split};
use std::ops::Range;

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &["plan", "sweeps", "schedule"];

    fn split(&self, _instance: &Instance, parts: usize) -> Result<Vec<Self>> {
        self.run.validate()?;
        let chains = match &self.plan {
            Some(_) => unmerged_chains(self).ok_or_else(|| {
                let reason = "it can be split only if it is one round that merges nothing";
                Error::unusable("plan", reason)
            })?,
            None => self
                .run
                .chains
                .ok_or_else(|| Error::missing("chains", "a search is split by its chains"))?,
        };
        self.run.chain_range(chains)?;
        let seed = self.run.seed_or_drawn();
        let ranges = even_ranges(chains, parts, 1).into_iter();
        Ok(ranges.map(|range| with_chains(self, seed, range)).collect())
    }

    fn chains_of(part: &Report<Self>) -> Option<Range<u64>> {
        let settings = &part.settings;
        let of_rounds = settings.steps().iter().filter_map(Step::independent_chains);
        let chains = of_rounds.chain(settings.run.chains).max().unwrap_or(1);
        let first = u64::from(settings.run.first_chain);
        Some(first..first + u64::from(chains))
    }

    fn join(mut parts: Vec<Report<Self>>) -> Result<Findings<Self>> {
        let warnings = warnings_of(&parts);
        let whole_settings = as_one_round(&parts);
        let shortest = index_of_best(&parts, |part, other| part.length < other.length);
        let best = parts.swap_remove(shortest);
        Ok(Findings {
            device: best.device,
            stop: best.stop,
            warnings,
            // Otherwise no one job does what the parts did, but the best part's finds the tour.
            settings: whole_settings.unwrap_or(best.settings),
            model_settings: (),
            results: best.results,
        })
    }
}

/// The number of chains, if the job's plan is one round that merges nothing.
fn unmerged_chains(job: &Job) -> Option<u32> {
    match *job.steps() {
        [Step::Round { chains, merged, .. }] if merged < 2 => Some(chains),
        _ => None,
    }
}

/// The job on other chains, which are counted from its first.
fn with_chains(job: &Job, seed: u64, range: Range<u32>) -> Job {
    let mut changed = Job {
        run: job.run.for_part(seed, range.clone()),
        ..job.clone()
    };
    if let Some([Step::Round { chains, .. }]) = changed.plan.as_deref_mut() {
        *chains = range.end - range.start;
    }
    changed
}

/// The settings of the one round that the parts add up to, if they annealed consecutive chains
/// alike and merged nothing.
fn as_one_round(parts: &[Report<Job>]) -> Option<Job> {
    let first = &parts.first()?.settings;
    let annealing = first.steps().first()?.annealing();
    let mut chains = 0u32;
    for part in parts {
        let settings = &part.settings;
        let own_chains = unmerged_chains(settings)?;
        let follows_on = settings.run.seed == first.run.seed
            && settings.run.first_chain == first.run.first_chain.checked_add(chains)?;
        let is_alike =
            settings.steps()[0].annealing() == annealing && settings.start == first.start;
        // Each part stops at a target by itself.
        if !follows_on || !is_alike || settings.target.is_some() {
            return None;
        }
        chains = chains.checked_add(own_chains)?;
    }
    Some(with_chains(first, first.run.seed?, 0..chains))
}
