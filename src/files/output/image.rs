//! Writes PNG files a row at a time, so that a picture of any size needs little memory.
//!
//! This uses the `png` crate directly. The `image` crate takes only a whole picture, and none of
//! one bit a pixel.

use std::io::{self, Write};

/// Spins are close to noise, so a deeper search for matches costs time and saves next to nothing.
pub(super) const DEFLATE_LEVEL: u8 = 2;
/// The size of the chunks in which compressed rows are written.
const CHUNK_BYTES: usize = 1 << 16;

/// The shape of a picture. Its rows are packed, top row first, each starting on a byte.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub width: usize,
    pub height: usize,
    pub colour: png::ColorType,
    pub depth: png::BitDepth,
}

impl Frame {
    pub(super) fn row_bytes(&self) -> usize {
        let bits_per_pixel = self.colour.samples() * self.depth as usize;
        (self.width * bits_per_pixel).div_ceil(8)
    }

    pub(super) fn png_encoder<W: Write>(&self, out: W) -> png::Encoder<'static, W> {
        let mut encoder = png::Encoder::new(out, self.width as u32, self.height as u32);
        encoder.set_color(self.colour);
        encoder.set_depth(self.depth);
        // Filters predict a pixel from its neighbours, which gains nothing on noise.
        encoder.set_filter(png::Filter::NoFilter);
        encoder.set_deflate_compression(png::DeflateCompression::Level(DEFLATE_LEVEL));
        encoder
    }
}

/// Writes a PNG of the packed rows that `write_rows` gives.
pub(crate) fn write_png(
    out: &mut dyn Write,
    frame: Frame,
    write_rows: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut writer = frame.png_encoder(out).write_header()?;
    let mut stream = writer.stream_writer_with_size(CHUNK_BYTES)?;
    write_rows(&mut stream)?;
    stream.finish()?;
    writer.finish()?;
    Ok(())
}
