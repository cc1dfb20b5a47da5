//! Jobs: options and a model go in, an observer watches, and a report comes out.

use super::context::Context;
use super::control::Control;
use super::digest::{digest, given_options};
use super::encoding::{FORMAT, Saved};
use super::engine::Device;
use super::observer::{AnyObserver, Wants};
use super::options::RunOptions;
use super::session::{Identity, Session};
use super::task::Stop;
use super::trace::Trace;
use crate::error::Result;
use crate::text::counted;
use crate::warning::{Warning, WarningKind};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A job is warned that it overran when it takes this factor of its time limit, and [`OVERRUN_SECONDS`] more.
const OVERRUN_FACTOR: f64 = 1.05;
/// A busy system can take this long to wake a thread.
const OVERRUN_SECONDS: f64 = 0.01;

/// The options of one kind of work. Each has the name that the command line and Python give it, and whatever is left
/// out follows from the model.
///
/// A report's `settings` are the same type with the defaults resolved, and repeat the run.
pub trait Job:
    Clone + Debug + Default + Send + Sync + Serialize + DeserializeOwned + 'static
{
    /// The name by which checkpoints know this kind of job.
    const NAME: &'static str;
    /// The command that runs it.
    const COMMAND: &'static str = Self::NAME;

    /// What it runs on. All that is serialised of it makes its digest.
    type Model: Serialize + Sync;
    /// The options that describe the model, which the JSON shows among the settings. Most models have none.
    type ModelSettings: Clone + Debug + Send + Serialize + DeserializeOwned;
    /// What it finds.
    type Results: Clone + Debug + Send + Serialize;
    /// What it shows its observer besides the trace. Most jobs have [`NoEvent`].
    type Event<'a>;

    /// The seed, chains, sweeps and time limit, unless it runs no chains.
    fn run_options(&self) -> Option<&RunOptions>;

    /// The same, to be changed.
    fn run_options_mut(&mut self) -> Option<&mut RunOptions>;

    /// A few lines that tell a person what was found. They name no option.
    fn summary(report: &Report<Self>) -> String;

    /// The model whose digest is the report's `input_hash`, if the run has resolved defaults of the given one.
    #[doc(hidden)]
    fn resolved_model(_settings: &Self::ModelSettings) -> Option<Self::Model> {
        None
    }

    /// The family's own work, which runs on the engine's threads.
    #[doc(hidden)]
    fn perform(
        &self,
        model: &Self::Model,
        session: &Session,
        observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>>;

    /// Runs the job. An interrupted job delivers its results so far.
    fn run(&self, model: &Self::Model, context: &Context) -> Result<Report<Self>> {
        let mut wants = Wants::WHOLE_REPORT;
        self.run_observed(model, context, &mut wants)
    }

    /// Runs the job for an observer, which says which of the optional results it wants.
    fn run_observed(
        &self,
        model: &Self::Model,
        context: &Context,
        observer: &mut dyn Observer<Self>,
    ) -> Result<Report<Self>> {
        context
            .engine
            .install(|| run_on_this_thread(self, model, context, observer))
    }
}

fn run_on_this_thread<J: Job>(
    job: &J,
    model: &J::Model,
    context: &Context,
    observer: &mut dyn Observer<J>,
) -> Result<Report<J>> {
    if let Some(run) = job.run_options() {
        run.validate()?;
    }
    let control = &context.control;
    let model_digest = digest(model)?;
    let has_checkpoints = control.saving.is_some() || control.resumed.is_some();
    let identity = if has_checkpoints {
        Some(identity(job, model_digest)?)
    } else {
        None
    };
    let observer = SharedObserver(Mutex::new(observer));
    let session = Session::new(context, &observer, identity);
    let findings = job.perform(model, &session, &observer)?;
    // A job so small that it took no step has yet to write its checkpoint.
    session.open_journal();

    let input_digest = match J::resolved_model(&findings.model_settings) {
        Some(resolved) => digest(&resolved)?,
        None => model_digest,
    };
    let mut report = Report::new(findings, format!("{input_digest:016x}"));
    report.close(job, control);
    Ok(report)
}

fn identity<J: Job>(job: &J, model_digest: u64) -> Result<Identity> {
    // A resumed run may be given more time.
    let mut untimed = job.clone();
    if let Some(run) = untimed.run_options_mut() {
        run.time_limit = None;
    }
    Ok(Identity {
        name: J::NAME,
        digest: digest(&(J::NAME, given_options(&untimed)?, model_digest))?,
    })
}

/// The event of jobs that have none.
#[derive(Clone, Copy, Debug)]
pub enum NoEvent {}

/// Watches a job as it runs. Traces, snapshots and movies are made this way.
///
/// [`Trace`] keeps the trace in memory, and [`Wants`] only chooses among the optional results.
pub trait Observer<J: Job>: Send {
    /// The optional results that it wants.
    fn wants(&self) -> Wants;

    /// Takes the names of the trace's columns, before any row.
    fn start_trace(&mut self, _columns: &[&str]) -> Result<()> {
        Ok(())
    }

    /// Takes a row of the trace. NaN stands where a quantity was not measured.
    fn trace(&mut self, _row: &[f64]) -> Result<()> {
        Ok(())
    }

    /// The first sweep count after `done` at which it wants to be shown the state, in a job that can show it.
    fn next_look(&self, _done: u64) -> Option<u64> {
        None
    }

    /// Takes one of the job's own events.
    fn observe(&mut self, _event: J::Event<'_>) -> Result<()> {
        Ok(())
    }

    /// The time that it needs after the work, which a time limit must leave.
    fn closing_seconds(&self) -> f64 {
        0.0
    }

    /// What it has gathered, for a checkpoint.
    fn save(&mut self) -> Result<Saved> {
        Ok(Saved::default())
    }

    /// Takes back what it saved. From a checkpoint of format 1 it gets the job's whole state.
    fn restore(&mut self, _saved: &Saved) -> Result<()> {
        Ok(())
    }
}

impl<J: Job> Observer<J> for Wants {
    fn wants(&self) -> Wants {
        *self
    }
}

impl<J: Job> Observer<J> for Trace {
    fn wants(&self) -> Wants {
        Wants {
            trace: true,
            ..Wants::WHOLE_REPORT
        }
    }

    fn start_trace(&mut self, columns: &[&str]) -> Result<()> {
        self.set_columns(columns);
        Ok(())
    }

    fn trace(&mut self, row: &[f64]) -> Result<()> {
        self.push(row)
    }

    fn save(&mut self) -> Result<Saved> {
        Saved::new(self)
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        // Format 1 kept traces only for files.
        if saved.format() > 1 {
            *self = saved.decode()?;
        }
        Ok(())
    }
}

/// A job's observer, which its tasks and the loop that saves them all reach.
pub struct SharedObserver<'a, J: Job>(Mutex<&'a mut dyn Observer<J>>);

