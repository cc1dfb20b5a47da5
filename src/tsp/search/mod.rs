//! The search for a short tour: a first tour, and then one step after another.
//!
//! The `planner` chooses each step unless the job has a plan, and the `stepper` takes it. A round
//! anneals `independent` chains and goes on to `merging` them. Other steps anneal `pieces` of the
//! tour, or are spent `refining` it `window` by window. All keep their best in one `record`.

mod annealing;
mod independent;
mod merging;
mod pieces;
mod planner;
mod record;
mod refining;
pub(super) mod state;
mod stepper;
mod window;

pub(super) use record::TRACE_COLUMNS;

use super::anneal::Environment;
use super::construction::exhaustive;
use super::construction::greedy::greedy_tour_until;
use super::instance::Instance;
use super::options::Job;
use super::problem::Problem;
use super::reduction::Reduction;
use super::step::Step;
use crate::random::{self, Purpose};
use crate::run::{Deadline, DeviceClass, Session, Status, Task, expect_fit};
use crate::{Device, Result, Saved, Stop};
use planner::Planner;
use record::Record;
use state::{Deadlines, SavedSearch, Stage, Underway};
use stepper::Stepper;

/// All that a search needs.
pub(super) struct Setup<'a> {
    pub job: &'a Job,
    pub instance: &'a Instance,
    pub reduction: &'a Reduction,
    /// The cities along the user's tour to start from.
    pub start: Option<&'a [usize]>,
    pub session: &'a Session<'a>,
    pub environment: &'a Environment<'a>,
    /// The kind of device that defaults follow.
    pub device_class: DeviceClass,
    pub deadline: Option<Deadline>,
    /// The state to go on from, if the job is being resumed.
    pub saved: Option<SavedSearch>,
}

/// What a search leaves for the report.
pub(super) struct Found {
    /// The cities along the best tour.
    pub order: Vec<usize>,
    /// The steps as they were really run.
    pub steps: Vec<Step>,
    pub device: Device,
    pub stop: Stop,
    pub proposals_per_second: f64,
}

pub(super) struct Search<'a> {
    job: &'a Job,
    planner: Planner<'a>,
    stepper: Stepper<'a>,
    /// The stage at which the next step is entered. Only a resumed step is past its start.
    stage: Stage,
    /// Whether an interruption has cut the setup short, so that no step can be taken.
    is_cut_short: bool,
}

