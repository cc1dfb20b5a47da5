//! What the CPU and GPU backends have in common.

use super::program::Program;
use crate::Result;
use std::ops::Range;

/// The chains in a pack. Chain `c` is always lane `c % LANES` of pack `c / LANES`, whichever
/// chains run, so that a job can be split without changing any chain.
pub(in crate::quadratic) const LANES: usize = 32;

/// Holds the states of some consecutive packs. Packs are counted from the first that it holds.
pub(super) trait Backend: Send {
    /// Runs a batch of sweeps. `rungs` gives each lane of each pack its place among a sweep's
    /// temperatures.
    fn run(&mut self, program: &Program, rungs: &[u32]) -> Result<()>;

    /// The energy of each lane of each pack, in the graph's units.
    fn energies(&mut self) -> Result<Vec<i64>>;

    /// The words of these packs, by pack and variable.
    fn read_words(&self, packs: Range<usize>) -> Result<Vec<u32>>;

    /// Replaces the words of all packs.
    fn write_words(&mut self, words: &[u32]) -> Result<()>;
}
