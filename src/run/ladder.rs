//! The option that asks for parallel tempering.

use crate::error::Error;
use crate::run::number_list::parse_numbers;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::str::FromStr;

/// Whether to temper, and over which temperatures. As text: `auto`, `none`, `always`, or a list of numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Ladder {
    /// Temper where the job finds that plain chains would not do.
    #[default]
    Auto,
    /// Run plain chains.
    None,
    /// Temper, over temperatures that the job chooses.
    Always,
    /// Temper over these rising temperatures, which lie above the wanted one.
    Given(Vec<f64>),
}

impl Ladder {
    /// A ladder of the temperatures above the wanted one. With none, chains are plain.
    pub fn above(temperatures: Vec<f64>) -> Self {
        if temperatures.is_empty() {
            Self::None
        } else {
            Self::Given(temperatures)
        }
    }

    /// Takes the option `tempering` into account, which says only whether to temper.
    pub fn with_tempering(self, tempering: Option<bool>) -> Result<Self, Error> {
        match (self.tempers(), tempering) {
            (None, Some(true)) => Ok(Self::Always),
            (None, Some(false)) => Ok(Self::None),
            (Some(own), Some(tempering)) if own != tempering => Err(Error::conflict(
                "ladder",
                "tempering",
                "they contradict each other",
            )),
            _ => Ok(self),
        }
    }

    /// Whether it tempers, unless that is left to the job.
    pub fn tempers(&self) -> Option<bool> {
        match self {
            Self::Auto => None,
            Self::None => Some(false),
            Self::Always => Some(true),
            Self::Given(temperatures) => Some(!temperatures.is_empty()),
        }
    }

    /// The temperatures above the wanted one, unless they are left to the job.
    pub fn temperatures(&self) -> Option<&[f64]> {
        match self {
            Self::Auto | Self::Always => None,
            Self::None => Some(&[]),
            Self::Given(temperatures) => Some(temperatures),
        }
    }
}

impl FromStr for Ladder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "always" => Ok(Self::Always),
            list => parse_numbers(list).map(Self::above),
        }
    }
}

/// Known temperatures are a list, which is empty for plain chains. The rest is text.
impl Serialize for Ladder {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.temperatures() {
            Some(temperatures) => temperatures.serialize(serializer),
            None if *self == Self::Always => serializer.serialize_str("always"),
            None => serializer.serialize_str("auto"),
        }
    }
}

impl<'de> Deserialize<'de> for Ladder {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(
            untagged,
            expecting = "a ladder is auto, none, always, or a list of temperatures"
        )]
        enum Written {
            Text(String),
            List(Vec<f64>),
        }
        match Written::deserialize(deserializer)? {
            Written::Text(text) => text.parse().map_err(serde::de::Error::custom),
            Written::List(temperatures) => Ok(Self::above(temperatures)),
        }
    }
}

/// Writes a ladder under the key `ladder`, and whether it tempers under the key `tempering`, and reads either.
/// It is for `#[serde(flatten, with = "...")]` in the jobs that have both options.
pub(crate) mod with_tempering {
    use super::Ladder;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Default, Serialize, Deserialize)]
    #[serde(default)]
    struct Keys {
        ladder: Ladder,
        tempering: Option<bool>,
    }

    pub fn serialize<S: Serializer>(ladder: &Ladder, serializer: S) -> Result<S::Ok, S::Error> {
        let keys = Keys {
            ladder: ladder.clone(),
            tempering: ladder.tempers(),
        };
        keys.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Ladder, D::Error> {
        let keys = Keys::deserialize(deserializer)?;
        keys.ladder
            .with_tempering(keys.tempering)
            .map_err(D::Error::custom)
    }
}
