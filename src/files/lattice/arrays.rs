//! A lattice's arrays as files: bonds, fields and first states are read, and spins are written.

use crate::files::input::{self, read_greys};
use crate::files::output::{Destination, write_npy_header};
use crate::files::paths::Paths;
use crate::lattice::{Disorder, Given, Lattice, Spins, SpinsBuilder, Start, Values};
use crate::{Array, Error, Result, memory};
use std::io;
use std::path::Path;

/// Reading an array holds each number and, for the median, its magnitude.
const BYTES_PER_NUMBER: u128 = 2 * size_of::<f64>() as u128;

impl Given {
    /// Reads a .npy array, or else a PNG or JPEG picture in which black is -1 and white is +1.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy().to_ascii_lowercase();
        let array = if name.ends_with(".npy") {
            read_numbers(path)?
        } else {
            read_picture(path)?
        };
        Self::new(array).map_err(|error| error.blaming(path))
    }
}

fn read_picture(path: &Path) -> Result<Array<f64>> {
    let picture = read_greys(path)?;
    let numbers = picture
        .greys
        .into_iter()
        .map(|grey| 2.0 * grey - 1.0)
        .collect();
    Array::new(vec![picture.height, picture.width], numbers)
}

fn read_numbers(path: &Path) -> Result<Array<f64>> {
    let file = input::NpyFile::open(path)?;
    let shape = file.shape();
    let count: usize = shape.iter().product();
    memory::ensure_fits(BYTES_PER_NUMBER * count as u128, "the array")?;

    let mut numbers = vec![0.0; count];
    file.visit(|indices, value| {
        numbers[flat_index(indices, &shape)] = value;
        Ok(())
    })?;
    Array::new(shape, numbers)
}

impl Spins {
    /// Reads a .npy array of +1 and -1, or of 1 and 0. It takes one bit of memory a spin.
    pub fn read(path: &Path) -> Result<Self> {
        let blame = |error: Error| error.blaming(path);
        let file = input::NpyFile::open(path)?;
        let shape = file.shape();
        let mut builder = SpinsBuilder::new(shape.clone()).map_err(blame)?;
        file.visit(|indices, value| builder.set(flat_index(indices, &shape), value))
            .map_err(blame)?;
        Ok(builder.finish())
    }
}

/// Where the element with these indices lies in a C-ordered array of this shape.
#[inline]
fn flat_index(indices: &[usize], shape: &[usize]) -> usize {
    indices
        .iter()
        .zip(shape)
        .fold(0, |offset, (index, side)| offset * side + index)
}

impl Paths {
    /// Reads the files that a lattice's bonds and fields name, if they name any.
    pub fn load_disorder(&mut self, disorder: &mut Disorder) -> Result<()> {
        for values in [&mut disorder.bonds, &mut disorder.fields] {
            if let Some(Values::Given(input)) = values {
                input.load(|name| Given::read(&self.input(name)))?;
            }
        }
        Ok(())
    }

    /// Reads the file that a lattice's start names, if it names one.
    pub fn load_start(&mut self, start: &mut Start) -> Result<()> {
        match start {
            Start::Given(input) => input.load(|name| Spins::read(&self.input(name))),
            _ => Ok(()),
        }
    }
}

/// Streams all spins as int8, +1 and -1, in an array of shape chains x (depth x) height x width.
pub(super) fn write_spins(lattice: &Lattice, destination: &Destination) -> Result<()> {
    let shape: Vec<u64> = lattice.shape().iter().map(|&side| side as u64).collect();
    destination.write(|out| {
        write_npy_header::<i8>(out, &shape)?;
        let write_row = |row: &[i8]| {
            out.write_all(bytemuck::cast_slice(row))
                .map_err(|cause| destination.failed(cause))
        };
        lattice.for_each_row(write_row).map_err(io::Error::other)
    })
}
