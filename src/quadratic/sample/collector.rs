//! The run that yields the samples, as the run loop sees it.

use super::walkers::{Seen, Walkers};
use crate::Result;
use crate::output::Trace;
use crate::quadratic::Domain;
use crate::quadratic::kernel::Graph;
use crate::run::{Batch, Chains, Flow};

pub(super) struct Collector<'a> {
    pub graph: &'a Graph,
    pub walkers: Walkers<'a>,
    pub burn_in: u64,
    pub thin: u64,
    pub seen: Seen,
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
        ("updates", (self.graph.variables() * self.walkers.replicas.chains()) as f64)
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
        self.walkers.look(&mut self.seen, |state| {
            if let Some(samples) = self.samples.as_mut().filter(|_| self.drawn < self.wanted) {
                let start = samples.len();
                samples.extend(&self.template);
                self.graph
                    .origins
                    .iter()
                    .zip(state)
                    .for_each(|(&origin, is_on)| samples[start + origin as usize] = self.domain.value(is_on));
            }
            self.drawn = self.wanted.min(self.drawn + 1);
        })?;
        self.trace.push([done as f64, self.energy(false).mean])?;
        Ok(Flow::Continue)
    }
}

impl Collector<'_> {
    /// The mean so far, in the user's units.
    pub fn energy(&self, trusts: bool) -> crate::Estimate {
        self.seen
            .energy
            .estimate(0, trusts)
            .scaled(self.graph.quantum, self.graph.energy(self.seen.base_energy.unwrap_or(0)))
    }
}
