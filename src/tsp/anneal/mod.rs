//! Metropolis annealing of tours by 2-opt and Or-opt, with the same bits on both backends.
//!
//! A [`Space`] holds the distances and neighbour lists that chains share, a [`Chain`] holds one
//! tour, and an [`Annealer`] sweeps many chains on the CPU or on a GPU.

mod annealer;
mod backend;
mod chain;
mod cpu;
mod gpu;
mod metric;
mod space;

pub(super) use annealer::{Annealer, Environment};
pub(super) use backend::{MAX_BATCH_SWEEPS, MAX_CHAIN_NODES};
pub(super) use chain::Chain;
pub(crate) use gpu::kernels;
pub(super) use space::{NeighbourList, Space};
