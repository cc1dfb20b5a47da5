//! Independent walkers at one temperature: plain chains, or the coldest rung of tempered sets.

use crate::quadratic::kernel::{Bench, Replicas};
use crate::run::{Pair, Tempering};
use crate::stats::Tally;
use crate::{Result, RunOptions};

/// Sweeps between exchanges. Measuring the energies costs nearly one.
pub(super) const EXCHANGE_EVERY: u64 = 2;

pub(super) struct Walkers<'a> {
    bench: &'a Bench<'a>,
    pub replicas: Replicas<'a>,
    pub tempering: Tempering,
    pub sweeps: u64,
}

/// What walkers have shown of each free variable, and of the energy.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Seen {
    pub variables: Tally,
    pub energy: Tally,
    /// Energies are counted from the first one seen, which keeps their squares exact.
    pub base_energy: Option<i64>,
}

impl Seen {
    pub fn new(variables: usize, walkers: usize) -> Result<Self> {
        Ok(Self {
            variables: Tally::new(variables, walkers)?,
            energy: Tally::new(1, walkers)?,
            base_energy: None,
        })
    }
}

impl<'a> Walkers<'a> {
    /// `count` walkers from number `first` on, each with a chain for every rung.
    pub fn new(
        bench: &'a Bench<'a>,
        ladder: &[f64],
        (first, count): (u32, u32),
        run: u32,
    ) -> Result<Self> {
        let rungs = ladder.len() as u32;
        let numbering = RunOptions {
            first_chain: first.saturating_mul(rungs),
            ..Default::default()
        };
        let mut replicas = bench.start(numbering.chain_range(count.saturating_mul(rungs))?, run)?;
        let tempering = Tempering::new(ladder.into(), first..first + count, replicas.seed);
        tempering.place(replicas.rungs_mut());
        Ok(Self {
            bench,
            replicas,
            tempering,
            sweeps: 0,
        })
    }

    pub fn advance(&mut self, sweeps: u64) -> Result<()> {
        let (end, rungs) = (self.sweeps + sweeps, self.tempering.ladder.len());
        let every = if rungs > 1 { EXCHANGE_EVERY } else { 1 << 12 };
        while self.sweeps < end {
            let next = end.min((self.sweeps / every + 1) * every);
            self.replicas.sweep(
                &self.tempering.ladder.repeat((next - self.sweeps) as usize),
                rungs,
            )?;
            self.sweeps = next;
            if rungs > 1 && next.is_multiple_of(every) {
                let energies = self.replicas.energies()?;
                self.tempering.exchange(|Pair { chains: [a, b], .. }| {
                    (energies[a] - energies[b]) as f64 * self.bench.graph.quantum
                });
                self.tempering.place(self.replicas.rungs_mut());
            }
        }
        Ok(())
    }

    /// Adds each walker's state to what has been seen, and hands it to `keep`.
    pub fn look(
        &mut self,
        seen: &mut Seen,
        mut keep: impl FnMut(&mut dyn Iterator<Item = bool>),
    ) -> Result<()> {
        let (energies, states) = (
            self.replicas.energies()?,
            self.replicas.states(0..self.replicas.chains())?,
        );
        for (walker, chain) in self.tempering.coldest().enumerate() {
            let base = *seen.base_energy.get_or_insert(energies[chain]);
            seen.energy.add(walker, [(energies[chain] - base) as f64]);
            seen.variables.add(walker, states.of(chain).map(f64::from));
            keep(&mut states.of(chain));
        }
        Ok(())
    }
}
