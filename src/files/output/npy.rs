//! Writes NumPy arrays in C order, whole or as a header for data that the caller streams.

use npyz::WriterBuilder;
use std::io::{self, Write};

/// Writes the header of an array of `T`. The caller then writes the elements' bytes.
pub(crate) fn write_npy_header<T: npyz::AutoSerialize>(
    out: &mut dyn Write,
    shape: &[u64],
) -> io::Result<()> {
    npyz::WriteOptions::new_header_only()
        .dtype(T::default_dtype())
        .shape(shape)
        .writer(out)
        .write_header_only()?;
    Ok(())
}

/// Writes a whole array.
pub(crate) fn write_npy<T: npyz::AutoSerialize + bytemuck::Pod>(
    out: &mut dyn Write,
    shape: &[usize],
    values: &[T],
) -> io::Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&side| side as u64).collect();
    write_npy_header::<T>(out, &shape)?;
    out.write_all(bytemuck::cast_slice(values))
}
