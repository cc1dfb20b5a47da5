//! The interface between a lattice and its two kinds of kernel: `packed` for plain checkerboards,
//! and `sites` for every other model.

pub(crate) mod bits;
pub(crate) mod readback;

mod counts;
mod packing;

pub(crate) use counts::{Counts, EnergyScale, cpu_batch_limit};
pub(crate) use packing::Packing;

use crate::Result;
use crate::random::Key;
use bits::Bits;

/// A sweep, a measurement, or a sweep followed by a measurement.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub key: Key,
    /// The temperature of the sweep, or `None` for a step that does not sweep.
    pub temperature: Option<f64>,
    pub measure: bool,
}

/// The order of a fully ordered lattice.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pattern {
    Uniform,
    /// Neighbours have opposite signs, as on a chessboard.
    Staggered,
}

/// Reads a kernel's spins back in their logical order.
pub(crate) trait Rows {
    /// Returns one row of spins along x, as +1 and -1.
    fn row(&mut self, chain: u32, y: usize, z: usize) -> Result<&[i8]>;
}

/// The spins of some chains on one backend, and the kernels that update and measure them.
pub(crate) trait Kernels: Send {
    /// The number of chains that share a word. Together they are a *group*, and counts come for
    /// all members of every group that runs.
    fn members(&self) -> usize;

    /// How these kernels' counts convert to an energy.
    fn energy_scale(&self) -> EnergyScale;

    /// The most steps in one batch.
    fn batch_limit(&self) -> usize;

    /// Starts a batch, and appends the counts of whatever batches have finished, ordered by
    /// measurement and then by chain.
    fn advance(&mut self, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()>;

    /// Waits for all batches, and appends their counts.
    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()>;

    /// Sets every spin by a fair coin.
    fn randomize(&mut self, key: Key) -> Result<()>;

    /// Gives the sites with even x + y + z the sign that `is_up` picks for their chain. The other
    /// sites get the same sign or the opposite one, as `pattern` says.
    fn fill(&mut self, is_up: &dyn Fn(u32) -> bool, pattern: Pattern) -> Result<()>;

    /// Replaces all spins.
    fn load(&mut self, bits: &Bits) -> Result<()>;

    fn rows(&self) -> Result<Box<dyn Rows + '_>>;

    fn packing(&self) -> Packing;

    /// Returns all spins, laid out as the [`Packing`] says.
    fn words(&self) -> Result<Vec<u32>>;

    /// Replaces all spins with words that are laid out as the [`Packing`] says.
    fn set_words(&mut self, words: &[u32]) -> Result<()>;
}
