//! The first state of a lattice's chains: random, ordered, or read from a file.

use crate::files::input::Array;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::model::size::flat_index;
use crate::lattice::state::Lattice;
use crate::random::{self, Purpose};
use crate::{Error, Result};
use rand::RngExt;
use serde::{Serialize, Serializer};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Random starts take their sweep numbers downwards from here, where no run gets to.
const START_SWEEP: u64 = u64::MAX;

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
    /// The file that this start reads, if it reads one.
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }
}

impl Lattice {
    /// Sets every chain to its first state. [`Start::Auto`] suits it to `temperature`.
    /// The count of sweeps, and with it the random numbers, goes on.
    pub fn restart(&mut self, start: &Start, temperature: f64) -> Result<()> {
        match start {
            Start::Auto if self.model.spontaneous_order(temperature) > 0.0 => {
                self.start_ordered(temperature)
            }
            Start::Auto | Start::Random => self.start_random(),
            Start::Up => self.start_up(),
            Start::File(path) => self.start_from_file(path),
        }
    }

    /// Gives each chain one of the two fully ordered states, drawn with their Boltzmann odds.
    fn start_ordered(&mut self, temperature: f64) -> Result<()> {
        let probability_up = self.model.probability_up(temperature);
        let key = random::key(self.seed, 0);
        let is_up = |chain| {
            let mut rng = random::host_rng(key, [0, 0, chain], Purpose::LatticeSign);
            rng.random_bool(probability_up)
        };
        self.kernels.fill(&is_up, self.model.is_staggered())
    }

    fn start_random(&mut self) -> Result<()> {
        let key = random::key(self.seed, START_SWEEP - self.sweeps);
        self.kernels.randomize(key)
    }

    fn start_up(&mut self) -> Result<()> {
        let is_up = |_chain| true;
        let is_staggered = false;
        self.kernels.fill(&is_up, is_staggered)
    }

    fn start_from_file(&mut self, path: &Path) -> Result<()> {
        let array = Array::open(path)?;
        let shape = array.shape();
        let lattices = self.lattices_in_file(path, &shape)?;
        let sites = self.model.size.spins() as usize;
        let mut bits = Bits::new(sites, lattices)?;

        // A file may write a down spin as -1 or as 0, but not both ways.
        let mut down_value = None;
        array.for_each(|indices, value| {
            if value == 1.0 {
                let offset = flat_index(indices, &shape);
                bits.raise(offset / sites, offset % sites, &[1]);
                return Ok(());
            }
            let down = *down_value.get_or_insert(value);
            if value == down && (down == 0.0 || down == -1.0) {
                return Ok(());
            }
            let cause = format!("holds {value} at {indices:?}; spins are +1 and -1, or 1 and 0");
            Err(Error::in_file(path, cause))
        })?;
        self.kernels.load(&bits)
    }

    /// How many lattices an array of this shape holds, which must be one, or one for each chain.
    fn lattices_in_file(&self, path: &Path, shape: &[usize]) -> Result<usize> {
        let chains = self.chains.len();
        let sides = self.model.size.array_shape();
        match shape.strip_suffix(sides.as_slice()) {
            Some([] | [1]) => Ok(1),
            Some(&[count]) if count == chains => Ok(chains),
            _ => {
                let cause = format!(
                    "has shape {shape:?}; --size and --chains call for {sides:?}, or {chains} of those"
                );
                Err(Error::in_file(path, cause))
            }
        }
    }
}

impl FromStr for Start {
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

impl Serialize for Start {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Auto => serializer.serialize_str("auto"),
            Self::Random => serializer.serialize_str("random"),
            Self::Up => serializer.serialize_str("up"),
            Self::File(path) => serializer.collect_str(&path.display()),
        }
    }
}
