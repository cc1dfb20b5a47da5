//! First states.

use crate::files::input::Array;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::{Lattice, Model};
use crate::random::{self, Purpose};
use crate::{Error, Result};
use rand::RngExt;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

/// The state in which the chains begin.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Start {
    /// Whatever gives right averages. Below the critical temperature a random state freezes into
    /// stripes, so this is ordered there (Néel order for J < 0), the sign drawn with its Boltzmann
    /// odds. Elsewhere, and in a glass, it is random.
    #[default]
    Auto,
    /// Each spin by a fair coin.
    Random,
    /// All spins +1.
    Up,
    /// A .npy file of +1 and -1 (or 1 and 0): one lattice for all chains, or one for each.
    File(PathBuf),
}

impl Start {
    pub(crate) fn apply(&self, lattice: &mut Lattice, temperature: f64) -> Result<()> {
        let (model, seed) = (&lattice.model, lattice.seed);
        match self {
            Self::Auto if model.spontaneous_order(temperature) > 0.0 => {
                let up = probability_up(model, temperature);
                let draw = |chain| {
                    random::host_rng(random::key(seed, 0), [0, 0, chain], Purpose::LatticeSign)
                        .random_bool(up)
                };
                lattice.kernels.fill(&draw, model.is_staggered())
            }
            Self::Auto | Self::Random => lattice.randomize(),
            Self::Up => lattice.kernels.fill(&|_| true, false),
            Self::File(path) => load(lattice, path),
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self {
            Some(path)
        } else {
            None
        }
    }
}

/// The energy by which the ordered state in which colour 0 is up lies below its mirror image.
pub(crate) fn sign_gap(model: &Model, temperature: f64) -> f64 {
    // An antiferromagnet feels the field only through a colour's one spare site.
    let spins = if model.is_staggered() {
        model.size.spins() % 2
    } else {
        model.size.spins()
    };
    2.0 * model.field * spins as f64 * model.spontaneous_order(temperature)
}

/// That state's weight against its mirror image.
pub(crate) fn probability_up(model: &Model, temperature: f64) -> f64 {
    let gap = sign_gap(model, temperature);
    if gap == 0.0 {
        0.5
    } else {
        1.0 / (1.0 + libm::exp(-gap / temperature.abs()))
    }
}

fn load(lattice: &mut Lattice, path: &Path) -> Result<()> {
    let chains = lattice.chains.clone();
    let array = Array::open(path)?;
    let (shape, sides): (_, Vec<_>) = (array.shape(), lattice.model.size.sides().rev().collect());
    let for_all = match shape.strip_suffix(sides.as_slice()) {
        Some([] | [1]) => true,
        Some(&[count]) if count == chains.len() => false,
        _ => {
            let cause = format!(
                "has shape {shape:?}; --size and --chains call for {sides:?}, or {} of those",
                chains.len()
            );
            return Err(Error::in_file(path, cause));
        }
    };
    let sites = lattice.model.size.spins() as usize;
    let mut bits = Bits::new(sites, if for_all { 1 } else { chains.len() })?;
    let mut down = None;
    array.for_each(|index, value| {
        if value != 1.0 {
            let is_down = (value == 0.0 || value == -1.0) && *down.get_or_insert(value) == value;
            let cause = || format!("holds {value} at {index:?}; spins are +1 and -1, or 1 and 0");
            return if is_down {
                Ok(())
            } else {
                Err(Error::in_file(path, cause()))
            };
        }
        let at = index
            .iter()
            .zip(&shape)
            .fold(0, |at, (index, side)| at * side + index);
        bits.raise(at / sites, at % sites, &[1]);
        Ok(())
    })?;
    lattice.kernels.load(&bits)
}

impl std::str::FromStr for Start {
    type Err = Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Infallible> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "random" => Self::Random,
            "up" => Self::Up,
            _ => Self::File(text.into()),
        })
    }
}

impl serde::Serialize for Start {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Auto => serializer.serialize_str("auto"),
            Self::Random => serializer.serialize_str("random"),
            Self::Up => serializer.serialize_str("up"),
            Self::File(path) => serializer.collect_str(&path.display()),
        }
    }
}
