//! The lattice, its energy and its update rule.

use crate::error::require;
use crate::{Error, Result, Rule};
use serde::Serialize;
use std::fmt;
use std::str::FromStr;

const MAX_SIDE: usize = 1 << 30;
/// Counts of spins and bonds stay exact as f64.
const MAX_SPINS: u128 = 1 << 48;
/// Squares of energies stay finite.
const MAX_STRENGTH: f64 = 1e100;
/// Ferrenberg, Xu and Landau (2018).
const CUBIC_CRITICAL_COUPLING: f64 = 0.221_654_626;

/// The sides of a square or cubic lattice. As text: `4096`, `4096x2048` or `64x64x64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Sites along x.
    pub width: usize,
    /// Sites along y.
    pub height: usize,
    /// Sites along z, in three dimensions.
    pub depth: Option<usize>,
}

impl Size {
    /// Sites in one chain.
    pub fn spins(&self) -> u64 {
        self.sides().map(|side| side as u64).product()
    }

    /// The sides, x first.
    pub fn sides(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        [self.width, self.height].into_iter().chain(self.depth)
    }

    pub(super) fn layers(&self) -> usize {
        self.depth.unwrap_or(1)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides: Option<Vec<usize>> = text.split(['x', 'X', '×']).map(|side| side.trim().parse().ok()).collect();
        match sides.as_deref() {
            Some(&[side]) => Ok(Self { width: side, height: side, depth: None }),
            Some(&[width, height]) => Ok(Self { width, height, depth: None }),
            Some(&[width, height, depth]) => Ok(Self { width, height, depth: Some(depth) }),
            _ => Err(Error::Invalid("a size is written 4096, 4096x2048 or 64x64x64".into())),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}x{}", self.width, self.height)?;
        self.depth.iter().try_for_each(|depth| write!(out, "x{depth}"))
    }
}

impl Serialize for Size {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What lies beyond the lattice's faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Boundary {
    /// The opposite face. Sides must be even.
    #[default]
    Periodic,
    /// Nothing.
    Open,
}

/// E = -J sum s s - h sum s, over nearest neighbours, with the rule that samples it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Model {
    /// The sides.
    pub size: Size,
    /// J: positive for a ferromagnet.
    pub coupling: f64,
    /// h.
    pub field: f64,
    /// Periodic or open.
    pub boundary: Boundary,
    /// Under Metropolis, a spin whose flip costs |J| or less either way is drawn as by Gibbs: certain
    /// free flips would make stripes flip for ever.
    pub rule: Rule,
}

impl Model {
    /// The periodic ferromagnet with J = 1 and no field, under Gibbs updates.
    pub fn new(size: Size) -> Self {
        Self { size, coupling: 1.0, field: 0.0, boundary: Boundary::Periodic, rule: Rule::Gibbs }
    }

    /// The critical temperature of the infinite lattice in zero field.
    pub fn critical_temperature(&self) -> f64 {
        match self.size.depth {
            None => self.coupling.abs() * (2.0 / libm::log(1.0 + std::f64::consts::SQRT_2)),
            Some(_) => self.coupling.abs() / CUBIC_CRITICAL_COUPLING,
        }
    }

    pub(super) fn validate(&self) -> Result<()> {
        let size = self.size;
        require!(size.sides().all(|side| (1..=MAX_SIDE).contains(&side)), "each side must be between 1 and {MAX_SIDE}");
        if size.sides().map(|side| side as u128).product::<u128>() > MAX_SPINS {
            return Err(Error::Memory(format!("a {size} lattice has more than 2^48 spins")));
        }
        require!(
            self.boundary == Boundary::Open || size.sides().all(|side| side % 2 == 0),
            "a periodic checkerboard needs even sides, and {size} has an odd one; --boundary open takes any"
        );
        require!(
            self.coupling.abs() <= MAX_STRENGTH && self.field.abs() <= MAX_STRENGTH,
            "--coupling and --field must be finite numbers within +-{MAX_STRENGTH:e}"
        );
        Ok(())
    }

    /// Neighbours of an inner site.
    pub(super) fn coordination(&self) -> usize {
        2 * self.size.sides().count()
    }

    pub(super) fn bonds(&self) -> u64 {
        let spins = self.size.spins();
        let missing = |side: usize| if self.boundary == Boundary::Open { spins / side as u64 } else { 0 };
        self.size.sides().map(|side| spins - missing(side)).sum()
    }

    /// The infinite lattice's order parameter in zero field: Onsager and Yang's in two dimensions,
    /// and in three a fit that is good to a few percent.
    pub(super) fn spontaneous_order(&self, temperature: f64) -> f64 {
        let reduced = temperature / self.critical_temperature();
        match self.size.depth {
            _ if self.coupling == 0.0 || reduced >= 1.0 => 0.0,
            None => libm::pow(1.0 - libm::pow(libm::sinh(2.0 * self.coupling.abs() / temperature), -4.0), 0.125),
            Some(_) => libm::pow(1.0 - libm::pow(reduced, 4.3), 0.3264),
        }
    }
}
