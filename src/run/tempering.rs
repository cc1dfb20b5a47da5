//! Parallel tempering, for any chains that have an energy and can each be given a temperature.
//!
//! Consecutive chains form sets with one chain on each rung of a ladder. Chains keep their states
//! and trade rungs. Even and odd pairs of rungs take turns, which carries a chain steadily up or
//! down, and a ladder is best when all pairs refuse equally often (Syed and others, 2022).

use crate::random::{self, Purpose};
use rand::RngExt;
use serde::{Deserialize, Serialize};

const MAX_RUNGS: usize = 1024;

/// Checks the temperatures that a user gives above the wanted one.
pub(crate) fn check_ladder(wanted: f64, above: &[f64]) -> crate::Result<()> {
    let rises = [0.0, wanted]
        .iter()
        .chain(above)
        .chain(&[f64::INFINITY])
        .is_sorted_by(|a, b| a < b);
    crate::error::require!(
        above.is_empty() || (rises && above.len() < MAX_RUNGS),
        "--ladder takes fewer than {MAX_RUNGS} rising temperatures above the wanted one, which is constant and above 0"
    );
    Ok(())
}

/// How well a ladder worked.
#[derive(Clone, Debug, Serialize)]
pub struct TemperingRates {
    /// For each pair of neighbouring rungs, coldest first, the chance that a swap is accepted.
    pub swap_rates: Vec<f64>,
    /// Journeys from the hottest rung to the coldest and back, per set and exchange.
    pub round_trip_rate: f64,
}

/// The end of the ladder that a chain was at last.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Journey {
    NotBegun,
    Falling,
    Rising,
}

/// Two chains of a set, on the rung `cold` and the next.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub set: usize,
    pub cold: usize,
    pub chains: [usize; 2],
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tempering {
    /// Temperatures, coldest first.
    pub ladder: Vec<f64>,
    seed: u64,
    first_set: u32,
    /// By set and rung, the chain that is there.
    chains: Vec<usize>,
    journeys: Vec<Journey>,
    exchanges: u64,
    /// For each pair, the sum of its chances of acceptance.
    accepted: Vec<f64>,
    round_trips: u64,
}

impl Tempering {
    /// A ladder of one rung is no tempering at all.
    pub fn new(ladder: Vec<f64>, sets: std::ops::Range<u32>, seed: u64) -> Self {
        let (chains, accepted) = (ladder.len() * sets.len(), vec![0.0; ladder.len() - 1]);
        let journeys = vec![Journey::NotBegun; chains];
        Self {
            ladder,
            seed,
            first_set: sets.start,
            chains: (0..chains).collect(),
            journeys,
            exchanges: 0,
            accepted,
            round_trips: 0,
        }
    }

    /// Each set's chain on the coldest rung.
    pub fn coldest(&self) -> impl ExactSizeIterator<Item = usize> {
        self.chains.iter().copied().step_by(self.ladder.len())
    }

    /// Writes each chain's rung.
    pub fn place(&self, rungs: &mut [u32]) {
        self.chains
            .iter()
            .enumerate()
            .for_each(|(at, &chain)| rungs[chain] = (at % self.ladder.len()) as u32);
    }

    /// Offers every other pair of rungs a swap, and returns the pairs that took it. `gap` is the energy
    /// on the colder rung less that on the hotter.
    pub fn exchange(&mut self, gap: impl Fn(Pair) -> f64) -> Vec<Pair> {
        let (key, rungs, mut swapped) = (
            random::key(self.seed, self.exchanges),
            self.ladder.len(),
            Vec::new(),
        );
        for (set, chains) in self.chains.chunks_mut(rungs).enumerate() {
            let mut rng =
                random::host_rng(key, [self.first_set + set as u32, 0, 0], Purpose::Tempering);
            for cold in (self.exchanges as usize % 2..rungs - 1).step_by(2) {
                let pair = Pair {
                    set,
                    cold,
                    chains: [chains[cold], chains[cold + 1]],
                };
                let coldness = 1.0 / self.ladder[cold] - 1.0 / self.ladder[cold + 1];
                let chance = libm::exp((coldness * gap(pair)).min(0.0));
                self.accepted[cold] += chance;
                if rng.random::<f64>() < chance {
                    chains.swap(cold, cold + 1);
                    swapped.push(pair);
                }
            }
            let top = std::mem::replace(&mut self.journeys[chains[rungs - 1]], Journey::Falling);
            self.round_trips += u64::from(top == Journey::Rising);
            if self.journeys[chains[0]] == Journey::Falling {
                self.journeys[chains[0]] = Journey::Rising;
            }
        }
        self.exchanges += 1;
        swapped
    }

    /// Whether a saved ladder is for as many rungs and chains as this one.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |of: &Self| {
            (
                of.ladder.len(),
                of.accepted.len(),
                of.chains.len(),
                of.journeys.len(),
            )
        };
        shape(self) == shape(other) && self.chains.iter().all(|&chain| chain < self.chains.len())
    }

    /// Round trips made by the average chain.
    pub fn trips_per_chain(&self) -> f64 {
        self.round_trips as f64 / self.chains.len() as f64
    }

    pub fn rates(&self) -> TemperingRates {
        let sets = (self.chains.len() / self.ladder.len()) as f64;
        let offers =
            |cold: usize| sets * ((self.exchanges + 1 - cold as u64 % 2) / 2).max(1) as f64;
        TemperingRates {
            swap_rates: self
                .accepted
                .iter()
                .enumerate()
                .map(|(cold, sum)| sum / offers(cold))
                .collect(),
            round_trip_rate: self.round_trips as f64 / (sets * self.exchanges.max(1) as f64),
        }
    }

    /// The sum of the pairs' refusal rates. A good ladder has about twice as many rungs.
    pub fn barrier(&self) -> f64 {
        self.rates().swap_rates.iter().map(|rate| 1.0 - rate).sum()
    }

    /// A ladder with the same ends, whose pairs would refuse equally often by what this one has seen.
    pub fn respaced(&self, rungs: usize) -> Vec<f64> {
        // The little extra keeps rungs apart where every swap was accepted.
        let refusals: Vec<f64> = self
            .rates()
            .swap_rates
            .iter()
            .map(|rate| 1.001 - rate)
            .collect();
        let total: f64 = refusals.iter().sum();
        let inner = (1..rungs - 1).map(|rung| {
            let (mut pair, mut left) = (0, total * rung as f64 / (rungs - 1) as f64);
            while pair + 1 < refusals.len() && left > refusals[pair] {
                (left, pair) = (left - refusals[pair], pair + 1);
            }
            self.ladder[pair]
                * libm::pow(
                    self.ladder[pair + 1] / self.ladder[pair],
                    left / refusals[pair],
                )
        });
        std::iter::once(self.ladder[0])
            .chain(inner)
            .chain(self.ladder.last().copied())
            .collect()
    }
}
