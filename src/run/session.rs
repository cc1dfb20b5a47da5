//! One run of one job, and the loop that steps its tasks.

use super::checkpoint::{Checkpoint, Launch};
use super::clock::Deadline;
use super::context::Context;
use super::control::{Control, Progress};
use super::encoding::Saved;
use super::engine::Engine;
use super::journal::Journal;
use super::observer::{AnyObserver, Wants};
use super::options::RunOptions;
use super::task::{Ending, Status, Task};
use super::trace::Tracer;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What a checkpoint knows its job by.
#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub name: &'static str,
    /// The digest of the options and the whole model.
    pub digest: u64,
}

/// A family's hold on the engine, the clock, the observer and the checkpoints while it runs a job.
#[derive(Clone)]
pub struct Session<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) control: &'a Control,
    observer: Option<&'a dyn AnyObserver>,
    /// It is absent unless the job is saved or resumed.
    identity: Option<Identity>,
    /// It is empty until [`begin`](Self::begin), and stays so if the job is not saved.
    journal: Arc<Mutex<Option<Journal>>>,
    shows_progress: bool,
}

impl<'a> Session<'a> {
    /// For work that is no job of its own, such as stepping kept chains. It has no observer and no checkpoints.
    pub(crate) fn plain(engine: &'a Engine, control: &'a Control) -> Self {
        Self {
            engine,
            control,
            observer: None,
            identity: None,
            journal: Arc::default(),
            shows_progress: true,
        }
    }

    pub(super) fn new(
        context: &'a Context,
        observer: &'a dyn AnyObserver,
        identity: Option<Identity>,
    ) -> Self {
        Self {
            observer: Some(observer),
            identity,
            ..Self::plain(&context.engine, &context.control)
        }
    }

    /// For tasks that are many and brief, within a step of a task that shows their progress as a whole.
    pub(crate) fn quiet(&self) -> Self {
        Self {
            shows_progress: false,
            ..self.clone()
        }
    }

    /// For a job within this job. It shares the clock and the interruption, and is not saved.
    pub(crate) fn nested_context(&self) -> Context {
        Context::with_control(self.engine, self.control.nested())
    }

    /// The optional results that the observer asks for.
    pub(crate) fn wants(&self) -> Wants {
        self.observer
            .map_or_else(Wants::default, AnyObserver::wants)
    }

    /// Settles the seed and the kind of device that defaults follow, and takes up a checkpoint that is being resumed.
    ///
    /// `format_1_digest` gives the digest by which a checkpoint of format 1 would know this job.
    pub(crate) fn begin(
        &self,
        run: &RunOptions,
        gpu: Option<&Gpu>,
        format_1_digest: impl FnOnce() -> Result<u64>,
    ) -> Result<Launch> {
        let mut launch = Launch {
            seed: run.seed_or_drawn(),
            adapter: gpu.map(|gpu| gpu.info.kind),
        };
        let Some(identity) = self.identity else {
            return Ok(launch);
        };
        if let Some(resumed) = &self.control.resumed {
            let expected = if resumed.format() == 1 {
                format_1_digest()?
            } else {
                identity.digest
            };
            if resumed.identity != expected {
                return Err(Error::Checkpoint(
                    "was saved with other settings, or an input has changed".into(),
                ));
            }
            launch = resumed.launch;
            if let Some(observer) = self.observer
                && !resumed.observer_state().is_empty()
            {
                observer.restore(resumed.observer_state())?;
            }
        }
        if let Some(saving) = &self.control.saving {
            let heading = Checkpoint {
                note: saving.note.clone(),
                job: identity.name.into(),
                request: saving.request.clone(),
                launch,
                identity: identity.digest,
                seconds: 0.0,
                state: Saved::default(),
                observer: Saved::default(),
            };
            *self.journal() = Some(Journal::new(saving.clone(), heading, self.control));
        }
        Ok(launch)
    }

    /// The state that a task of this job saved last, if the job is being resumed and had saved one.
    pub(crate) fn saved_state(&self) -> Option<&'a Saved> {
        self.identity?;
        let state = &self.control.resumed.as_ref()?.state;
        (!state.is_empty()).then_some(state)
    }

    /// Names the columns of the trace, once, and returns where its rows go.
    pub(crate) fn start_trace(&self, columns: &[&str]) -> Result<Tracer<'a>> {
        let observer = self.observer.filter(|observer| observer.wants().trace);
        if let Some(observer) = observer {
            observer.start_trace(columns)?;
        }
        Ok(Tracer { observer })
    }

    /// When the work must end under a time limit, so that the job has `closing_seconds` to make its report, and the
    /// observer the time that it asks for.
    pub(crate) fn deadline(&self, run: &RunOptions, closing_seconds: f64) -> Option<Deadline> {
        let limit = run.time_limit?;
        let observer_seconds = self.observer.map_or(0.0, AnyObserver::closing_seconds);
        Some(Deadline {
            seconds: limit - closing_seconds - observer_seconds,
        })
    }

    /// Steps a task until it ends, it is interrupted, or another step as long as the last would pass the deadline.
    ///
    /// This is the one loop. It reports progress after each step, and saves when that is due and on interruption.
    /// With no deadline it always takes one step, so that an interrupted job has something to report.
    pub(crate) fn run(&self, task: &mut dyn Task, deadline: Option<Deadline>) -> Result<Ending> {
        let started = self.control.seconds();
        let done_before = task.work().map_or(0.0, |work| work.done);
        let mut now = started;
        let mut step_seconds = 0.0;
        loop {
            if deadline.is_some_and(|deadline| now + step_seconds >= deadline.seconds) {
                return Ok(Ending::OutOfTime);
            }
            let status = task.step()?;
            self.open_journal();
            step_seconds = self.control.seconds() - now;
            self.report(task, done_before, now + step_seconds - started);
            match status {
                Status::Working => {}
                Status::Done => return Ok(Ending::Done),
                Status::TargetReached => return Ok(Ending::TargetReached),
                Status::Interrupted => return Ok(Ending::Interrupted),
            }
            let is_interrupted = self.control.is_interrupted();
            self.save_if_due(task, is_interrupted)?;
            if is_interrupted {
                return Ok(Ending::Interrupted);
            }
            now = self.control.seconds();
        }
    }

    fn report(&self, task: &dyn Task, done_before: f64, seconds: f64) {
        if !self.shows_progress {
            return;
        }
        self.control.report(|| {
            let work = task.work()?;
            Some(Progress {
                phase: work.phase,
                fraction: work.fraction,
                rate: (work.done - done_before) / seconds,
                unit: work.unit,
            })
        });
    }

    fn save_if_due(&self, task: &mut dyn Task, is_interrupted: bool) -> Result<()> {
        let mut journal = self.journal();
        let Some(journal) = journal.as_mut() else {
            return Ok(());
        };
        if !is_interrupted && !journal.is_due(self.control) {
            return Ok(());
        }
        // The task goes first, because settling its chains may add rows to the observer's trace.
        let Some(state) = task.save()? else {
            return Ok(());
        };
        let observer = self
            .observer
            .map_or_else(|| Ok(Saved::default()), AnyObserver::save);
        journal.save(state, observer, self.control);
        Ok(())
    }

    pub(super) fn open_journal(&self) {
        if let Some(journal) = self.journal().as_mut() {
            journal.open(self.control);
        }
    }

    fn journal(&self) -> MutexGuard<'_, Option<Journal>> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
