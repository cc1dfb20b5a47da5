//! How long the steps of a timed job take, so that it begins none that it cannot finish.
//!
//! A deadline can only end a run between two steps, and on a large model one step may outlast the
//! whole limit. So one pack of chains is timed first.

use super::walkers::Walkers;
use crate::quadratic::kernel::{LANES, Simulator};
use crate::run::{Deadline, DeviceClass};
use crate::{Control, Result};

/// Each step is timed this often and the fastest counts, since the first may compile a shader and
/// any may lose its core.
const TIMINGS: usize = 2;
/// Starting chains takes about as long as this many sweeps of them.
const SWEEPS_PER_START: f64 = 2.0;

/// The seconds that the steps of a job take on its device.
#[derive(Clone, Copy)]
pub(super) struct Speed {
    /// One sweep of one pack.
    sweep: f64,
    /// Finding the energies of one pack.
    energies: f64,
    /// Adding the states of one pack to the averages, which one core does.
    tally: f64,
    /// The packs that the device sweeps in the time of one.
    parallel_packs: usize,
}

impl Speed {
    /// Times chains of its own, which changes no result.
    pub fn measure(simulator: &Simulator, temperature: f64, control: &Control) -> Result<Self> {
        let mut speed = Self {
            sweep: f64::INFINITY,
            energies: f64::INFINITY,
            tally: f64::INFINITY,
            parallel_packs: match simulator.launch.device_class() {
                DeviceClass::Hardware => usize::MAX,
                DeviceClass::Cpu | DeviceClass::Software => rayon::current_num_threads(),
            },
        };
        let mut walkers = Walkers::new(simulator, &[temperature], 0, LANES as u32, 0)?;
        let mut measurements = walkers.empty_measurements()?;
        for _ in 0..TIMINGS {
            let started = control.seconds();
            walkers.replicas.sweep(&[temperature], 1)?;
            // Reading the states waits for a device to finish.
            walkers.replicas.states(0..LANES)?;
            let swept = control.seconds();
            walkers.replicas.energies()?;
            let evaluated = control.seconds();
            walkers.measure(&mut measurements, |_| {})?;
            let measurement = control.seconds() - evaluated;

            speed.sweep = speed.sweep.min(swept - started);
            speed.energies = speed.energies.min(evaluated - swept);
            speed.tally = speed.tally.min(measurement);
        }
        // A measurement finds the energies too.
        speed.tally = (speed.tally - speed.energies).max(0.0);
        Ok(speed)
    }

    /// One sweep of so many chains.
    pub fn sweep_seconds(&self, chains: usize) -> f64 {
        self.sweep * self.passes(chains)
    }

    /// Starting so many chains, sweeping them once and finding their energies.
    pub fn first_step_seconds(&self, chains: usize) -> f64 {
        ((SWEEPS_PER_START + 1.0) * self.sweep + self.energies) * self.passes(chains)
    }

    /// One measurement of walkers that have a chain on each of so many rungs.
    pub fn measurement_seconds(&self, walkers: usize, rungs: usize) -> f64 {
        self.energies * self.passes(walkers * rungs) + self.tally * walkers as f64 / LANES as f64
    }

    /// How many times as long as one pack these chains keep the device busy.
    fn passes(&self, chains: usize) -> f64 {
        chains.div_ceil(LANES).div_ceil(self.parallel_packs) as f64
    }
}

/// A timed job's deadline, and the speed at which it works towards it.
#[derive(Clone, Copy)]
pub(super) struct TimeBudget<'a> {
    pub deadline: Deadline,
    pub speed: Speed,
    pub control: &'a Control,
}

impl TimeBudget<'_> {
    pub fn seconds_left(&self) -> f64 {
        self.control.seconds_until(self.deadline)
    }

    /// Whether work of so many seconds would end by the deadline.
    pub fn allows(&self, seconds: f64) -> bool {
        seconds < self.seconds_left()
    }
}
