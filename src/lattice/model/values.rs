//! A number for each bond or site: drawn from a distribution, or given.

use crate::error::require;
use crate::files::input::{Array, read_greys};
use crate::lattice::Size;
use crate::lattice::model::MAX_STRENGTH;
use crate::random::HostRng;
use crate::run::named_numbers;
use crate::{Error, Result, memory};
use rand::RngExt;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// No normal variate made from 53 bits is larger.
const WIDEST_NORMAL: f64 = 8.6;
const FORMS: &str = "pm:p=0.5, gaussian:mean=0,sd=1, diluted:p=0.8, or a .npy or .png file";

/// Couplings or fields that vary. As text: `pm:p=0.5`, `gaussian:mean=0,sd=1`, `diluted:p=0.8`, or
/// the path of a .npy or .png file.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// +1 with this probability, and otherwise -1.
    Signs(f64),
    /// Normal.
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

/// An array of values, with what the defaults need to know of it.
#[derive(PartialEq)]
pub struct Given {
    path: Option<PathBuf>,
    shape: Vec<usize>,
    numbers: Vec<f64>,
    mean_and_size: (f64, f64),
    /// The least and the greatest.
    range: (f64, f64),
    /// The median size of those that are not 0.
    typical: f64,
    are_signs: bool,
}

impl Values {
    /// An array in C order, of shape (depth x) height x width. Bonds may have the direction as a first or last axis.
    pub fn given(shape: Vec<usize>, numbers: Vec<f64>) -> Result<Self> {
        Given::new(None, shape, numbers)
    }

    /// The lattice that an array of fields is for, or one of bonds, whose first axis counts as the direction if it can.
    pub fn size(&self, is_of_bonds: bool) -> Option<Size> {
        let Self::Given(given) = self else {
            return None;
        };
        let sides = match given.shape.as_slice() {
            [2 | 3, rest @ ..] | [rest @ .., 2 | 3] if is_of_bonds && rest.len() > 1 => rest,
            all => all,
        };
        match *sides {
            [height, width] => Some(Size {
                width,
                height,
                depth: None,
            }),
            [depth, height, width] => Some(Size {
                width,
                height,
                depth: Some(depth),
            }),
            _ => None,
        }
    }

    pub(crate) fn validate(&self, size: Size, directions: usize, option: &str) -> Result<()> {
        match *self {
            Self::Signs(p) | Self::Diluted(p) => {
                require!(
                    (0.0..=1.0).contains(&p),
                    "p of {option} must be between 0 and 1"
                )
            }
            Self::Gaussian { mean, sd } => {
                require!(
                    mean.abs() <= MAX_STRENGTH && (0.0..=MAX_STRENGTH).contains(&sd),
                    "{option} needs a finite mean, and sd >= 0"
                )
            }
            Self::Given(ref given) => require!(
                given.strides(size, directions).is_some(),
                "{option} has shape {:?}, and this lattice calls for {:?}{}",
                given.shape,
                size.sides().rev().collect::<Vec<_>>(),
                if directions > 1 {
                    format!(", or {directions} of those")
                } else {
                    String::new()
                }
            ),
        }
        Ok(())
    }

    /// The values of the sites from `first` on, in one of so many directions.
    pub(crate) fn fill(
        &self,
        size: Size,
        [direction, directions]: [usize; 2],
        first: usize,
        rng: &mut HostRng,
        out: &mut [f64],
    ) {
        match *self {
            Self::Signs(p) => out.fill_with(|| 2.0 * f64::from(rng.random::<f64>() < p) - 1.0),
            Self::Diluted(p) => out.fill_with(|| f64::from(rng.random::<f64>() < p)),
            Self::Gaussian { mean, sd } => out.fill_with(|| mean + sd * crate::random::normal(rng)),
            Self::Given(ref given) => {
                let (by_direction, by_site) = given
                    .strides(size, directions)
                    .expect("the model has been validated");
                (first..).zip(out).for_each(|(site, value)| {
                    *value = given.numbers[direction * by_direction + site * by_site]
                });
            }
        }
    }

    /// The mean, and about the mean size.
    pub(crate) fn mean_and_size(&self) -> (f64, f64) {
        match *self {
            Self::Signs(p) => (2.0 * p - 1.0, 1.0),
            Self::Gaussian { mean, sd } => (mean, libm::hypot(mean, 0.8 * sd)),
            Self::Diluted(p) => (p, p),
            Self::Given(ref given) => given.mean_and_size,
        }
    }

