//! What the CPU and the GPU annealers have in common: their interface and their limits.

use crate::Result;
use crate::random::{Key, Scale};
use bytemuck::{Pod, Zeroable};

/// The most nodes in one chain. One strip's reversals then stay within the shader's loop bound.
pub(in crate::tsp) const MAX_CHAIN_NODES: usize = 16_384;
/// The most sweeps in one batch, which sizes the GPU's buffer of them.
pub(in crate::tsp) const MAX_BATCH_SWEEPS: usize = 4096;
/// A sweep takes the cities in *strips* of this many. A strip's random words come from 32 Threefry
/// blocks, one for each thread of a workgroup. Mirrored in anneal.wgsl.
pub(super) const STRIP_CITIES: usize = 64;

/// The random key and the temperature of one sweep. Mirrored in anneal.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sweep {
    pub key: Key,
    pub scale: Scale,
    pub padding: [u32; 2],
}

impl Sweep {
    /// The low 32 bits of the sweep's number, which its key holds.
    #[inline(always)]
    pub fn number(&self) -> u32 {
        self.key[2]
    }
}

pub(super) trait Backend: Send + Sync {
    /// Runs these sweeps on every chain, and waits for them.
    fn advance(&mut self, sweeps: &[Sweep]) -> Result<()>;

    /// Each chain's length in the space's units, without fixed edges.
    fn lengths(&self) -> Vec<u64>;

    /// The tours of the chains with these indices.
    fn orders(&self, chains: &[usize]) -> Result<Vec<Vec<u32>>>;
}
