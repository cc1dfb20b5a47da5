//! The lattice, its energy and its update rule.

pub(crate) mod disorder;
pub(crate) mod values;

use crate::error::require;
use crate::lattice::{Disorder, Values};
use crate::{Error, Result};
use serde::Serialize;
use std::fmt;
use std::str::FromStr;

const MAX_SIDE: usize = 1 << 30;
/// Counts of spins and bonds stay exact as f64.
const MAX_SPINS: u128 = 1 << 48;
/// Squares of energies stay finite.
pub(crate) const MAX_STRENGTH: f64 = 1e100;
/// Ferrenberg, Xu and Landau (2018).
const CUBIC_CRITICAL_COUPLING: f64 = 0.221_654_626;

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

impl Size {
    /// Sites in one chain.
    pub fn spins(&self) -> u64 {
        self.sides().map(|side| side as u64).product()
    }

    /// The sides, x first.
    pub fn sides(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        [self.width, self.height].into_iter().chain(self.depth)
    }

    pub(crate) fn layers(&self) -> usize {
        self.depth.unwrap_or(1)
    }

    /// The y and z of each row along x, in the order of the sites.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let height = self.height;
        (0..self.layers()).flat_map(move |z| (0..height).map(move |y| (y, z)))
    }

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
            Some(&[side]) => Ok(Self {
                width: side,
                height: side,
                depth: None,
            }),
            Some(&[width, height]) => Ok(Self {
                width,
                height,
                depth: None,
            }),
            Some(&[width, height, depth]) => Ok(Self {
                width,
                height,
                depth: Some(depth),
            }),
            _ => Err(Error::Invalid(
                "a size is written 4096, 4096x2048 or 64x64x64".into(),
            )),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}x{}", self.width, self.height)?;
        self.depth
            .iter()
            .try_for_each(|depth| write!(out, "x{depth}"))
    }
}

impl Serialize for Size {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What lies beyond the lattice's faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Boundary {
    /// The opposite face. Along a side of 1 there are no bonds.
    #[default]
    Periodic,
    /// Nothing.
    Open,
}

/// Which sites are neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Geometry {
    /// Square or, with three sides, cubic.
    #[default]
    Square,
    /// The square lattice, with bonds from (x, y) to (x + 1, y + 1) too.
    Triangular,
    /// A brick wall: the square lattice, with the bond to (x, y + 1) only where x + y is even.
    Honeycomb,
}

/// How a sweep changes the spins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    /// Each is drawn from its distribution given its neighbours.
    #[default]
    Gibbs,
    /// Each is flipped with probability min(1, exp(-cost / T)), except that a cheap flip is never
    /// certain, or stripes would flip for ever.
    Metropolis,
    /// Swendsen and Wang's: satisfied bonds join spins into clusters, and each flips by a fair coin.
    Cluster,
}

/// E = -sum J s s - sum h s, over nearest neighbours, with the rule that samples it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Model {
    /// The sides.
    pub size: Size,
    /// The bonds.
    pub geometry: Geometry,
    /// J: positive for a ferromagnet.
    pub coupling: f64,
    /// h.
    pub field: f64,
    /// Periodic or open.
    pub boundary: Boundary,
    /// How spins change.
    pub rule: Update,
    /// How J and h vary from place to place.
    #[serde(flatten)]
    pub disorder: Disorder,
}

impl Model {
    /// The periodic ferromagnet with J = 1 and no field, under Gibbs updates.
    pub fn new(size: Size) -> Self {
        let (geometry, boundary, rule, disorder) = Default::default();
        Self {
            size,
            geometry,
            coupling: 1.0,
            field: 0.0,
            boundary,
            rule,
            disorder,
        }
    }

    /// The critical temperature of the infinite lattice in zero field, where that is known.
    pub fn critical_temperature(&self) -> Option<f64> {
        Some(self.ordering_temperature())
            .filter(|&temperature| temperature > 0.0 && !self.disorder.is_present())
    }

    /// The uniform coupling that orders the lattice about as its own bonds do, or 0 if they do not.
    pub(crate) fn ordering_coupling(&self) -> f64 {
        let (mean, size) = self
            .disorder
            .bonds
            .as_ref()
            .map_or((1.0, 1.0), Values::mean_and_size);
        let is_frustrated = 2.0 * mean.abs() <= size
            || (self.geometry == Geometry::Triangular && self.coupling * mean < 0.0);
        if is_frustrated {
            0.0
        } else {
            self.coupling * mean
        }
    }

