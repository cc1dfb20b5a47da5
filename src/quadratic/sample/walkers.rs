//! Independent walkers at one temperature.
//!
//! A walker is a plain chain, or under parallel tempering a set with a chain on each rung of the
//! ladder. Its samples come from whichever chain is on the coldest rung.

use crate::quadratic::kernel::{Graph, Replicas, Simulator};
use crate::run::{Batch, Chains, Tempering};
use crate::stats::Tally;
use crate::{Result, RunOptions};
use serde::{Deserialize, Serialize};

/// The sweeps between replica exchanges. Measuring the energies for one costs nearly a sweep.
pub(super) const EXCHANGE_EVERY: u64 = 2;
/// The most sweeps that plain chains make in one call, which bounds the list of temperatures.
const MAX_PLAIN_SWEEPS: u64 = 1 << 12;
/// The most sweeps in a batch, which bounds the batch's own list of temperatures.
const MAX_BATCH_SWEEPS: u64 = 1 << 16;
/// What it costs the host to handle one chain's energy, as a number of edges read.
pub(super) const HOST_COST_PER_ENERGY: f64 = 3000.0;

pub(super) struct Walkers<'a> {
    pub replicas: Replicas<'a>,
    pub tempering: Tempering,
    /// The sweeps made so far.
    pub sweeps: u64,
    pub graph: &'a Graph,
}

/// The sums of all measurements, kept apart for each walker.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Measurements {
    /// Each free variable, as 0 or 1.
    pub variables: Tally,
    /// The energy less `base_energy`, in the graph's units.
    pub energy: Tally,
    /// The first energy measured. Counting from it keeps the energies' squares exact.
    pub base_energy: Option<i64>,
}

impl Measurements {
    /// Whether these sums, read from a checkpoint, can take the place of `other`.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.variables.has_shape_of(&other.variables) && self.energy.has_shape_of(&other.energy)
    }

    fn add(&mut self, walker: usize, energy: i64, state: impl Iterator<Item = bool>) {
        let base_energy = *self.base_energy.get_or_insert(energy);
        // A damaged checkpoint may have any base.
        let excess = energy.wrapping_sub(base_energy);
        self.energy.add(walker, [excess as f64]);
        self.variables.add(walker, state.map(f64::from));
    }
}

impl<'a> Walkers<'a> {
    /// Starts `count` walkers, from number `first` on, with the random numbers of this `run`.
    pub fn new(
        simulator: &'a Simulator<'a>,
        ladder: &[f64],
        first: u32,
        count: u32,
        run: u32,
    ) -> Result<Self> {
        // Numbers that overflow saturate, and `chain_range` then refuses them.
        let rungs = ladder.len() as u32;
        let numbering = RunOptions {
            first_chain: first.saturating_mul(rungs),
            ..Default::default()
        };
        let chains = numbering.chain_range(count.saturating_mul(rungs))?;

        let mut replicas = simulator.start(chains, run)?;
        let tempering = Tempering::new(ladder.into(), first..first + count, replicas.seed);
        tempering.place(replicas.rungs_mut());
        Ok(Self {
            replicas,
            tempering,
            sweeps: 0,
            graph: &simulator.graph,
        })
    }

    pub fn is_tempered(&self) -> bool {
        self.tempering.ladder.len() > 1
    }

    /// The number of walkers.
    pub fn count(&self) -> usize {
        self.tempering.coldest().len()
    }

    /// Sums that have room for these walkers.
    pub fn empty_measurements(&self) -> Result<Measurements> {
        Ok(Measurements {
            variables: Tally::new(self.graph.variables(), self.count())?,
            energy: Tally::new(1, self.count())?,
            base_energy: None,
        })
    }

    /// The work of so many sweeps, as a number of edges read.
    pub fn cost(&self, sweeps: u64) -> f64 {
        let sweep_cost = self.graph.sweep_cost();
        let exchange_cost = if self.is_tempered() {
            sweep_cost / EXCHANGE_EVERY as f64 + HOST_COST_PER_ENERGY
        } else {
            0.0
        };
        (sweep_cost + exchange_cost) * self.replicas.chains() as f64 * sweeps as f64
    }

    /// Makes some sweeps. Exchanges fall on fixed sweep numbers, however the calls divide a run.
    fn sweep(&mut self, sweeps: u64) -> Result<()> {
        let end = self.sweeps + sweeps;
        let rungs = self.tempering.ladder.len();
        let is_tempered = self.is_tempered();
        let period = if is_tempered {
            EXCHANGE_EVERY
        } else {
            MAX_PLAIN_SWEEPS
        };
        while self.sweeps < end {
            let period_end = (self.sweeps + 1).next_multiple_of(period);
            let stop = end.min(period_end);
            let temperatures = self.tempering.ladder.repeat((stop - self.sweeps) as usize);
            self.replicas.sweep(&temperatures, rungs)?;
            self.sweeps = stop;
            if is_tempered && stop == period_end {
                self.exchange()?;
            }
        }
        Ok(())
    }

    /// Proposes swaps between neighbouring rungs, and moves the chains to their new temperatures.
    fn exchange(&mut self) -> Result<()> {
        let energies = self.replicas.energies()?;
        self.tempering.exchange(|pair| {
            (energies[pair.cold_chain] - energies[pair.hot_chain]) as f64 * self.graph.quantum
        });
        self.tempering.place(self.replicas.rungs_mut());
        Ok(())
    }

    /// Adds each walker's state and energy to `measurements`, and hands the state to `on_state`.
    pub fn measure(
        &mut self,
        measurements: &mut Measurements,
        mut on_state: impl FnMut(&mut dyn Iterator<Item = bool>),
    ) -> Result<()> {
        let energies = self.replicas.energies()?;
        let states = self.replicas.states(0..self.replicas.chains())?;
        for (walker, chain) in self.tempering.coldest().enumerate() {
            measurements.add(walker, energies[chain], states.of(chain));
            on_state(&mut states.of(chain));
        }
        Ok(())
    }
}

/// Walkers keep to their ladder, whatever temperatures a batch has.
impl Chains for Walkers<'_> {
    fn unit(&self) -> &'static str {
        "updates"
    }

    fn work_per_sweep(&self) -> f64 {
        (self.graph.variables() * self.replicas.chains()) as f64
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_SWEEPS
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.sweep(batch.temperatures.len() as u64)
    }
}
