//! Couplings or fields that the user gives as an array.

use crate::error::{require, require_option};
use crate::lattice::model::size::Size;
use crate::{Array, Error, Result};
use serde::{Deserialize, Serialize, Serializer};

/// The greatest magnitude of a coupling or field. Below it, squares of energies stay finite.
pub(super) const MAX_STRENGTH: f64 = 1e100;

/// An array of couplings or fields, with the statistics of it that the defaults need.
#[derive(PartialEq, Deserialize)]
#[serde(try_from = "Array<f64>")]
pub struct Given {
    array: Array<f64>,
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
    /// Refuses an empty array, and numbers that are not finite.
    pub fn new(array: Array<f64>) -> Result<Self> {
        let numbers = array.values();
        require!(
            !numbers.is_empty(),
            "an array of shape {:?} cannot be used",
            array.shape()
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
        for &number in numbers {
            least = least.min(number);
            greatest = greatest.max(number);
        }
        Ok(Self {
            mean,
            mean_magnitude,
            median_magnitude,
            least,
            greatest,
            are_signs: numbers.iter().all(|number| number.abs() == 1.0),
            array,
        })
    }

    /// The values as they were given.
    pub fn array(&self) -> &Array<f64> {
        &self.array
    }

    /// How to index the array for a lattice, or `None` if its shape does not fit. The direction may
    /// be the first axis or the last; without such an axis, all directions share the values.
    pub(super) fn strides(&self, size: Size, directions: usize) -> Option<Strides> {
        let is_lattice = |shape: &[usize]| shape.iter().copied().eq(size.sides().rev());
        match self.array.shape() {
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

/// Checks a uniform coupling or field, or a factor of those.
pub(super) fn check_strength(option: &str, strength: f64) -> Result<()> {
    require_option!(
        strength.abs() <= MAX_STRENGTH,
        option,
        "a finite number within +-{MAX_STRENGTH:e}"
    );
    Ok(())
}

impl TryFrom<Array<f64>> for Given {
    type Error = Error;

    fn try_from(array: Array<f64>) -> Result<Self> {
        Self::new(array)
    }
}

/// The statistics follow from the array, so only that is stored.
impl Serialize for Given {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.array.serialize(serializer)
    }
}
