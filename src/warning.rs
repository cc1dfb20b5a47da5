//! What the reader of a result should know.

use crate::remedy::{self, Remedy, Spelling};
use std::fmt;

/// What a warning is about, for programs that act on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// The chains were not seen to reach equilibrium, so averages have no errors.
    NotEquilibrated,
    /// A chain's consecutive samples are correlated.
    Correlated,
    /// A result is less precise than was asked, or has not converged.
    Imprecise,
    /// The job ended before it had done all that was asked.
    Incomplete,
    /// The job took longer than its time limit.
    Overrun,
    /// Numbers were rounded in a way that can affect the result.
    Rounding,
    /// Something about the model or its input is doubtful.
    Input,
    /// An option had no effect.
    NoEffect,
    /// A scan found no crossing of Binder cumulants.
    NoCrossing,
    /// A scan gives no critical temperature, because theory rules one out or its crossings drift.
    NoTransition,
    /// An output could not be written. The job went on, and all else was delivered.
    NotWritten,
    /// A checkpoint could not be saved. The job went on.
    NotSaved,
    /// A speed was measured on a software adapter.
    SoftwareAdapter,
    /// The warning was read back from JSON, which holds only its text.
    Quoted,
}

impl WarningKind {
    /// Whether it tells of a file that failed, and not of the results.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::NotWritten | Self::NotSaved)
    }
}

/// Something that does not stop a job, but bears on its result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// What happened. It names no option.
    pub text: String,
    /// Changes of options, any of which may help.
    pub remedies: Vec<Remedy>,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
            remedies: Vec::new(),
        }
    }

    pub(crate) fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    /// The text and the remedies, with options named as a front end names them.
    pub fn spell(&self, spelling: Spelling) -> String {
        let mut message = self.text.clone();
        remedy::append(&mut message, &self.remedies, spelling);
        message
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spell(Spelling::FIELDS))
    }
}
