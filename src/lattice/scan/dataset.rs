//! Independent configurations, labelled with their temperatures.
//!
//! The scan's chains are in equilibrium and their autocorrelation is known, so they run on, and
//! their spins are written at intervals.

use crate::files::output::{Destination, write_npy_header};
use crate::lattice::averages::Averages;
use crate::lattice::ensemble::Ensemble;
use crate::lattice::ensemble::burn_in::BurnIn;
use crate::lattice::scan::simulation::Simulation;
use crate::lattice::state::Lattice;
use crate::random::{self, HostRng, Purpose};
use crate::{Control, Progress, Result};
use rand::RngExt;
use std::io::{self, Seek, Write};
use std::time::Instant;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// A chain's configurations lie this many times its statistical inefficiency apart, which leaves a
/// correlation of about e^-6.
const INEFFICIENCIES_APART: f64 = 3.0;
/// With disorder, a chain gives this many configurations in the length of its kept run. A run that
/// passed the tests of equilibrium holds a dozen independent measurements.
const DRAWS_PER_KEPT_RUN: u64 = 4;

pub(super) struct Dataset<'a> {
    /// All of these have the same size.
    pub simulations: &'a mut [Simulation],
    /// The number of configurations at each temperature.
    pub samples: u64,
    pub seed: u64,
    pub control: &'a Control,
}

impl Dataset<'_> {
    /// An .npz holds `configurations` and `temperatures`. Beside an .npy, the temperatures have a
    /// file of their own. Interruption leaves no file.
    pub fn write(mut self, destination: &Destination) -> Result<()> {
        let mut draft = destination.draft()?;
        let outcome = if destination.format == "npz" {
            self.write_archive(&mut draft.writer)
        } else {
            self.write_configurations(&mut draft.writer)
        };
        if self.control.is_interrupted() {
            return Ok(());
        }
        outcome.map_err(|cause| draft.failed(cause))?;
        if destination.format == "npy" {
            let labels = destination.numbered("temperatures");
            labels.write(|out| self.write_temperatures(out))?;
        }
        draft.finish()
    }

    fn write_archive(&mut self, out: impl Write + Seek) -> io::Result<()> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(true);
        let mut archive = ZipWriter::new(out);
        archive.start_file("temperatures.npy", options)?;
        self.write_temperatures(&mut archive)?;
        archive.start_file("configurations.npy", options)?;
        self.write_configurations(&mut archive)?;
        archive.finish()?;
        Ok(())
    }

    /// Every temperature, in the order in which the configurations are written.
    fn temperatures(&self) -> impl Iterator<Item = &f64> {
        self.simulations
            .iter()
            .flat_map(|simulation| &simulation.status.temperatures)
    }

    fn total_configurations(&self) -> u64 {
        self.temperatures().count() as u64 * self.samples
    }

    /// Writes an .npy array of the temperature of each configuration.
    fn write_temperatures(&self, out: &mut dyn Write) -> io::Result<()> {
        write_npy_header::<f64>(out, &[self.total_configurations()])?;
        for temperature in self.temperatures() {
            for _ in 0..self.samples {
                out.write_all(&temperature.to_ne_bytes())?;
            }
        }
        Ok(())
    }

    /// Writes an .npy array of int8, of shape configurations x (depth x) height x width. It stops
    /// short if the run is interrupted.
    fn write_configurations(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let total = self.total_configurations();
        let size = self.simulations[0].ensemble.model().size;
        let mut shape = vec![total];
        shape.extend(size.sides().rev().map(|side| side as u64));
        write_npy_header::<i8>(out, &shape)?;

        let mut writer = ConfigurationWriter::new(out, self.seed, total);
        for simulation in self.simulations.iter_mut() {
            let kept_sweeps = simulation.kept_sweeps().max(1);
            // The sweeps from here on are not averaged.
            simulation.ensemble.burn_in = BurnIn::All;
            for rung in 0..simulation.status.temperatures.len() {
                let interval = sweeps_between_draws(&simulation.ensemble, rung, kept_sweeps);
                let end = writer.written + self.samples;
                while writer.written < end {
                    if self.control.is_interrupted() {
                        return Ok(());
                    }
                    simulation.sweep(interval).map_err(io::Error::other)?;
                    writer.write_chains(&simulation.ensemble.rungs[rung], end - writer.written)?;
                    self.control.report(writer.progress());
                }
            }
        }
        Ok(())
    }
}

/// The sweeps that make a rung's configurations independent. It is never more than the kept run.
fn sweeps_between_draws(ensemble: &Ensemble, rung: usize, kept_sweeps: u64) -> u64 {
    let sweeps = match &ensemble.averages[rung] {
        Averages::OneSample {
            thermal,
            pairs: None,
            ..
        } => {
            let measurements = (INEFFICIENCIES_APART * thermal.inefficiency()).ceil() as u64;
            measurements * ensemble.measure_every
        }
        _ => kept_sweeps.div_ceil(DRAWS_PER_KEPT_RUN),
    };
    sweeps.min(kept_sweeps)
}

/// Writes the states of chains one after another, and counts them.
struct ConfigurationWriter<'a> {
    out: &'a mut dyn Write,
    /// This draws the overall sign of each configuration.
    rng: HostRng,
    /// Room for one row of spins with that sign applied.
    signed_row: Vec<i8>,
    written: u64,
    total: u64,
    started: Instant,
}

impl<'a> ConfigurationWriter<'a> {
    fn new(out: &'a mut dyn Write, seed: u64, total: u64) -> Self {
        Self {
            out,
            rng: random::host_rng(random::key(seed, 0), [0, 1, 0], Purpose::LatticeRun),
            signed_row: Vec::new(),
            written: 0,
            total,
            started: Instant::now(),
        }
    }

    /// Writes the present state of each of a lattice's chains, or of the first `limit`.
    fn write_chains(&mut self, lattice: &Lattice, limit: u64) -> io::Result<()> {
        let model = &lattice.model;
        let mut rows = lattice.kernels.rows().map_err(io::Error::other)?;
        for chain in lattice.chains.clone().take(limit as usize) {
            // With no field a state and its mirror image are equally likely, though a chain may
            // never pass between them.
            let is_mirrored = !model.has_field() && self.rng.random::<bool>();
            let sign = if is_mirrored { -1 } else { 1 };
            for (y, z) in model.size.rows() {
                let row = rows.row(chain, y, z).map_err(io::Error::other)?;
                self.signed_row.clear();
                self.signed_row.extend(row.iter().map(|spin| sign * spin));
                self.out.write_all(bytemuck::cast_slice(&self.signed_row))?;
            }
            self.written += 1;
        }
        Ok(())
    }

    fn progress(&self) -> Progress {
        Progress {
            phase: "drawing",
            fraction: self.written as f64 / self.total as f64,
            rate: self.written as f64 / self.started.elapsed().as_secs_f64(),
            unit: "configurations",
        }
    }
}