    /// Bounds on the values.
    pub(crate) fn range(&self) -> (f64, f64) {
        match *self {
            Self::Signs(p) => (
                if p < 1.0 { -1.0 } else { 1.0 },
                if p > 0.0 { 1.0 } else { -1.0 },
            ),
            Self::Gaussian { mean, sd } => (mean - WIDEST_NORMAL * sd, mean + WIDEST_NORMAL * sd),
            Self::Diluted(_) => (0.0, 1.0),
            Self::Given(ref given) => given.range,
        }
    }

    /// A size that a few huge values or many zeros do not move.
    pub(crate) fn typical(&self) -> f64 {
        match self {
            Self::Signs(_) | Self::Diluted(_) => 1.0,
            Self::Gaussian { .. } => self.mean_and_size().1,
            Self::Given(given) => given.typical,
        }
    }

    pub(crate) fn are_signs(&self) -> bool {
        matches!(self, Self::Signs(_)) || matches!(self, Self::Given(given) if given.are_signs)
    }

    pub(crate) fn numbers(&self) -> Option<&[f64]> {
        if let Self::Given(given) = self {
            Some(&given.numbers)
        } else {
            None
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        if let Self::Given(given) = self {
            given.path.as_deref()
        } else {
            None
        }
    }
}

impl Given {
    #[expect(clippy::new_ret_no_self, reason = "it exists only inside a `Values`")]
    fn new(path: Option<PathBuf>, shape: Vec<usize>, numbers: Vec<f64>) -> Result<Values> {
        require!(
            !numbers.is_empty() && shape.iter().product::<usize>() == numbers.len(),
            "an array of shape {shape:?} cannot be used"
        );
        require!(
            numbers.iter().all(|number| number.abs() <= MAX_STRENGTH),
            "values must be finite numbers within +-{MAX_STRENGTH:e}"
        );
        let mut sizes: Vec<f64> = numbers
            .iter()
            .map(|number| number.abs())
            .filter(|&size| size > 0.0)
            .collect();
        let mean = |of: &[f64]| of.iter().sum::<f64>() / numbers.len() as f64;
        let (mean_and_size, middle) = ((mean(&numbers), mean(&sizes)), sizes.len() / 2);
        let typical = if sizes.is_empty() {
            0.0
        } else {
            *sizes.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let range = numbers
            .iter()
            .fold((numbers[0], numbers[0]), |(least, most), &x| {
                (least.min(x), most.max(x))
            });
        let are_signs = numbers.iter().all(|number| number.abs() == 1.0);
        Ok(Values::Given(Arc::new(Self {
            path,
            shape,
            numbers,
            mean_and_size,
            range,
            typical,
            are_signs,
        })))
    }

    /// In a picture, black is -1 and white is +1.
    fn read(path: &Path, is_picture: bool) -> Result<Values> {
        let (shape, numbers) = if is_picture {
            read_greys(path).map(|(shape, greys)| {
                (
                    shape.into(),
                    greys.into_iter().map(|grey| 2.0 * grey - 1.0).collect(),
                )
            })?
        } else {
            let array = Array::open(path)?;
            let shape = array.shape();
            memory::reserve(16 * shape.iter().product::<usize>() as u128, "the array")?;
            let mut numbers = vec![0.0; shape.iter().product()];
            array.for_each(|index, value| {
                numbers[index
                    .iter()
                    .zip(&shape)
                    .fold(0, |at, (index, side)| at * side + index)] = value;
                Ok(())
            })?;
            (shape, numbers)
        };
        Self::new(Some(path.into()), shape, numbers).map_err(|cause| Error::in_file(path, cause))
    }

    /// From one direction to the next, and from one site to the next.
    fn strides(&self, size: Size, directions: usize) -> Option<(usize, usize)> {
        let is_lattice = |shape: &[usize]| shape.iter().copied().eq(size.sides().rev());
        match self.shape.as_slice() {
            all if is_lattice(all) => Some((0, 1)),
            [first, rest @ ..] if *first == directions && is_lattice(rest) => {
                Some((size.spins() as usize, 1))
            }
            [rest @ .., last] if *last == directions && is_lattice(rest) => Some((1, directions)),
            _ => None,
        }
    }
}

impl std::str::FromStr for Values {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        if lower.ends_with(".npy") || lower.ends_with(".png") {
            return Given::read(Path::new(text), lower.ends_with(".png"));
        }
        let unknown = || Error::Invalid(format!("write {FORMS}"));
        let (kind, numbers) = named_numbers(&lower).ok_or_else(unknown)?;
        match (kind, numbers.as_slice()) {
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

impl fmt::Debug for Given {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.path {
            Some(path) => write!(out, "{}", path.display()),
            None => write!(out, "an array of shape {:?}", self.shape),
        }
    }
}

impl serde::Serialize for Values {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
