//! A number for each bond or site: drawn from a distribution, or given.

use crate::lattice::model::given::{Given, MAX_STRENGTH};
use crate::lattice::model::size::Size;
use crate::random::{self, HostRng};
use crate::run::named_numbers;
use crate::{Array, Error, Input, Result};
use rand::RngExt;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;

/// No standard normal variate made from 53 bits is larger than this.
const WIDEST_NORMAL: f64 = 8.6;
/// The mean magnitude of a standard normal variate is about this: sqrt(2 / pi).
const NORMAL_MEAN_MAGNITUDE: f64 = 0.8;
const FORMS: &str = "pm:p=0.5, gaussian:mean=0,sd=1, diluted:p=0.8, or a .npy, .png or .jpg file";
/// Text with one of these endings names an array or a picture.
const FILE_ENDINGS: [&str; 4] = [".npy", ".png", ".jpg", ".jpeg"];

/// Couplings or fields that vary. As text: `pm:p=0.5`, `gaussian:mean=0,sd=1`, `diluted:p=0.8`, or
/// the name of a .npy, .png or .jpg file, which a reader must then load.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
    Given(Input<Given>),
}

/// No value lies outside these.
pub(crate) struct Bounds {
    pub least: f64,
    pub greatest: f64,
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
        let given = Given::new(Array::new(shape, numbers)?)?;
        Ok(Self::Given(Input::new(given)))
    }

    /// The array, if the values are given and it has been loaded.
    pub fn array(&self) -> Option<&Array<f64>> {
        match self {
            Self::Given(input) => input.value().map(Given::array),
            _ => None,
        }
    }

    /// The size of the lattice for which a given array has a value at each site.
    pub fn size_as_fields(&self) -> Option<Size> {
        Size::of_array(self.array()?.shape())
    }

    /// The size of the lattice for which a given array has a value at each bond. The first axis, or
    /// failing that the last, counts as the direction if it can.
    pub fn size_as_bonds(&self) -> Option<Size> {
        match self.array()?.shape() {
            [2 | 3, sides @ ..] | [sides @ .., 2 | 3] if sides.len() > 1 => Size::of_array(sides),
            sides => Size::of_array(sides),
        }
    }

    pub(super) fn without_name(&self) -> Self {
        match self {
            Self::Given(input) => Self::Given(input.without_name()),
            drawn => drawn.clone(),
        }
    }

    /// Checks the values for a lattice. Errors blame `option`.
    pub(super) fn validate(&self, size: Size, directions: usize, option: &str) -> Result<()> {
        let refuse = |reason: &str| Err(Error::unusable(option, reason));
        match *self {
            Self::Signs(p) | Self::Diluted(p) => {
                if !(0.0..=1.0).contains(&p) {
                    return refuse("p must be between 0 and 1");
                }
            }
            Self::Gaussian { mean, sd } => {
                let is_sound = mean.abs() <= MAX_STRENGTH && (0.0..=MAX_STRENGTH).contains(&sd);
                if !is_sound {
                    return refuse("a normal distribution needs a finite mean, and sd >= 0");
                }
            }
            Self::Given(ref input) => {
                let given = input.require(option)?;
                if given.strides(size, directions).is_none() {
                    return refuse(&wrong_shape(given.array().shape(), size, directions));
                }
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
            Self::Given(ref input) => {
                let given = loaded(input);
                let numbers = given.array().values();
                let strides = given
                    .strides(address.size, address.directions)
                    .expect("the model has been validated");
                let offset = address.direction * strides.direction;
                for (site, value) in (address.first_site..).zip(row) {
                    *value = numbers[offset + site * strides.site];
                }
            }
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        match *self {
            Self::Signs(p) => 2.0 * p - 1.0,
            Self::Gaussian { mean, .. } => mean,
            Self::Diluted(p) => p,
            Self::Given(ref input) => loaded(input).mean,
        }
    }

    /// The mean of the absolute values. It is only approximate for a normal distribution.
    pub(crate) fn mean_magnitude(&self) -> f64 {
        match *self {
            Self::Signs(_) => 1.0,
            Self::Gaussian { mean, sd } => libm::hypot(mean, NORMAL_MEAN_MAGNITUDE * sd),
            Self::Diluted(p) => p,
            Self::Given(ref input) => loaded(input).mean_magnitude,
        }
    }

    /// A typical magnitude, which a few huge values or many zeros do not move.
    pub(crate) fn typical(&self) -> f64 {
        match self {
            Self::Signs(_) | Self::Diluted(_) => 1.0,
            Self::Gaussian { .. } => self.mean_magnitude(),
            Self::Given(input) => loaded(input).median_magnitude,
        }
    }

    pub(crate) fn bounds(&self) -> Bounds {
        match *self {
            Self::Signs(p) => Bounds {
                least: if p < 1.0 { -1.0 } else { 1.0 },
                greatest: if p > 0.0 { 1.0 } else { -1.0 },
            },
            Self::Gaussian { mean, sd } => Bounds {
                least: mean - WIDEST_NORMAL * sd,
                greatest: mean + WIDEST_NORMAL * sd,
            },
            Self::Diluted(_) => Bounds {
                least: 0.0,
                greatest: 1.0,
            },
            Self::Given(ref input) => Bounds {
                least: loaded(input).least,
                greatest: loaded(input).greatest,
            },
        }
    }

    /// Whether both positive and negative values can occur.
    pub(crate) fn has_both_signs(&self) -> bool {
        let bounds = self.bounds();
        bounds.least * bounds.greatest < 0.0
    }

    /// Whether every value is +1 or -1.
    pub(crate) fn are_signs(&self) -> bool {
        match self {
            Self::Signs(_) => true,
            Self::Gaussian { .. } | Self::Diluted(_) => false,
            Self::Given(input) => loaded(input).are_signs,
        }
    }

    /// Whether the values are drawn at random.
    pub(crate) fn are_drawn(&self) -> bool {
        !matches!(self, Self::Given(_))
    }
}

/// The array of a model that has been validated.
fn loaded(input: &Input<Given>) -> &Given {
    input.value().expect("the model has been validated")
}

/// Says how an array's shape fails to fit a lattice.
fn wrong_shape(shape: &[usize], size: Size, directions: usize) -> String {
    let wanted = size.array_shape();
    let mut text = format!("the array has shape {shape:?}, and this lattice calls for {wanted:?}");
    if directions > 1 {
        text += &format!(", or {directions} of those");
    }
    text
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
        if FILE_ENDINGS.iter().any(|end| lowercase.ends_with(end)) {
            return Ok(Self::Given(Input::named(text)));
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
            Self::Given(input) => input.fmt(out),
        }
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Given(input) => input.serialize(serializer),
            drawn => serializer.collect_str(drawn),
        }
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let input = Input::deserialize(deserializer)?;
        match input.name() {
            Some(text) if input.value().is_none() => text.parse().map_err(D::Error::custom),
            _ => Ok(Self::Given(input)),
        }
    }
}
