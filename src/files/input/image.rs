//! Reads PNG and JPEG pictures as greys. The format is told by the content, not by the name.

use crate::{Error, Result, memory};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

/// The weights of red, green and blue in a grey, in thousandths, from ITU-R BT.601.
const RED_WEIGHT: u32 = 299;
const GREEN_WEIGHT: u32 = 587;
const BLUE_WEIGHT: u32 = 114;
/// The weighted darkness of black: 255 in each colour, times 1000 thousandths.
const BLACK_DARKNESS: f64 = 255_000.0;

/// A picture without its colours.
#[derive(Debug)]
pub(crate) struct GreyPicture {
    pub height: usize,
    pub width: usize,
    /// The pixels row by row, from 0 for black to 1 for white.
    pub greys: Vec<f64>,
}

/// Reads a PNG or JPEG picture. Whatever is transparent lies on white.
pub(crate) fn read_greys(path: &Path) -> Result<GreyPicture> {
    let picture = decode(path)?;
    Ok(GreyPicture {
        height: picture.height() as usize,
        width: picture.width() as usize,
        greys: to_greys(&picture),
    })
}

/// Decodes a picture the right way up, once its header has shown that it fits in memory.
fn decode(path: &Path) -> Result<DynamicImage> {
    let file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
    let metadata = file
        .metadata()
        .map_err(|cause| Error::unreadable(path, cause))?;
    let mut reader = BufReader::new(file);
    // Peeking needs no seek, so the picture may come through a named pipe.
    let start = reader
        .fill_buf()
        .map_err(|cause| Error::unreadable(path, cause))?;
    let format = match image::guess_format(start) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
        _ => return Err(Error::in_file(path, "is neither a PNG nor a JPEG picture")),
    };
    if format == ImageFormat::Jpeg {
        // The JPEG decoder loads the whole file before it reads the header.
        memory::ensure_fits(u128::from(metadata.len()), "the picture")?;
    }

    let undecodable = |cause| undecodable(path, format, cause);
    let mut decoder = ImageReader::with_format(reader, format)
        .into_decoder()
        .map_err(undecodable)?;
    memory::ensure_fits(peak_bytes(&decoder), "the picture")?;

    // A camera stores the sensor's rows and notes how it was held. A PNG is taken as it is stored.
    let orientation = match format {
        ImageFormat::Jpeg => decoder.orientation().map_err(undecodable)?,
        _ => Orientation::NoTransforms,
    };
    let mut picture = DynamicImage::from_decoder(decoder).map_err(undecodable)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

fn undecodable(path: &Path, format: ImageFormat, cause: impl Display) -> Error {
    let name = if format == ImageFormat::Jpeg {
        "JPEG"
    } else {
        "PNG"
    };
    Error::in_file(path, format!("cannot be read as {name}: {cause}"))
}

/// The bytes of the decoded pixels and their greys together. A progressive JPEG's coefficients and
/// a rotated copy are no larger than the greys, and are gone before those are made.
fn peak_bytes(decoder: &impl ImageDecoder) -> u128 {
    let (width, height) = decoder.dimensions();
    let pixel_bytes = u128::from(decoder.color_type().bytes_per_pixel());
    let grey_bytes = size_of::<f64>() as u128;
    u128::from(width) * u128::from(height) * (pixel_bytes + grey_bytes)
}

/// The conversions of the `image` crate are not used here. They weight colours differently and
/// round 16-bit samples, and either would change the model that a picture stands for.
fn to_greys(picture: &DynamicImage) -> Vec<f64> {
    let channels = usize::from(picture.color().channel_count());
    if let Some(deep) = picture.as_flat_samples_u16() {
        let high_byte = |sample: u16| (sample >> 8) as u8;
        let pixels = deep.samples.chunks(channels);
        pixels
            .map(|pixel| grey(to_rgba(pixel, u16::MAX).map(high_byte)))
            .collect()
    } else {
        let pixels = picture.as_bytes().chunks(channels);
        pixels.map(|pixel| grey(to_rgba(pixel, u8::MAX))).collect()
    }
}

