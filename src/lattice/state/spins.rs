//! Spins that the user gives as an array, held at one bit each so that a huge start fits in memory.

use crate::error::require;
use crate::lattice::kernel::bits::{Bits, unpack};
use crate::lattice::model::size::Size;
use crate::{Array, Error, Result};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

/// Spins are copied between arrays through a buffer of so many.
const COPIED_SPINS: usize = 4096;

/// An array of spins, of shape (chains x) (depth x) height x width.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Spins {
    shape: Vec<usize>,
    /// All elements in C order, as if they were one chain.
    bits: Bits,
}

/// Spins as they were stored, whose shape may not fit their bits.
#[derive(Deserialize)]
struct Unchecked {
    shape: Vec<usize>,
    bits: Bits,
}

impl TryFrom<Unchecked> for Spins {
    type Error = Error;

    fn try_from(Unchecked { shape, bits }: Unchecked) -> Result<Self> {
        require!(
            bits.has_shape(element_count(&shape)?, 1) && bits.has_clear_padding(),
            "the spins do not make an array of shape {shape:?}"
        );
        Ok(Self { shape, bits })
    }
}

impl Spins {
    /// Packs an array in C order of +1 and -1, or of 1 and 0.
    pub fn new<T: Copy + Into<f64>>(shape: Vec<usize>, values: &[T]) -> Result<Self> {
        require!(
            element_count(&shape)? == values.len(),
            "{} spins do not make an array of shape {shape:?}",
            values.len()
        );
        let mut builder = SpinsBuilder::new(shape)?;
        for (offset, &value) in values.iter().enumerate() {
            builder.set(offset, value.into())?;
        }
        Ok(builder.finish())
    }

    fn all_down(shape: Vec<usize>) -> Result<Self> {
        let bits = Bits::new(element_count(&shape)?, 1)?;
        Ok(Self { shape, bits })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The spins as +1 and -1.
    pub fn to_array(&self) -> Result<Array<i8>> {
        let mut values = vec![0; self.count()];
        self.copy(0..values.len(), |offset, piece| {
            values[offset..][..piece.len()].copy_from_slice(piece);
        });
        Array::new(self.shape.clone(), values)
    }

    /// How many lattices of this size the array holds, if it is made of such.
    pub(crate) fn lattices(&self, size: Size) -> Option<usize> {
        match *self.shape.strip_suffix(size.array_shape().as_slice())? {
            [] => Some(1),
            [count] => Some(count),
            _ => None,
        }
    }

    /// The spins with each lattice starting on a new word. They must be lattices of this size.
    pub(crate) fn by_lattice(&self, size: Size) -> Result<Cow<'_, Bits>> {
        let sites = size.spins() as usize;
        let lattices = self.count() / sites;
        if lattices == 1 {
            return Ok(Cow::Borrowed(&self.bits));
        }
        let mut bits = Bits::new(sites, lattices)?;
        for lattice in 0..lattices {
            let elements = lattice * sites..(lattice + 1) * sites;
            self.copy(elements, |offset, spins| {
                bits.set_up_spins(lattice, offset, spins);
            });
        }
        Ok(Cow::Owned(bits))
    }

    /// The part of the array that has these indices along its first axis.
    pub(crate) fn slice(&self, indices: Range<usize>) -> Result<Self> {
        let stride = self.count() / self.shape[0];
        let mut part = Self::all_down([&[indices.len()], &self.shape[1..]].concat())?;
        let elements = indices.start * stride..indices.end * stride;
        self.copy(elements, |offset, spins| {
            part.bits.set_up_spins(0, offset, spins);
        });
        Ok(part)
    }

    /// One array of all the lattices in these, which must be lattices of this size.
    pub(crate) fn stack(parts: &[&Self], size: Size) -> Result<Self> {
        let count: usize = parts.iter().map(|part| part.count()).sum();
        let mut shape = size.array_shape();
        shape.insert(0, count / size.spins() as usize);
        let mut whole = Self::all_down(shape)?;
        let mut filled = 0;
        for part in parts {
            part.copy(0..part.count(), |offset, spins| {
                whole.bits.set_up_spins(0, filled + offset, spins);
            });
            filled += part.count();
        }
        Ok(whole)
    }

    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Hands over these elements in pieces, each with its offset from the first element.
    fn copy(&self, elements: Range<usize>, mut take: impl FnMut(usize, &[i8])) {
        let mut buffer = [0; COPIED_SPINS];
        for first in elements.clone().step_by(COPIED_SPINS) {
            let piece = &mut buffer[..COPIED_SPINS.min(elements.end - first)];
            unpack(&self.bits.words, first, piece);
            take(first - elements.start, piece);
        }
    }
}

/// Takes the elements of an array of spins in any order.
pub(crate) struct SpinsBuilder {
    spins: Spins,
    /// An array may write a down spin as -1 or as 0, but not both ways.
    down_value: Option<f64>,
}

impl SpinsBuilder {
    pub fn new(shape: Vec<usize>) -> Result<Self> {
        Ok(Self {
            spins: Spins::all_down(shape)?,
            down_value: None,
        })
    }

    /// Sets the element at this offset in C order.
    #[inline]
    pub fn set(&mut self, offset: usize, value: f64) -> Result<()> {
        if value == 1.0 {
            self.spins.bits.set_up_spins(0, offset, &[1]);
            return Ok(());
        }
        let down = *self.down_value.get_or_insert(value);
        require!(
            value == down && (down == 0.0 || down == -1.0),
            "the array holds {value} at {:?}; spins are +1 and -1, or 1 and 0",
            indices_at(offset, &self.spins.shape)
        );
        Ok(())
    }

    pub fn finish(self) -> Spins {
        self.spins
    }
}

fn element_count(shape: &[usize]) -> Result<usize> {
    shape
        .iter()
        .try_fold(1usize, |count, &side| count.checked_mul(side))
        .ok_or_else(|| Error::Invalid(format!("an array of shape {shape:?} is too large")))
}

/// The indices of the element at this offset in a C-ordered array.
fn indices_at(mut offset: usize, shape: &[usize]) -> Vec<usize> {
    let mut indices = vec![0; shape.len()];
    for (index, side) in indices.iter_mut().zip(shape).rev() {
        *index = offset % side;
        offset /= side;
    }
    indices
}
