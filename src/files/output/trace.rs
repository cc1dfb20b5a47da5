//! A series over time: streamed to CSV, and thinned in memory for a plot.

use super::file::{Destination, Draft};
use crate::Result;
use serde::{Deserialize, Serialize};
use std::io::{self, Write};

/// The most rows that are kept, which is more than a plot can show.
const MAX_KEPT_ROWS: usize = 4096;

/// Takes the rows of a trace. With no destination it only keeps some for a plot.
pub(crate) struct TraceFile {
    destination: Option<Destination>,
    /// It is opened when the columns are known.
    draft: Option<Draft>,
    columns: usize,
    progress: SavedTrace,
}

/// A trace in a checkpoint.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedTrace {
    /// The file's rows, without the header. In a live trace, those that still wait for the header.
    #[serde(with = "serde_bytes")]
    text: Vec<u8>,
    /// The kept rows, end to end.
    #[serde(with = "crate::bytes")]
    kept: Vec<f64>,
    /// One row in so many is kept.
    keep_every: u64,
    /// The rows so far, kept or not.
    rows: u64,
}

impl TraceFile {
    pub fn new(destination: Option<Destination>) -> Self {
        Self {
            destination,
            draft: None,
            columns: 1,
            progress: SavedTrace {
                text: Vec::new(),
                kept: Vec::new(),
                keep_every: 1,
                rows: 0,
            },
        }
    }

    /// Whether the rows go to a file.
    pub fn is_written(&self) -> bool {
        self.destination.is_some()
    }

    /// Writes the header, and after it any rows that a checkpoint has brought.
    pub fn start(&mut self, columns: &[&str]) -> Result<()> {
        self.columns = columns.len().max(1);
        let Some(destination) = &self.destination else {
            return Ok(());
        };
        let mut draft = destination.draft();
        write_header(&mut draft, columns).map_err(|cause| destination.failed(cause))?;
        draft.append(&std::mem::take(&mut self.progress.text));
        self.draft = Some(draft);
        Ok(())
    }

    /// Adds a row. NaN leaves a cell empty.
    pub fn push(&mut self, row: &[f64]) -> Result<()> {
        self.keep(row);
        match &mut self.draft {
            Some(draft) => write_row(draft, row).map_err(|cause| draft.failed(cause)),
            None => Ok(()),
        }
    }

    /// Keeps evenly spaced rows, and halves them whenever there are too many.
    fn keep(&mut self, row: &[f64]) {
        let progress = &mut self.progress;
        if progress.rows.is_multiple_of(progress.keep_every) {
            if progress.kept.len() >= MAX_KEPT_ROWS * self.columns {
                progress.kept = progress
                    .kept
                    .chunks(self.columns)
                    .step_by(2)
                    .flatten()
                    .copied()
                    .collect();
                progress.keep_every = progress.keep_every.saturating_mul(2);
            }
            progress.kept.extend_from_slice(row);
        }
        progress.rows = progress.rows.saturating_add(1);
    }

    /// The kept rows, oldest first.
    pub fn kept_rows(&self) -> impl Iterator<Item = &[f64]> {
        self.progress.kept.chunks_exact(self.columns)
    }

    /// The points of one column against the first.
    pub fn line(&self, column: usize) -> Vec<(f64, f64)> {
        self.kept_rows().map(|row| (row[0], row[column])).collect()
    }

    pub fn save(&mut self) -> Result<SavedTrace> {
        let mut saved = self.progress.clone();
        if let Some(draft) = &mut self.draft {
            saved.text = draft.contents()?;
            let header_end = saved
                .text
                .iter()
                .position(|&byte| byte == b'\n')
                .map_or(0, |end| end + 1);
            saved.text.drain(..header_end);
        }
        Ok(saved)
    }

    /// Takes back what was saved, before or after [`start`](Self::start) but before any row.
    pub fn restore(&mut self, saved: SavedTrace) {
        self.progress = saved;
        self.progress.keep_every = self.progress.keep_every.max(1);
        if let Some(draft) = &mut self.draft {
            draft.append(&std::mem::take(&mut self.progress.text));
        }
    }

    /// Gives the file its name. The kept rows stay.
    pub fn finish(&mut self) {
        if let Some(draft) = self.draft.take() {
            draft.finish();
        }
    }
}

/// Columns may have the names of the user's variables, which may need quotes.
fn write_header(out: &mut impl Write, columns: &[&str]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(columns)?;
    writer.flush()
}

fn write_row(out: &mut impl Write, row: &[f64]) -> io::Result<()> {
    for (column, value) in row.iter().enumerate() {
        if column > 0 {
            out.write_all(b",")?;
        }
        if !value.is_nan() {
            write!(out, "{value}")?;
        }
    }
    out.write_all(b"\n")
}
