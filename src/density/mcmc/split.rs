//! `mcmc` as parts with other chains, and one report from theirs.

use super::merge;
use super::options::Job;
use crate::density::model::Model;
use crate::density::options::{split_chains, total_chains};
use crate::run::Findings;
use crate::{Report, Result, Split, Stop};

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &["samples", "sweeps", "burn_in", "thin"];

    /// The parts share the chains, and the samples in proportion if those are given.
    fn split(&self, model: &Model, parts: usize) -> Result<Vec<Self>> {
        self.validate(model)?;
        let all_chains = u64::from(self.run.chains.unwrap_or(1));
        let mut jobs = Vec::new();
        for run in split_chains(&self.run, parts)? {
            let start = u64::from(run.first_chain - self.run.first_chain);
            let end = start + u64::from(run.chains.unwrap_or(1));
            let share = |samples: u64| samples * end / all_chains - samples * start / all_chains;
            jobs.push(Self {
                run,
                samples: self.samples.map(|samples| share(samples).max(1)),
                ..self.clone()
            });
        }
        Ok(jobs)
    }

    fn join(parts: Vec<Report<Self>>) -> Result<Findings<Self>> {
        let merged = merge::merge(&parts)?;
        let mut settings = parts[0].settings.clone();
        settings.run.chains = total_chains(&parts);
        let samples = parts.iter().filter_map(|part| part.settings.samples);
        settings.samples = samples.reduce(u64::saturating_add);
        Ok(Findings {
            device: parts[0].device.clone(),
            stop: Stop::Done,
            warnings: merged.warnings,
            settings,
            model_settings: (),
            results: merged.results,
        })
    }
}
