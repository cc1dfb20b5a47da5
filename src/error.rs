//! The library's error type.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Settings that are out of range or contradict each other.
    #[error("{0}")]
    Invalid(String),
    /// A file that cannot be used as it is, or a path that cannot be written.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, counted from 1.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
    /// The job does not fit in the host's or the device's memory.
    #[error("not enough memory: {0}")]
    Memory(String),
    /// Writing a result failed after the work had begun.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// No usable adapter, or a device that failed.
    #[error("GPU: {0}")]
    Gpu(String),
    /// The system refused something that the job needs, such as threads.
    #[error("{0}")]
    System(String),
}

impl Error {
    /// Whether the caller can mend the error by changing options or input.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::File { .. } | Self::Memory(_))
    }

    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::File {
            path: path.into(),
            line: None,
            cause: cause.to_string(),
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::in_file(path, format!("cannot be read: {cause}"))
    }

    pub(crate) fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::File {
            path: path.into(),
            line: Some(line),
            cause: cause.to_string(),
        }
    }
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use require;
