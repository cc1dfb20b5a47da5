//! Markov chains on a graph, with the same bits on both backends.
//!
//! Chains run in *packs* of 32. A word holds one variable of a pack, with a chain in each bit or
//! *lane*, so all lanes read the same edge. A [`Simulator`] holds a [`Graph`] and starts
//! [`Replicas`] on it. Those write each batch of sweeps as a `Program`, which a `Backend` runs.

mod backend;
mod cpu;
mod gpu;
mod graph;
mod moves;
mod precision;
mod program;
mod replicas;
mod simulator;

pub(super) use backend::LANES;
pub(crate) use gpu::kernels;
pub(super) use graph::Graph;
pub(super) use replicas::{MAX_BATCH_SWEEPS, Replicas, SavedReplicas};
pub(super) use simulator::Simulator;
