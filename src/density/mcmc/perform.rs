//! A whole run of `mcmc`, from its options to its findings.

use super::options::Job;
use super::results::Results;
use super::sampler::Sampler;
use super::summary::summary;
use crate::density::model::Model;
use crate::density::options::work_deadline;
use crate::run::{Findings, Plan, Session, SharedObserver};
use crate::{NoEvent, Report, Result, RunOptions, Schedule, Stop};

/// Ranking the draws takes about this long for each number that is kept, in seconds.
const RANKING_SECONDS_PER_NUMBER: f64 = 1.5e-7;
/// Averaging the conditionals' densities takes about this long, in seconds.
const DENSITY_SECONDS: f64 = 0.06;

impl crate::Job for Job {
    const NAME: &'static str = "mcmc";

    type Model = Model;
    type ModelSettings = ();
    type Results = Results;
    type Event<'a> = NoEvent;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Self>) -> String {
        summary(report)
    }

    fn perform(
        &self,
        model: &Model,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        self.validate(model)?;
        let (mut sampler, cursor) = Sampler::new(model, self, session)?;
        let plan = Plan {
            phase: "sampling",
            // The chains sample the density itself, which is at temperature 1.
            schedule: Schedule::constant(1.0)?,
            sweeps: self.run.sweeps,
            deadline: work_deadline(session, &self.run, self.closing_seconds(model)),
            from: cursor,
        };
        let outcome = session.sweep(&mut sampler, &plan)?;
        let sampled = sampler.finish(outcome.done)?;

        let columns: Vec<&str> = ["sweep"].into_iter().chain(model.names()).collect();
        sampled.draws.trace_means(session.start_trace(&columns)?)?;
        let mut results = sampled.results;
        if session.wants().states {
            results.states = Some(sampled.draws.into_array()?);
        }
        Ok(Findings {
            device: sampled.device,
            // A run that ends because it has enough draws has had no target.
            stop: match outcome.stop {
                Stop::Interrupted => Stop::Interrupted,
                Stop::Done | Stop::Target => Stop::Done,
            },
            warnings: sampled.warning.into_iter().collect(),
            settings: sampled.settings,
            model_settings: (),
            results,
        })
    }
}

impl Job {
    /// Estimates the time from the last sweep to the report.
    fn closing_seconds(&self, model: &Model) -> f64 {
        let ranking = RANKING_SECONDS_PER_NUMBER * self.kept_numbers(model);
        if model.has_conditionals() {
            ranking + DENSITY_SECONDS
        } else {
            ranking
        }
    }
}
