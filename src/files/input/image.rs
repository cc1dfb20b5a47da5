//! PNG pictures, as greys.

use crate::{Error, Result, memory};
use std::io::BufReader;
use std::path::Path;

/// The height and width, and the greys row by row, from 0 for black to 1 for white. The paper behind is white.
pub(crate) fn read_greys(path: &Path) -> Result<([usize; 2], Vec<f64>)> {
    let unreadable =
        |cause: png::DecodingError| Error::in_file(path, format!("cannot be read as PNG: {cause}"));
    let mut decoder = png::Decoder::new(BufReader::new(
        std::fs::File::open(path).map_err(|e| unreadable(e.into()))?,
    ));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(unreadable)?;
    let (width, height) = reader.info().size();
    memory::reserve(12 * u128::from(width) * u128::from(height), "the picture")?;
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let channels = reader
        .next_frame(&mut pixels)
        .map_err(unreadable)?
        .color_type
        .samples();
    let grey = |pixel: &[u8]| {
        let (colours, alpha) = pixel.split_at(if channels < 3 { 1 } else { 3 });
        // The weights of ITU-R BT.601, in thousandths.
        let weights: &[u32] = if channels < 3 {
            &[1000]
        } else {
            &[299, 587, 114]
        };
        let ink: u32 = colours
            .iter()
            .zip(weights)
            .map(|(&colour, weight)| u32::from(255 - colour) * weight)
            .sum();
        1.0 - f64::from(ink) / 255e3 * alpha.first().map_or(1.0, |&alpha| f64::from(alpha) / 255.0)
    };
    Ok((
        [height as usize, width as usize],
        pixels.chunks(channels).map(grey).collect(),
    ))
}
