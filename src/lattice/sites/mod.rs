//! Any lattice, couplings and fields, where each site decides for itself; and cluster updates.
//!
//! Lanes are consecutive sites, so one chain of a large lattice runs as fast as many small ones.

mod cpu;
mod gpu;
mod stencil;
mod weights;

pub(super) use gpu::kernels;

use super::{Model, Update};
use crate::gpu::Gpu;
use crate::lattice::kernel::bits::{Bits, unpack};
use crate::lattice::kernel::{Counts, Gauge, Kernels, Packing, Rows, Step};
use crate::random::{self, Heat, Key, Purpose};
use crate::{Engine, Error, Result, memory};
use rand::Rng;
use std::ops::Range;
use std::sync::Arc;
use stencil::Stencil;
use weights::Weights;

/// A cluster's label holds a site's number and a coin.
const MAX_SITES: u64 = 1 << 30;
/// Words that 32 random streams serve, one for each bit.
const TILE: usize = 32;

/// A step as the kernels take it. Mirrored by `Step` in stencil.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Sweep {
    heat: Heat,
    /// With no disorder, a satisfied bond or field holds a cluster if its random word is at least this.
    bond_threshold: u32,
    field_threshold: u32,
    /// The number of measurements before this step in its batch.
    measurement: u32,
    padding: u32,
}

/// What the chains have in common.
struct Fabric {
    model: Model,
    stencil: Stencil,
    weights: Weights,
    chains: Range<u32>,
}

impl Fabric {
    /// Empty with no disorder.
    fn weights_of(&self, chain: u32) -> &[i32] {
        let sample = self.model.disorder.sample_of(chain) - self.weights.first_sample;
        self.weights
            .samples
            .get(sample as usize)
            .map_or(&[], Vec::as_slice)
    }
}

trait Backend: Send {
    fn batch_limit(&self) -> usize;

    fn advance(
        &mut self,
        fabric: &Fabric,
        steps: &[Step],
        sweeps: &[Sweep],
        counts: &mut Vec<Counts>,
    ) -> Result<()>;

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()>;

    /// The words of some chains, counted from the first that runs.
    fn fetch(&self, chains: Range<usize>) -> Result<Vec<u32>>;

    /// Those of all.
    fn store(&mut self, words: &[u32]) -> Result<()>;
}

pub(super) struct Sites {
    fabric: Fabric,
    backend: Box<dyn Backend>,
}

impl Sites {
    pub fn new(
        model: &Model,
        chains: Range<u32>,
        engine: &Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        let sites = u128::from(model.size.spins());
        if sites > MAX_SITES.into() {
            return Err(Error::Memory(
                "clusters, real weights, odd sides and other geometries take at most 2^30 spins"
                    .into(),
            ));
        }
        let scratch = 5 * sites * chains.len().min(engine.threads()) as u128;
        memory::reserve(
            4 * sites + scratch + (sites / 4 + 512) * chains.len() as u128,
            "the lattice",
        )?;
        let stencil = Stencil::new(model);
        let weights = engine.install(|| Weights::new(model, &stencil, &chains))?;
        let fabric = Fabric {
            model: model.clone(),
            stencil,
            weights,
            chains,
        };
        let backend: Box<dyn Backend> = match gpu {
            Some(gpu) => Box::new(gpu::Device::new(&fabric, gpu)?),
            None => Box::new(cpu::Cpu::new(&fabric, engine)),
        };
        Ok(Self { fabric, backend })
    }
}

impl Kernels for Sites {
    fn members(&self) -> usize {
        1
    }

    /// The kernels sum twice the energy; with no disorder, that of unit couplings and no field.
    fn gauge(&self) -> Gauge {
        let Fabric { model, weights, .. } = &self.fabric;
        let (unit, field) = if weights.samples.is_empty() {
            (model.coupling, model.field)
        } else {
            (weights.quantum, 0.0)
        };
        Gauge {
            unit: unit / 2.0,
            zero: 0.0,
            field,
        }
    }

    fn batch_limit(&self) -> usize {
        self.backend.batch_limit()
    }

