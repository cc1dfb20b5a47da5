//! NumPy arrays, whose data the caller streams.

use npyz::WriterBuilder;
use std::io::{self, Write};

/// The bytes of an int8 array in C order are to follow.
pub(crate) fn write_int8_header(out: &mut dyn Write, shape: &[u64]) -> io::Result<()> {
    let int8 = <i8 as npyz::AutoSerialize>::default_dtype();
    npyz::WriteOptions::new_header_only().dtype(int8).shape(shape).writer(out).write_header_only().map(drop)
}
