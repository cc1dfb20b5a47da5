//! The run that yields the samples, as the run loop sees it.

use super::pilot::Mixing;
use super::walkers::{Measurements, Walkers};
use crate::files::output::{SavedTrace, Trace};
use crate::quadratic::Domain;
use crate::quadratic::kernel::{Graph, SavedReplicas};
use crate::run::{Batch, Chains, Cursor, Flow, Tempering, expect_fit};
use crate::{Control, Result};

#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Saved {
    pub mixing: Mixing,
    cursor: Cursor,
    replicas: SavedReplicas,
    tempering: Tempering,
    seen: Measurements,
    #[serde(with = "crate::bytes")]
    samples: Vec<i8>,
    drawn: u64,
    trace: SavedTrace,
}

pub(super) struct Collector<'a> {
    pub graph: &'a Graph,
    pub mixing: &'a Mixing,
    pub walkers: Walkers<'a>,
    pub burn_in: u64,
    pub thin: u64,
    pub seen: Measurements,
    pub domain: Domain,
    /// A state with the held variables at their values.
    pub template: Vec<i8>,
    /// By sample and variable, up to `wanted` samples. None are kept if no one is to read them.
    pub samples: Option<Vec<i8>>,
    pub wanted: u64,
    pub drawn: u64,
    pub trace: Trace<2>,
}

impl Chains for Collector<'_> {
    fn work(&self) -> (&'static str, f64) {
        (
            "updates",
            (self.graph.variables() * self.walkers.replicas.chains()) as f64,
        )
    }

    fn batch_limit(&self) -> u64 {
        1 << 16
    }

    fn next_pause(&self, done: u64) -> u64 {
        self.burn_in + (done.saturating_sub(self.burn_in) / self.thin + 1) * self.thin
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.walkers.advance(batch.temperatures.len() as u64)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        self.walkers.measure(&mut self.seen, |state| {
            if let Some(samples) = self.samples.as_mut().filter(|_| self.drawn < self.wanted) {
                let start = samples.len();
                samples.extend(&self.template);
                self.graph
                    .model_indices
                    .iter()
                    .zip(state)
                    .for_each(|(&index, is_on)| {
                        samples[start + index as usize] = self.domain.value(is_on)
                    });
            }
            self.drawn = self.wanted.min(self.drawn + 1);
        })?;
        self.trace.push([done as f64, self.energy(false).mean])?;
        Ok(Flow::Continue)
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&Saved {
            mixing: self.mixing.clone(),
            cursor,
            replicas: self.walkers.replicas.save()?,
            tempering: self.walkers.tempering.clone(),
            seen: self.seen.clone(),
            samples: self.samples.clone().unwrap_or_default(),
            drawn: self.drawn,
            trace: self.trace.save()?,
        })
    }
}

impl Collector<'_> {
    pub fn restore(&mut self, saved: Saved) -> Result<Cursor> {
        let Saved {
            cursor,
            replicas,
            tempering,
            seen,
            samples,
            drawn,
            trace,
            ..
        } = saved;
        let has_samples = self.samples.is_none()
            || Some(samples.len() as u64) == drawn.checked_mul(self.template.len() as u64);
        let has_sums =
            seen.variables.is_like(&self.seen.variables) && seen.energy.is_like(&self.seen.energy);
        expect_fit(has_samples && has_sums && tempering.is_like(&self.walkers.tempering))?;
        self.walkers.replicas.restore(&replicas)?;
        tempering.place(self.walkers.replicas.rungs_mut());
        (
            self.walkers.tempering,
            self.walkers.sweeps,
            self.seen,
            self.drawn,
        ) = (tempering, cursor.done, seen, drawn);
        self.samples = self.samples.take().map(|_| samples);
        self.trace.restore(trace)?;
        Ok(cursor)
    }

    /// The mean so far, in the user's units.
    pub fn energy(&self, trusts: bool) -> crate::Estimate {
        self.seen.energy.estimate(0, trusts).scaled(
            self.graph.quantum,
            self.graph.energy(self.seen.base_energy.unwrap_or(0)),
        )
    }
}
