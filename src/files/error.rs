//! Errors that blame a file.

use crate::Error;
use std::fmt::Display;
use std::io;
use std::path::Path;

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::located(path, None, cause)
    }

    /// Lines count from 1.
    pub(crate) fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::located(path, Some(line), cause)
    }

    pub(crate) fn located(path: &Path, line: Option<usize>, cause: impl Display) -> Self {
        Self::File {
            path: path.into(),
            line,
            cause: cause.to_string(),
            remedies: Vec::new(),
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::in_file(path, format!("cannot be read: {cause}"))
    }

    /// Blames a file for a model or checkpoint that came from it and cannot be used. Other errors stay as they are.
    pub(crate) fn blaming(self, path: &Path) -> Self {
        match self {
            Self::Invalid(cause) | Self::Checkpoint(cause) => Self::in_file(path, cause),
            other => other,
        }
    }
}
