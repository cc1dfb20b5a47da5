//! The statistics that are reported of one variable.

use crate::Estimate;
use serde::{Deserialize, Deserializer, Serialize};

/// The shares of the draws that lie below a summary's quantiles.
pub const QUANTILES: [f64; 5] = [0.025, 0.25, 0.5, 0.75, 0.975];

/// One variable. All but `r_hat` is NaN (null in JSON) if the chains disagree or run off.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The mean of all draws.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub mean: f64,
    /// One standard error of the mean, if the run can support one.
    pub error: Option<f64>,
    /// The standard deviation of all draws.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub sd: f64,
    /// The [`QUANTILES`] of the kept draws.
    #[serde(deserialize_with = "nullable_quantiles")]
    pub quantiles: [f64; 5],
    /// The number of independent draws that would give the same error.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub ess: f64,
    /// The rank-normalised split R-hat.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub r_hat: f64,
    /// For a variable that is drawn from a conditional, the conditional's mean density at rising values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub density: Vec<DensityPoint>,
}

/// A point on the graph of a marginal density. JSON holds it as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(f64, Option<f64>)", into = "(f64, Option<f64>)")]
pub struct DensityPoint {
    /// A value of the variable.
    pub value: f64,
    /// The density there or, for an integer, the probability.
    pub density: f64,
}

impl From<(f64, Option<f64>)> for DensityPoint {
    fn from((value, density): (f64, Option<f64>)) -> Self {
        Self {
            value,
            density: density.unwrap_or(f64::NAN),
        }
    }
}

impl From<DensityPoint> for (f64, Option<f64>) {
    fn from(point: DensityPoint) -> Self {
        (point.value, Some(point.density))
    }
}

fn nullable_quantiles<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[f64; 5], D::Error> {
    let quantiles = <[Option<f64>; 5]>::deserialize(deserializer)?;
    Ok(quantiles.map(|quantile| quantile.unwrap_or(f64::NAN)))
}

impl Summary {
    /// The mean with its error.
    pub fn estimate(&self) -> Estimate {
        Estimate {
            mean: self.mean,
            error: self.error,
        }
    }

    pub(super) fn new(estimate: Estimate, variance: f64, quantiles: [f64; 5], r_hat: f64) -> Self {
        let ess = match estimate.error {
            Some(error) => variance / (error * error),
            None => f64::NAN,
        };
        Self {
            mean: estimate.mean,
            error: estimate.error,
            sd: variance.sqrt(),
            quantiles,
            ess,
            r_hat,
            density: Vec::new(),
        }
    }

    pub(super) fn is_withheld(&self) -> bool {
        self.mean.is_nan()
    }

    /// Blanks the error, and the effective sample size that follows from it.
    pub(super) fn withhold_error(&mut self) {
        self.error = None;
        self.ess = f64::NAN;
    }

    /// Blanks everything but R-hat.
    pub(super) fn withhold_estimates(&mut self) {
        self.withhold_error();
        self.mean = f64::NAN;
        self.sd = f64::NAN;
        self.quantiles.fill(f64::NAN);
        self.density.clear();
    }
}
