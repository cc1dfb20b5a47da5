//! Chains of one lattice on one backend.
//!
//! This file defines [`Lattice`], which sweeps and measures them. `start` adds their first states,
//! and `snapshot` writes their spins to files.

pub(crate) mod measurement;
pub(crate) mod snapshot;
pub(crate) mod start;

use crate::error::require;
use crate::gpu::Gpu;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::kernel::{Counts, Gauge, Kernels, Step};
use crate::lattice::model::Model;
use crate::lattice::packed::Packed;
use crate::lattice::sites::Sites;
use crate::lattice::state::measurement::Measurement;
use crate::run::expect_fit;
use crate::{Control, Device, Engine, Result, RunOptions, Schedule, memory, random};
use std::ops::Range;
use std::sync::Arc;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// Spin updates between checks for an interruption.
const UPDATES_PER_CHECK: u64 = 1 << 26;
/// What a sweep costs however small the lattice is, in spin updates.
const SWEEP_OVERHEAD_UPDATES: u64 = 1024;
/// A sweep of fewer spins takes the CPU less time than a GPU's dispatches take.
const MIN_GPU_SPINS: f64 = 4e6;
/// A run that takes one core fewer seconds is over sooner than a GPU is opened.
const MIN_GPU_CORE_SECONDS: f64 = 3.0;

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
    pub(crate) model: Model,
    /// The numbers of the chains, which address their random numbers.
    pub(crate) chains: Range<u32>,
    pub(crate) seed: u64,
    pub(crate) kernels: Box<dyn Kernels>,
    /// The number of sweeps that have been started.
    pub(crate) sweeps: u64,
    device: Device,
    /// The units of the kernels' counts.
    gauge: Gauge,
    /// The counts of measurements that have arrived and have not been taken.
    counts: Vec<Counts>,
}

impl Lattice {
    /// The chains with these numbers, all spins down. Under `auto`, the size alone picks the backend.
    pub fn new(model: &Model, chains: Range<u32>, seed: u64, engine: &Engine) -> Result<Self> {
        model.validate()?;
        let gpu = engine.gpu_for(gains_from_gpu(model, chains.len(), f64::INFINITY));
        Self::with_gpu(model, chains, seed, engine, gpu)
    }

    /// Like [`Self::new`], on this GPU or, with none, on the CPU. The model must have been validated.
    pub(crate) fn with_gpu(
        model: &Model,
        chains: Range<u32>,
        seed: u64,
        engine: &Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        require!(!chains.is_empty(), "--chains must be at least 1");
        let chains = checked_chains(chains.start, chains.len() as u32)?;
        let model = model.seeded(seed);
        let build = |gpu| -> Result<Box<dyn Kernels>> {
            if model.is_packed() {
                Ok(Box::new(Packed::new(&model, chains.clone(), engine, gpu)?))
            } else {
                Ok(Box::new(Sites::new(&model, chains.clone(), engine, gpu)?))
            }
        };
        let (kernels, device) = engine.place(gpu, |gpu| build(Some(gpu)), || build(None))?;
        Ok(Self {
            model,
            chains,
            seed,
            gauge: kernels.gauge(),
            kernels,
            sweeps: 0,
            device,
            counts: Vec::new(),
        })
    }

    /// The model, with the seed of its disorder.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What the chains run on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Makes one sweep at each temperature.
    pub fn sweep(&mut self, temperatures: impl IntoIterator<Item = f64>) -> Result<()> {
        let batch_limit = self.kernels.batch_limit();
        let mut temperatures = temperatures.into_iter().peekable();
        while temperatures.peek().is_some() {
            let batch: Vec<f64> = temperatures.by_ref().take(batch_limit).collect();
            require!(
                batch.iter().all(|&temperature| temperature >= 0.0),
                "a temperature must be at least 0"
            );
            self.advance(&batch, |_| false)?;
        }
        self.settle()
    }

