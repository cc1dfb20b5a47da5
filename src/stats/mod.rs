//! Averages of Markov chains, with errors that account for autocorrelation.

mod correlation;
mod series;
mod tally;

pub(crate) use series::{Derived, Series};
pub(crate) use tally::Tally;

use serde::Serialize;
use std::fmt;

/// An average and its standard error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The average over the run. NaN (null in JSON) where the quantity has no meaning, as at T = 0.
    pub mean: f64,
    /// One standard error, or `None` where the run cannot support one. The mean is then no
    /// equilibrium value.
    pub error: Option<f64>,
}

impl Estimate {
    /// The estimate of `factor * x + shift`, for a positive factor.
    pub(crate) fn scaled(self, factor: f64, shift: f64) -> Self {
        Self { mean: factor * self.mean + shift, error: self.error.map(|error| factor * error) }
    }

    /// Whether two estimates differ by at most this many standard errors, plus `slack`.
    pub(crate) fn is_near(self, other: Self, errors: f64, slack: f64) -> bool {
        self.error
            .zip(other.error)
            .is_some_and(|(a, b)| (self.mean - other.mean).abs() <= errors * (a * a + b * b).sqrt() + slack)
    }
}

/// Why a series supports no error bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    TooShort,
    Drifting,
    ChainsDisagree,
    Frozen,
}

impl fmt::Display for Doubt {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::TooShort => "the run is too short for its autocorrelation time; raise --sweeps",
            Self::Drifting => "the averages still drift; raise --burn-in and --sweeps",
            Self::ChainsDisagree => "the chains disagree, so some are stuck; raise --sweeps or change --start",
            Self::Frozen => "the state hardly ever changed; raise --sweeps or --chains",
        })
    }
}
