//! Independent configurations, labelled with their temperatures.
//!
//! The scan's chains are in equilibrium and their autocorrelation is known, so they run on, and
//! their spins are drawn at intervals. This is not saved: a resumed scan draws them again.

use crate::lattice::averages::Averages;
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::model::size::Row;
use crate::lattice::scan::setup::Setup;
use crate::lattice::scan::simulation::Simulation;
use crate::lattice::scan::tuning;
use crate::random::{self, HostRng, Purpose};
use crate::run::{Status, Task, Work};
use crate::{Result, memory};
use rand::RngExt;

/// A chain's configurations lie this many times its statistical inefficiency apart, which leaves a
/// correlation of about e^-6.
const INEFFICIENCIES_APART: f64 = 3.0;
/// With disorder, a chain gives this many configurations in the length of its kept run. A run that
/// passed the tests of equilibrium holds a dozen independent measurements.
const DRAWS_PER_KEPT_RUN: u64 = 4;

/// What a scan shows its observer: the data set as it is drawn, so that it need not fit in memory.
///
/// An observer asks for these by giving any [`next_look`](crate::Observer::next_look).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The drawing begins.
    Begin(&'a Layout),
    /// The next row of spins, +1 and -1, in the order configuration, z, y.
    Row(&'a [i8]),
    /// The data set is whole. An interrupted scan never gets here.
    End,
}

/// The extent and the labels of a data set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layout {
    /// The shape of the array: configurations x (depth x) height x width.
    pub shape: Vec<usize>,
    /// The temperatures, in the order in which they are drawn.
    pub temperatures: Vec<f64>,
    /// The number of consecutive configurations at each of them.
    pub samples: u64,
}

impl Layout {
    /// The scan must have one size, and so adds no temperatures.
    pub(super) fn new(setup: &Setup, samples: u64) -> Self {
        let mut shape = vec![setup.temperatures.len() * samples as usize];
        shape.extend(setup.largest_size().array_shape());
        Self {
            shape,
            temperatures: setup.temperatures.clone(),
            samples,
        }
    }

    /// The temperature of each configuration.
    pub fn labels(&self) -> impl Iterator<Item = f64> {
        let repeated = |&temperature| std::iter::repeat_n(temperature, self.samples as usize);
        self.temperatures.iter().flat_map(repeated)
    }

    /// An empty vector with room for all spins, unless they and their labels would not fit in memory.
    pub(super) fn allocate(&self) -> Result<Vec<i8>> {
        let spins: u128 = self.shape.iter().map(|&side| side as u128).product();
        let label_bytes = self.shape[0] as u128 * size_of::<f64>() as u128;
        memory::ensure_fits(spins + label_bytes, "the data set")?;
        Ok(Vec::with_capacity(spins as usize))
    }
}

/// Takes the rows of a data set, one after another.
pub(super) type RowSink<'a> = &'a mut dyn FnMut(&[i8]) -> Result<()>;

/// The task of drawing a data set.
pub(super) struct Drawing<'a> {
    setup: &'a Setup<'a>,
    simulations: &'a mut [Simulation],
    /// Each temperature's chains, in the order in which they are drawn from.
    rungs: Vec<Rung>,
    /// The number of configurations at each temperature.
    samples: u64,
    /// The number of configurations so far, at all temperatures.
    drawn: u64,
    /// The sweeps that have been made since the last draw.
    waited: u64,
    /// This draws the overall sign of each configuration.
    rng: HostRng,
    sink: RowSink<'a>,
}

/// The chains at one temperature.
#[derive(Clone, Copy)]
struct Rung {
    simulation_index: usize,
    /// Its place on that simulation's ladder.
    rung_index: usize,
    /// The sweeps that make its configurations independent.
    interval: u64,
}

impl<'a> Drawing<'a> {
    pub fn new(
        setup: &'a Setup<'a>,
        simulations: &'a mut [Simulation],
        samples: u64,
        sink: RowSink<'a>,
    ) -> Self {
        let mut rungs = Vec::new();
        for (simulation_index, simulation) in simulations.iter_mut().enumerate() {
            for rung_index in 0..simulation.status.temperatures.len() {
                rungs.push(Rung {
                    simulation_index,
                    rung_index,
                    interval: sweeps_between_draws(simulation, rung_index),
                });
            }
            // The sweeps from here on are not averaged.
            simulation.ensemble.burn_in = BurnIn::All;
        }
        Self {
            setup,
            simulations,
            rungs,
            samples,
            drawn: 0,
            waited: 0,
            rng: random::host_rng(random::key(setup.seed, 0), [0, 1, 0], Purpose::LatticeRun),
            sink,
        }
    }

    fn total(&self) -> u64 {
        self.rungs.len() as u64 * self.samples
    }

    /// Draws the present state of each of a rung's chains, or of as many as its temperature lacks.
    fn draw(&mut self, rung: Rung) -> Result<()> {
        let lacking = self.samples - self.drawn % self.samples;
        let ensemble = &self.simulations[rung.simulation_index].ensemble;
        let lattice = &ensemble.rungs[rung.rung_index];
        let mut rows = lattice.kernels.rows()?;
        let mut signed_row = Vec::new();
        for chain in lattice.chains.clone().take(lacking as usize) {
            // With no field a state and its mirror image are equally likely, though a chain may
            // never pass between them.
            let is_mirrored = !lattice.model.has_field() && self.rng.random::<bool>();
            let sign = if is_mirrored { -1 } else { 1 };
            for Row { y, z } in lattice.model.size.rows() {
                signed_row.clear();
                signed_row.extend(rows.row(chain, y, z)?.iter().map(|spin| sign * spin));
                (self.sink)(&signed_row)?;
            }
            self.drawn += 1;
        }
        Ok(())
    }
}

impl Task for Drawing<'_> {
    /// Sweeps towards the next draw for at most a slice of work, and draws if it gets there.
    fn step(&mut self) -> Result<Status> {
        let rung = self.rungs[(self.drawn / self.samples) as usize];
        let simulation = &mut self.simulations[rung.simulation_index];
        let sweep_seconds = tuning::sweep_seconds(&simulation.ensemble);
        let slice_sweeps = (tuning::slice_seconds(self.setup) / sweep_seconds).ceil() as u64;
        let sweeps = slice_sweeps.min(rung.interval - self.waited);
        simulation.sweep(sweeps)?;
        self.waited += sweeps;

        if self.waited == rung.interval {
            self.waited = 0;
            self.draw(rung)?;
        }
        if self.drawn == self.total() {
            Ok(Status::Done)
        } else {
            Ok(Status::Working)
        }
    }

    fn work(&self) -> Option<Work> {
        Some(Work {
            phase: "drawing",
            unit: "configurations",
            done: self.drawn as f64,
            fraction: self.drawn as f64 / self.total() as f64,
        })
    }
}

/// The sweeps that make a rung's configurations independent. It is never more than the kept run.
fn sweeps_between_draws(simulation: &Simulation, rung_index: usize) -> u64 {
    let kept_sweeps = simulation.kept_sweeps().max(1);
    let sweeps = match &simulation.ensemble.averages[rung_index] {
        Averages::OneSample {
            thermal,
            pairs: None,
            ..
        } => {
            let measurements = (INEFFICIENCIES_APART * thermal.inefficiency()).ceil() as u64;
            measurements.saturating_mul(simulation.ensemble.measure_every)
        }
        _ => kept_sweeps.div_ceil(DRAWS_PER_KEPT_RUN),
    };
    sweeps.min(kept_sweeps)
}
