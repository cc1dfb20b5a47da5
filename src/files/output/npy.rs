//! NumPy arrays, whose data the caller streams.

use npyz::WriterBuilder;
use std::io::{self, Write};

/// The bytes of an array of `T` in C order are to follow.
pub(crate) fn write_npy_header<T: npyz::AutoSerialize>(
    out: &mut dyn Write,
    shape: &[u64],
) -> io::Result<()> {
    npyz::WriteOptions::new_header_only()
        .dtype(T::default_dtype())
        .shape(shape)
        .writer(out)
        .write_header_only()
        .map(drop)
}

pub(crate) fn write_npy<T: npyz::AutoSerialize + bytemuck::Pod>(
    out: &mut dyn Write,
    shape: &[usize],
    values: &[T],
) -> io::Result<()> {
    write_npy_header::<T>(out, &Vec::from_iter(shape.iter().map(|&side| side as u64)))?;
    out.write_all(bytemuck::cast_slice(values))
}
