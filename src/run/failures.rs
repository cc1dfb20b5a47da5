//! Writes that failed without ending the job. Hours of work must not be lost to one full disk.

use crate::error::Error;
use crate::warning::{Warning, WarningKind};
use std::sync::{Arc, Mutex, PoisonError};

/// The most failures that are told of. A full disk fails every snapshot of a series alike.
const MAX_FAILURES: usize = 8;

type Listener = Arc<dyn Fn(&Warning) + Send + Sync>;

/// The failed writes of one job. Clones share the list.
#[derive(Clone, Default)]
pub(crate) struct Failures {
    warnings: Arc<Mutex<Vec<Warning>>>,
    pub(super) listener: Option<Listener>,
}

impl Failures {
    /// Notes a failure, and tells the listener if it is news.
    pub fn record(&self, kind: WarningKind, error: &Error) {
        let warning = Warning::new(kind, error.to_string());
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if warnings.len() == MAX_FAILURES || warnings.contains(&warning) {
            return;
        }
        if let Some(listener) = &self.listener {
            listener(&warning);
        }
        warnings.push(warning);
    }

    /// Adds to a report's warnings the failures that they lack.
    pub fn add_to(&self, reported: &mut Vec<Warning>) {
        for warning in self
            .warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
        {
            if !reported.contains(warning) {
                reported.push(warning.clone());
            }
        }
    }
}
