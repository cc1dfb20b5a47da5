//! A number for each bond or site: drawn from a distribution, or given.

use crate::error::require;
use crate::lattice::model::given::{Given, MAX_STRENGTH};
use crate::lattice::model::size::Size;
use crate::random::{self, HostRng};
use crate::run::named_numbers;
use crate::{Error, Result};
use rand::RngExt;
use serde::{Serialize, Serializer};
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

/// No standard normal variate made from 53 bits is larger than this.
const WIDEST_NORMAL: f64 = 8.6;
/// The mean magnitude of a standard normal variate is about this: sqrt(2 / pi).
const NORMAL_MEAN_MAGNITUDE: f64 = 0.8;
const FORMS: &str = "pm:p=0.5, gaussian:mean=0,sd=1, diluted:p=0.8, or a .npy or .png file";

/// Couplings or fields that vary. As text: `pm:p=0.5`, `gaussian:mean=0,sd=1`, `diluted:p=0.8`, or
/// the path of a .npy or .png file.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// +1 with this probability, and otherwise -1.
    Signs(f64),
    /// Drawn from a normal distribution.
    Gaussian {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        sd: f64,
    },
    /// 1 with this probability, and otherwise 0.
    Diluted(f64),
    /// From an array, made by [`Values::given`].
    Given(Arc<Given>),
}

/// Where a row of values lies in a lattice. Fields count as having one direction.
pub(super) struct RowAddress {
    pub size: Size,
    pub direction: usize,
    /// The number of directions in the lattice.
    pub directions: usize,
    pub first_site: usize,
}

impl Values {
    /// An array in C order, of shape (depth x) height x width. Bonds may have the direction as a
    /// first or last axis.
    pub fn given(shape: Vec<usize>, numbers: Vec<f64>) -> Result<Self> {
        let given = Given::new(shape, numbers)?;
        Ok(Self::Given(Arc::new(given)))
    }

    fn as_given(&self) -> Option<&Given> {
        match self {
            Self::Given(given) => Some(given),
            _ => None,
        }
    }

    /// The size of the lattice that a given array is for. In an array of bonds the first axis, or
    /// failing that the last, counts as the direction if it can.
    pub fn size(&self, is_of_bonds: bool) -> Option<Size> {
        let sides = match self.as_given()?.shape.as_slice() {
            [2 | 3, rest @ ..] | [rest @ .., 2 | 3] if is_of_bonds && rest.len() > 1 => rest,
            all => all,
        };
        match *sides {
            [height, width] => Some(Size::two_dimensional(width, height)),
            [depth, height, width] => Some(Size::three_dimensional(width, height, depth)),
            _ => None,
        }
    }

    /// Checks the values for a lattice. Errors blame `option`.
    pub(super) fn validate(&self, size: Size, directions: usize, option: &str) -> Result<()> {
        match *self {
            Self::Signs(p) | Self::Diluted(p) => require!(
                (0.0..=1.0).contains(&p),
                "p of {option} must be between 0 and 1"
            ),
            Self::Gaussian { mean, sd } => require!(
                mean.abs() <= MAX_STRENGTH && (0.0..=MAX_STRENGTH).contains(&sd),
                "{option} needs a finite mean, and sd >= 0"
            ),
            Self::Given(ref given) => {
                let alternative = if directions > 1 {
                    format!(", or {directions} of those")
                } else {
                    String::new()
                };
                require!(
                    given.strides(size, directions).is_some(),
                    "{option} has shape {:?}, and this lattice calls for {:?}{alternative}",
                    given.shape,
                    size.array_shape()
                );
            }
        }
        Ok(())
    }

