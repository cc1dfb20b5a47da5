//! The spins as files: a picture of the first chain, or an array of all.

use crate::error::require;
use crate::files::output::{Destination, Frame, write_npy_header, write_png};
use crate::lattice::kernel::bits::pack;
use crate::lattice::{Lattice, Size};
use crate::{Error, Result};

use png::{BitDepth, ColorType};
use std::io::{self, Write};
use std::ops::Range;

/// A rectangle of sites. As text: `X,Y,WIDTH,HEIGHT`, counted from 0 at the top left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Crop {
    /// The columns.
    pub x: Range<usize>,
    /// The rows.
    pub y: Range<usize>,
}

impl std::str::FromStr for Crop {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<u32>> = text
            .split(',')
            .map(|number| number.trim().parse().ok())
            .collect();
        let span = |start: u32, length: u32| start as usize..start.saturating_add(length) as usize;
        match numbers.as_deref() {
            Some(&[x, y, width, height]) => Ok(Self {
                x: span(x, width),
                y: span(y, height),
            }),
            _ => Err(Error::Invalid("a crop is written X,Y,WIDTH,HEIGHT".into())),
        }
    }
}

/// What a snapshot shows. Up is white.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// The whole lattice by default.
    pub crop: Option<Crop>,
    /// Sites along each side of a pixel, whose grey is their mean. One by default.
    pub scale: Option<usize>,
    /// The z of the plane shown, in three dimensions. The middle one by default.
    pub slice: Option<usize>,
}

impl View {
    pub(crate) fn validate(&self, size: Size) -> Result<()> {
        let fits = |span: &Range<usize>, side: usize| !span.is_empty() && span.end <= side;
        require!(
            self.crop
                .as_ref()
                .is_none_or(|crop| fits(&crop.x, size.width) && fits(&crop.y, size.height)),
            "--snapshot-crop must be a rectangle inside the {size} lattice"
        );
        require!(self.scale != Some(0), "--snapshot-scale must be at least 1");
        require!(
            self.slice
                .is_none_or(|z| size.depth.is_some_and(|depth| z < depth)),
            "--snapshot-slice must be a plane of a 3D lattice, counted from 0; this one is {size}"
        );
        Ok(())
    }

    fn crop(&self, size: Size) -> Crop {
        self.crop.clone().unwrap_or(Crop {
            x: 0..size.width,
            y: 0..size.height,
        })
    }

    pub(crate) fn frame(&self, size: Size) -> Frame {
        let (Crop { x, y }, scale) = (self.crop(size), self.scale.unwrap_or(1));
        let depth = if scale == 1 {
            BitDepth::One
        } else {
            BitDepth::Eight
        };
        Frame {
            width: x.len().div_ceil(scale),
            height: y.len().div_ceil(scale),
            colour: ColorType::Grayscale,
            depth,
        }
    }

    /// Writes the rows of the frame.
    pub(crate) fn paint(&self, lattice: &Lattice, out: &mut dyn Write) -> io::Result<()> {
        let (size, mut rows) = (
            lattice.model.size,
            lattice.kernels.rows().map_err(io::Error::other)?,
        );
        let (Crop { x, y }, scale, z) = (
            self.crop(size),
            self.scale.unwrap_or(1),
            self.slice.unwrap_or(size.layers() / 2),
        );
        let (mut pixels, mut sums) = (Vec::new(), vec![0i32; if scale > 1 { x.len() } else { 0 }]);
        for top in y.clone().step_by(scale) {
            let band = top..y.end.min(top.saturating_add(scale));
            pixels.clear();
            for y in band.clone() {
                let spins = &rows
                    .row(lattice.chains.start, y, z)
                    .map_err(io::Error::other)?[x.clone()];
                if scale == 1 {
                    spins
                        .chunks(32)
                        .for_each(|spins| pixels.extend(pack(spins).reverse_bits().to_be_bytes()));
                    pixels.truncate(x.len().div_ceil(8));
                }
                sums.iter_mut()
                    .zip(spins)
                    .for_each(|(sum, &spin)| *sum += i32::from(spin));
            }
            pixels.extend(sums.chunks(scale).map(|sums| grey(sums, band.len())));
            sums.fill(0);
            out.write_all(&pixels)?;
        }
        Ok(())
    }

    pub(crate) fn write(&self, lattice: &Lattice, destination: &Destination) -> Result<()> {
        destination.write(|out| {
            write_png(out, self.frame(lattice.model.size), |out| {
                self.paint(lattice, out)
            })
        })
    }
}

fn grey(column_sums: &[i32], rows: usize) -> u8 {
    let mean = column_sums.iter().map(|&sum| i64::from(sum)).sum::<i64>() as f64
        / (column_sums.len() * rows) as f64;
    (127.5 * (mean + 1.0) + 0.5) as u8
}

/// int8, +1 and -1, of shape chains x (depth x) height x width.
pub(crate) fn write_npy(lattice: &Lattice, destination: &Destination) -> Result<()> {
    let sides = lattice.model.size.sides().rev();
    let shape: Vec<u64> = std::iter::once(lattice.chains.len())
        .chain(sides)
        .map(|side| side as u64)
        .collect();
    destination.write(|out| {
        write_npy_header::<i8>(out, &shape)?;
        let write = |row: &[i8]| {
            out.write_all(bytemuck::cast_slice(row))
                .map_err(|cause| destination.failed(cause))
        };
        lattice.for_each_row(write).map_err(io::Error::other)
    })
}

impl Lattice {
    /// A PNG picture of the first chain.
    pub fn picture(&self, view: &View) -> Result<Vec<u8>> {
        view.validate(self.model.size)?;
        let mut bytes = Vec::new();
        let written = write_png(&mut bytes, view.frame(self.model.size), |out| {
            view.paint(self, out)
        });
        written.map(|()| bytes).map_err(|cause| {
            cause
                .downcast()
                .unwrap_or_else(|cause| Error::System(cause.to_string()))
        })
    }
}
