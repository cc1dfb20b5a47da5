//! Why the averages of an outcome have no errors.

use crate::text::excerpt;
use crate::{Error, Remedy, Result, Warning, WarningKind};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Why an outcome has no errors. It is stored as the text that it displays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Diagnosis {
    /// Epsilon changed, so there is no equilibrium.
    ChangingEpsilon,
    /// All agents were content only so many times, which is too few to weigh those long spells.
    FewVisits(u32),
    /// The runs have not forgotten their start.
    TooShort,
    /// One of the merged parts had no errors.
    UnsoundPart,
    /// The merged parts differ by more than their errors allow.
    PartsDisagree,
}

impl Diagnosis {
    pub(super) fn warning(self, epsilon: f64) -> Warning {
        let text = format!("no errors at epsilon {epsilon:?}: {self}");
        let warning = Warning::new(WarningKind::NotEquilibrated, text);
        match self {
            Self::ChangingEpsilon => warning,
            Self::FewVisits(_) | Self::UnsoundPart => warning
                .with_remedy(Remedy::Raise("epsilon"))
                .with_remedy(Remedy::Raise("steps")),
            Self::TooShort | Self::PartsDisagree => warning.with_remedy(Remedy::Raise("steps")),
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ChangingEpsilon => {
                out.write_str("epsilon changes, and the shares are those at its end")
            }
            Self::FewVisits(visits) => write!(
                out,
                "all agents were content only {visits} times, too few to weigh how long they stay so"
            ),
            Self::TooShort => out.write_str("the runs are too short to have forgotten their start"),
            Self::UnsoundPart => out.write_str("one of the parts has none"),
            Self::PartsDisagree => out.write_str("the parts disagree"),
        }
    }
}

impl From<Diagnosis> for String {
    fn from(diagnosis: Diagnosis) -> Self {
        diagnosis.to_string()
    }
}

impl TryFrom<String> for Diagnosis {
    type Error = Error;

    fn try_from(stored: String) -> Result<Self> {
        // In format 1 the remedies follow, after a semicolon.
        let text = stored.split(';').next().unwrap_or_default();
        let number = text.split(' ').find_map(|word| word.parse().ok());
        let candidates = [
            Self::ChangingEpsilon,
            Self::FewVisits(number.unwrap_or(0)),
            Self::TooShort,
            Self::UnsoundPart,
            Self::PartsDisagree,
        ];
        candidates
            .into_iter()
            .find(|candidate| candidate.to_string() == text)
            .ok_or_else(|| Error::Invalid(format!("{} is no diagnosis", excerpt(text))))
    }
}
