//! JSON writes NaN and infinity as null. This reads them back, for `#[serde(deserialize_with = "...")]`.

use serde::{Deserialize, Deserializer};

/// Reads a number, and null as NaN.
pub(crate) fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::NAN))
}
