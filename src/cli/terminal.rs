//! The process around a job: its clock, signals, progress bar and printed results.

use super::signals::{self, Request};
use crate::diagnostics::{Listed, Listing};
use crate::text::printable;
use crate::{Control, Job, Progress, Report, Spelling, Warning};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The exit status that shells give a command which Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;
/// The positions of the progress bar.
const BAR_STEPS: f64 = 10_000.0;
/// A job that ends sooner shows no bar.
const QUIET_SECONDS: f64 = 0.3;

/// The library's options as flags.
pub const FLAGS: Spelling = Spelling {
    option: flag,
    setting: |option, value| format!("{} {value}", flag(option)),
};

fn flag(option: &str) -> String {
    format!("--{}", option.replace('_', "-"))
}

/// What goes to stdout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Summary,
    Json,
}

impl Style {
    /// The style that the flag `--json` asks for.
    pub fn of_flag(json: bool) -> Self {
        if json { Self::Json } else { Self::Summary }
    }
}

pub struct Terminal {
    control: Control,
    /// It draws on stderr, and only if that is a terminal.
    bar: ProgressBar,
    has_failed: Arc<AtomicBool>,
}

impl Terminal {
    /// Starts the clock that `--time-limit` and `seconds` go by.
    pub fn start() -> Self {
        let style =
            ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%  {msg}  {eta} left");
        let bar =
            ProgressBar::new(BAR_STEPS as u64).with_style(style.expect("the template is valid"));
        let has_failed = Arc::new(AtomicBool::new(false));
        let mut control = Control::new().on_failure({
            let has_failed = has_failed.clone();
            move |failure| {
                has_failed.store(true, Ordering::Relaxed);
                tell(format_args!("error: {failure}"));
            }
        });
        if !bar.is_hidden() {
            let clock = control.clone();
            let bar = bar.clone();
            control = control.on_progress(move |progress| {
                if clock.seconds() >= QUIET_SECONDS {
                    show(&bar, progress);
                }
            });
        }
        Self {
            control,
            bar,
            has_failed,
        }
    }

    /// Whether an output or a checkpoint could not be written.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// From now on Ctrl-C or SIGTERM ends the job with its results so far, and another one later ends it at once.
    pub fn catch_interrupts(&self) -> anyhow::Result<Control> {
        signals::catch(self.control.clone(), |request| match request {
            Request::Stop => {
                tell("\ninterrupted: writing any results so far; interrupt again to drop them")
            }
            Request::Quit => std::process::exit(INTERRUPTED.into()),
        })?;
        Ok(self.control.clone())
    }

    pub fn clear_progress(&self) {
        self.bar.finish_and_clear();
    }

    /// Prints a job's JSON, or else its summary, any `hint` below that, and its warnings.
    pub fn print_report<J: Job>(
        &self,
        report: &Report<J>,
        hint: Option<&str>,
        style: Style,
    ) -> anyhow::Result<()> {
        if style == Style::Json {
            return self.print_json(&report.document(FLAGS));
        }
        let summary = report.to_string();
        self.print_summary(summary.lines().chain(hint), &report.warnings)
    }

    /// Prints the JSON of a command that runs no job, or else its table and its warnings.
    pub fn print_listing<R: Listed>(
        &self,
        listing: &Listing<R>,
        style: Style,
    ) -> anyhow::Result<()> {
        match style {
            Style::Json => self.print_json(listing),
            Style::Summary => self.print_summary(listing.to_string().lines(), &listing.warnings),
        }
    }

    fn print_json(&self, document: &impl Serialize) -> anyhow::Result<()> {
        let text = serde_json::to_string(document)?;
        self.clear_progress();
        Ok(writeln!(io::stdout().lock(), "{text}")?)
    }

    /// Names from the user's files must not steer the terminal, so control characters are left out.
    fn print_summary<'a>(
        &self,
        lines: impl Iterator<Item = &'a str>,
        warnings: &[Warning],
    ) -> anyhow::Result<()> {
        let lines: Vec<String> = lines.map(printable).collect();
        self.clear_progress();
        writeln!(io::stdout().lock(), "{}", lines.join("\n"))?;
        // Failed writes were told of as they happened.
        for warning in warnings.iter().filter(|warning| !warning.kind.is_failure()) {
            tell(format_args!(
                "warning: {}",
                printable(&warning.spell(FLAGS))
            ));
        }
        Ok(())
    }
}

fn show(bar: &ProgressBar, progress: Progress) {
    bar.set_position((progress.fraction * BAR_STEPS) as u64);
    if bar.prefix() != progress.phase {
        bar.set_prefix(progress.phase);
        bar.reset_eta();
    }
    bar.set_message(format!(
        "{} {}/s",
        crate::text::with_prefix(progress.rate),
        progress.unit
    ));
}

/// A message on stderr. If that is closed, there is nowhere left to complain.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
