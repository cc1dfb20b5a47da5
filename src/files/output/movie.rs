//! Writes grey movies as animated PNG or GIF, with one frame in memory.
//!
//! An animated PNG starts with its number of frames, so frames wait on the disk until the last has
//! come.
//!
//! The `image` crate serves for neither format. It writes no animated PNG, and its GIF encoder
//! takes only colour pixels, and looks each one up to build a palette for every frame. Our greys
//! are indices into a fixed palette as they are.

use super::file::{Destination, Draft};
use super::image::Frame;
use crate::{Error, Remedy, Result};
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};

pub(crate) const MOVIE_FORMATS: &[&str] = &["png", "apng", "gif"];

/// Players show no movie with a side of more pixels than this.
const MAX_SIDE: usize = 16_384;
/// Each frame is shown this long, which makes 20 frames a second.
const FRAME_CENTISECONDS: u16 = 5;
const CENTISECONDS_PER_SECOND: u16 = 100;
/// An animated PNG that is to be played this many times loops for ever.
const APNG_ENDLESS_PLAYS: u32 = 0;

pub(crate) struct Movie {
    destination: Destination,
    frame: Frame,
    /// A temporary file with the packed rows of all frames so far.
    pub spool: Draft,
}

impl Movie {
    pub fn new(destination: &Destination, frame: Frame) -> Result<Self> {
        if frame.width.max(frame.height) > MAX_SIDE {
            return Err(Error::unusable(
                "movie",
                format!("a movie's side is at most {MAX_SIDE} pixels"),
            )
            .with_remedy(Remedy::Give("snapshot_scale"))
            .with_remedy(Remedy::Give("snapshot_crop")));
        }
        Ok(Self {
            destination: destination.clone(),
            frame,
            spool: destination.draft(),
        })
    }

    /// Adds a frame of the packed rows that `write_rows` gives.
    pub fn add(&mut self, write_rows: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write_rows(&mut self.spool).map_err(|cause| self.spool.failed(cause))
    }

    /// Encodes the frames, and writes the movie to its destination.
    pub fn finish(mut self) -> Result<()> {
        self.destination.write(|out| {
            let frames = SpooledFrames::new(self.spool.reread()?, self.frame)?;
            if self.destination.format == "gif" {
                write_gif(out, self.frame, frames)
            } else {
                write_apng(out, self.frame, frames)
            }
        })
    }
}

/// Reads a spool's frames back one at a time.
struct SpooledFrames {
    file: File,
    count: u64,
    pixels: Vec<u8>,
}

impl SpooledFrames {
    fn new(file: File, frame: Frame) -> io::Result<Self> {
        let frame_bytes = frame.row_bytes() * frame.height;
        let count = file.metadata()?.len() / frame_bytes as u64;
        Ok(Self {
            file,
            count,
            pixels: vec![0; frame_bytes],
        })
    }

    fn read_next(&mut self) -> io::Result<&[u8]> {
        self.file.read_exact(&mut self.pixels)?;
        Ok(&self.pixels)
    }
}

fn write_apng(out: &mut dyn Write, frame: Frame, mut frames: SpooledFrames) -> io::Result<()> {
    let mut encoder = frame.png_encoder(out);
    encoder.set_animated(frames.count as u32, APNG_ENDLESS_PLAYS)?;
    encoder.set_frame_delay(FRAME_CENTISECONDS, CENTISECONDS_PER_SECOND)?;
    let mut writer = encoder.write_header()?;
    for _ in 0..frames.count {
        writer.write_image_data(frames.read_next()?)?;
    }
    writer.finish()?;
    Ok(())
}

fn write_gif(out: &mut dyn Write, frame: Frame, mut frames: SpooledFrames) -> io::Result<()> {
    let width = frame.width as u16;
    let height = frame.height as u16;
    let palette = grey_palette(frame.depth);
    let mut encoder = gif::Encoder::new(out, width, height, &palette).map_err(io::Error::other)?;
    encoder
        .set_repeat(gif::Repeat::Infinite)
        .map_err(io::Error::other)?;
    for _ in 0..frames.count {
        let gif_frame = gif::Frame {
            width,
            height,
            delay: FRAME_CENTISECONDS,
            buffer: palette_indices(frame, frames.read_next()?),
            ..Default::default()
        };
        encoder.write_frame(&gif_frame).map_err(io::Error::other)?;
    }
    // This writes the trailer. Dropping the encoder would too, but could not report a failure.
    encoder.into_inner().map_err(io::Error::other)?;
    Ok(())
}

/// The red, green and blue of each value that a pixel can have, from black to white.
fn grey_palette(depth: png::BitDepth) -> Vec<u8> {
    match depth {
        png::BitDepth::One => vec![0, 0, 0, 255, 255, 255],
        _ => (0..=255).flat_map(|grey| [grey; 3]).collect(),
    }
}

/// Gives each pixel a byte of its own. One-bit rows have their first pixel in the highest bit.
fn palette_indices(frame: Frame, pixels: &[u8]) -> Cow<'_, [u8]> {
    if frame.depth != png::BitDepth::One {
        return Cow::Borrowed(pixels);
    }
    let mut indices = Vec::with_capacity(frame.width * frame.height);
    for row in pixels.chunks(frame.row_bytes()) {
        indices.extend((0..frame.width).map(|x| (row[x / 8] >> (7 - x % 8)) & 1));
    }
    Cow::Owned(indices)
}
