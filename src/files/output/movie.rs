//! Grey movies as animated PNG or GIF, with one frame in memory.
//!
//! An animated PNG starts with its number of frames, so frames wait on the disk until the last has come.

use super::file::Draft;
use super::{Destination, Frame};
use crate::Result;
use crate::error::require;
use std::io::{self, Read, Write};

pub(crate) const MOVIE_FORMATS: &[&str] = &["png", "apng", "gif"];
/// Players show nothing larger.
const MAX_SIDE: usize = 16_384;
const CENTISECONDS_A_FRAME: u16 = 5;

pub(crate) struct Movie {
    destination: Destination,
    frame: Frame,
    pub spool: Draft,
}

impl Movie {
    pub fn new(destination: &Destination, frame: Frame) -> Result<Self> {
        require!(
            frame.width.max(frame.height) <= MAX_SIDE,
            "a movie's side is at most {MAX_SIDE} pixels; use --snapshot-scale or --snapshot-crop"
        );
        Ok(Self {
            destination: destination.clone(),
            frame,
            spool: destination.draft()?,
        })
    }

    pub fn add(&mut self, rows: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        rows(&mut self.spool.writer).map_err(|cause| self.spool.failed(cause))
    }

    pub fn finish(mut self) -> Result<()> {
        let frame = self.frame;
        self.destination.write(|out| {
            let (mut spool, mut pixels) = (
                self.spool.reread()?,
                vec![0; frame.row_bytes() * frame.height],
            );
            let frames = spool.metadata()?.len() / pixels.len() as u64;
            let mut each = |write: &mut dyn FnMut(&[u8]) -> io::Result<()>| {
                (0..frames)
                    .try_for_each(|_| spool.read_exact(&mut pixels).and_then(|()| write(&pixels)))
            };
            if self.destination.format == "gif" {
                let mut encoder = gif_encoder(out, frame).map_err(io::Error::other)?;
                each(&mut |pixels| {
                    encoder
                        .write_frame(&gif_frame(frame, pixels))
                        .map_err(io::Error::other)
                })?;
                return encoder.into_inner().map(drop).map_err(io::Error::other);
            }
            let mut encoder = frame.encoder(out);
            encoder.set_animated(frames as u32, 0)?;
            encoder.set_frame_delay(CENTISECONDS_A_FRAME, 100)?;
            let mut writer = encoder.write_header()?;
            each(&mut |pixels| Ok(writer.write_image_data(pixels)?))?;
            Ok(writer.finish()?)
        })
    }
}

fn gif_encoder<W: Write>(
    out: W,
    frame: Frame,
) -> std::result::Result<gif::Encoder<W>, gif::EncodingError> {
    let greys = (0..=255).step_by(if frame.depth == png::BitDepth::One {
        255
    } else {
        1
    });
    let palette: Vec<u8> = greys.flat_map(|grey| [grey; 3]).collect();
    let mut encoder = gif::Encoder::new(out, frame.width as u16, frame.height as u16, &palette)?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    Ok(encoder)
}

fn gif_frame(frame: Frame, pixels: &[u8]) -> gif::Frame<'_> {
    let bits = pixels
        .chunks(frame.row_bytes())
        .flat_map(|row| (0..frame.width).map(|x| row[x / 8] >> (7 - x % 8) & 1));
    gif::Frame {
        width: frame.width as u16,
        height: frame.height as u16,
        delay: CENTISECONDS_A_FRAME,
        buffer: if frame.depth == png::BitDepth::One {
            bits.collect()
        } else {
            pixels.into()
        },
        ..Default::default()
    }
}
