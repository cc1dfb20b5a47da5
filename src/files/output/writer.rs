//! The observer of a job whose files are a result, a trace and a plot.

use super::file::Destination;
use super::trace::{SavedTrace, TraceFile};
use crate::{Job, Observer, Result, Saved, Wants};
use serde::{Deserialize, Serialize};

/// Streams a job's trace, and holds the places of the files that are written at its end.
pub struct Writer {
    pub(crate) output: Option<Destination>,
    pub(crate) trace: TraceFile,
    pub(crate) plot: Option<Destination>,
    pub(crate) wants: Wants,
    /// The time that writing the files takes once the job has ended.
    pub(crate) closing_seconds: f64,
}

/// The writer in a checkpoint. A job's whole state in format 1 has the same field.
#[derive(Serialize, Deserialize)]
struct SavedWriter {
    trace: SavedTrace,
}

impl Writer {
    /// It wants the trace if that has a file, and nothing else. It needs no time to close.
    pub(crate) fn new(
        output: Option<Destination>,
        trace: Option<Destination>,
        plot: Option<Destination>,
    ) -> Self {
        let trace = TraceFile::new(trace);
        Self {
            wants: Wants {
                trace: trace.is_written(),
                ..Wants::default()
            },
            closing_seconds: 0.0,
            output,
            trace,
            plot,
        }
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
        self.trace.restore(saved.trace);
        Ok(())
    }
}
