//! A series over time: streamed to CSV, and thinned in memory for a plot.

use super::Destination;
use super::file::Draft;
use crate::Result;
use std::io::Write;

/// More points than a plot can show.
const MAX_KEPT: usize = 4096;

pub(crate) struct Trace<const COLUMNS: usize> {
    file: Option<Draft>,
    kept: Vec<[f64; COLUMNS]>,
    keep_every: u64,
    rows: u64,
}

/// A trace in a checkpoint.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct SavedTrace {
    /// The file's rows, without the header.
    #[serde(with = "serde_bytes")]
    text: Vec<u8>,
    #[serde(with = "crate::bytes")]
    kept: Vec<f64>,
    keep_every: u64,
    rows: u64,
}

impl<const COLUMNS: usize> Trace<COLUMNS> {
    pub fn new(destination: Option<&Destination>, header: [&str; COLUMNS]) -> Result<Self> {
        let mut file = destination.map(Destination::draft).transpose()?;
        if let Some(file) = &mut file {
            writeln!(file.writer, "{}", header.join(",")).map_err(|cause| file.failed(cause))?;
        }
        Ok(Self {
            file,
            kept: Vec::new(),
            keep_every: 1,
            rows: 0,
        })
    }

    /// NaN leaves a cell empty.
    pub fn push(&mut self, row: [f64; COLUMNS]) -> Result<()> {
        if self.rows.is_multiple_of(self.keep_every) {
            if self.kept.len() == MAX_KEPT {
                self.kept = self.kept.iter().copied().step_by(2).collect();
                self.keep_every *= 2;
            }
            self.kept.push(row);
        }
        self.rows += 1;
        let Some(file) = &mut self.file else {
            return Ok(());
        };
        let written = row.iter().enumerate().try_for_each(|(column, value)| {
            let end = if column + 1 == COLUMNS { '\n' } else { ',' };
            if value.is_nan() {
                write!(file.writer, "{end}")
            } else {
                write!(file.writer, "{value}{end}")
            }
        });
        written.map_err(|cause| file.failed(cause))
    }

    /// One column against the first, at evenly spaced rows.
    pub fn line(&self, column: usize) -> Vec<(f64, f64)> {
        self.kept.iter().map(|row| (row[0], row[column])).collect()
    }

    pub fn save(&mut self) -> Result<SavedTrace> {
        let mut text = self.file.as_mut().map_or(Ok(Vec::new()), Draft::contents)?;
        text.drain(
            ..text
                .iter()
                .position(|&byte| byte == b'\n')
                .map_or(0, |end| end + 1),
        );
        Ok(SavedTrace {
            text,
            kept: self.kept.as_flattened().into(),
            keep_every: self.keep_every,
            rows: self.rows,
        })
    }

    pub fn restore(&mut self, saved: SavedTrace) -> Result<()> {
        (self.kept, self.keep_every, self.rows) = (
            saved.kept.as_chunks().0.into(),
            saved.keep_every.max(1),
            saved.rows,
        );
        self.file
            .as_mut()
            .map_or(Ok(()), |file| file.append(&saved.text))
    }

    pub fn finish(self) -> Result<()> {
        self.file.map_or(Ok(()), Draft::finish)
    }
}
