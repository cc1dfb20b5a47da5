//! Chains of one lattice on one backend.
//!
//! This file defines [`Lattice`], which sweeps and measures them. `start` adds their first states,
//! which may be given as `spins`.

pub(crate) mod measurement;
pub(crate) mod spins;
pub(crate) mod start;

use crate::error::{require, require_option};
use crate::gpu::Gpu;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::kernel::{Counts, EnergyScale, Kernels, Step};
use crate::lattice::model::Model;
use crate::lattice::model::size::Row;
use crate::lattice::packed::Packed;
use crate::lattice::sites::Sites;
use crate::lattice::state::measurement::Measurement;
use crate::run::{Batch, Chains, Cursor, MAX_SWEEPS, Plan, Session, expect_fit};
use crate::{
    Array, Control, Device, Engine, Result, Rule, RunOptions, Schedule, Stop, memory, random,
};
use std::ops::Range;
use std::sync::Arc;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// A sweep of fewer spins takes the CPU less time than a GPU's dispatches take.
const MIN_GPU_SPINS: f64 = 4e6;
/// A run that takes one core fewer seconds is over sooner than a GPU is opened.
const MIN_GPU_CORE_SECONDS: f64 = 3.0;

/// Independent chains of one model, to be swept, measured and read.
///
/// ```
/// use heatbath::Rule;
/// use heatbath::lattice::{Lattice, Model, Start};
/// let engine = heatbath::Engine::new(Default::default())?;
/// let model = Model::new("100x60".parse()?);
/// let mut lattice = Lattice::new(&model, Rule::Gibbs, 0..4, 7, &engine)?;
/// lattice.restart(&Start::Up, 0.0)?;
/// lattice.sweep([0.0; 10])?;
/// assert_eq!(lattice.measure()?[3].energy, -2.0);
/// assert_eq!(lattice.spins()?, vec![1; 4 * 60 * 100]);
/// # Ok::<(), heatbath::Error>(())
/// ```
pub struct Lattice {
    pub(crate) model: Model,
    pub(crate) rule: Rule,
    /// The numbers of the chains, which address their random numbers.
    pub(crate) chains: Range<u32>,
    pub(crate) seed: u64,
    pub(crate) kernels: Box<dyn Kernels>,
    /// The number of sweeps that have been started.
    pub(crate) sweeps: u64,
    engine: Engine,
    device: Device,
    /// The units of the kernels' counts.
    energy_scale: EnergyScale,
    /// The counts of measurements that have arrived and have not been taken.
    counts: Vec<Counts>,
}

impl Lattice {
    /// The chains with these numbers, all spins down. Under `auto`, the size alone picks the backend.
    pub fn new(
        model: &Model,
        rule: Rule,
        chains: Range<u32>,
        seed: u64,
        engine: &Engine,
    ) -> Result<Self> {
        model.validate()?;
        let gpu = engine.gpu_for(gains_from_gpu(model, chains.len(), f64::INFINITY));
        Self::with_gpu(model, rule, chains, seed, engine, gpu)
    }

    /// Like [`Self::new`], on this GPU or, with none, on the CPU. The model must have been validated.
    pub(crate) fn with_gpu(
        model: &Model,
        rule: Rule,
        chains: Range<u32>,
        seed: u64,
        engine: &Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        require_option!(!chains.is_empty(), "chains", "at least 1");
        let chains = checked_chains(chains.start, chains.len() as u32)?;
        let model = model.seeded(seed);
        let build = |gpu| -> Result<Box<dyn Kernels>> {
            if model.is_packed(rule) {
                Ok(Box::new(Packed::new(
                    &model,
                    rule,
                    chains.clone(),
                    engine,
                    gpu,
                )?))
            } else {
                Ok(Box::new(Sites::new(
                    &model,
                    rule,
                    chains.clone(),
                    engine,
                    gpu,
                )?))
            }
        };
        let (kernels, device) = engine.place(gpu, |gpu| build(Some(gpu)), || build(None))?;
        Ok(Self {
            model,
            rule,
            chains,
            seed,
            energy_scale: kernels.energy_scale(),
            kernels,
            sweeps: 0,
            engine: engine.clone(),
            device,
            counts: Vec::new(),
        })
    }

