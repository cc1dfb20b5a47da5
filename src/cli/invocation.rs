//! A job as the command line asks for it: a request, the hardware to run it on, and how to print its report.

use super::options::Common;
use super::terminal::{Style, Terminal};
use crate::files::{Request, WithFiles};
use crate::{Checkpoint, Context, Engine, EngineOptions, Report, Result, Stop};
use std::path::PathBuf;

/// The note of a checkpoint whose run prints JSON, so that a resumed run does too.
const JSON_NOTE: &str = "--json";

/// A job that has a command.
pub trait Printed: WithFiles {
    /// A last line for the summary, which names the flags that give a result too long to print.
    fn hint(_report: &Report<Self>, _outputs: &Self::Outputs) -> Option<&'static str> {
        None
    }
}

pub struct Invocation {
    request: Box<dyn AnyRequest>,
    engine: EngineOptions,
}

impl Invocation {
    /// For a command that has the common options.
    pub fn new<J: Printed>(mut request: Request<J>, common: Common) -> Self {
        request.saving = common.saving.options();
        Self::with_engine(
            request,
            common.hardware.options(),
            Style::of_flag(common.json),
        )
    }

    pub fn with_engine<J: Printed>(
        mut request: Request<J>,
        engine: EngineOptions,
        style: Style,
    ) -> Self {
        if style == Style::Json {
            request.note = JSON_NOTE.into();
            request.keep.state_hash = true;
        }
        Self {
            request: Box::new(request),
            engine,
        }
    }

    pub fn run(self, terminal: &Terminal) -> anyhow::Result<Stop> {
        let engine = Engine::new(self.engine)?;
        let context = Context::with_control(&engine, terminal.catch_interrupts()?);
        self.request.run_and_print(&context, terminal)
    }

    /// See [`Request::store_in`].
    pub fn store_in(self, checkpoint: &mut Checkpoint, folder: PathBuf) -> Result<()> {
        self.request.store(checkpoint, folder)
    }
}

/// A request for any kind of job.
trait AnyRequest {
    fn run_and_print(
        self: Box<Self>,
        context: &Context,
        terminal: &Terminal,
    ) -> anyhow::Result<Stop>;
    fn store(self: Box<Self>, checkpoint: &mut Checkpoint, folder: PathBuf) -> Result<()>;
}

impl<J: Printed> AnyRequest for Request<J> {
    fn run_and_print(
        self: Box<Self>,
        context: &Context,
        terminal: &Terminal,
    ) -> anyhow::Result<Stop> {
        let style = Style::of_flag(self.note == JSON_NOTE);
        let outputs = self.outputs.clone();
        let report = self.run(context)?.report;
        terminal.print_report(&report, J::hint(&report, &outputs), style)?;
        Ok(report.stop)
    }

    fn store(self: Box<Self>, checkpoint: &mut Checkpoint, folder: PathBuf) -> Result<()> {
        self.store_in(checkpoint, folder)
    }
}
