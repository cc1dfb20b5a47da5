//! Lattices.

mod bits;
mod disorder;
mod files;
mod oracle;
mod physics;
