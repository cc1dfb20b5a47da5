//! What a name under `[define]` may stand for.

use serde::{Deserialize, Serialize};

/// The value of a name that formulas may use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a definition is a number, a formula or an array of those"
)]
#[non_exhaustive]
pub enum Definition {
    /// A number, which must not be NaN.
    Number(f64),
    /// A formula, which may use the definitions before it.
    Formula(String),
    /// A vector or, if its items are arrays too, a matrix.
    Array(Vec<Definition>),
}
