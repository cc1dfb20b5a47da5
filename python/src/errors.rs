//! The library's errors as Python's exceptions, with options named as keywords.

use heatbath::{Error, Spelling};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Options whose names Python reserves, so that their keywords end in an underscore.
const RESERVED_WORDS: [&str; 2] = ["as", "from"];

/// The library's options as keywords.
pub const KEYWORDS: Spelling = Spelling {
    option: |option| format!("`{}`", keyword(option)),
    setting: |option, value| format!("`{}={}`", keyword(option), literal(value)),
};

fn keyword(option: &str) -> String {
    if RESERVED_WORDS.contains(&option) {
        format!("{option}_")
    } else {
        option.into()
    }
}

/// An option's value as Python's source would have it.
fn literal(value: &str) -> String {
    match value {
        "true" => "True".into(),
        "false" => "False".into(),
        number if number.parse::<f64>().is_ok() => number.into(),
        text => format!("{text:?}"),
    }
}

/// The exception that stands for an error.
pub fn exception(error: Error) -> PyErr {
    let message = error.spell(KEYWORDS);
    match error {
        Error::Memory(_) => PyMemoryError::new_err(message),
        Error::Write { .. } => PyOSError::new_err(message),
        _ if error.is_bad_input() => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// Turns the library's results into Python's.
pub trait OrRaise<T> {
    /// The value, or the exception that stands for the error.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for heatbath::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}
