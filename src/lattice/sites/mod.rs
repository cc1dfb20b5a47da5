//! Kernels in which each site decides for itself. They run any lattice, couplings and fields, and
//! cluster updates too.
//!
//! A chain is one bit a site, in logical order. Lanes are consecutive sites, so one chain of a
//! large lattice runs as fast as many small ones. `stencil` explains how neighbours are found.

mod backend;
mod cpu;
mod gpu;
mod raster;
mod stencil;
mod system;
mod weights;

pub(super) use gpu::kernels;

use crate::gpu::Gpu;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::kernel::{Counts, EnergyScale, Kernels, Packing, Pattern, Rows, Step};
use crate::lattice::model::Model;
use crate::random::{self, Key, Purpose};
use crate::{Engine, Error, Result, Rule, memory};
use backend::Backend;
use rand::Rng;
use raster::Raster;
use std::ops::Range;
use std::sync::Arc;
use system::System;

/// A cluster's label holds a site's number and a coin in 32 bits.
pub(super) const MAX_SITES: u64 = 1 << 30;

/// Chains of one model in logical order, on the CPU or a GPU.
pub(super) struct Sites {
    system: System,
    backend: Box<dyn Backend>,
}

impl Sites {
    pub fn new(
        model: &Model,
        rule: Rule,
        chains: Range<u32>,
        engine: &Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        let sites = model.size.spins();
        if sites > MAX_SITES {
            return Err(Error::Memory(
                "clusters, real weights, odd sides and other geometries take at most 2^30 spins"
                    .into(),
            ));
        }
        let bytes = host_bytes(sites, chains.len(), engine.threads());
        memory::ensure_fits(bytes, "the lattice")?;

        let system = System::new(model, rule, chains, engine)?;
        let backend: Box<dyn Backend> = match gpu {
            Some(gpu) => Box::new(gpu::GpuBackend::new(&system, gpu)?),
            None => Box::new(cpu::CpuBackend::new(&system, engine)),
        };
        Ok(Self { system, backend })
    }

    /// An empty vector with room for the words of all chains.
    fn room_for_all_chains(&self) -> Vec<u32> {
        Vec::with_capacity(self.system.chains.len() * self.system.stencil.words)
    }
}

/// An upper estimate of the host's memory, apart from the weights of any disorder.
fn host_bytes(sites: u64, chains: usize, threads: usize) -> u128 {
    let sites = u128::from(sites);
    // The stencil has a bit a site for each of its masks, and a byte while it is coloured.
    let stencil = 4 * sites;
    // A thread at work has a word and a bit for each site.
    let scratch = 5 * sites * chains.min(threads) as u128;
    // A chain has a bit a site, a copy of that, and its padding and counts.
    let spins = (sites / 4 + 512) * chains as u128;
    stencil + scratch + spins
}

impl Kernels for Sites {
    fn members(&self) -> usize {
        1
    }

    /// The kernels sum twice the energy. With no disorder, they take unit couplings and no field.
    fn energy_scale(&self) -> EnergyScale {
        let System { model, weights, .. } = &self.system;
        if weights.is_disordered() {
            EnergyScale {
                unit: weights.quantum / 2.0,
                zero: 0.0,
                field: 0.0,
            }
        } else {
            EnergyScale {
                unit: model.coupling / 2.0,
                zero: 0.0,
                field: model.field,
            }
        }
    }

    fn batch_limit(&self) -> usize {
        self.backend.batch_limit()
    }

    fn advance(&mut self, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()> {
        self.backend.advance(&self.system, steps, counts)
    }

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        self.backend.settle(counts)
    }

    fn randomize(&mut self, key: Key) -> Result<()> {
        let stencil = &self.system.stencil;
        let mut words = self.room_for_all_chains();
        for chain in self.system.chains.clone() {
            let mut rng = random::host_rng(key, [0, 1, chain], Purpose::LatticeSign);
            for word in 0..stencil.words {
                words.push(rng.next_u32() & stencil.sites(word));
            }
        }
        self.backend.store(&words)
    }

    fn fill(&mut self, is_up: &dyn Fn(u32) -> bool, pattern: Pattern) -> Result<()> {
        let stencil = &self.system.stencil;
        let [even_sites, odd_sites] = &stencil.parities;
        let mut words = self.room_for_all_chains();
        for chain in self.system.chains.clone() {
            let even_is_up = is_up(chain);
            let odd_is_up = match pattern {
                Pattern::Uniform => even_is_up,
                Pattern::Staggered => !even_is_up,
            };
            for word in 0..stencil.words {
                let even = if even_is_up { even_sites[word] } else { 0 };
                let odd = if odd_is_up { odd_sites[word] } else { 0 };
                words.push(even | odd);
            }
        }
        self.backend.store(&words)
    }

    fn load(&mut self, bits: &Bits) -> Result<()> {
        let stencil = &self.system.stencil;
        let mut words = self.room_for_all_chains();
        for index in 0..self.system.chains.len() {
            for (word, spins) in bits.chain(index).iter().enumerate() {
                words.push(spins & stencil.sites(word));
            }
        }
        self.backend.store(&words)
    }

    fn rows(&self) -> Result<Box<dyn Rows + '_>> {
        Ok(Box::new(Raster::new(&self.system, self.backend.as_ref())))
    }

    fn packing(&self) -> Packing {
        let stencil = &self.system.stencil;
        Packing {
            members: 1,
            plane: stencil.words,
            sites: (0..stencil.words).map(|word| stencil.sites(word)).collect(),
        }
    }

    fn words(&self) -> Result<Vec<u32>> {
        self.backend.fetch(0..self.system.chains.len())
    }

    fn set_words(&mut self, words: &[u32]) -> Result<()> {
        self.backend.store(words)
    }
}
