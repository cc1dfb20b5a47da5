//! The lattice job: sweeps along a schedule, with averages.
//!
//! `options` and `results` are its two ends. `perform` runs it, by sweeping the chains of `sampler`.
//! `split` cuts it into parts and merges those, by the sums in `part`.

mod format1;
mod options;
mod part;
mod perform;
mod results;
mod sampler;
mod split;
mod summary;

pub use options::Job;
pub(crate) use perform::UNPACKING_SECONDS;
pub use results::{Event, Results};

use crate::lattice::model::Model;
use crate::run::{Findings, Session, SharedObserver};
use crate::{Result, RunOptions};

/// What a lattice job found, with its settings. Its `model_settings` are the model that it ran on.
pub type Report = crate::Report<Job>;

impl crate::Job for Job {
    const NAME: &'static str = "lattice";

    type Model = Model;
    type ModelSettings = Model;
    type Results = Results;
    type Event<'a> = Event<'a>;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report) -> String {
        summary::summary(report)
    }

    fn resolved_model(seeded: &Model) -> Option<Model> {
        Some(seeded.without_names())
    }

    fn perform(
        &self,
        model: &Model,
        session: &Session,
        observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        perform::perform(self, model, session, observer)
    }
}
