//! Chains of one lattice on one backend.

pub(crate) mod snapshot;
pub(crate) mod start;

use crate::error::require;
use crate::gpu::Gpu;
use crate::lattice::averages::observables::Meter;
use crate::lattice::kernel::bits::Bits;
use crate::lattice::kernel::{Counts, Kernels, Step};
use crate::lattice::packed::Packed;
use crate::lattice::sites::Sites;
use crate::lattice::{Measurement, Model, Start};
use crate::run::expect_fit;
use crate::{Control, Device, Engine, Result, RunOptions, Schedule, random};
use std::ops::Range;
use std::sync::Arc;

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
    pub(crate) model: Model,
    pub(crate) chains: Range<u32>,
    pub(crate) seed: u64,
    pub(crate) kernels: Box<dyn Kernels>,
    device: Device,
    meter: Meter,
    pub(crate) sweeps: u64,
    /// Measurements that have arrived and not been taken.
    counts: Vec<Counts>,
}

impl Lattice {
    /// The chains with these numbers, all spins down. Under `auto`, the size alone picks the backend.
    pub fn new(model: &Model, chains: Range<u32>, seed: u64, engine: &Engine) -> Result<Self> {
        model.validate()?;
        Self::on(
            model,
            chains.clone(),
            seed,
            engine,
            engine.gpu_for(gains_from_gpu(model, chains.len(), f64::INFINITY)),
        )
    }

