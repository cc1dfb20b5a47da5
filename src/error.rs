//! The library's error type.

use crate::remedy::{self, Remedy, Spelling};
use std::fmt;
use std::io;
use std::path::PathBuf;

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job could not be done.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An option that is out of range, missing, or at odds with another.
    Option(OptionError),
    /// A model or other value that cannot be used.
    Invalid(String),
    /// A file that cannot be used as it is, or a path that cannot be written.
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, counted from 1.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
        /// Changes of options, any of which may help.
        remedies: Vec<Remedy>,
    },
    /// A checkpoint that is damaged or belongs to another job. The text follows "the checkpoint".
    Checkpoint(String),
    /// The job does not fit in the host's or the device's memory.
    Memory(String),
    /// Writing a result failed after the work had begun.
    Write {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
    /// No usable adapter, or a device that failed.
    Gpu(String),
    /// The system refused something that the job needs, such as threads.
    System(String),
    /// The job was interrupted, and has no results until it ends.
    Interrupted,
}

/// What is wrong with an option.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OptionError {
    /// The name of the option's field.
    pub option: String,
    /// What is wrong with it.
    pub fault: OptionFault,
    /// Changes of options, any of which may help.
    pub remedies: Vec<Remedy>,
}

/// The ways in which an option can be wrong. No text in them names an option.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionFault {
    /// The value is out of range. The text follows "must be".
    MustBe(String),
    /// The option cannot be given together with another.
    Conflict {
        /// The other option.
        other: &'static str,
        /// Why not.
        reason: String,
    },
    /// The option means nothing without this other one.
    Needs(&'static str),
    /// The option has no default here, for this reason.
    Missing(String),
    /// The value does not suit this job or model, for this reason.
    Unusable(String),
}

impl OptionError {
    fn spell(&self, spelling: Spelling) -> String {
        let option = (spelling.option)(&self.option);
        let mut message = match &self.fault {
            OptionFault::MustBe(expected) => format!("{option} must be {expected}"),
            OptionFault::Conflict { other, reason } => {
                let other = (spelling.option)(other);
                format!("{option} and {other} cannot be given together: {reason}")
            }
            OptionFault::Needs(other) => format!("{option} needs {}", (spelling.option)(other)),
            OptionFault::Missing(reason) => format!("{reason}; give {option}"),
            OptionFault::Unusable(reason) => format!("{option}: {reason}"),
        };
        remedy::append(&mut message, &self.remedies, spelling);
        message
    }
}

impl Error {
    /// Whether the caller can mend the error by changing options or input.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::Option(_)
                | Self::Invalid(_)
                | Self::File { .. }
                | Self::Checkpoint(_)
                | Self::Memory(_)
        )
    }

    /// The message, with options named as a front end names them.
    pub fn spell(&self, spelling: Spelling) -> String {
        match self {
            Self::Option(error) => error.spell(spelling),
            Self::Invalid(cause) | Self::System(cause) => cause.clone(),
            Self::File {
                path,
                line,
                cause,
                remedies,
            } => {
                let mut message = match line {
                    Some(line) => format!("{}, line {line}: {cause}", path.display()),
                    None => format!("{}: {cause}", path.display()),
                };
                remedy::append(&mut message, remedies, spelling);
                message
            }
            Self::Checkpoint(cause) => format!("the checkpoint {cause}"),
            Self::Memory(cause) => format!("not enough memory: {cause}"),
            Self::Write { path, cause } => format!("cannot write {}: {cause}", path.display()),
            Self::Gpu(cause) => format!("GPU: {cause}"),
            Self::Interrupted => "interrupted before there were results".into(),
        }
    }

    fn option(option: &str, fault: OptionFault) -> Self {
        Self::Option(OptionError {
            option: option.into(),
            fault,
            remedies: Vec::new(),
        })
    }

    /// Reads "OPTION must be EXPECTED".
    pub fn must_be(option: &str, expected: impl Into<String>) -> Self {
        Self::option(option, OptionFault::MustBe(expected.into()))
    }

    /// Reads "OPTION and OTHER cannot be given together: REASON".
    pub fn conflict(option: &str, other: &'static str, reason: impl Into<String>) -> Self {
        let reason = reason.into();
        Self::option(option, OptionFault::Conflict { other, reason })
    }

    /// Reads "OPTION needs OTHER".
    pub fn needs(option: &str, other: &'static str) -> Self {
        Self::option(option, OptionFault::Needs(other))
    }

    /// Reads "REASON; give OPTION".
    pub fn missing(option: &str, reason: impl Into<String>) -> Self {
        Self::option(option, OptionFault::Missing(reason.into()))
    }

    /// Reads "OPTION: REASON".
    pub fn unusable(option: &str, reason: impl Into<String>) -> Self {
        Self::option(option, OptionFault::Unusable(reason.into()))
    }

    /// Adds a remedy to an error in an option or a file. Other errors have none.
    pub(crate) fn with_remedy(mut self, remedy: Remedy) -> Self {
        if let Self::Option(OptionError { remedies, .. }) | Self::File { remedies, .. } = &mut self
        {
            remedies.push(remedy);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spell(Spelling::FIELDS))
    }
}

impl std::error::Error for Error {}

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

/// Returns "OPTION must be ..." with a formatted range unless the condition holds.
macro_rules! require_option {
    ($condition:expr, $option:expr, $($expected:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::must_be($option, format!($($expected)+)));
        }
    }};
}
pub(crate) use require_option;
