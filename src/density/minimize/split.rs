//! `minimize` as parts with other chains, of which the least cost wins.

use super::annealer::SAME_COST;
use super::options::Job;
use super::results::LONE_HIT;
use crate::density::model::Model;
use crate::density::options::{split_chains, total_chains};
use crate::run::{Findings, warnings_of};
use crate::stats::index_of_best;
use crate::{Report, Result, Split};

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &["sweeps", "schedule", "polish_sweeps"];

    fn split(&self, model: &Model, parts: usize) -> Result<Vec<Self>> {
        self.validate(model)?;
        let runs = split_chains(&self.run, parts)?.into_iter();
        Ok(runs
            .map(|run| Self {
                run,
                ..self.clone()
            })
            .collect())
    }

    /// The best part's point, with the rounds and hits of all. A tie goes to the first.
    fn join(parts: Vec<Report<Self>>) -> Result<Findings<Self>> {
        let least = index_of_best(&parts, |part, other| part.value < other.value);
        let best = &parts[least];

        let mut results = best.results.clone();
        // Format 1 states no tolerance.
        results.tolerance = best.tolerance.max(SAME_COST * best.value.abs());
        results.rounds = 0;
        results.hits = 0;
        for part in &parts {
            results.rounds = results.rounds.saturating_add(part.rounds);
            if part.value - best.value <= results.tolerance {
                results.hits = results.hits.saturating_add(part.hits);
            }
        }

        let mut warnings = warnings_of(&parts);
        warnings.retain(|warning| !warning.text.starts_with(LONE_HIT));
        warnings.extend(results.lone_hit_warning());

        let mut settings = best.settings.clone();
        if let Some(chains) = total_chains(&parts) {
            settings.run.chains = Some(chains);
            settings.run.first_chain = parts[0].settings.run.first_chain;
        }
        Ok(Findings {
            device: best.device.clone(),
            stop: best.stop,
            warnings,
            settings,
            model_settings: (),
            results,
        })
    }
}