    /// The model, with the seed of its disorder.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// How the spins change.
    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// The numbers of the chains.
    pub fn chains(&self) -> Range<u32> {
        self.chains.clone()
    }

    /// The seed of the chains' random numbers.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of sweeps that have been made.
    pub fn sweeps(&self) -> u64 {
        self.sweeps
    }

    /// Sets the count of sweeps, which addresses the random numbers. A lattice with the model, rule,
    /// chains, seed, spins and count of another goes on with the same bits.
    pub fn set_sweeps(&mut self, sweeps: u64) -> Result<()> {
        require_option!(sweeps <= MAX_SWEEPS, "sweeps", "at most 2^53");
        self.sweeps = sweeps;
        Ok(())
    }

    /// The shape of an array of all spins: chains x (depth x) height x width.
    pub fn shape(&self) -> Vec<usize> {
        let mut shape = self.model.size.array_shape();
        shape.insert(0, self.chains.len());
        shape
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
            require_option!(
                batch.iter().all(|&temperature| temperature >= 0.0),
                "temperature",
                "at least 0"
            );
            self.advance(&batch, |_| false)?;
        }
        self.settle()
    }

    /// Follows a schedule for so many sweeps, unless the control interrupts it sooner.
    pub fn run(&mut self, schedule: &Schedule, sweeps: u64, control: &Control) -> Result<Stop> {
        let plan = Plan {
            phase: "sweeping",
            schedule: schedule.clone(),
            sweeps: Some(sweeps),
            deadline: None,
            from: Cursor::default(),
        };
        let engine = self.engine.clone();
        let outcome = Session::plain(&engine, control).sweep(self, &plan)?;
        Ok(outcome.stop)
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
        let convert = |counts| Measurement::from_counts(counts, &self.energy_scale, spins);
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
            for Row { y, z } in self.model.size.rows() {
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
            for Row { y, z } in size.rows() {
                bits.set_up_spins(index, size.index([0, y, z]), rows.row(chain, y, z)?);
            }
        }
        Ok(bits)
    }

    /// Goes on from the [`Self::bits`] that the chains had after so many sweeps.
    pub(crate) fn restore(&mut self, bits: &Bits, sweeps: u64) -> Result<()> {
        expect_fit(sweeps <= MAX_SWEEPS)?;
        expect_fit(bits.has_shape(self.model.size.spins() as usize, self.chains.len()))?;
        expect_fit(bits.has_clear_padding())?;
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
            bits.set_up_spins(chain, 0, spins);
        }
        self.kernels.load(&bits)
    }

    /// All spins, +1 and -1, in the order chain, z, y, x.
    pub fn spins(&self) -> Result<Vec<i8>> {
        let bytes = u128::from(self.model.size.spins()) * self.chains.len() as u128;
        memory::ensure_fits(bytes, "a byte a spin")?;
        let mut spins = Vec::with_capacity(bytes as usize);
        self.for_each_row(|row| {
            spins.extend_from_slice(row);
            Ok(())
        })?;
        Ok(spins)
    }

    /// The [`spins`](Self::spins) in their [`shape`](Self::shape).
    pub fn states(&self) -> Result<Array<i8>> {
        Array::new(self.shape(), self.spins()?)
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

impl Chains for Lattice {
    fn unit(&self) -> &'static str {
        "updates"
    }

    fn work_per_sweep(&self) -> f64 {
        self.model.size.spins() as f64 * self.chains.len() as f64
    }

    fn batch_limit(&self) -> u64 {
        self.kernels.batch_limit() as u64
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        Lattice::advance(self, batch.temperatures, |_| false)
    }

    fn settle(&mut self) -> Result<()> {
        Lattice::settle(self)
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
        let mut lattice = Lattice::new(model, Rule::Gibbs, 0..1, 1, engine).unwrap();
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
