//! The observer of a request: its writer of files, and beside that whatever the caller keeps in memory.

use crate::{Job, Observer, Result, Saved, Trace, Wants};
use serde::{Deserialize, Serialize};

pub(super) struct Keeper<W> {
    pub writer: W,
    /// What the caller wants in memory.
    keep: Wants,
    /// It stays empty unless the caller wants it.
    pub trace: Trace,
}

#[derive(Serialize, Deserialize)]
struct SavedKeeper<T> {
    writer: Saved,
    trace: T,
}

impl<W> Keeper<W> {
    pub fn new(writer: W, keep: Wants) -> Self {
        Self {
            writer,
            keep,
            trace: Trace::default(),
        }
    }
}

impl<J: Job, W: Observer<J>> Observer<J> for Keeper<W> {
    fn wants(&self) -> Wants {
        self.keep.or(self.writer.wants())
    }

    fn start_trace(&mut self, columns: &[&str]) -> Result<()> {
        self.trace.set_columns(columns);
        self.writer.start_trace(columns)
    }

    fn trace(&mut self, row: &[f64]) -> Result<()> {
        if self.keep.trace {
            self.trace.push(row)?;
        }
        self.writer.trace(row)
    }

    fn next_look(&self, done: u64) -> Option<u64> {
        self.writer.next_look(done)
    }

    fn observe(&mut self, event: J::Event<'_>) -> Result<()> {
        self.writer.observe(event)
    }

    fn closing_seconds(&self) -> f64 {
        self.writer.closing_seconds()
    }

    fn save(&mut self) -> Result<Saved> {
        Saved::new(&SavedKeeper {
            writer: self.writer.save()?,
            trace: &self.trace,
        })
    }

    fn restore(&mut self, saved: &Saved) -> Result<()> {
        if saved.format() == 1 {
            return self.writer.restore(saved);
        }
        let saved: SavedKeeper<Trace> = saved.decode()?;
        self.trace = saved.trace;
        if saved.writer.is_empty() {
            return Ok(());
        }
        self.writer.restore(&saved.writer)
    }
}
