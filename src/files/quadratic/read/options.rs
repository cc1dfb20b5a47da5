//! What the user can say about a model file that does not describe itself.

use crate::quadratic::{Format, Meaning};
use serde::{Deserialize, Serialize};

/// The name of the option that gives a [`Meaning`], which Rust cannot give a field.
pub(super) const MEANING_OPTION: &str = "as";

/// How to read a model file. Each option is needed only where the file is ambiguous.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The file's layout.
    pub format: Option<Format>,
    /// What the numbers of a COO, Matrix Market or .npz file stand for. Messages call this option `as`.
    #[serde(rename = "as")]
    pub meaning: Option<Meaning>,
    /// Which of an OR-Library file's problems to read, counted from 1.
    pub problem: Option<usize>,
}
