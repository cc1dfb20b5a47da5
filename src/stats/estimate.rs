//! An average with its standard error: how to form, combine, compare and print one.

use serde::{Deserialize, Serialize};
use std::fmt;

/// With fewer independent terms, an error bar would itself be off by more than a quarter.
pub(crate) const MIN_TERMS: usize = 8;

/// The standard errors by which an estimate may differ from the mean that it is pooled into.
const MAX_POOLED_DEVIATION: f64 = 4.5;
/// The relative difference that rounding can leave between estimates whose errors are zero.
const ROUNDING: f64 = 1e-12;

/// Errors below this are printed with an exponent.
const MIN_FIXED_ERROR: f64 = 1e-9;
/// Means below this in size are printed with an exponent, if they have no error.
const MIN_FIXED_MEAN: f64 = 1e-4;
/// An `f64` has no more significant digits than this.
const MAX_DECIMALS: f64 = 17.0;

/// An average and its standard error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The average over the run. NaN (null in JSON) where the quantity has no meaning, as at T = 0.
    #[serde(deserialize_with = "crate::nullable::number")]
    pub mean: f64,
    /// One standard error, or `None` where the run cannot support one. The mean is then no
    /// equilibrium value.
    pub error: Option<f64>,
}

/// An estimate and how much it counts in a mean of several.
#[derive(Clone, Copy)]
pub(crate) struct WeightedEstimate {
    pub estimate: Estimate,
    pub weight: f64,
}

/// Whether estimates come with their standard errors. A run that may be out of equilibrium
/// withholds them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ErrorBars {
    Reported,
    Withheld,
}

impl ErrorBars {
    pub fn only_if(is_trusted: bool) -> Self {
        if is_trusted {
            Self::Reported
        } else {
            Self::Withheld
        }
    }

    /// Any objection to a run withholds every error.
    pub fn unless<T>(objection: Option<T>) -> Self {
        Self::only_if(objection.is_none())
    }

    pub fn are_reported(self) -> bool {
        self == Self::Reported
    }
}

impl Estimate {
    pub(crate) fn weighted(self, weight: f64) -> WeightedEstimate {
        WeightedEstimate {
            estimate: self,
            weight,
        }
    }

    /// Gives `value` the standard error of the mean of independent `terms`, if there are enough
    /// of them to tell it.
    pub(crate) fn from_terms(value: f64, terms: impl Iterator<Item = f64> + Clone) -> Self {
        let count = terms.clone().count() as f64;
        let mean = terms.clone().sum::<f64>() / count;
        let squared_deviations: f64 = terms.map(|term| (term - mean).powi(2)).sum();
        let error = (squared_deviations / (count * (count - 1.0))).sqrt();
        let is_reliable = count >= MIN_TERMS as f64 && error.is_finite();
        Self {
            mean: value,
            error: is_reliable.then_some(error),
        }
    }

    /// The mean of independent numbers.
    pub(crate) fn of(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        let sum: f64 = numbers.clone().sum();
        let count = numbers.clone().count() as f64;
        Self::from_terms(sum / count, numbers)
    }

    /// The weighted mean of independent estimates. It has no error if one of
    /// them has none, or if they disagree.
    pub(crate) fn pooled(parts: &[WeightedEstimate]) -> Self {
        let total_weight: f64 = parts.iter().map(|part| part.weight).sum();
        let mean: f64 = parts
            .iter()
            .map(|part| part.estimate.mean * part.weight / total_weight)
            .sum();
        let variance: Option<f64> = parts
            .iter()
            .map(|part| Some((part.estimate.error? * part.weight / total_weight).powi(2)))
            .sum();
        let Some(error) = variance.map(f64::sqrt) else {
            return Self { mean, error: None };
        };

        // Each part is judged by the error that a part of its weight typically has.
        let all_agree = parts.iter().all(|part| {
            let typical_error = (total_weight / part.weight).sqrt() * error;
            let typical = Self {
                mean,
                error: Some(typical_error),
            };
            part.estimate
                .is_near(typical, MAX_POOLED_DEVIATION, ROUNDING * mean.abs())
        });
        Self {
            mean,
            error: all_agree.then_some(error),
        }
    }

    /// Drops the error if it is to be withheld.
    pub(crate) fn with_error_bars(self, error_bars: ErrorBars) -> Self {
        Self {
            mean: self.mean,
            error: self.error.filter(|_| error_bars.are_reported()),
        }
    }

    /// The estimate of `factor * x + shift`, for a positive factor.
    pub(crate) fn scaled(self, factor: f64, shift: f64) -> Self {
        Self {
            mean: factor * self.mean + shift,
            error: self.error.map(|error| factor * error),
        }
    }

    /// Whether two estimates differ by at most this many standard errors of their difference, plus
    /// `slack`. An estimate without an error is near no other.
    pub(crate) fn is_near(self, other: Self, errors: f64, slack: f64) -> bool {
        let (Some(error), Some(other_error)) = (self.error, other.error) else {
            return false;
        };
        let difference_error = (error * error + other_error * other_error).sqrt();
        (self.mean - other.mean).abs() <= errors * difference_error + slack
    }
}

/// Prints the mean to the second digit of its error, and then the error. A width applies to the
/// mean.
impl fmt::Display for Estimate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = out.width().unwrap_or(0);
        let mean = self.mean;
        match self.error.filter(|&error| error > 0.0) {
            Some(error) if error < MIN_FIXED_ERROR => write!(out, "{mean:>width$?} +- {error:.1e}"),
            Some(error) => {
                let decimals = (1.0 - error.log10().floor()).clamp(0.0, MAX_DECIMALS) as usize;
                write!(out, "{mean:>width$.decimals$} +- {error:.decimals$}")
            }
            None if mean != 0.0 && mean.abs() < MIN_FIXED_MEAN => write!(out, "{mean:>width$.2e}"),
            None => write!(out, "{mean:>width$.6}"),
        }
    }
}
