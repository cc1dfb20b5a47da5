//! The observer that `solve` and `sample` share. It streams the trace, and holds the other files' places.

use crate::files::output::{Destination, PLOT_FORMATS, SavedTrace, TraceFile};
use crate::files::paths::{Outputs, Paths};
use crate::{Job, Observer, Result, Saved, Wants};
use serde::{Deserialize, Serialize};

/// The time that drawing a plot takes.
const PLOT_SECONDS: f64 = 0.03;

/// Watches a job on a quadratic model for its [`Outputs`].
pub struct Writer {
    pub(super) output: Option<Destination>,
    pub(super) trace: TraceFile,
    pub(super) plot: Option<Destination>,
    pub(super) wants: Wants,
    /// The time that writing the files takes once the job has ended.
    pub(super) closing_seconds: f64,
}

/// The writer in a checkpoint. A job's whole state in format 1 has the same field.
#[derive(Serialize, Deserialize)]
struct SavedWriter {
    trace: SavedTrace,
}

impl Writer {
    /// Checks the outputs. It wants the trace if that has a file, and nothing else.
    pub(super) fn new(outputs: &Outputs, paths: &mut Paths) -> Result<Self> {
        let output = paths.output("output", &outputs.output, &["csv", "npy"])?;
        let trace = TraceFile::new(paths.output("trace", &outputs.trace, &["csv"])?);
        let plot = paths.output("plot", &outputs.plot, PLOT_FORMATS)?;
        Ok(Self {
            wants: Wants {
                trace: trace.is_written(),
                ..Wants::default()
            },
            closing_seconds: if plot.is_some() { PLOT_SECONDS } else { 0.0 },
            output,
            trace,
            plot,
        })
    }
}

impl<J: Job> Observer<J> for Writer {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn start_trace(&mut self, columns: &[&str]) -> Result<()> {
        self.trace.start(columns)
    }

    fn trace(&mut self, row: &[f64]) -> Result<()> {
        self.trace.push(row)
    }

    fn closing_seconds(&self) -> f64 {
        self.closing_seconds
    }

    fn save(&mut self) -> Result<Saved> {
        Saved::new(&SavedWriter {
            trace: self.trace.save()?,
        })
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        let saved: SavedWriter = saved.decode()?;
        self.trace.restore(saved.trace)
    }
}
