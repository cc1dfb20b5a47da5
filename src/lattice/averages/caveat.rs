//! Why averages may not be equilibrium values, in which case they are reported without errors.

use crate::stats::{Diagnosis, MIN_TERMS};
use crate::{Remedy, Warning, WarningKind};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Why averages have no errors.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Caveat {
    /// A series of measurements failed a test of convergence.
    Diagnosis(Diagnosis),
    #[serde(rename = "Changing")]
    ChangingTemperature,
    #[serde(rename = "Zero")]
    ZeroTemperature,
    /// The chains stay in one of two ordered states that both matter.
    OneSign,
    /// A single chain in a rugged landscape has no other to be compared with.
    OneChain,
    /// There are too few samples of the disorder for their scatter to give an error.
    FewSamples,
}

impl Caveat {
    /// The state hardly ever changed.
    pub const FROZEN: Self = Self::Diagnosis(Diagnosis::Frozen);

    /// The warning of a run whose averages have this caveat.
    pub fn warning(self) -> Warning {
        self.warning_after("these are not equilibrium values")
    }

    /// A warning that goes on from `lead`.
    pub fn warning_after(self, lead: &str) -> Warning {
        let plain = Warning::new(WarningKind::NotEquilibrated, format!("{lead}: {self}"));
        match self {
            Self::Diagnosis(diagnosis) => diagnosis.warning(lead),
            Self::OneChain => plain.with_remedy(Remedy::Raise("chains")),
            _ => plain,
        }
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Diagnosis(diagnosis) => diagnosis.fmt(out),
            Self::ChangingTemperature => out.write_str("the temperature changes"),
            Self::ZeroTemperature => {
                out.write_str("at T = 0 a chain stays in the first minimum that it finds")
            }
            Self::OneSign => out.write_str(
                "in this weak field both signs matter, and the chains do not pass between them",
            ),
            Self::OneChain => {
                out.write_str("one chain cannot show whether it is stuck in a valley")
            }
            Self::FewSamples => write!(
                out,
                "errors need at least {MIN_TERMS} samples of the disorder"
            ),
        }
    }
}
