//! A lattice as the run loop sees it: what is measured when, and where the measurements go.

use super::observables::Averages;
use super::{Lattice, Measurement, View};
use crate::Result;
use crate::output::{Destination, Trace};
use crate::run::{Batch, Chains, Flow};
use std::collections::VecDeque;

/// The part of a run that is burn-in by default.
pub(super) const BURN_IN_SHARE: f64 = 0.2;
/// Spin updates between looks at whether the target is reached, a millisecond's worth.
const TARGET_UPDATES: f64 = 4e7;

pub(super) const TRACE_HEADER: [&str; 5] = ["sweep", "temperature", "energy", "magnetization", "abs_magnetization"];

pub(super) struct SnapshotSeries<'a> {
    pub destination: &'a Destination,
    pub view: &'a View,
    pub every: u64,
    /// Of the sweep number in a file's name, so that names sort.
    pub digits: usize,
}

pub(super) struct Sampler<'a> {
    pub lattice: Lattice,
    pub averages: Averages,
    /// Unset until a timed run has used that share of its time.
    pub burn_in: Option<u64>,
    pub measure_every: u64,
    pub trace: Option<Trace<5>>,
    pub series: Option<SnapshotSeries<'a>>,
    pub target: Option<f64>,
    /// Of the latest sweep.
    pub temperature: f64,
    /// The sweep count and temperature of each measurement that is on its way.
    pub awaited: VecDeque<(u64, f64)>,
}

impl Sampler<'_> {
    fn take_measurements(&mut self) -> Result<()> {
        self.lattice.take_measurements(|chains| {
            let Some((sweep, temperature)) = self.awaited.pop_front() else { return Ok(()) };
            if self.burn_in.is_some_and(|burn_in| sweep > burn_in) {
                self.averages.push(chains);
            }
            let Some(trace) = &mut self.trace else { return Ok(()) };
            let mean = |of: fn(&Measurement) -> f64| chains.iter().map(of).sum::<f64>() / chains.len() as f64;
            let (energy, signed, size) =
                (mean(|m| m.energy), mean(|m| m.magnetization), mean(|m| m.magnetization.abs()));
            trace.push([sweep as f64, temperature, energy, signed, size])
        })
    }

    /// Follows from the lattice's size alone, so that a run stops at the same sweep on every backend.
    fn target_every(&self) -> Option<u64> {
        self.target.map(|_| (TARGET_UPDATES / self.work().1).clamp(10.0, 100.0) as u64)
    }
}

impl Chains for Sampler<'_> {
    fn work(&self) -> (&'static str, f64) {
        ("updates", self.lattice.model.size.spins() as f64 * self.lattice.chains.len() as f64)
    }

    fn batch_limit(&self) -> u64 {
        self.lattice.backend.batch_limit() as u64
    }

    fn next_pause(&self, done: u64) -> u64 {
        let intervals = self.series.iter().map(|series| series.every).chain(self.target_every());
        intervals.map(|every| (done / every + 1).saturating_mul(every)).min().unwrap_or(u64::MAX)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        if batch.fraction >= BURN_IN_SHARE {
            self.burn_in.get_or_insert(batch.first);
        }
        let unmeasured = if self.trace.is_some() { 0 } else { self.burn_in.unwrap_or(u64::MAX) };
        self.lattice.advance(batch.temperatures, |done| {
            self.temperature = batch.temperatures[(done - batch.first - 1) as usize];
            let measures = done > unmeasured && done.is_multiple_of(self.measure_every);
            self.awaited.extend(measures.then_some((done, self.temperature)));
            measures
        })?;
        self.take_measurements()
    }

    fn settle(&mut self) -> Result<()> {
        self.lattice.settle()?;
        self.take_measurements()
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        if let Some(SnapshotSeries { destination, view, every, digits }) = self.series
            && done.is_multiple_of(every)
        {
            view.write(&self.lattice, &destination.numbered(&format!("{done:0digits$}")))?;
        }
        if let Some((target, every)) = self.target.zip(self.target_every())
            && done.is_multiple_of(every)
            && self.lattice.measure()?.iter().any(|chain| chain.energy <= target)
        {
            return Ok(Flow::TargetReached);
        }
        Ok(Flow::Continue)
    }
}