    fn advance(&mut self, steps: &[Step], counts: &mut Vec<Counts>) -> Result<()> {
        let (Fabric { model, weights, .. }, mut measurements) = (&self.fabric, 0);
        let sweep = |step: &Step| {
            let temperature = step.temperature.unwrap_or(0.0);
            let threshold = |weight: f64| match model.rule == Update::Cluster && weight != 0.0 {
                true => (libm::exp(-2.0 * weight.abs() / temperature) * 2f64.powi(32) + 0.5) as u32,
                false => u32::MAX,
            };
            let measurement = measurements;
            measurements += u32::from(step.measure);
            let heat = Heat::new(step.key, temperature / weights.quantum);
            Sweep {
                heat,
                bond_threshold: threshold(model.coupling),
                field_threshold: threshold(model.field),
                measurement,
                padding: 0,
            }
        };
        self.backend.advance(
            &self.fabric,
            steps,
            &steps.iter().map(sweep).collect::<Vec<_>>(),
            counts,
        )
    }

    fn settle(&mut self, counts: &mut Vec<Counts>) -> Result<()> {
        self.backend.settle(counts)
    }

    fn randomize(&mut self, key: Key) -> Result<()> {
        let stencil = &self.fabric.stencil;
        let chain = |chain: u32| {
            let mut rng = random::host_rng(key, [0, 1, chain], Purpose::LatticeSign);
            (0..stencil.words).map(move |word| rng.next_u32() & stencil.sites(word))
        };
        self.backend.store(
            &self
                .fabric
                .chains
                .clone()
                .flat_map(chain)
                .collect::<Vec<_>>(),
        )
    }

    fn fill(&mut self, is_up: &dyn Fn(u32) -> bool, staggered: bool) -> Result<()> {
        let Stencil {
            words,
            parities: [even, odd],
            ..
        } = &self.fabric.stencil;
        let chain = |up: bool| {
            (0..*words).map(move |word| {
                (even[word] * u32::from(up)) | (odd[word] * u32::from(up != staggered))
            })
        };
        self.backend.store(
            &self
                .fabric
                .chains
                .clone()
                .map(is_up)
                .flat_map(chain)
                .collect::<Vec<_>>(),
        )
    }

    fn load(&mut self, bits: &Bits) -> Result<()> {
        self.backend
            .store(&self.fabric.stencil.gather(bits, self.fabric.chains.len()))
    }

    fn rows(&self) -> Result<Box<dyn Rows + '_>> {
        Ok(Box::new(Reader {
            sites: self,
            held: 0..0,
            words: Vec::new(),
            spins: vec![0; self.fabric.model.size.width],
        }))
    }

    fn packing(&self) -> Packing {
        let stencil = &self.fabric.stencil;
        Packing {
            members: 1,
            plane: stencil.words,
            sites: (0..stencil.words).map(|word| stencil.sites(word)).collect(),
        }
    }

    fn words(&self) -> Result<Vec<u32>> {
        self.backend.fetch(0..self.fabric.chains.len())
    }

    fn set_words(&mut self, words: &[u32]) -> Result<()> {
        self.backend.store(words)
    }
}

/// Holds a few megabytes of chains at a time.
struct Reader<'a> {
    sites: &'a Sites,
    held: Range<usize>,
    words: Vec<u32>,
    spins: Vec<i8>,
}

impl Rows for Reader<'_> {
    fn row(&mut self, chain: u32, y: usize, z: usize) -> Result<&[i8]> {
        let Fabric {
            model,
            stencil,
            chains,
            ..
        } = &self.sites.fabric;
        let chain = (chain - chains.start) as usize;
        if !self.held.contains(&chain) {
            self.held = chain
                ..chains
                    .len()
                    .min(chain + (1usize << 20).div_ceil(stencil.words));
            self.words = self.sites.backend.fetch(self.held.clone())?;
        }
        unpack(
            &self.words[(chain - self.held.start) * stencil.words..],
            model.size.index([0, y, z]),
            &mut self.spins,
        );
        Ok(&self.spins)
    }
}