    /// Follows a schedule, until that ends or the run is interrupted.
    pub fn run(&mut self, schedule: &Schedule, sweeps: u64, control: &Control) -> Result<()> {
        let spins = self.model.size.spins() * self.chains.len() as u64;
        let sweeps_per_check = (UPDATES_PER_CHECK / (spins + SWEEP_OVERHEAD_UPDATES)).max(1);
        let mut temperatures = schedule.temperatures(sweeps).peekable();
        while temperatures.peek().is_some() && !control.is_interrupted() {
            self.sweep(temperatures.by_ref().take(sweeps_per_check as usize))?;
        }
        Ok(())
    }

    /// Starts a sweep at each temperature, and may return before they are done. `is_measured` is
    /// given the sweep count after each sweep, and says whether to measure then.
    pub(crate) fn advance(
        &mut self,
        temperatures: &[f64],
        mut is_measured: impl FnMut(u64) -> bool,
    ) -> Result<()> {
        let mut steps = Vec::with_capacity(temperatures.len());
        for temperature in temperatures {
            let key = random::key(self.seed, self.sweeps);
            self.sweeps += 1;
            steps.push(Step {
                key,
                // A temperature of -0 would reverse the sign of every cost divided by it.
                temperature: Some(temperature.abs()),
                measure: is_measured(self.sweeps),
            });
        }
        for batch in steps.chunks(self.kernels.batch_limit()) {
            self.kernels.advance(batch, &mut self.counts)?;
        }
        Ok(())
    }

    /// Waits until all sweeps and measurements that were started are done.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.kernels.settle(&mut self.counts)
    }

    /// Hands over the measurements that have arrived, oldest first, each for all chains.
    pub(crate) fn take_measurements(
        &mut self,
        mut take: impl FnMut(&[Measurement]) -> Result<()>,
    ) -> Result<()> {
        // The kernels count whole groups of chains, so there may be padding on both sides of ours.
        let chains = self.chains.len();
        let group_size = self.kernels.members();
        let padding_before = self.chains.start as usize % group_size;
        let counted_chains = (padding_before + chains).next_multiple_of(group_size);

        let spins = self.model.size.spins() as i64;
        let convert = |counts| Measurement::from_counts(counts, &self.gauge, spins);
        let mut measurements = Vec::with_capacity(chains);
        for counts in self.counts.chunks(counted_chains) {
            measurements.clear();
            measurements.extend(counts[padding_before..][..chains].iter().map(convert));
            take(&measurements)?;
        }
        self.counts.clear();
        Ok(())
    }

    /// Each chain's energy and magnetisation, summed on the device.
    pub fn measure(&mut self) -> Result<Vec<Measurement>> {
        let measure_only = Step {
            key: [0; 4],
            temperature: None,
            measure: true,
        };
        self.kernels.advance(&[measure_only], &mut self.counts)?;
        self.latest_measurement()
    }

    /// Waits for the last measurement that was asked for, and drops any earlier ones.
    pub(crate) fn latest_measurement(&mut self) -> Result<Vec<Measurement>> {
        self.settle()?;
        let mut latest = Vec::new();
        self.take_measurements(|measurements| {
            latest = measurements.to_vec();
            Ok(())
        })?;
        Ok(latest)
    }

    /// Streams all rows of spins, +1 and -1, in the order chain, z, y.
    pub fn for_each_row(&self, mut visit: impl FnMut(&[i8]) -> Result<()>) -> Result<()> {
        let mut rows = self.kernels.rows()?;
        for chain in self.chains.clone() {
            for (y, z) in self.model.size.rows() {
                visit(rows.row(chain, y, z)?)?;
            }
        }
        Ok(())
    }

    /// All spins at one bit each, as a checkpoint holds them.
    pub(crate) fn bits(&self) -> Result<Bits> {
        let size = self.model.size;
        let mut rows = self.kernels.rows()?;
        let mut bits = Bits::new(size.spins() as usize, self.chains.len())?;
        for (index, chain) in self.chains.clone().enumerate() {
            for (y, z) in size.rows() {
                bits.raise(index, size.index([0, y, z]), rows.row(chain, y, z)?);
            }
        }
        Ok(bits)
    }

    /// Goes on from the [`Self::bits`] that the chains had after so many sweeps.
    pub(crate) fn restore(&mut self, bits: &Bits, sweeps: u64) -> Result<()> {
        expect_fit(bits.holds(self.model.size.spins() as usize, self.chains.len()))?;
        self.sweeps = sweeps;
        self.kernels.load(bits)
    }

    /// Replaces the spins with +1 and -1 in the order chain, z, y, x: one lattice for all chains,
    /// or one for each.
    pub fn set_spins(&mut self, spins: &[i8]) -> Result<()> {
        let sites = self.model.size.spins() as usize;
        require!(
            spins.len() == sites || spins.len() == sites * self.chains.len(),
            "give {sites} spins, or as many for each chain"
        );
        require!(
            spins.iter().all(|spin| spin.unsigned_abs() == 1),
            "spins are +1 and -1"
        );
        let mut bits = Bits::new(sites, spins.len() / sites)?;
        for (chain, spins) in spins.chunks(sites).enumerate() {
            bits.raise(chain, 0, spins);
        }
        self.kernels.load(&bits)
    }

    /// All spins, +1 and -1, in the order chain, z, y, x.
    pub fn spins(&self) -> Result<Vec<i8>> {
        let bytes = u128::from(self.model.size.spins()) * self.chains.len() as u128;
        memory::reserve(bytes, "a byte a spin")?;
        let mut spins = Vec::new();
        self.for_each_row(|row| {
            spins.extend_from_slice(row);
            Ok(())
        })?;
        Ok(spins)
    }

    /// XXH3-128 of the bytes of [`spins`](Self::spins), in hexadecimal.
    pub fn state_hash(&self) -> Result<String> {
        let mut hash = Xxh3Default::new();
        self.for_each_row(|row| {
            hash.update(bytemuck::cast_slice(row));
            Ok(())
        })?;
        Ok(format!("{:032x}", hash.digest128()))
    }
}

