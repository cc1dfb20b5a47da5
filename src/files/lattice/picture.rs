//! Pictures of a lattice's first chain, painted a row at a time.

use crate::error::require_option;
use crate::files::output::{Destination, Frame, write_png};
use crate::lattice::{Lattice, Rows, Size, pack};
use crate::{Error, Result};
use png::{BitDepth, ColorType};
use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::ops::Range;
use std::str::FromStr;

/// Half the grey level of white, which maps a mean spin of -1 to 1 onto 0 to 255.
const HALF_WHITE: f64 = 127.5;

/// About the seconds that painting takes for each site of the rows that are shown.
const PAINTING_SECONDS_PER_SITE: f64 = 3e-10;
// About the seconds that encoding takes for each pixel of noise, which is the slowest to compress.
const PNG_SECONDS_PER_BIT: f64 = 3.3e-9;
const GIF_SECONDS_PER_BIT: f64 = 9e-9;
const SECONDS_PER_GREY: f64 = 1.4e-8;

/// A rectangle of sites. As text: `X,Y,WIDTH,HEIGHT`, counted from 0 at the top left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Crop {
    /// The columns.
    pub x: Range<usize>,
    /// The rows.
    pub y: Range<usize>,
}

impl Crop {
    /// Whether the rectangle has any sites, and lies inside a lattice.
    fn fits(&self, size: Size) -> bool {
        let is_empty = self.x.is_empty() || self.y.is_empty();
        !is_empty && self.x.end <= size.width && self.y.end <= size.height
    }
}

impl FromStr for Crop {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<u32>> = text
            .split(',')
            .map(|number| number.trim().parse().ok())
            .collect();
        let Some(&[x, y, width, height]) = numbers.as_deref() else {
            return Err(Error::Invalid("a crop is written X,Y,WIDTH,HEIGHT".into()));
        };
        Ok(Self {
            x: x as usize..x.saturating_add(width) as usize,
            y: y as usize..y.saturating_add(height) as usize,
        })
    }
}

impl TryFrom<String> for Crop {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Crop> for String {
    fn from(Crop { x, y }: Crop) -> Self {
        format!("{},{},{},{}", x.start, y.start, x.len(), y.len())
    }
}

/// What a picture shows. Up is white. It is serialised with the names of the options.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct View {
    /// The sites that are shown, by default the whole lattice.
    #[serde(rename = "snapshot_crop")]
    pub crop: Option<Crop>,
    /// Sites along each side of a pixel, whose grey is their mean. One by default.
    #[serde(rename = "snapshot_scale")]
    pub scale: Option<usize>,
    /// The z of the plane shown, in three dimensions. The middle one by default.
    #[serde(rename = "snapshot_slice")]
    pub slice: Option<usize>,
}

impl View {
    pub(crate) fn validate(&self, size: Size) -> Result<()> {
        if let Some(crop) = &self.crop {
            require_option!(
                crop.fits(size),
                "snapshot_crop",
                "a rectangle inside the {size} lattice"
            );
        }
        require_option!(self.scale != Some(0), "snapshot_scale", "at least 1");
        if let Some(z) = self.slice {
            require_option!(
                size.depth.is_some_and(|depth| z < depth),
                "snapshot_slice",
                "a plane of a 3D lattice, counted from 0; this one is {size}"
            );
        }
        Ok(())
    }

