//! Metropolis annealing of tours by 2-opt and Or-opt, with the same bits on both backends.

mod cpu;
mod gpu;
mod independent;
mod pieces;
mod space;

pub(crate) use gpu::kernels;
pub(super) use independent::Independent;
pub(super) use pieces::Pieces;
pub(super) use space::Space;

use crate::gpu::Gpu;
use crate::random::{self, Key, Scale};
use crate::run::Batch;
use crate::{Device, Engine, Result};
use space::Chain;
use std::sync::Arc;

/// The most nodes in one chain. One window's reversals then stay within the shader's loop bound.
pub(super) const MAX_CHAIN_NODES: usize = 16_384;
const MAX_BATCH_SWEEPS: usize = 4096;

/// Mirrored in anneal.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Sweep {
    key: Key,
    scale: Scale,
    padding: [u32; 2],
}

trait Backend: Send + Sync {
    fn advance(&mut self, sweeps: &[Sweep]) -> Result<()>;

    /// Each chain's length in the space's units, without fixed edges.
    fn lengths(&self) -> Vec<u64>;

    fn orders(&self, chains: &[usize]) -> Result<Vec<Vec<u32>>>;
}

/// Where chains run, and the seed of their random numbers.
#[derive(Clone)]
pub(super) struct Workshop<'a> {
    pub engine: &'a Engine,
    pub gpu: Option<Arc<Gpu>>,
    pub seed: u64,
}

impl Workshop<'_> {
    pub fn device(&self) -> Device {
        self.engine.device(self.gpu.as_deref())
    }
}

/// Chains at work.
struct Annealer<'a> {
    backend: Box<dyn Backend + 'a>,
    device: Device,
    seed: u64,
    unit: f64,
    /// Of the latest sweep.
    temperature: f64,
}

impl<'a> Annealer<'a> {
    fn new(workshop: &Workshop, space: Arc<Space<'a>>, chains: Vec<Chain>) -> Result<Self> {
        let (engine, unit) = (workshop.engine, space.unit);
        let (on_gpu, device) = engine.place(
            workshop.gpu.clone(),
            |gpu| gpu::Device::new(gpu, &space, &chains).map(Some),
            || Ok(None),
        )?;
        let backend: Box<dyn Backend> = match on_gpu {
            Some(backend) => Box::new(backend),
            None => Box::new(cpu::Cpu {
                engine: engine.clone(),
                space,
                chains,
            }),
        };
        Ok(Self {
            backend,
            device,
            seed: workshop.seed,
            unit,
            temperature: 0.0,
        })
    }

    /// Temperatures are in the user's units of length.
    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.temperature = batch.temperatures[batch.temperatures.len() - 1];
        let sweep = |(number, temperature): (u64, &f64)| Sweep {
            key: random::key(self.seed, number),
            scale: Scale::new(temperature * self.unit),
            padding: [0; 2],
        };
        self.backend.advance(
            &(batch.first..)
                .zip(batch.temperatures)
                .map(sweep)
                .collect::<Vec<_>>(),
        )
    }
}
