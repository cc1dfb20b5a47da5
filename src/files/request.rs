//! A job with the source of its model and the places of its results.

use super::keeper::Keeper;
use super::paths::{OutputPaths, Paths};
use crate::{
    Checkpoint, Context, Control, Error, Job, Observer, Report, Result, Saved, Trace, Wants,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The default time between checkpoints, in seconds.
const CHECKPOINT_SECONDS: f64 = 60.0;

/// How a job's inputs are read and its results written.
pub trait WithFiles: Job {
    /// Where the model comes from: a file with the options that say how to read it, or values.
    type Source: Clone + Send + Serialize + DeserializeOwned;
    /// The files that it can write.
    type Outputs: OutputPaths;
    /// Watches the job for what the outputs need.
    type Writer: Observer<Self>;

    /// Makes the model, and loads every input that the job only names.
    fn read(&mut self, source: Self::Source, paths: &mut Paths) -> Result<Self::Model>;

    /// Checks the outputs, and writes nothing yet.
    fn writer(
        &self,
        model: &Self::Model,
        outputs: &Self::Outputs,
        paths: &mut Paths,
    ) -> Result<Self::Writer>;

    /// Writes the outputs.
    fn write(writer: Self::Writer, model: &Self::Model, report: &mut Report<Self>) -> Result<()>;
}

/// Where and how often a request is saved.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Saving {
    /// The file, which is saved as the job goes and on interruption. With none, nothing is saved.
    pub checkpoint: Option<PathBuf>,
    /// Seconds between saves; 60 by default.
    pub checkpoint_every: Option<f64>,
}

/// All that is needed to run a job from files to files. Its checkpoints hold it, with any values among its inputs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
#[non_exhaustive]
pub struct Request<J: WithFiles> {
    /// Where the model comes from.
    pub source: J::Source,
    /// What to do with it.
    pub job: J,
    /// The files to write.
    pub outputs: J::Outputs,
    /// The optional results to keep in memory.
    pub keep: Wants,
    /// Its checkpoints.
    pub saving: Saving,
    /// Comes back as [`Checkpoint::note`].
    pub note: String,
    /// Relative paths start here. It is empty for the process's own folder.
    folder: PathBuf,
    #[serde(skip)]
    resumed: Option<Resumed>,
}

#[derive(Clone)]
struct Resumed {
    path: PathBuf,
    checkpoint: Checkpoint,
    /// The files that the saved run wrote to, and this one does not.
    replaced: Vec<PathBuf>,
}

/// What a request comes to, besides its files.
#[non_exhaustive]
pub struct Delivery<J: Job> {
    /// What the job found.
    pub report: Report<J>,
    /// The trace, if it was to be kept.
    pub trace: Option<Trace>,
}

/// What may differ when a request is resumed. Whatever is left out stays as it was.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Changes {
    /// The file to save to, which by default is the one that is resumed.
    pub checkpoint: Option<PathBuf>,
    /// Seconds between saves.
    pub checkpoint_every: Option<f64>,
    /// Wall time for the whole run, what it has had included.
    pub time_limit: Option<f64>,
    /// Where to write the result.
    pub output: Option<PathBuf>,
    /// Where to write the trace.
    pub trace: Option<PathBuf>,
    /// Where to write the plot.
    pub plot: Option<PathBuf>,
    /// Where to write the snapshot.
    pub snapshot: Option<PathBuf>,
}

impl<J: WithFiles> Request<J> {
    /// Writes no files, saves no checkpoints, and keeps no optional results.
    pub fn new(source: J::Source, job: J) -> Self {
        Self {
            source,
            job,
            outputs: J::Outputs::default(),
            keep: Wants::default(),
            saving: Saving::default(),
            note: String::new(),
            folder: PathBuf::new(),
            resumed: None,
        }
    }

    /// The request that saved a checkpoint, made ready to go on from it. `path` is where that was read from.
    ///
    /// Its files are looked for in the run's own folder or, where that is gone, in the present one.
    pub fn resume(path: &Path, checkpoint: Checkpoint, changes: Changes) -> Result<Self> {
        if checkpoint.request.is_empty() {
            return Err(Error::in_file(
                path,
                "was not saved by the heatbath command or its Python package",
            ));
        }
        let mut request: Self = checkpoint
            .request
            .decode()
            .map_err(|error| error.blaming(path))?;
        if !request.folder.is_dir() {
            request.folder = PathBuf::new();
        }
        let replaced = request.apply(changes, path)?;
        request.resumed = Some(Resumed {
            path: path.into(),
            checkpoint,
            replaced,
        });
        Ok(request)
    }