    /// The name of an option that has been given, if any has.
    pub(super) fn first_given_option(&self) -> Option<&'static str> {
        if self.crop.is_some() {
            Some("snapshot_crop")
        } else if self.scale.is_some() {
            Some("snapshot_scale")
        } else if self.slice.is_some() {
            Some("snapshot_slice")
        } else {
            None
        }
    }

    fn crop(&self, size: Size) -> Crop {
        self.crop.clone().unwrap_or(Crop {
            x: 0..size.width,
            y: 0..size.height,
        })
    }

    fn scale(&self) -> usize {
        self.scale.unwrap_or(1)
    }

    /// The size and pixel format of the picture.
    pub(crate) fn frame(&self, size: Size) -> Frame {
        let crop = self.crop(size);
        let scale = self.scale();
        let depth = if scale == 1 {
            BitDepth::One
        } else {
            BitDepth::Eight
        };
        Frame {
            width: crop.x.len().div_ceil(scale),
            height: crop.y.len().div_ceil(scale),
            colour: ColorType::Grayscale,
            depth,
        }
    }

    /// About the time that [`Self::paint`] takes.
    pub(super) fn painting_seconds(&self, size: Size) -> f64 {
        PAINTING_SECONDS_PER_SITE * size.width as f64 * self.crop(size).y.len() as f64
    }

    /// About the time that it takes to encode a painted picture in a destination's format.
    pub(super) fn encoding_seconds(&self, size: Size, destination: &Destination) -> f64 {
        let frame = self.frame(size);
        let per_pixel = match (frame.depth, destination.format) {
            (BitDepth::One, "gif") => GIF_SECONDS_PER_BIT,
            (BitDepth::One, _) => PNG_SECONDS_PER_BIT,
            _ => SECONDS_PER_GREY,
        };
        per_pixel * frame.width as f64 * frame.height as f64
    }

    /// Writes the rows of pixels of the first chain, in the format of [`Self::frame`].
    pub(crate) fn paint(&self, lattice: &Lattice, out: &mut dyn Write) -> io::Result<()> {
        let size = lattice.model.size;
        let mut plane = CroppedPlane {
            rows: lattice.kernels.rows().map_err(io::Error::other)?,
            chain: lattice.chains.start,
            z: self.slice.unwrap_or(size.layers() / 2),
            crop: self.crop(size),
        };
        match self.scale() {
            1 => plane.paint_bits(out),
            scale => plane.paint_greys(scale, out),
        }
    }

    fn encode_png(&self, lattice: &Lattice, out: &mut dyn Write) -> io::Result<()> {
        let frame = self.frame(lattice.model.size);
        write_png(out, frame, |pixels| self.paint(lattice, pixels))
    }

    /// Writes a PNG picture of the first chain.
    pub(crate) fn write(&self, lattice: &Lattice, destination: &Destination) -> Result<()> {
        destination.write(|out| self.encode_png(lattice, out))
    }
}

/// The spins that a picture shows, to be read row by row.
struct CroppedPlane<'a> {
    rows: Box<dyn Rows + 'a>,
    chain: u32,
    z: usize,
    crop: Crop,
}

impl CroppedPlane<'_> {
    fn row(&mut self, y: usize) -> io::Result<&[i8]> {
        let whole_row = self
            .rows
            .row(self.chain, y, self.z)
            .map_err(io::Error::other)?;
        Ok(&whole_row[self.crop.x.clone()])
    }

    /// Writes a bit for each site. PNG puts the leftmost pixel in a byte's highest bit.
    fn paint_bits(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let row_bytes = self.crop.x.len().div_ceil(8);
        let mut pixels = Vec::new();
        for y in self.crop.y.clone() {
            pixels.clear();
            for spins in self.row(y)?.chunks(32) {
                pixels.extend(pack(spins).reverse_bits().to_be_bytes());
            }
            out.write_all(&pixels[..row_bytes])?;
        }
        Ok(())
    }

    /// Writes a byte of grey for each square of `scale` by `scale` sites.
    fn paint_greys(&mut self, scale: usize, out: &mut dyn Write) -> io::Result<()> {
        let mut column_sums = vec![0i32; self.crop.x.len()];
        let mut pixels = Vec::new();
        for top in self.crop.y.clone().step_by(scale) {
            let bottom = self.crop.y.end.min(top.saturating_add(scale));
            column_sums.fill(0);
            for y in top..bottom {
                for (sum, &spin) in column_sums.iter_mut().zip(self.row(y)?) {
                    *sum += i32::from(spin);
                }
            }
            let height = bottom - top;
            pixels.clear();
            pixels.extend(column_sums.chunks(scale).map(|sums| grey(sums, height)));
            out.write_all(&pixels)?;
        }
        Ok(())
    }
}

/// The nearest grey level to the mean spin of a block, whose columns are `height` sites tall.
fn grey(column_sums: &[i32], height: usize) -> u8 {
    let spin_sum: i64 = column_sums.iter().map(|&sum| i64::from(sum)).sum();
    let mean = spin_sum as f64 / (column_sums.len() * height) as f64;
    (HALF_WHITE * (mean + 1.0) + 0.5) as u8
}

impl Lattice {
    /// A PNG picture of the first chain.
    pub fn picture(&self, view: &View) -> Result<Vec<u8>> {
        view.validate(self.model.size)?;
        let mut bytes = Vec::new();
        view.encode_png(self, &mut bytes).map_err(recover_error)?;
        Ok(bytes)
    }
}

/// Takes back an error of this crate that had to pass through a writer as an I/O error.
fn recover_error(cause: io::Error) -> Error {
    match cause.downcast() {
        Ok(error) => error,
        Err(cause) => Error::System(cause.to_string()),
    }
}