impl<'a> Search<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let Setup {
            job,
            instance,
            reduction,
            session,
            ..
        } = setup;
        let problem = &reduction.problem;
        for step in job.steps() {
            step.validate(problem)?;
        }
        let start = setup.start.map(|cities| reduction.nodes(cities));
        let first = first_tour(problem, start.as_deref(), || {
            reduction.is_cut_short(session.control)
        });
        let mut search = Self {
            job,
            planner: Planner {
                problem,
                job,
                device_class: setup.device_class,
                control: session.control,
                deadline: setup.deadline,
            },
            stepper: Stepper {
                problem,
                environment: setup.environment,
                session,
                run: &job.run,
                record: Record::new(instance, reduction, session, job.target, first)?,
                start,
                space: None,
                device: None,
            },
            stage: Stage::Start,
            is_cut_short: reduction.is_cut_short(session.control),
        };
        if let Some(saved) = setup.saved {
            search.restore(saved)?;
        }
        Ok(search)
    }

    fn restore(&mut self, mut saved: SavedSearch) -> Result<()> {
        for (index, done) in saved.done.iter().enumerate() {
            expect_fit(self.could_take(index, &done.step))?;
        }
        if let Some(underway) = &mut saved.underway {
            let step = &underway.step;
            // A merge's annealing is over, and is noted as long as the time limit made it.
            let is_annealed = matches!(saved.stage, Stage::Merging(_));
            expect_fit(self.could_take(saved.done.len(), step))?;
            expect_fit(is_annealed || self.job.plan.is_some() || self.planner.could_anneal(step))?;
            if let Some(deadline) = self.planner.deadline {
                underway.move_deadline(deadline);
            }
        } else {
            expect_fit(matches!(saved.stage, Stage::Start))?;
            // A search that was saved before its first step has only a rough tour to offer.
            if saved.done.is_empty() {
                return Ok(());
            }
        }
        self.stage = self.stepper.record.restore(saved)?;
        Ok(())
    }

    /// Whether a step from a checkpoint can be this job's step of that index.
    fn could_take(&self, index: usize, step: &Step) -> bool {
        let problem = self.stepper.problem;
        let is_expected = match &self.job.plan {
            Some(plan) => plan.get(index).is_some_and(|planned| step.follows(planned)),
            None => self.planner.could_choose(step),
        };
        is_expected && !is_tiny(problem) && step.validate(problem).is_ok()
    }

    /// Takes all the steps. An interrupted search gives the best tour so far.
    pub fn run(mut self) -> Result<Found> {
        let session = self.stepper.session;
        // Each step has its own deadlines, and the planner ends the search in time.
        let ending = session.run(&mut self, None)?;
        let Stepper {
            environment,
            record,
            device,
            ..
        } = self.stepper;
        Ok(Found {
            order: record.cities(),
            proposals_per_second: record.annealed.per_second(),
            steps: record.done.into_iter().map(|done| done.step).collect(),
            device: device.unwrap_or_else(|| environment.device()),
            stop: ending.stop(),
        })
    }

    /// The step that a checkpoint was in, or else a new one, unless the search is over.
    fn next_step(&mut self) -> Result<Option<Underway>> {
        let record = &mut self.stepper.record;
        if let Some(resumed) = record.underway.take() {
            return Ok(Some(resumed));
        }
        if is_tiny(self.stepper.problem) || record.has_reached_target() {
            return Ok(None);
        }
        let next = match &self.job.plan {
            Some(plan) => plan.get(record.done.len()).cloned(),
            None => self.planner.next(&record.done, record.cost)?,
        };
        let Some(step) = next else {
            return Ok(None);
        };
        let deadlines = match &self.job.plan {
            Some(_) => Deadlines::default(),
            None => self.planner.deadlines(&record.done, &step),
        };
        Ok(Some(Underway {
            step,
            deadlines,
            started: self.stepper.session.control.seconds(),
            cost_before: record.cost,
        }))
    }
}

impl Task for Search<'_> {
    fn step(&mut self) -> Result<Status> {
        if self.is_cut_short {
            // The loop goes on to save the search, and to end it.
            return Ok(Status::Working);
        }
        let mut status = Status::Done;
        if let Some(underway) = self.next_step()? {
            let stage = std::mem::replace(&mut self.stage, Stage::Start);
            status = match self.stepper.take(underway, stage)? {
                Stop::Interrupted => Status::Interrupted,
                Stop::Done | Stop::Target => Status::Working,
            };
        }
        if self.stepper.record.has_reached_target() {
            return Ok(Status::TargetReached);
        }
        Ok(status)
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        let stage = std::mem::replace(&mut self.stage, Stage::Start);
        self.stepper.record.save(stage)
    }
}

/// Whether every order can be tried, which leaves no steps to take.
fn is_tiny(problem: &Problem) -> bool {
    problem.nodes <= exhaustive::MAX_NODES
}

/// The user's start or else the greedy tour. For a tiny problem it is the shortest of all.
fn first_tour(
    problem: &Problem,
    start: Option<&[u32]>,
    should_stop: impl Fn() -> bool,
) -> Vec<u32> {
    let order = match start {
        Some(start) => start.to_vec(),
        None => {
            let mut rng = random::host_rng(random::key(0, 0), [0; 3], Purpose::TourStart);
            greedy_tour_until(problem, 0.0, &mut rng, should_stop)
        }
    };
    if is_tiny(problem) {
        exhaustive::shortest_tour(problem, order)
    } else {
        order
    }
}