    /// Draws or copies the values of one row.
    pub(super) fn fill(&self, address: &RowAddress, rng: &mut HostRng, row: &mut [f64]) {
        match *self {
            Self::Signs(p) => row.fill_with(|| 2.0 * bernoulli(rng, p) - 1.0),
            Self::Diluted(p) => row.fill_with(|| bernoulli(rng, p)),
            Self::Gaussian { mean, sd } => row.fill_with(|| mean + sd * random::normal(rng)),
            Self::Given(ref given) => {
                let strides = given
                    .strides(address.size, address.directions)
                    .expect("the model has been validated");
                let offset = address.direction * strides.direction;
                for (site, value) in (address.first_site..).zip(row) {
                    *value = given.numbers[offset + site * strides.site];
                }
            }
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        match *self {
            Self::Signs(p) => 2.0 * p - 1.0,
            Self::Gaussian { mean, .. } => mean,
            Self::Diluted(p) => p,
            Self::Given(ref given) => given.mean,
        }
    }

    /// The mean of the absolute values. It is only approximate for a normal distribution.
    pub(crate) fn mean_magnitude(&self) -> f64 {
        match *self {
            Self::Signs(_) => 1.0,
            Self::Gaussian { mean, sd } => libm::hypot(mean, NORMAL_MEAN_MAGNITUDE * sd),
            Self::Diluted(p) => p,
            Self::Given(ref given) => given.mean_magnitude,
        }
    }

    /// A typical magnitude, which a few huge values or many zeros do not move.
    pub(crate) fn typical(&self) -> f64 {
        match self {
            Self::Signs(_) | Self::Diluted(_) => 1.0,
            Self::Gaussian { .. } => self.mean_magnitude(),
            Self::Given(given) => given.median_magnitude,
        }
    }

    /// A lower and an upper bound on the values.
    pub(crate) fn range(&self) -> (f64, f64) {
        match *self {
            Self::Signs(p) => {
                let least = if p < 1.0 { -1.0 } else { 1.0 };
                let greatest = if p > 0.0 { 1.0 } else { -1.0 };
                (least, greatest)
            }
            Self::Gaussian { mean, sd } => (mean - WIDEST_NORMAL * sd, mean + WIDEST_NORMAL * sd),
            Self::Diluted(_) => (0.0, 1.0),
            Self::Given(ref given) => (given.least, given.greatest),
        }
    }

    /// Whether both positive and negative values can occur.
    pub(crate) fn has_both_signs(&self) -> bool {
        let (least, greatest) = self.range();
        least * greatest < 0.0
    }

    /// Whether every value is +1 or -1.
    pub(crate) fn are_signs(&self) -> bool {
        match self {
            Self::Signs(_) => true,
            Self::Gaussian { .. } | Self::Diluted(_) => false,
            Self::Given(given) => given.are_signs,
        }
    }

    /// The elements of a given array, in C order.
    pub(crate) fn numbers(&self) -> Option<&[f64]> {
        Some(&self.as_given()?.numbers)
    }

    /// The file from which a given array was read.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.as_given()?.path.as_deref()
    }
}

/// Draws 1 with probability `p`, and otherwise 0. There is no branch, which would be mispredicted.
#[inline]
fn bernoulli(rng: &mut HostRng, p: f64) -> f64 {
    f64::from(rng.random::<f64>() < p)
}

impl FromStr for Values {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lowercase = text.to_ascii_lowercase();
        if lowercase.ends_with(".npy") {
            let given = Given::read_npy(Path::new(text))?;
            return Ok(Self::Given(Arc::new(given)));
        }
        if lowercase.ends_with(".png") {
            let given = Given::read_png(Path::new(text))?;
            return Ok(Self::Given(Arc::new(given)));
        }

        let unknown = || Error::Invalid(format!("write {FORMS}"));
        let (kind, parameters) = named_numbers(&lowercase).ok_or_else(unknown)?;
        match (kind, parameters.as_slice()) {
            ("pm", []) => Ok(Self::Signs(0.5)),
            ("pm", &[("p", p)]) => Ok(Self::Signs(p)),
            ("diluted", &[("p", p)]) => Ok(Self::Diluted(p)),
            ("gaussian", []) => Ok(Self::Gaussian { mean: 0.0, sd: 1.0 }),
            ("gaussian", &[("mean", mean)]) => Ok(Self::Gaussian { mean, sd: 1.0 }),
            ("gaussian", &[("sd", sd)]) => Ok(Self::Gaussian { mean: 0.0, sd }),
            ("gaussian", &[("mean", mean), ("sd", sd)]) => Ok(Self::Gaussian { mean, sd }),
            _ => Err(unknown()),
        }
    }
}

impl fmt::Display for Values {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Signs(p) => write!(out, "pm:p={p}"),
            Self::Gaussian { mean, sd } => write!(out, "gaussian:mean={mean},sd={sd}"),
            Self::Diluted(p) => write!(out, "diluted:p={p}"),
            Self::Given(given) => write!(out, "{given:?}"),
        }
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
