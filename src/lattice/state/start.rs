//! The first state of a lattice's chains: random, ordered, or given.

use crate::lattice::kernel::Pattern;
use crate::lattice::state::Lattice;
use crate::lattice::state::spins::Spins;
use crate::random::{self, Purpose};
use crate::{Error, Input, Result};
use rand::RngExt;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

/// Random starts take their sweep numbers downwards from here, where no run gets to.
const START_SWEEP: u64 = u64::MAX;

/// The state in which the chains begin.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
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
    /// One lattice for all chains, or one for each. As text it is the name of a .npy file, which a
    /// reader must then load.
    Given(Input<Spins>),
}

impl Start {
    /// An array in C order of +1 and -1, or of 1 and 0, of shape (chains x) (depth x) height x width.
    pub fn given<T: Copy + Into<f64>>(shape: Vec<usize>, values: &[T]) -> Result<Self> {
        Ok(Self::Given(Input::new(Spins::new(shape, values)?)))
    }

    /// The spins, if they are given and have been loaded.
    pub fn spins(&self) -> Option<&Spins> {
        match self {
            Self::Given(input) => input.value(),
            _ => None,
        }
    }

    fn named(text: &str) -> Self {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "random" => Self::Random,
            "up" => Self::Up,
            _ => Self::Given(Input::named(text)),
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
            Start::Given(input) => self.start_given(input),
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
        let pattern = if self.model.is_staggered() {
            Pattern::Staggered
        } else {
            Pattern::Uniform
        };
        self.kernels.fill(&is_up, pattern)
    }

    fn start_random(&mut self) -> Result<()> {
        let key = random::key(self.seed, START_SWEEP - self.sweeps);
        self.kernels.randomize(key)
    }

    fn start_up(&mut self) -> Result<()> {
        let is_up = |_chain| true;
        self.kernels.fill(&is_up, Pattern::Uniform)
    }

    fn start_given(&mut self, input: &Input<Spins>) -> Result<()> {
        let spins = input.require("start")?;
        let size = self.model.size;
        let chains = self.chains.len();
        match spins.lattices(size) {
            Some(count) if count == 1 || count == chains => {
                let bits = spins.by_lattice(size)?;
                self.kernels.load(&bits)
            }
            _ => {
                let reason = format!(
                    "{input} has shape {:?}, and this run calls for {:?}, or {chains} of those",
                    spins.shape(),
                    size.array_shape()
                );
                Err(Error::unusable("start", reason))
            }
        }
    }
}

impl FromStr for Start {
    type Err = Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Infallible> {
        Ok(Self::named(text))
    }
}

impl fmt::Display for Start {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => out.write_str("auto"),
            Self::Random => out.write_str("random"),
            Self::Up => out.write_str("up"),
            Self::Given(input) => input.fmt(out),
        }
    }
}

impl Serialize for Start {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Given(input) => input.serialize(serializer),
            keyword => serializer.collect_str(keyword),
        }
    }
}

impl<'de> Deserialize<'de> for Start {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let input = Input::deserialize(deserializer)?;
        Ok(match input.name() {
            Some(text) if input.value().is_none() => Self::named(text),
            _ => Self::Given(input),
        })
    }
}