    /// The model must have been validated.
    pub(crate) fn on(
        model: &Model,
        chains: Range<u32>,
        seed: u64,
        engine: &Engine,
        gpu: Option<Arc<Gpu>>,
    ) -> Result<Self> {
        require!(!chains.is_empty(), "--chains must be at least 1");
        RunOptions {
            first_chain: chains.start,
            ..Default::default()
        }
        .chain_range(chains.len() as u32)?;
        let model = model.seeded(seed);
        let build = |gpu| -> Result<Box<dyn Kernels>> {
            Ok(match model.is_packed() {
                true => Box::new(Packed::new(&model, chains.clone(), engine, gpu)?),
                false => Box::new(Sites::new(&model, chains.clone(), engine, gpu)?),
            })
        };
        let (kernels, device) = engine.place(gpu, |gpu| build(Some(gpu)), || build(None))?;
        let meter = Meter {
            gauge: kernels.gauge(),
            spins: model.size.spins() as i64,
        };
        Ok(Self {
            model,
            chains,
            seed,
            kernels,
            device,
            meter,
            sweeps: 0,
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

    /// Sets every chain to its first state. [`Start::Auto`] suits it to `temperature`.
    /// The count of sweeps, and with it the random numbers, goes on.
    pub fn restart(&mut self, start: &Start, temperature: f64) -> Result<()> {
        start.apply(self, temperature)
    }

    pub(crate) fn randomize(&mut self) -> Result<()> {
        self.kernels
            .randomize(random::key(self.seed, START_SWEEP - self.sweeps))
    }

    /// Makes one sweep at each temperature.
    pub fn sweep(&mut self, temperatures: impl IntoIterator<Item = f64>) -> Result<()> {
        let mut temperatures = temperatures.into_iter().peekable();
        while temperatures.peek().is_some() {
            let batch: Vec<_> = temperatures
                .by_ref()
                .take(self.kernels.batch_limit())
                .collect();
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
        /// Spin updates between looks at the control.
        const BETWEEN_LOOKS: u64 = 1 << 26;
        let (mut temperatures, spins) = (
            schedule.temperatures(sweeps).peekable(),
            self.model.size.spins() * self.chains.len() as u64,
        );
        while temperatures.peek().is_some() && !control.is_interrupted() {
            self.sweep(
                temperatures
                    .by_ref()
                    .take((BETWEEN_LOOKS / (spins + 1024)).max(1) as usize),
            )?;
        }
        Ok(())
    }

    /// Starts a batch, measuring after the sweeps that `measures` picks by the count then done.
    pub(crate) fn advance(
        &mut self,
        temperatures: &[f64],
        mut measures: impl FnMut(u64) -> bool,
    ) -> Result<()> {
        let step = |&temperature: &f64| {
            let key = random::key(self.seed, self.sweeps);
            self.sweeps += 1;
            Step {
                key,
                temperature: Some(temperature.abs()),
                measure: measures(self.sweeps),
            }
        };
        let steps: Vec<_> = temperatures.iter().map(step).collect();
        steps
            .chunks(self.kernels.batch_limit())
            .try_for_each(|steps| self.kernels.advance(steps, &mut self.counts))
    }

    pub(crate) fn settle(&mut self) -> Result<()> {
        self.kernels.settle(&mut self.counts)
    }

    /// Hands over the measurements that have arrived, oldest first, each for all chains.
    pub(crate) fn take_measurements(
        &mut self,
        mut take: impl FnMut(&[Measurement]) -> Result<()>,
    ) -> Result<()> {
        let members = self.kernels.members();
        let mut measurements = Vec::with_capacity(self.chains.len());
        for counts in self.counts.chunks(
            (self.chains.start as usize % members + self.chains.len()).next_multiple_of(members),
        ) {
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
        self.kernels.advance(
            &[Step {
                key: [0; 4],
                temperature: None,
                measure: true,
            }],
            &mut self.counts,
        )?;
        self.latest()
    }

    /// Waits for the last measurement that was asked for.
    pub(crate) fn latest(&mut self) -> Result<Vec<Measurement>> {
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
        let mut rows = self.kernels.rows()?;
        self.chains.clone().try_for_each(|chain| {
            self.model
                .size
                .rows()
                .try_for_each(|(y, z)| visit(rows.row(chain, y, z)?))
        })
    }

    pub(crate) fn bits(&self) -> Result<Bits> {
        let (size, mut rows) = (self.model.size, self.kernels.rows()?);
        let mut bits = Bits::new(size.spins() as usize, self.chains.len())?;
        for (index, chain) in self.chains.clone().enumerate() {
            for (y, z) in size.rows() {
                bits.raise(index, size.index([0, y, z]), rows.row(chain, y, z)?);
            }
        }
        Ok(bits)
    }

    pub(crate) fn restore(&mut self, bits: &Bits, sweeps: u64) -> Result<()> {
        expect_fit(bits.holds(self.model.size.spins() as usize, self.chains.len()))?;
        self.sweeps = sweeps;
        self.kernels.load(bits)
    }

    /// Replaces the spins with +1 and -1 in the order chain, z, y, x: one lattice for all chains, or one for each.
    pub fn set_spins(&mut self, spins: &[i8]) -> Result<()> {
        let sites = self.model.size.spins() as usize;
        require!(
            [sites, sites * self.chains.len()].contains(&spins.len()),
            "give {sites} spins, or as many for each chain"
        );
        require!(
            spins.iter().all(|spin| spin.unsigned_abs() == 1),
            "spins are +1 and -1"
        );
        let mut bits = Bits::new(sites, spins.len() / sites)?;
        spins
            .chunks(sites)
            .enumerate()
            .for_each(|(chain, spins)| bits.raise(chain, 0, spins));
        self.kernels.load(&bits)
    }

    /// All spins, +1 and -1, in the order chain, z, y, x.
    pub fn spins(&self) -> Result<Vec<i8>> {
        crate::memory::reserve(
            u128::from(self.model.size.spins()) * self.chains.len() as u128,
            "a byte a spin",
        )?;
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

/// What [`Lattice::state_hash`] gives, of spins that have been fetched.
pub(crate) fn state_hash(spins: &[i8]) -> String {
    format!(
        "{:032x}",
        xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(spins))
    )
}

/// `seconds` is what the run would take one core. A smaller sweep takes the CPU less time than a
/// GPU's dispatches, and a shorter run less than opening the device.
pub(crate) fn gains_from_gpu(model: &Model, chains: usize, seconds: f64) -> bool {
    model.size.spins() as f64 * chains as f64 >= 4e6 && seconds >= 3.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, EngineOptions};

    #[test]
    fn sweeps_past_32_bits_have_their_own_random_numbers_on_both_backends() {
        let engines = [Backend::Cpu, Backend::Gpu].map(|backend| {
            Engine::new(EngineOptions {
                backend,
                ..Default::default()
            })
            .unwrap()
        });
        for size in ["64", "33"] {
            let after = |engine: &Engine, sweeps: u64| {
                let mut lattice =
                    Lattice::new(&Model::new(size.parse().unwrap()), 0..1, 1, engine).unwrap();
                lattice.sweeps = sweeps;
                lattice
                    .sweep([9.0; 4])
                    .and_then(|()| lattice.state_hash())
                    .unwrap()
            };
            assert_eq!(
                after(&engines[0], (1 << 32) - 2),
                after(&engines[1], (1 << 32) - 2)
            );
            assert_ne!(after(&engines[0], 1 << 32), after(&engines[0], 0));
        }
    }
}