impl<'a, J: Job> SharedObserver<'a, J> {
    pub(crate) fn next_look(&self, done: u64) -> Option<u64> {
        self.lock().next_look(done)
    }

    pub(crate) fn observe(&self, event: J::Event<'_>) -> Result<()> {
        self.lock().observe(event)
    }

    fn lock(&self) -> MutexGuard<'_, &'a mut dyn Observer<J>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<J: Job> AnyObserver for SharedObserver<'_, J> {
    fn wants(&self) -> Wants {
        self.lock().wants()
    }

    fn closing_seconds(&self) -> f64 {
        self.lock().closing_seconds()
    }

    fn start_trace(&self, columns: &[&str]) -> Result<()> {
        self.lock().start_trace(columns)
    }

    fn trace(&self, row: &[f64]) -> Result<()> {
        self.lock().trace(row)
    }

    fn save(&self) -> Result<Saved> {
        self.lock().save()
    }

    fn restore(&self, saved: &Saved) -> Result<()> {
        self.lock().restore(saved)
    }
}

/// A family's part of a [`Report`], whose fields of the same names these become.
pub struct Findings<J: Job> {
    pub(crate) device: Device,
    pub(crate) stop: Stop,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) settings: J,
    pub(crate) model_settings: J::ModelSettings,
    pub(crate) results: J::Results,
}

/// What a job found. It dereferences to the job's own results, and displays as their summary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report<J: Job> {
    /// What it ran on.
    pub device: Device,
    /// Why it ended.
    pub stop: Stop,
    /// What the reader of the results should know.
    pub warnings: Vec<Warning>,
    /// The job with its defaults resolved and no time limit. On the same model it gives the same results.
    pub settings: J,
    /// The options that describe the model, resolved likewise.
    pub model_settings: J::ModelSettings,
    /// What it found.
    pub results: J::Results,
    /// The wall time that it took. For merged parts it is the longest.
    pub seconds: f64,
    /// A digest of the whole model.
    pub input_hash: String,
    /// The number of parts that it was merged from, if it was.
    pub parts: Option<usize>,
    /// The release that made it.
    pub version: String,
    /// The format version of the JSON that it was read from, or else the present one.
    pub format: u32,
}

impl<J: Job> Report<J> {
    pub(super) fn new(findings: Findings<J>, input_hash: String) -> Self {
        Self {
            device: findings.device,
            stop: findings.stop,
            warnings: findings.warnings,
            settings: findings.settings,
            model_settings: findings.model_settings,
            results: findings.results,
            seconds: 0.0,
            input_hash,
            parts: None,
            version: env!("CARGO_PKG_VERSION").into(),
            format: FORMAT,
        }
    }

    /// The seed that was given or drawn, unless the job needs none.
    pub fn seed(&self) -> Option<u64> {
        self.settings.run_options()?.seed
    }

    /// The line that goes above the summary of merged parts, with its end. Other reports have none.
    pub(crate) fn heading(&self) -> String {
        match self.parts {
            Some(parts) => format!("{} of {}\n", counted(parts as u64, "part"), J::COMMAND),
            None => String::new(),
        }
    }

    /// Records the time that `job` has taken, and warns once of an overrun and of each failed write.
    pub(crate) fn close(&mut self, job: &J, control: &Control) {
        let seconds = control.seconds();
        self.seconds = seconds;
        control.failures.add_to(&mut self.warnings);
        let Some(limit) = job.run_options().and_then(|run| run.time_limit) else {
            return;
        };
        let is_warned = self
            .warnings
            .iter()
            .any(|warning| warning.kind == WarningKind::Overrun);
        if seconds > OVERRUN_FACTOR * limit + OVERRUN_SECONDS && !is_warned {
            let text = format!(
                "the time limit of {limit} s is too short for setting this job up and finishing it"
            );
            self.warnings.push(Warning::new(WarningKind::Overrun, text));
        }
    }
}

impl<J: Job> Deref for Report<J> {
    type Target = J::Results;

    fn deref(&self) -> &J::Results {
        &self.results
    }
}

impl<J: Job> DerefMut for Report<J> {
    fn deref_mut(&mut self) -> &mut J::Results {
        &mut self.results
    }
}

impl<J: Job> fmt::Display for Report<J> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.heading())?;
        out.write_str(&J::summary(self))
    }
}
