//! Averages of Markov chains, with errors that account for autocorrelation.

mod correlation;
mod ranks;
mod series;
mod tally;

pub(crate) use ranks::{Agreement, quantile};
pub(crate) use series::{Derived, Series};
pub(crate) use tally::Tally;

use serde::Serialize;
use std::fmt;

/// With fewer independent terms, an error bar would itself be off by more than a quarter.
pub(crate) const MIN_TERMS: usize = 8;

/// An average and its standard error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, serde::Deserialize)]
pub struct Estimate {
    /// The average over the run. NaN (null in JSON) where the quantity has no meaning, as at T = 0.
    pub mean: f64,
    /// One standard error, or `None` where the run cannot support one. The mean is then no
    /// equilibrium value.
    pub error: Option<f64>,
}

impl Estimate {
    /// `value`, with the error of a mean of independent `terms`, if there are enough to tell it.
    pub(crate) fn from_terms(value: f64, terms: impl Iterator<Item = f64> + Clone) -> Self {
        let count = terms.clone().count() as f64;
        let mean = terms.clone().sum::<f64>() / count;
        let error =
            (terms.map(|term| (term - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt();
        Self {
            mean: value,
            error: (count >= MIN_TERMS as f64 && error.is_finite()).then_some(error),
        }
    }

    /// The mean of independent numbers.
    pub(crate) fn of(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        Self::from_terms(
            numbers.clone().sum::<f64>() / numbers.clone().count() as f64,
            numbers,
        )
    }

    /// The weighted mean of independent estimates. It has no error if one has none, or if they disagree.
    pub(crate) fn pooled(parts: &[(Self, f64)]) -> Self {
        let total: f64 = parts.iter().map(|part| part.1).sum();
        let mean = parts
            .iter()
            .map(|(part, weight)| part.mean * weight / total)
            .sum();
        let variance: Option<f64> = parts
            .iter()
            .map(|(part, weight)| Some((part.error? * weight / total).powi(2)))
            .sum();
        let pooled = Self {
            mean,
            error: variance.map(f64::sqrt),
        };
        // Each part is judged by the error that one of its weight typically has.
        let agrees = |(part, weight): &(Self, f64)| {
            part.is_near(
                Self {
                    mean,
                    ..pooled.scaled((total / weight).sqrt(), 0.0)
                },
                4.5,
                1e-12 * mean.abs(),
            )
        };
        pooled.trusted(parts.iter().all(agrees))
    }

    pub(crate) fn trusted(self, trusts: bool) -> Self {
        Self {
            error: self.error.filter(|_| trusts),
            ..self
        }
    }

    /// The estimate of `factor * x + shift`, for a positive factor.
    pub(crate) fn scaled(self, factor: f64, shift: f64) -> Self {
        Self {
            mean: factor * self.mean + shift,
            error: self.error.map(|error| factor * error),
        }
    }

    /// Whether two estimates differ by at most this many standard errors, plus `slack`.
    pub(crate) fn is_near(self, other: Self, errors: f64, slack: f64) -> bool {
        self.error.zip(other.error).is_some_and(|(a, b)| {
            (self.mean - other.mean).abs() <= errors * (a * a + b * b).sqrt() + slack
        })
    }
}

/// The mean to the second digit of its error, and the error. A width applies to the mean.
impl fmt::Display for Estimate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = out.width().unwrap_or(0);
        match self.error.filter(|&error| error > 0.0) {
            Some(error) if error < 1e-9 => write!(out, "{:>width$?} +- {error:.1e}", self.mean),
            Some(error) => {
                let digits = (1.0 - error.log10().floor()).clamp(0.0, 17.0) as usize;
                write!(out, "{:>width$.digits$} +- {error:.digits$}", self.mean)
            }
            None if self.mean != 0.0 && self.mean.abs() < 1e-4 => {
                write!(out, "{:>width$.2e}", self.mean)
            }
            None => write!(out, "{:>width$.6}", self.mean),
        }
    }
}

/// Why a series supports no error bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub(crate) enum Diagnosis {
    TooShort,
    Drifting,
    ChainsDisagree,
    Frozen,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::TooShort => "the run is too short for its autocorrelation time; raise --sweeps",
            Self::Drifting => "the averages still drift; raise --burn-in and --sweeps",
            Self::ChainsDisagree => {
                "the chains disagree, so some are stuck; raise --sweeps or change --start"
            }
            Self::Frozen => "the state hardly ever changed; raise --sweeps or --chains",
        })
    }
}
