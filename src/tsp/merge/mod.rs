//! Merges tours by edge assembly crossover (Nagata and Kobayashi, 2013).
//!
//! In each generation every tour, the *base*, meets one other, the *donor*, and may be replaced by
//! a child that takes a few of the donor's edges:
//!
//! 1. `cycles` splits the edges in which the two differ into cycles that alternate between them.
//! 2. `child` swaps the edges of some cycles, and joins the `subtours` that this leaves.
//! 3. `crossover` picks, of the shorter children, the one that gains most for the edge entropy
//!    (`diversity`) that the population loses. So good edges spread without the tours becoming
//!    alike too soon.

mod child;
mod crossover;
mod cycles;
mod diversity;
mod population;
mod subtours;
mod tour;

pub(super) use population::{BYTES_PER_NODE, Population, SavedPopulation};
