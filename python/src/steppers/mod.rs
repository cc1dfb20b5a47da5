//! Chains that are kept between calls.

mod boltzmann;
mod lattice;

pub use boltzmann::Boltzmann;
pub use lattice::Lattice;
