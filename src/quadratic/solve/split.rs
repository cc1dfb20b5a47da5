//! A search as parts with chains of their own, and the best of their results.

use super::options::Job;
use crate::quadratic::kernel::LANES;
use crate::quadratic::model::Model;
use crate::run::{Findings, even_ranges, warnings_of};
use crate::stats::index_of_best;
use crate::{Error, Report, Result, Split};
use std::ops::Range;

impl Split for Job {
    /// Every part plans its own rounds.
    const MAY_DIFFER: &'static [&'static str] = &["plan", "sweeps", "schedule"];

    fn split(&self, _model: &Model, parts: usize) -> Result<Vec<Self>> {
        self.run.validate()?;
        if self.plan.is_some() {
            let reason = "it repeats one whole search, which cannot be split";
            return Err(Error::unusable("plan", reason));
        }
        let Some(chains) = self.run.chains else {
            return Err(Error::missing("chains", "a search is split by its chains"));
        };
        let seed = self.run.seed_or_drawn();
        // A pack costs the same however few of its lanes are wanted.
        let ranges = even_ranges(chains, parts, LANES as u32);
        let part = |chains| Self {
            run: self.run.for_part(seed, chains),
            ..self.clone()
        };
        Ok(ranges.into_iter().map(part).collect())
    }

    /// Every round starts at the first chain, so the widest has them all.
    fn chains_of(part: &Report<Job>) -> Option<Range<u64>> {
        let rounds = part.settings.rounds().iter();
        let widest = rounds.map(|round| round.chains).max().unwrap_or(1);
        let first = u64::from(part.settings.run.first_chain);
        Some(first..first + u64::from(widest))
    }

    /// The whole has the best part's settings, which find its state again.
    fn join(mut parts: Vec<Report<Job>>) -> Result<Findings<Self>> {
        let warnings = warnings_of(&parts);
        let mut best = parts.swap_remove(index_of_best(&parts, beats));
        for part in &parts {
            best.chains_run = best.chains_run.saturating_add(part.chains_run);
            if part.value == best.value {
                best.hits = best.hits.saturating_add(part.hits);
            }
        }
        Ok(Findings {
            device: best.device,
            stop: best.stop,
            warnings,
            settings: best.settings,
            model_settings: best.model_settings,
            results: best.results,
        })
    }
}

fn beats(part: &Report<Job>, other: &Report<Job>) -> bool {
    if part.model_settings.maximize {
        part.value > other.value
    } else {
        part.value < other.value
    }
}
