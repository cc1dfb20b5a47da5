//! Which sweeps of a run are left out of its averages.

use serde::{Deserialize, Serialize};

// Checkpoints hold a burn-in as one number, in which these two stand for the special cases.
const SAVED_UNDECIDED: u64 = u64::MAX - 1;
const SAVED_ALL: u64 = u64::MAX;

/// The start of a run, whose measurements are not averaged.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "u64", into = "u64")]
pub(crate) enum BurnIn {
    /// So many sweeps.
    Sweeps(u64),
    /// Every sweep so far. A timed run settles its burn-in once it has used a share of its time.
    Undecided,
    /// Every sweep, as when the temperature changes.
    All,
}

impl BurnIn {
    /// Whether a measurement that follows `done` sweeps is averaged.
    pub fn is_over(self, done: u64) -> bool {
        done > self.sweeps()
    }

    /// The number of sweeps that are left out. With no end in sight, it is more than any run makes.
    pub fn sweeps(self) -> u64 {
        match self {
            Self::Sweeps(sweeps) => sweeps,
            Self::Undecided | Self::All => u64::MAX,
        }
    }
}

impl From<u64> for BurnIn {
    fn from(saved: u64) -> Self {
        match saved {
            SAVED_UNDECIDED => Self::Undecided,
            SAVED_ALL => Self::All,
            sweeps => Self::Sweeps(sweeps),
        }
    }
}

impl From<BurnIn> for u64 {
    fn from(burn_in: BurnIn) -> Self {
        match burn_in {
            BurnIn::Sweeps(sweeps) => sweeps,
            BurnIn::Undecided => SAVED_UNDECIDED,
            BurnIn::All => SAVED_ALL,
        }
    }
}
