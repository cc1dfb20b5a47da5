//! Unpacks spins into rows along x, holding only a few chains at a time on the host.

use super::backend::Backend;
use super::system::System;
use crate::Result;
use crate::lattice::kernel::Rows;
use crate::lattice::kernel::bits::unpack;
use std::ops::Range;

/// The words that are fetched at a time, 4 MiB, rounded up to whole chains.
const WINDOW_WORDS: usize = 1 << 20;

/// Reads rows of spins from a backend.
pub(super) struct Raster<'a> {
    system: &'a System,
    backend: &'a dyn Backend,
    /// The chains that are on the host, counted from the first that runs.
    held: Range<usize>,
    /// The words of those chains.
    words: Vec<u32>,
    /// The spins of the latest row.
    spins: Vec<i8>,
}

impl<'a> Raster<'a> {
    pub fn new(system: &'a System, backend: &'a dyn Backend) -> Self {
        Self {
            system,
            backend,
            held: 0..0,
            words: Vec::new(),
            spins: vec![0; system.model.size.width],
        }
    }
}

impl Rows for Raster<'_> {
    fn row(&mut self, chain: u32, y: usize, z: usize) -> Result<&[i8]> {
        let system = self.system;
        let chain_words = system.stencil.words;
        let index = (chain - system.chains.start) as usize;
        if !self.held.contains(&index) {
            let window_chains = WINDOW_WORDS.div_ceil(chain_words);
            self.held = index..system.chains.len().min(index + window_chains);
            self.words = self.backend.fetch(self.held.clone())?;
        }
        let words = &self.words[(index - self.held.start) * chain_words..];
        let first_site = system.model.size.index([0, y, z]);
        unpack(words, first_site, &mut self.spins);
        Ok(&self.spins)
    }
}
