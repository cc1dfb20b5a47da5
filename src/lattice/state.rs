//! Chains of one lattice on one backend.

use super::backend::{Backend, Counts, Step};
use super::layout::Layout;
use super::observables::Meter;
use super::raster::Raster;
use super::thresholds::Thresholds;
use super::{Measurement, Model, Start, cpu, gpu};
use crate::error::require;
use crate::{Device, Engine, Result, RunOptions, random};
use std::ops::Range;

/// The sweep number that draws a random start. No run gets this far.
const START_SWEEP: u64 = u64::MAX;

/// Independent chains of one model, to be swept, measured and read.
///
/// ```
/// use heatbath::lattice::{Lattice, Model, Start};
/// let engine = heatbath::Engine::new(Default::default())?;
/// let mut lattice = Lattice::new(&Model::new("100x60".parse()?), 0..4, 7, &engine)?;
/// lattice.restart(&Start::Up, 0.0)?;
/// lattice.sweep([0.0; 10])?;
/// assert_eq!(lattice.measure()?[3].energy, -2.0);
/// assert_eq!(lattice.spins()?, vec![1; 4 * 60 * 100]);
/// # Ok::<(), heatbath::Error>(())
/// ```
pub struct Lattice {
    pub(super) model: Model,
    pub(super) layout: Layout,
    pub(super) chains: Range<u32>,
    pub(super) seed: u64,
    pub(super) backend: Box<dyn Backend>,
    device: Device,
    meter: Meter,
    sweeps: u64,
    /// Measurements that have arrived and not been taken.
    counts: Vec<Counts>,
}

impl Lattice {
    /// The chains with these numbers, all spins down. Under `auto`, the size alone picks the backend.
    pub fn new(model: &Model, chains: Range<u32>, seed: u64, engine: &Engine) -> Result<Self> {
        Self::for_run(model, chains, seed, engine, f64::INFINITY)
    }

    /// `updates` is the expected length of the run, in spin updates.
    pub(super) fn for_run(model: &Model, chains: Range<u32>, seed: u64, engine: &Engine, updates: f64) -> Result<Self> {
        // A smaller sweep takes the CPU less time than a GPU's dispatches, and a shorter run less
        // than opening the device.
        const GPU_SPINS: f64 = 4e6;
        const GPU_UPDATES: f64 = 1e11;
        model.validate()?;
        require!(!chains.is_empty(), "--chains must be at least 1");
        RunOptions { first_chain: chains.start, ..Default::default() }.chain_range(chains.len() as u32)?;
        let layout = Layout::new(model);
        let groups = layout.groups(&chains);
        let gains = model.size.spins() as f64 * chains.len() as f64 >= GPU_SPINS && updates >= GPU_UPDATES;
        let (backend, device) = engine.place::<Box<dyn Backend>>(
            engine.gpu_for(gains),
            |device| Ok(Box::new(gpu::Device::new(model, layout, groups.clone(), device)?)),
            || Ok(Box::new(cpu::Cpu::new(model, layout, groups.clone(), engine)?)),
        )?;
        let meter = Meter::new(model);
        Ok(Self { model: *model, layout, chains, seed, backend, device, meter, sweeps: 0, counts: Vec::new() })
    }

    /// What the chains run on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Sets every chain to its first state. [`Start::Auto`] suits it to `temperature`.
    /// The count of sweeps, and with it the random numbers, goes on.
    pub fn restart(&mut self, start: &Start, temperature: f64) -> Result<()> {
        start.apply(self, temperature)
    }

    pub(super) fn randomize(&mut self) -> Result<()> {
        let step = Step { key: random::key(self.seed, START_SWEEP - self.sweeps), thresholds: Some(0), measure: false };
        self.backend.advance(&[step], &[Thresholds::coin()], &mut self.counts)?;
        self.settle()
    }

    /// Makes one sweep at each temperature.
    pub fn sweep(&mut self, temperatures: impl IntoIterator<Item = f64>) -> Result<()> {
        let mut temperatures = temperatures.into_iter().peekable();
        while temperatures.peek().is_some() {
            let batch: Vec<_> = temperatures.by_ref().take(self.backend.batch_limit()).collect();
            require!(batch.iter().all(|&temperature| temperature >= 0.0), "a temperature must be at least 0");
            self.advance(&batch, |_| false)?;
        }
        self.settle()
    }

    /// Starts a batch, measuring after the sweeps that `measures` picks by the count then done.
    pub(super) fn advance(&mut self, temperatures: &[f64], mut measures: impl FnMut(u64) -> bool) -> Result<()> {
        let (mut steps, mut thresholds) = (Vec::with_capacity(temperatures.len()), Vec::new());
        for same in temperatures.chunk_by(|a, b| a == b) {
            for _ in same {
                let key = random::key(self.seed, self.sweeps);
                self.sweeps += 1;
                steps.push(Step { key, thresholds: Some(thresholds.len()), measure: measures(self.sweeps) });
            }
            thresholds.push(Thresholds::new(&self.model, same[0]));
        }
        self.backend.advance(&steps, &thresholds, &mut self.counts)
    }

    pub(super) fn settle(&mut self) -> Result<()> {
        self.backend.settle(&mut self.counts)
    }

    /// Hands over the measurements that have arrived, oldest first, each for all chains.
    pub(super) fn take_measurements(&mut self, mut take: impl FnMut(&[Measurement]) -> Result<()>) -> Result<()> {
        let members = self.layout.members;
        let mut measurements = Vec::with_capacity(self.chains.len());
        for counts in self.counts.chunks(self.layout.groups(&self.chains).len() * members) {
            let wanted = &counts[self.chains.start as usize % members..][..self.chains.len()];
            measurements.clear();
            measurements.extend(wanted.iter().map(|counts| self.meter.read(counts)));
            take(&measurements)?;
        }
        self.counts.clear();
        Ok(())
    }

    /// Each chain's energy and magnetisation, summed on the device.
    pub fn measure(&mut self) -> Result<Vec<Measurement>> {
        self.backend.advance(&[Step { key: [0; 4], thresholds: None, measure: true }], &[], &mut self.counts)?;
        self.settle()?;
        let mut latest = Vec::new();
        self.take_measurements(|measurements| {
            latest = measurements.into();
            Ok(())
        })?;
        Ok(latest)
    }

    /// Streams all rows of spins, +1 and -1, in the order chain, z, y.
    pub fn for_each_row(&self, mut visit: impl FnMut(&[i8]) -> Result<()>) -> Result<()> {
        let (mut raster, size) = (Raster::new(self)?, self.model.size);
        for chain in self.chains.clone() {
            for z in 0..size.layers() {
                (0..size.height).try_for_each(|y| visit(raster.row(chain, y, z)?))?;
            }
        }
        Ok(())
    }

    /// All spins, +1 and -1, in the order chain, z, y, x.
    pub fn spins(&self) -> Result<Vec<i8>> {
        crate::memory::reserve(u128::from(self.model.size.spins()) * self.chains.len() as u128, "a byte a spin")?;
        let mut spins = Vec::new();
        self.for_each_row(|row| {
            spins.extend_from_slice(row);
            Ok(())
        })?;
        Ok(spins)
    }

    /// XXH3-128 of the bytes of [`spins`](Self::spins), in hexadecimal.
    pub fn state_hash(&self) -> Result<String> {
        let mut hash = xxhash_rust::xxh3::Xxh3Default::new();
        self.for_each_row(|row| {
            hash.update(bytemuck::cast_slice(row));
            Ok(())
        })?;
        Ok(format!("{:032x}", hash.digest128()))
    }
}
