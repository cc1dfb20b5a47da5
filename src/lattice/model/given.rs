//! Couplings or fields that the user gives as an array, in memory or in a file.

use crate::error::require;
use crate::files::input::{Array, read_greys};
use crate::lattice::model::size::{Size, flat_index};
use crate::{Error, Result, memory};
use std::fmt;
use std::path::{Path, PathBuf};

/// The greatest magnitude of a coupling or field. Below it, squares of energies stay finite.
pub(crate) const MAX_STRENGTH: f64 = 1e100;
/// Reading an array holds each number and, for the median, its magnitude.
const BYTES_PER_NUMBER: u128 = 2 * size_of::<f64>() as u128;

/// An array of values, with the statistics of it that the defaults need.
#[derive(PartialEq)]
pub struct Given {
    pub(super) path: Option<PathBuf>,
    pub(super) shape: Vec<usize>,
    /// The elements in C order.
    pub(super) numbers: Vec<f64>,
    pub(super) mean: f64,
    pub(super) mean_magnitude: f64,
    /// The median magnitude of the numbers that are not 0, or 0 if there are none.
    pub(super) median_magnitude: f64,
    pub(super) least: f64,
    pub(super) greatest: f64,
    /// Whether every number is +1 or -1.
    pub(super) are_signs: bool,
}

/// How far apart in an array the values of consecutive directions and of consecutive sites lie.
pub(super) struct Strides {
    pub direction: usize,
    pub site: usize,
}

impl Given {
    pub(super) fn new(shape: Vec<usize>, numbers: Vec<f64>) -> Result<Self> {
        require!(
            !numbers.is_empty() && shape.iter().product::<usize>() == numbers.len(),
            "an array of shape {shape:?} cannot be used"
        );
        require!(
            numbers.iter().all(|number| number.abs() <= MAX_STRENGTH),
            "values must be finite numbers within +-{MAX_STRENGTH:e}"
        );

        let mut magnitudes: Vec<f64> = numbers
            .iter()
            .map(|number| number.abs())
            .filter(|&magnitude| magnitude > 0.0)
            .collect();
        let count = numbers.len() as f64;
        let mean = numbers.iter().sum::<f64>() / count;
        let mean_magnitude = magnitudes.iter().sum::<f64>() / count;
        let median_magnitude = median_or_zero(&mut magnitudes);

        let mut least = numbers[0];
        let mut greatest = numbers[0];
        for &number in &numbers {
            least = least.min(number);
            greatest = greatest.max(number);
        }
        Ok(Self {
            path: None,
            shape,
            mean,
            mean_magnitude,
            median_magnitude,
            least,
            greatest,
            are_signs: numbers.iter().all(|number| number.abs() == 1.0),
            numbers,
        })
    }

    /// Reads a picture, in which black is -1 and white is +1.
    pub(super) fn read_png(path: &Path) -> Result<Self> {
        let (shape, greys) = read_greys(path)?;
        let numbers = greys.into_iter().map(|grey| 2.0 * grey - 1.0).collect();
        Self::from_file(path, shape.into(), numbers)
    }

    pub(super) fn read_npy(path: &Path) -> Result<Self> {
        let array = Array::open(path)?;
        let shape = array.shape();
        let count: usize = shape.iter().product();
        memory::reserve(BYTES_PER_NUMBER * count as u128, "the array")?;

        let mut numbers = vec![0.0; count];
        array.for_each(|indices, value| {
            numbers[flat_index(indices, &shape)] = value;
            Ok(())
        })?;
        Self::from_file(path, shape, numbers)
    }

    fn from_file(path: &Path, shape: Vec<usize>, numbers: Vec<f64>) -> Result<Self> {
        let mut given = Self::new(shape, numbers).map_err(|cause| Error::in_file(path, cause))?;
        given.path = Some(path.into());
        Ok(given)
    }

    /// How to index the array for a lattice, or `None` if its shape does not fit. The direction may
    /// be the first axis or the last; without such an axis, all directions share the values.
    pub(super) fn strides(&self, size: Size, directions: usize) -> Option<Strides> {
        let is_lattice = |shape: &[usize]| shape.iter().copied().eq(size.sides().rev());
        match self.shape.as_slice() {
            all if is_lattice(all) => Some(Strides {
                direction: 0,
                site: 1,
            }),
            [first, rest @ ..] if *first == directions && is_lattice(rest) => Some(Strides {
                direction: size.spins() as usize,
                site: 1,
            }),
            [rest @ .., last] if *last == directions && is_lattice(rest) => Some(Strides {
                direction: 1,
                site: directions,
            }),
            _ => None,
        }
    }
}

/// The upper median, or 0 if there are no numbers. Finding it reorders them.
fn median_or_zero(numbers: &mut [f64]) -> f64 {
    if numbers.is_empty() {
        return 0.0;
    }
    let (_, median, _) = numbers.select_nth_unstable_by(numbers.len() / 2, f64::total_cmp);
    *median
}

impl fmt::Debug for Given {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.path {
            Some(path) => write!(out, "{}", path.display()),
            None => write!(out, "an array of shape {:?}", self.shape),
        }
    }
}