/// Widens a pixel of one to four channels to red, green, blue and alpha.
fn to_rgba<T: Copy>(pixel: &[T], opaque: T) -> [T; 4] {
    match *pixel {
        [grey] => [grey, grey, grey, opaque],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, opaque],
        [red, green, blue, alpha] => [red, green, blue, alpha],
        _ => unreachable!("a pixel has one to four channels"),
    }
}

fn grey([red, green, blue, alpha]: [u8; 4]) -> f64 {
    let darkness = RED_WEIGHT * u32::from(255 - red)
        + GREEN_WEIGHT * u32::from(255 - green)
        + BLUE_WEIGHT * u32::from(255 - blue);
    let opacity = f64::from(alpha) / 255.0;
    1.0 - f64::from(darkness) / BLACK_DARKNESS * opacity
}

#[cfg(test)]
mod tests {
    use super::*;
    use image::codecs::jpeg::JpegEncoder;
    use image::{ExtendedColorType, ImageEncoder};
    use png::{BitDepth, ColorType};

    /// Reads the bytes from a file that is called a PNG, whatever it holds.
    fn read(bytes: &[u8]) -> Result<GreyPicture> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("picture.png");
        std::fs::write(&path, bytes).unwrap();
        read_greys(&path)
    }

    /// The header of a PNG that is one row high.
    fn header(width: u32, colour: ColorType, depth: BitDepth) -> png::Info<'static> {
        let mut info = png::Info::with_size(width, 1);
        info.color_type = colour;
        info.bit_depth = depth;
        info
    }

    fn encode_png(info: png::Info, data: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let encoder = png::Encoder::with_info(&mut bytes, info).unwrap();
        let mut writer = encoder.write_header().unwrap();
        writer.write_image_data(data).unwrap();
        writer.finish().unwrap();
        bytes
    }

    fn png_greys(info: png::Info, data: &[u8]) -> Vec<f64> {
        read(&encode_png(info, data)).unwrap().greys
    }

    /// The grey of an opaque pixel that has this byte in every colour.
    fn shade(byte: u8) -> f64 {
        1.0 - f64::from(255 - byte) / 255.0
    }

    /// Exif data which say that the picture is to be turned a quarter clockwise.
    fn quarter_turn() -> Vec<u8> {
        let tiff_header = b"MM\0\x2a\0\0\0\x08".as_slice();
        let entry_count = &[0, 1];
        // Tag 0x0112 is the orientation. It holds one 16-bit number, 6.
        let entry = &[0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, 6, 0, 0];
        let no_next_directory = &[0; 4];
        [tiff_header, entry_count, entry, no_next_directory].concat()
    }

    /// A JPEG 16 pixels wide and 8 high, black on the left and white on the right.
    fn encode_jpeg(exif: Option<Vec<u8>>) -> Vec<u8> {
        let pixels = [[0; 8], [255; 8]].concat().repeat(8);
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 100);
        if let Some(exif) = exif {
            encoder.set_exif_metadata(exif).unwrap();
        }
        encoder
            .write_image(&pixels, 16, 8, ExtendedColorType::L8)
            .unwrap();
        bytes
    }

    fn assert_near(greys: &[f64], expected: &[f64]) {
        assert_eq!(greys.len(), expected.len());
        for (grey, expected) in greys.iter().zip(expected) {
            assert!((grey - expected).abs() < 0.02, "{greys:?}");
        }
    }

    #[test]
    fn colours_are_weighted_as_in_bt_601() {
        let info = header(3, ColorType::Rgb, BitDepth::Eight);
        let greys = png_greys(info, &[255, 0, 0, 0, 255, 0, 0, 0, 255]);
        assert_eq!(greys, [1.0 - 0.701, 1.0 - 0.413, 1.0 - 0.886]);
    }

    #[test]
    fn transparent_pixels_lie_on_white() {
        let info = header(3, ColorType::GrayscaleAlpha, BitDepth::Eight);
        let greys = png_greys(info, &[0, 0, 0, 51, 0, 255]);
        assert_eq!(greys, [1.0, 1.0 - 0.2, 0.0]);
    }

    #[test]
    fn sixteen_bit_samples_count_by_their_high_byte() {
        // Rounding would take the first sample to 1 and the second to 254.
        let info = header(3, ColorType::Grayscale, BitDepth::Sixteen);
        let greys = png_greys(info, &[0x00, 0xFF, 0xFF, 0x00, 0x80, 0x00]);
        assert_eq!(greys, [0.0, 1.0, shade(0x80)]);

        let info = header(1, ColorType::Rgba, BitDepth::Sixteen);
        let greys = png_greys(info, &[0, 0xFF, 0, 0xFF, 0, 0xFF, 51, 0xFF]);
        assert_eq!(greys, [1.0 - 0.2]);
    }

    #[test]
    fn packed_samples_and_palettes_are_expanded() {
        let info = header(4, ColorType::Grayscale, BitDepth::Two);
        let greys = png_greys(info, &[0b00_01_10_11]);
        assert_eq!(greys, [0.0, shade(85), shade(170), 1.0]);

        // The palette holds a transparent black, an opaque black and a grey.
        let mut info = header(3, ColorType::Indexed, BitDepth::Eight);
        info.palette = Some(vec![0, 0, 0, 0, 0, 0, 99, 99, 99].into());
        info.trns = Some(vec![0].into());
        assert_eq!(png_greys(info, &[2, 1, 0]), [shade(99), 0.0, 1.0]);
    }

    #[test]
    fn a_png_is_never_turned() {
        let mut info = header(2, ColorType::Grayscale, BitDepth::Eight);
        info.exif_metadata = Some(quarter_turn().into());
        let GreyPicture {
            height,
            width,
            greys,
        } = read(&encode_png(info, &[0, 255])).unwrap();
        assert_eq!([height, width], [1, 2]);
        assert_eq!(greys, [0.0, 1.0]);
    }

    #[test]
    fn a_jpeg_is_known_by_its_content() {
        let GreyPicture {
            height,
            width,
            greys,
        } = read(&encode_jpeg(None)).unwrap();
        assert_eq!([height, width], [8, 16]);
        assert_near(&greys, &[[0.0; 8], [1.0; 8]].concat().repeat(8));
    }

    #[test]
    fn a_jpeg_is_turned_as_its_orientation_says() {
        let GreyPicture {
            height,
            width,
            greys,
        } = read(&encode_jpeg(Some(quarter_turn()))).unwrap();
        assert_eq!([height, width], [16, 8]);
        assert_near(&greys, &[[0.0; 64], [1.0; 64]].concat());
    }

    #[test]
    fn a_picture_too_large_for_memory_is_refused_by_its_header() {
        let mut bytes = Vec::new();
        let encoder = png::Encoder::new(&mut bytes, 1 << 20, 1 << 30);
        let mut writer = encoder.write_header().unwrap();
        // The pixels stop after the zlib header, so decoding them would give another error.
        writer.write_chunk(png::chunk::IDAT, &[0x78, 0x9c]).unwrap();
        drop(writer);
        assert!(matches!(read(&bytes), Err(Error::Memory(_))));
    }

    #[test]
    fn other_and_damaged_files_are_refused() {
        let message = |bytes: &[u8]| read(bytes).unwrap_err().to_string();
        for bytes in [b"".as_slice(), b"1,2,3\n", b"GIF89a\x01\0\x01\0"] {
            assert!(message(bytes).contains("neither a PNG nor a JPEG"));
        }
        let png = encode_png(header(2, ColorType::Grayscale, BitDepth::Eight), &[0, 255]);
        assert!(message(&png[..20]).contains("cannot be read as PNG"));
        assert!(message(&encode_jpeg(None)[..20]).contains("cannot be read as JPEG"));
    }
}
