//! Arrays of numbers, as jobs take and return them.

use crate::error::{Error, Result};
use bytemuck::Pod;
use serde::{Deserialize, Serialize};

/// Numbers in C order, which has the last axis vary fastest, with their shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound = "T: Pod", try_from = "Unchecked<T>")]
pub struct Array<T> {
    shape: Vec<usize>,
    #[serde(with = "crate::bytes")]
    values: Vec<T>,
}

/// An array as it was stored, whose shape may not fit its values.
#[derive(Deserialize)]
#[serde(bound = "T: Pod")]
struct Unchecked<T> {
    shape: Vec<usize>,
    #[serde(with = "crate::bytes")]
    values: Vec<T>,
}

impl<T> TryFrom<Unchecked<T>> for Array<T> {
    type Error = Error;

    fn try_from(stored: Unchecked<T>) -> Result<Self> {
        Self::new(stored.shape, stored.values)
    }
}

impl<T> Array<T> {
    /// Refuses a shape whose product is not the number of values.
    pub fn new(shape: Vec<usize>, values: Vec<T>) -> Result<Self> {
        let size = shape
            .iter()
            .try_fold(1usize, |size, &side| size.checked_mul(side));
        if size != Some(values.len()) {
            let count = values.len();
            return Err(Error::Invalid(format!(
                "{count} numbers do not make an array of shape {shape:?}"
            )));
        }
        Ok(Self { shape, values })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The numbers, in C order.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Gives up the numbers without copying them.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// Joins arrays along their first axis. Returns none if there are none, or if their other axes differ.
    pub(crate) fn stack(arrays: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut arrays = arrays.into_iter();
        let mut whole = arrays.next()?;
        for array in arrays {
            if array.shape.get(1..)? != whole.shape.get(1..)? {
                return None;
            }
            whole.shape[0] += array.shape[0];
            whole.values.extend(array.values);
        }
        Some(whole)
    }
}
