//! The sides of a lattice, and the order of its sites.

use crate::{Error, Result};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;

/// The sides of a lattice. As text: `4096`, `4096x2048` or `64x64x64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Sites along x.
    pub width: usize,
    /// Sites along y.
    pub height: usize,
    /// Sites along z, in three dimensions.
    pub depth: Option<usize>,
}

/// Where a row of sites along x lies.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub y: usize,
    pub z: usize,
}

impl Size {
    /// A plane lattice.
    pub fn two_dimensional(width: usize, height: usize) -> Self {
        Self {
            width,
            height,
            depth: None,
        }
    }

    /// A lattice in space.
    pub fn three_dimensional(width: usize, height: usize, depth: usize) -> Self {
        Self {
            width,
            height,
            depth: Some(depth),
        }
    }

    /// The lattice with a site for each element of a C-ordered array, if that has two or three axes.
    pub fn of_array(shape: &[usize]) -> Option<Self> {
        match *shape {
            [height, width] => Some(Self::two_dimensional(width, height)),
            [depth, height, width] => Some(Self::three_dimensional(width, height, depth)),
            _ => None,
        }
    }

    /// The number of sites in one chain.
    pub fn spins(&self) -> u64 {
        self.sides().map(|side| side as u64).product()
    }

    /// The sides, x first.
    pub fn sides(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        [self.width, self.height].into_iter().chain(self.depth)
    }

    /// The shape of a C-ordered array with an element for each site: the sides, x last.
    pub fn array_shape(&self) -> Vec<usize> {
        self.sides().rev().collect()
    }

    /// The number of planes along z, which is 1 in two dimensions.
    pub(crate) fn layers(&self) -> usize {
        self.depth.unwrap_or(1)
    }

    /// The rows along x, in the order of the sites.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Row> + use<> {
        let height = self.height;
        (0..self.layers()).flat_map(move |z| (0..height).map(move |y| Row { y, z }))
    }

    /// The x, y and z of each site, in order: x varies fastest and z slowest.
    pub(crate) fn positions(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        let width = self.width;
        self.rows()
            .flat_map(move |Row { y, z }| (0..width).map(move |x| [x, y, z]))
    }

    /// The number of the site at a position.
    pub(crate) fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.height + y) * self.width + x
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides: Option<Vec<usize>> = text
            .split(['x', 'X', '×'])
            .map(|side| side.trim().parse().ok())
            .collect();
        match sides.as_deref() {
            Some(&[side]) => Ok(Self::two_dimensional(side, side)),
            Some(&[width, height]) => Ok(Self::two_dimensional(width, height)),
            Some(&[width, height, depth]) => Ok(Self::three_dimensional(width, height, depth)),
            _ => Err(Error::Invalid(
                "a size is written 4096, 4096x2048 or 64x64x64".into(),
            )),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}x{}", self.width, self.height)?;
        if let Some(depth) = self.depth {
            write!(out, "x{depth}")?;
        }
        Ok(())
    }
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(D::Error::custom)
    }
}
