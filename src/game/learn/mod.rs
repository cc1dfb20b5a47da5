//! Many independent runs of the learning rule, at each of some epsilons or along a schedule.
//!
//! A *course* is what all runs do from one start: their steps at one epsilon, or along the whole schedule. Each
//! course gives an [`Outcome`].

mod arrivals;
mod diagnosis;
mod format1;
mod job;
mod learner;
mod merge;
mod results;
mod shares;
mod study;
mod summary;

pub use diagnosis::Diagnosis;
pub use job::{Job, Length};
pub use results::{Best, Outcome, Profile, Results};

use super::model::Game;
use crate::run::{Findings, Session, SharedObserver, even_ranges};
use crate::{Error, NoEvent, Result, RunOptions, Split};

/// What was learnt, and how to repeat it.
pub type Report = crate::Report<Job>;

impl crate::Job for Job {
    const NAME: &'static str = "learn";

    type Model = Game;
    type ModelSettings = ();
    type Results = Results;
    type Event<'a> = NoEvent;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report) -> String {
        summary::summary(report)
    }

    fn perform(
        &self,
        game: &Game,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        study::run(self, game, session)
    }
}

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &["steps", "burn_in", "plan"];

    fn split(&self, _game: &Game, parts: usize) -> Result<Vec<Self>> {
        self.run.validate()?;
        self.courses()?;
        let Some(chains) = self.run.chains else {
            return Err(Error::missing("chains", "the job is split by its runs"));
        };
        let seed = self.run.seed_or_drawn();
        let parts = even_ranges(chains, parts, 1)
            .into_iter()
            .map(|chains| Self {
                run: self.run.for_part(seed, chains),
                ..self.clone()
            });
        Ok(parts.collect())
    }

    fn join(parts: Vec<Report>) -> Result<Findings<Self>> {
        merge::join(parts)
    }
}
