//! What a run reports so that it can be merged with runs of other chains.

use super::fault::Fault;
use super::statistics::Summary;
use crate::Array;
use crate::run::{frame, unframe};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use std::fmt;

/// A part holds its draws if they are at most this many numbers, which take 22 MB of JSON.
pub(super) const MAX_PART_NUMBERS: usize = 1 << 21;

/// A run's draws and its statistics before any were withheld. JSON holds it as opaque text.
#[derive(Clone)]
pub struct Part(pub(super) Evidence);

/// All that a run's diagnosis went by. Chains that fail it on their own may pass among others.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Evidence {
    /// The summary of each variable, with an error even where that is not to be trusted.
    pub summaries: Vec<Summary>,
    /// Whether each variable is an integer.
    pub are_integers: Vec<bool>,
    /// The run's worst fault.
    pub fault: Option<Fault>,
    /// The draws that R-hat was computed from, as chains x draws x variables, unless they are too many.
    pub draws: Option<Array<f64>>,
}

impl fmt::Debug for Part {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Part").finish_non_exhaustive()
    }
}

impl Serialize for Part {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bytes = frame(&self.0).map_err(ser::Error::custom)?;
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let bytes = BASE64_STANDARD.decode(text).ok();
        match bytes.and_then(|bytes| unframe(&bytes).ok()) {
            Some(framed) => Ok(Self(framed.value)),
            None => Err(de::Error::custom("its draws cannot be decoded")),
        }
    }
}
