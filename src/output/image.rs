//! PNG files, written a row at a time.

use std::io::{self, Write};

/// `rows` writes the packed pixels, top row first, each row starting on a byte.
pub(crate) fn write_png(
    out: &mut dyn Write,
    (width, height): (u32, u32),
    (colour, depth): (png::ColorType, png::BitDepth),
    rows: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    // Spins are close to noise: filters and deeper searches cost time and save next to nothing.
    encoder.set_filter(png::Filter::NoFilter);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    rows(&mut stream)?;
    stream.finish()?;
    Ok(writer.finish()?)
}
