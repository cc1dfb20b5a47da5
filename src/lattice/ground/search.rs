//! The task that hands one sample of the disorder after another to the search of `solve`.

use super::options::{Job, Plans};
use crate::lattice::kernel::bits::Bits;
use crate::lattice::model::Model;
use crate::quadratic::solve::{self, Round};
use crate::run::{Deadline, Session, Status, Task, expect_fit};
use crate::{Context, Device, Job as _, Result, Saved, Stop};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Once the deadline has passed, the remaining samples share this many seconds, because a search's
/// limit must be above 0.
const MIN_SECONDS_LEFT: f64 = 1e-6;

/// The lowest state of each sample that has been searched. This is what a checkpoint holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Found {
    /// The energy per spin of each state.
    pub energies: Vec<f64>,
    /// This has room for the states of all samples.
    pub states: Bits,
    /// The rounds of each search that was timed, and none for the others. Format 1 lacks them all.
    #[serde(default)]
    pub plans: Plans,
}

impl Found {
    /// What an earlier run had found if this one resumes it, and otherwise nothing.
    pub fn restored_or_empty(session: &Session, sites: usize, samples: usize) -> Result<Self> {
        let Some(saved) = session.saved_state() else {
            return Ok(Self {
                energies: Vec::new(),
                states: Bits::new(sites, samples)?,
                plans: Vec::new(),
            });
        };
        let found: Self = saved.decode()?;
        expect_fit(found.states.has_shape(sites, samples) && found.states.has_clear_padding())?;
        expect_fit(found.energies.len() < samples && found.plans.len() <= found.energies.len())?;
        Ok(found)
    }

    fn push(&mut self, search: &solve::Results, plan: Vec<Round>) {
        let index = self.energies.len();
        self.states.set_up_spins(index, 0, &search.assignment);
        self.energies
            .push(search.value / search.assignment.len() as f64);
        self.plans.resize(index, Vec::new());
        self.plans.push(plan);
    }
}

/// Searches one sample in each step.
pub(super) struct Searches<'a> {
    pub job: &'a Job,
    /// The model, with the seed of its disorder.
    pub model: &'a Model,
    pub session: &'a Session<'a>,
    pub seed: u64,
    pub samples: Range<u32>,
    pub deadline: Option<Deadline>,
    pub found: Found,
    /// A search that was interrupted is reported, but not saved.
    pub interrupted: Option<solve::Report>,
    /// What the last search ran on.
    pub device: Device,
}

impl Searches<'_> {
    /// All that was found, with the best state of a search that was interrupted.
    pub fn into_found(mut self) -> Found {
        if let Some(search) = self.interrupted.take() {
            self.keep(search);
        }
        self.found
    }

    fn keep(&mut self, search: solve::Report) {
        let plan = match self.deadline {
            Some(_) => search.settings.plan.unwrap_or_default(),
            None => Vec::new(),
        };
        self.found.push(&search.results, plan);
    }

    fn samples_left(&self) -> usize {
        self.samples.len() - self.found.energies.len()
    }

    /// The search of the next sample, which is given an equal share of the time that is left.
    fn next_search(&self) -> solve::Job {
        let job = self.job;
        let sites = self.model.size.spins() as f64;
        let mut search = solve::Job::default();
        search.run.seed = Some(self.seed);
        search.run.sweeps = job.run.sweeps;
        search.schedule = job.schedule.clone();
        search.target = job.target.map(|per_spin| per_spin * sites);
        if let Some(plans) = &job.plans {
            let plan = plans.get(self.found.energies.len());
            search.plan = plan.filter(|plan| !plan.is_empty()).cloned();
        }
        if let Some(deadline) = self.deadline {
            let seconds_left = self.session.control.seconds_until(deadline);
            let share = seconds_left.max(MIN_SECONDS_LEFT) / self.samples_left() as f64;
            search.run.time_limit = Some(share);
        }
        search
    }
}

impl Task for Searches<'_> {
    fn step(&mut self) -> Result<Status> {
        let search = self.next_search();
        // The search's clock starts before its graph is built, so that its share pays for that too.
        let context = Context::with_control(self.session.engine, self.session.control.restarted());
        let sample = self.samples.start + self.found.energies.len() as u32;
        let report = search.run(&self.model.graph(sample)?, &context)?;

        self.device = report.device.clone();
        if report.stop == Stop::Interrupted {
            // The search has saved nothing. The loop sees the same interruption, and saves this task.
            self.interrupted = Some(report);
            return Ok(Status::Working);
        }
        self.keep(report);
        Ok(match self.samples_left() {
            0 => Status::Done,
            _ => Status::Working,
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        Saved::new(&self.found).map(Some)
    }
}
