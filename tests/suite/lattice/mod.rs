//! Lattices.

mod bits;
mod checkpoints;
mod command;
mod correlations;
mod disorder;
pub mod enumeration;
mod format1;
mod inputs;
mod kernels;
pub mod models;
mod oracle;
mod outputs;
mod parts;
mod physics;
mod precision;
mod settings;
mod stepping;
