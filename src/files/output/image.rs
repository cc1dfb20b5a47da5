//! PNG files, written a row at a time.

use std::io::{self, Write};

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
        (self.width * self.colour.samples() * self.depth as usize).div_ceil(8)
    }

    pub(super) fn encoder<W: Write>(&self, out: W) -> png::Encoder<'static, W> {
        let mut encoder = png::Encoder::new(out, self.width as u32, self.height as u32);
        encoder.set_color(self.colour);
        encoder.set_depth(self.depth);
        // Spins are close to noise: filters and deeper searches cost time and save next to nothing.
        encoder.set_filter(png::Filter::NoFilter);
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder
    }
}

pub(crate) fn write_png(
    out: &mut dyn Write,
    frame: Frame,
    rows: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut writer = frame.encoder(out).write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    rows(&mut stream)?;
    stream.finish()?;
    Ok(writer.finish()?)
}