/// The same hash as [`Lattice::state_hash`], of spins that have been fetched already.
pub(crate) fn state_hash(spins: &[i8]) -> String {
    let hash = xxh3_128(bytemuck::cast_slice(spins));
    format!("{hash:032x}")
}

/// The numbers of `count` chains from `first_chain` on, or an error if they pass the last there is.
pub(crate) fn checked_chains(first_chain: u32, count: u32) -> Result<Range<u32>> {
    let options = RunOptions {
        first_chain,
        ..Default::default()
    };
    options.chain_range(count)
}

/// Whether a GPU is likely to finish sooner a run that would take one core `core_seconds`.
pub(crate) fn gains_from_gpu(model: &Model, chains: usize, core_seconds: f64) -> bool {
    let spins = model.size.spins() as f64 * chains as f64;
    spins >= MIN_GPU_SPINS && core_seconds >= MIN_GPU_CORE_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, EngineOptions};

    fn engine(backend: Backend) -> Engine {
        let options = EngineOptions {
            backend,
            ..Default::default()
        };
        Engine::new(options).unwrap()
    }

    /// The hash of a chain after four hot sweeps, whose numbers begin at `first_sweep`.
    fn hash_after_sweeps(engine: &Engine, model: &Model, first_sweep: u64) -> String {
        let mut lattice = Lattice::new(model, 0..1, 1, engine).unwrap();
        lattice.sweeps = first_sweep;
        lattice.sweep([9.0; 4]).unwrap();
        lattice.state_hash().unwrap()
    }

    #[test]
    fn sweeps_past_32_bits_have_their_own_random_numbers_on_both_backends() {
        let cpu = engine(Backend::Cpu);
        let gpu = engine(Backend::Gpu);
        // An even side runs on the packed kernels, and an odd side on the site kernels.
        for size in ["64", "33"] {
            let model = Model::new(size.parse().unwrap());
            assert_eq!(
                hash_after_sweeps(&cpu, &model, (1 << 32) - 2),
                hash_after_sweeps(&gpu, &model, (1 << 32) - 2)
            );
            assert_ne!(
                hash_after_sweeps(&cpu, &model, 1 << 32),
                hash_after_sweeps(&cpu, &model, 0)
            );
        }
    }
}