    /// Returns the paths that have been replaced.
    fn apply(&mut self, changes: Changes, resumed: &Path) -> Result<Vec<PathBuf>> {
        let mut replaced = vec![absolute(resumed)?];
        self.saving.checkpoint = Some(absolute(changes.checkpoint.as_deref().unwrap_or(resumed))?);
        self.saving.checkpoint_every = changes.checkpoint_every.or(self.saving.checkpoint_every);
        if let Some(run) = self.job.run_options_mut() {
            run.time_limit = changes.time_limit.or(run.time_limit);
        }
        let outputs = [
            ("output", changes.output),
            ("trace", changes.trace),
            ("plot", changes.plot),
            ("snapshot", changes.snapshot),
        ];
        for (option, path) in outputs {
            let Some(path) = path else { continue };
            let Some(output) = self.outputs.path_mut(option) else {
                return Err(Error::unusable(
                    option,
                    format!("{} writes no such file", J::COMMAND),
                ));
            };
            replaced.extend(output.replace(absolute(&path)?));
        }
        Ok(replaced)
    }

    /// Puts this request into a checkpoint of format 1, which lacks one. Its relative paths start at `folder`.
    pub fn store_in(mut self, checkpoint: &mut Checkpoint, folder: PathBuf) -> Result<()> {
        self.folder = folder;
        checkpoint.job = J::NAME.into();
        checkpoint.request = Saved::new(&self)?;
        checkpoint.note = self.note;
        Ok(())
    }

    /// Reads the inputs, checks the outputs, runs the job and writes its files.
    /// An interrupted job delivers its results so far. A file that fails once the work has begun is a warning of the kind
    /// [`NotWritten`](crate::WarningKind::NotWritten).
    pub fn run(mut self, context: &Context) -> Result<Delivery<J>> {
        let mut paths = Paths::new(self.folder.clone(), context.control.failures.clone());
        let mut control = self.saving_control(context.control.clone(), &mut paths)?;
        let resumed_path = self.resumed.as_ref().map(|resumed| resumed.path.clone());
        let mut replaced = Vec::new();
        if let Some(resumed) = self.resumed {
            replaced = resumed.replaced;
            control = control.resuming(resumed.checkpoint);
        }
        let model = self.job.read(self.source, &mut paths)?;
        let writer = self.job.writer(&model, &self.outputs, &mut paths)?;
        paths.keep_apart()?;

        let context = Context::with_control(&context.engine, control);
        let mut keeper = Keeper::new(writer, self.keep);
        let outcome = self.job.run_observed(&model, &context, &mut keeper);
        let mut report = outcome.map_err(|error| match (&error, &resumed_path) {
            (Error::Checkpoint(_), Some(path)) => error.blaming(path),
            _ => error,
        })?;
        J::write(keeper.writer, &model, &mut report)?;
        if resumed_path.is_some() {
            paths.clear_drafts(&replaced);
        }
        report.close(&self.job, &context.control);
        Ok(Delivery {
            report,
            trace: self.keep.trace.then_some(keeper.trace),
        })
    }

    /// Makes the control save checkpoints that hold this request, if it has a file for them.
    fn saving_control(&mut self, control: Control, paths: &mut Paths) -> Result<Control> {
        let Some(path) = &self.saving.checkpoint else {
            return match self.saving.checkpoint_every {
                Some(_) => Err(Error::needs("checkpoint_every", "checkpoint")),
                None => Ok(control),
            };
        };
        let destination = paths.destination(path, "")?;
        match &self.resumed {
            Some(resumed) if !destination.is_at(&resumed.path) => paths.protect(&resumed.path),
            Some(_) => {}
            None => {
                if let Some(aside) = destination.place_aside() {
                    paths.destination(&aside, "")?;
                }
            }
        }
        self.folder = absolute(&Path::new(".").join(&self.folder))?;
        control.with_saving(crate::run::Saving {
            store: Box::new(destination),
            every: self.saving.checkpoint_every.unwrap_or(CHECKPOINT_SECONDS),
            note: self.note.clone(),
            request: Saved::new(self)?,
        })
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::in_file(path, cause))
}