    pub(crate) fn ordering_temperature(&self) -> f64 {
        self.ordering_coupling().abs()
            * match self.geometry {
                Geometry::Square if self.size.depth.is_some() => 1.0 / CUBIC_CRITICAL_COUPLING,
                Geometry::Square => 2.0 / libm::log(1.0 + std::f64::consts::SQRT_2),
                Geometry::Triangular => 4.0 / libm::log(3.0),
                Geometry::Honeycomb => 2.0 / libm::log(2.0 + 3f64.sqrt()),
            }
    }

    /// Whether the order is that of a checkerboard.
    pub(crate) fn is_staggered(&self) -> bool {
        self.ordering_coupling() < 0.0
    }

    pub(crate) fn has_field(&self) -> bool {
        self.field != 0.0 || self.disorder.fields.is_some()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let size = self.size;
        require!(
            size.sides().all(|side| (1..=MAX_SIDE).contains(&side)),
            "each side must be between 1 and {MAX_SIDE}"
        );
        if size.sides().map(|side| side as u128).product::<u128>() > MAX_SPINS {
            return Err(Error::Memory(format!(
                "a {size} lattice has more than 2^48 spins"
            )));
        }
        require!(
            self.geometry == Geometry::Square || size.depth.is_none(),
            "triangular and honeycomb lattices have two sides"
        );
        require!(
            self.geometry != Geometry::Honeycomb || self.is_checkerboard(),
            "a periodic honeycomb needs even sides, and {size} has an odd one; --boundary open takes any"
        );
        require!(
            self.coupling.abs() <= MAX_STRENGTH && self.field.abs() <= MAX_STRENGTH,
            "--coupling and --field must be finite numbers within +-{MAX_STRENGTH:e}"
        );
        self.disorder.validate(self)
    }

    /// Whether no bond along an axis joins two sites of one colour.
    fn is_checkerboard(&self) -> bool {
        self.boundary == Boundary::Open || self.size.sides().all(|side| side % 2 == 0)
    }

    /// Whether the kernels that decide for 32 spins at once can run it.
    pub(crate) fn is_packed(&self) -> bool {
        let is_uniform = self.disorder.fields.is_none()
            && self.disorder.bonds.as_ref().is_none_or(Values::are_signs);
        self.geometry == Geometry::Square
            && self.rule != Update::Cluster
            && self.is_checkerboard()
            && is_uniform
    }

    /// About the seconds that one core takes for one spin. Defaults follow this, and not the clock.
    pub(crate) fn update_seconds(&self) -> f64 {
        match self.rule {
            Update::Cluster => 2e-9,
            _ if self.is_packed() => 3.5e-11,
            _ => 1.2e-9,
        }
    }

    /// The steps from a site along the bonds that it owns.
    pub(crate) fn directions(&self) -> &'static [[usize; 3]] {
        match self.geometry {
            Geometry::Square if self.size.depth.is_some() => &[[1, 0, 0], [0, 1, 0], [0, 0, 1]],
            Geometry::Square | Geometry::Honeycomb => &[[1, 0, 0], [0, 1, 0]],
            Geometry::Triangular => &[[1, 0, 0], [0, 1, 0], [1, 1, 0]],
        }
    }

    /// The other end of a site's bond in one direction, if it has that bond.
    #[inline]
    pub(crate) fn neighbour(&self, site: [usize; 3], direction: usize) -> Option<[usize; 3]> {
        if self.geometry == Geometry::Honeycomb && direction == 1 && (site[0] + site[1]) % 2 == 1 {
            return None;
        }
        let (step, sides) = (
            self.directions()[direction],
            [self.size.width, self.size.height, self.size.layers()],
        );
        let along = |axis: usize| match site[axis] + step[axis] {
            inside if inside < sides[axis] => Some(inside),
            _ => (self.boundary == Boundary::Periodic && sides[axis] > 1).then_some(0),
        };
        Some([along(0)?, along(1)?, along(2)?])
    }

    /// The infinite lattice's order parameter in zero field: Onsager and Yang's on the square lattice,
    /// and elsewhere a fit that is good to a few percent. Random fields count as destroying it.
    pub(crate) fn spontaneous_order(&self, temperature: f64) -> f64 {
        let (coupling, reduced) = (
            self.ordering_coupling().abs(),
            temperature / self.ordering_temperature(),
        );
        match (self.geometry, self.size.depth) {
            _ if coupling == 0.0 || reduced >= 1.0 || self.disorder.fields.is_some() => 0.0,
            (Geometry::Square, None) => libm::pow(
                1.0 - libm::pow(libm::sinh(2.0 * coupling / temperature), -4.0),
                0.125,
            ),
            (_, None) => libm::pow(1.0 - libm::pow(reduced, 5.0), 0.125),
            (_, Some(_)) => libm::pow(1.0 - libm::pow(reduced, 4.3), 0.3264),
        }
    }
}
