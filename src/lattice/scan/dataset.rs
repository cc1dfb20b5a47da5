//! Independent configurations, labelled with their temperatures.

use super::track::Track;
use crate::files::output::{Destination, write_npy_header};
use crate::lattice::averages::Averages;
use crate::random::{self, Purpose};
use crate::{Control, Progress, Result};
use rand::RngExt;
use std::io::{self, Write};
use std::time::Instant;

/// A chain's configurations lie this many times its inefficiency apart, which leaves a correlation of about e^-6.
const GAPS: f64 = 3.0;

pub(super) struct Dataset<'a> {
    pub tracks: &'a mut [Track],
    /// At each temperature.
    pub samples: u64,
    pub seed: u64,
    pub control: &'a Control,
}

impl Dataset<'_> {
    /// An .npz holds `configurations` and `temperatures`. Beside an .npy, the temperatures have a file of their own.
    /// Interruption leaves no file.
    pub fn write(mut self, destination: &Destination) -> Result<()> {
        let mut draft = destination.draft()?;
        let written = if destination.format == "npz" {
            self.archive(&mut draft.writer)
        } else {
            self.configurations(&mut draft.writer)
        };
        if self.control.is_interrupted() {
            return Ok(());
        }
        written.map_err(|cause| draft.failed(cause))?;
        if destination.format == "npy" {
            destination
                .numbered("temperatures")
                .write(|out| self.labels(out))?;
        }
        draft.finish()
    }

    fn archive(&mut self, out: impl Write + io::Seek) -> io::Result<()> {
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored)
            .large_file(true);
        let mut archive = zip::ZipWriter::new(out);
        archive.start_file("temperatures.npy", options)?;
        self.labels(&mut archive)?;
        archive.start_file("configurations.npy", options)?;
        self.configurations(&mut archive)?;
        Ok(archive.finish().map(drop)?)
    }

    fn count(&self) -> u64 {
        self.tracks
            .iter()
            .map(|track| track.course.temperatures.len() as u64 * self.samples)
            .sum()
    }

    fn labels(&self, out: &mut dyn Write) -> io::Result<()> {
        write_npy_header::<f64>(out, &[self.count()])?;
        let mut temperatures = self
            .tracks
            .iter()
            .flat_map(|track| &track.course.temperatures);
        temperatures.try_for_each(|temperature| {
            (0..self.samples).try_for_each(|_| out.write_all(&temperature.to_ne_bytes()))
        })
    }

    fn configurations(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let (model, count, started) = (
            self.tracks[0].ensemble.model().clone(),
            self.count(),
            Instant::now(),
        );
        write_npy_header::<i8>(
            out,
            &Vec::from_iter(
                [count]
                    .into_iter()
                    .chain(model.size.sides().rev().map(|side| side as u64)),
            ),
        )?;
        let mut rng = random::host_rng(random::key(self.seed, 0), [0, 1, 0], Purpose::LatticeRun);
        let (mut written, mut signed) = (0, Vec::new());
        for track in &mut *self.tracks {
            let kept = (track
                .ensemble
                .sweeps()
                .saturating_sub(track.ensemble.burn_in))
            .max(1);
            // Nothing more is averaged.
            track.ensemble.burn_in = u64::MAX;
            for rung in 0..track.course.temperatures.len() {
                let gap = match &track.ensemble.averages[rung] {
                    Averages::OneSample {
                        thermal,
                        pairs: None,
                        ..
                    } => {
                        (GAPS * thermal.inefficiency()).ceil() as u64 * track.ensemble.measure_every
                    }
                    // A run that passed holds a dozen independent looks.
                    _ => kept.div_ceil(4),
                };
                let end = written + self.samples;
                while written < end {
                    if self.control.is_interrupted() {
                        return Ok(());
                    }
                    track
                        .advance(gap.min(kept))
                        .and_then(|()| track.ensemble.settle())
                        .map_err(io::Error::other)?;
                    let lattice = &track.ensemble.rungs[rung];
                    let mut rows = lattice.kernels.rows().map_err(io::Error::other)?;
                    for chain in lattice.chains.clone().take((end - written) as usize) {
                        // With no field, a state and its mirror image are equally likely, though a chain may never pass between them.
                        let sign = if !model.has_field() && rng.random() {
                            -1
                        } else {
                            1
                        };
                        for (y, z) in model.size.rows() {
                            signed.clear();
                            signed.extend(
                                rows.row(chain, y, z)
                                    .map_err(io::Error::other)?
                                    .iter()
                                    .map(|spin| sign * spin),
                            );
                            out.write_all(bytemuck::cast_slice::<i8, u8>(&signed))?;
                        }
                        written += 1;
                    }
                    let (fraction, rate) = (
                        written as f64 / count as f64,
                        written as f64 / started.elapsed().as_secs_f64(),
                    );
                    self.control.report(Progress {
                        phase: "drawing",
                        fraction,
                        rate,
                        unit: "configurations",
                    });
                }
            }
        }
        Ok(())
    }
}
