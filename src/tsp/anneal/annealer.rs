//! Places a set of chains on a backend, and sweeps them at the temperatures of a schedule.

use super::backend::{Backend, Sweep};
use super::chain::Chain;
use super::cpu::CpuBackend;
use super::gpu::GpuBackend;
use super::space::Space;
use crate::gpu::Gpu;
use crate::random::{self, Scale};
use crate::run::Batch;
use crate::{Device, Engine, Result};
use std::sync::Arc;

/// Where chains run, and the seed of their random numbers.
#[derive(Clone)]
pub(in crate::tsp) struct Environment<'a> {
    pub engine: &'a Engine,
    pub gpu: Option<Arc<Gpu>>,
    pub seed: u64,
}

impl Environment<'_> {
    pub fn device(&self) -> Device {
        self.engine.device(self.gpu.as_deref())
    }
}

/// The chains of one space, on a backend.
pub(in crate::tsp) struct Annealer<'a> {
    backend: Box<dyn Backend + 'a>,
    chain_count: usize,
    seed: u64,
    pub device: Device,
    /// The space's units of distance in one of the user's.
    pub unit: f64,
    /// The temperature of the latest sweep, in the user's units of length.
    pub temperature: f64,
}

impl<'a> Annealer<'a> {
    pub fn new(
        environment: &Environment,
        space: Arc<Space<'a>>,
        chains: Vec<Chain>,
    ) -> Result<Self> {
        let unit = space.unit;
        let chain_count = chains.len();
        let (gpu_backend, device) = environment.engine.place(
            environment.gpu.clone(),
            |gpu| GpuBackend::new(gpu, &space, &chains).map(Some),
            || Ok(None),
        )?;
        let backend: Box<dyn Backend> = match gpu_backend {
            Some(backend) => Box::new(backend),
            None => Box::new(CpuBackend {
                engine: environment.engine.clone(),
                space,
                chains,
            }),
        };
        Ok(Self {
            backend,
            chain_count,
            seed: environment.seed,
            device,
            unit,
            temperature: 0.0,
        })
    }

    /// Runs a batch of sweeps, whose temperatures are in the user's units of length.
    pub fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.temperature = batch.temperatures[batch.temperatures.len() - 1];
        let sweeps: Vec<Sweep> = (batch.first..)
            .zip(batch.temperatures)
            .map(|(number, temperature)| Sweep {
                key: random::key(self.seed, number),
                scale: Scale::new(temperature * self.unit),
                padding: [0; 2],
            })
            .collect();
        self.backend.advance(&sweeps)
    }

    /// Each chain's length in the space's units, without fixed edges.
    pub fn lengths(&self) -> Vec<u64> {
        self.backend.lengths()
    }

    /// The tours of all chains.
    pub fn orders(&self) -> Result<Vec<Vec<u32>>> {
        let all: Vec<usize> = (0..self.chain_count).collect();
        self.backend.orders(&all)
    }

    /// The tours of the `count` shortest chains, the shortest first.
    pub fn shortest(&self, count: usize) -> Result<Vec<Vec<u32>>> {
        let lengths = self.lengths();
        let mut ranking: Vec<usize> = (0..self.chain_count).collect();
        ranking.sort_by_key(|&chain| lengths[chain]);
        ranking.truncate(count);
        self.backend.orders(&ranking)
    }
}
