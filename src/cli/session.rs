//! The process around a job: signals and the progress bar.

use super::host::Host;
use super::options::Saving;
use super::resume::Invocation;
use super::{INTERRUPTED, report, tell};
use crate::{Control, Progress, quadratic};
use indicatif::{ProgressBar, ProgressStyle};
use std::cell::OnceCell;
use std::ffi::OsString;
use std::sync::Mutex;

/// Steps of the bar.
const STEPS: f64 = 10_000.0;
/// A job that ends sooner shows no bar.
const QUIET_SECONDS: f64 = 0.3;

const USUAL_SAVING_SECONDS: f64 = 60.0;

pub struct Session {
    pub control: Control,
    bar: ProgressBar,
    /// The arguments, of which the first is the command.
    pub arguments: Vec<OsString>,
    pub command: String,
    pub input_hash: OnceCell<String>,
    pub host: Option<Host>,
}

impl Session {
    /// Starts the clock that `--time-limit` and `seconds` go by.
    pub fn start(arguments: Vec<OsString>) -> Self {
        let style =
            ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%  {msg}  {eta} left");
        // Draws on stderr, and only if that is a terminal.
        let bar = ProgressBar::new(STEPS as u64).with_style(style.expect("the template is valid"));
        let (clock, shown, phase) = (Control::new(), bar.clone(), Mutex::new(""));
        let control = clock.clone().on_progress(move |progress: Progress| {
            if shown.is_hidden() || clock.seconds() < QUIET_SECONDS {
                return;
            }
            if phase.lock().is_ok_and(|mut phase| {
                std::mem::replace(&mut *phase, progress.phase) != progress.phase
            }) {
                shown.set_prefix(progress.phase);
                shown.set_position((progress.fraction * STEPS) as u64);
                shown.reset_eta();
            }
            shown.set_message(format!(
                "{} {}/s",
                report::with_prefix(progress.rate),
                progress.unit
            ));
            shown.set_position((progress.fraction * STEPS) as u64);
        });

        Self {
            bar,
            host: None,
            ..Self::hosted(arguments, control, None)
        }
    }

    /// Within another program, which has its own signals and shows its own results.
    pub fn hosted(
        arguments: Vec<OsString>,
        control: Control,
        model: Option<quadratic::Model>,
    ) -> Self {
        let host = Some(Host {
            model: model.into(),
            answer: Default::default(),
        });
        Self {
            control,
            bar: ProgressBar::hidden(),
            arguments,
            command: String::new(),
            input_hash: OnceCell::new(),
            host,
        }
    }

    /// From now on Ctrl-C or SIGTERM ends the job with its results so far, and a second one at once.
    pub fn catch_interrupts(&self) -> anyhow::Result<&Control> {
        if self.is_hosted() {
            return Ok(&self.control);
        }
        let control = self.control.clone();
        ctrlc::set_handler(move || {
            if control.is_interrupted() {
                std::process::exit(INTERRUPTED.into());
            }
            control.interrupt();
            tell("\ninterrupted: writing the results so far; interrupt again to drop them");
        })?;
        Ok(&self.control)
    }

    /// The control of a job that may save checkpoints.
    pub fn control_for(&self, saving: Saving) -> anyhow::Result<Control> {
        let control = self.catch_interrupts()?.clone();
        let Some(path) = saving.checkpoint else {
            return Ok(control);
        };
        let note = serde_json::to_string(&Invocation::here(&self.arguments)?)?;
        Ok(control.saving(
            &path,
            saving.checkpoint_every.unwrap_or(USUAL_SAVING_SECONDS),
            note,
        )?)
    }

    /// Notes what the job runs on, and passes it on.
    pub fn noting<T>(&self, input: T, digest: impl FnOnce(&T) -> u64) -> T {
        self.input_hash
            .get_or_init(|| format!("{:016x}", digest(&input)));
        input
    }

    pub fn clear_progress(&self) {
        self.bar.finish_and_clear();
    }
}
