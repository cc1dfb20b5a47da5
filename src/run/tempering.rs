//! Parallel tempering, for any chains that have an energy and can each be given a temperature.
//!
//! Consecutive chains form sets, with one chain on each rung of a ladder of temperatures. Chains
//! keep their states and trade rungs. Exchanges alternate between the even and the odd pairs of
//! rungs, which carries a chain steadily up or down, and a ladder is best when all pairs reject
//! equally often. This is the non-reversible scheme of Syed and others (2022).

use crate::Result;
use crate::error::require_option;
use crate::random::{self, Purpose};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const MAX_RUNGS: usize = 1024;

/// A pair's share of a respaced ladder is this less its swap rate. The little above 1 keeps rungs
/// apart where every swap was accepted.
const SWAP_RATE_CEILING: f64 = 1.001;

/// Checks the temperatures that a user gives above the wanted one.
pub(crate) fn check_ladder(wanted: f64, above: &[f64]) -> Result<()> {
    // With these two ends, a strict rise also shows that all are positive and finite.
    let bounded = [&[0.0, wanted], above, &[f64::INFINITY]].concat();
    let rises = bounded.is_sorted_by(|lower, higher| lower < higher);
    require_option!(
        above.is_empty() || (rises && above.len() < MAX_RUNGS),
        "ladder",
        "fewer than {MAX_RUNGS} rising temperatures above the wanted one, which is constant and above 0"
    );
    Ok(())
}

/// How well a ladder worked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TemperingRates {
    /// For each pair of neighbouring rungs, coldest first, the chance that a swap is accepted.
    pub swap_rates: Vec<f64>,
    /// Journeys from the hottest rung to the coldest and back, per set and exchange.
    pub round_trip_rate: f64,
}

/// How far a chain is on its round trip from the hottest rung to the coldest and back.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Journey {
    /// The chain has never been on the hottest rung.
    NotBegun,
    /// The chain has not reached the coldest rung since it was on the hottest.
    Falling,
    /// The chain has come down to the coldest rung, and is on its way back.
    Rising,
}

/// Two chains of one set that are on neighbouring rungs.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub set: usize,
    /// The colder of the two rungs.
    pub cold: usize,
    /// The chain on the colder rung.
    pub cold_chain: usize,
    /// The chain on the hotter rung.
    pub hot_chain: usize,
}

/// Which chain is on which rung, and the statistics of the swaps so far.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tempering {
    /// The temperatures, coldest first.
    pub ladder: Vec<f64>,
    seed: u64,
    /// The number of the first set in the whole job, which addresses its random numbers.
    first_set: u32,
    /// The chain that is on each rung, by set and then by rung.
    chains: Vec<usize>,
    /// The progress of each chain's round trip.
    journeys: Vec<Journey>,
    /// The calls of [`Self::exchange`] so far.
    exchanges: u64,
    /// For each pair of rungs, the sum of the acceptance probabilities of the swaps offered to it.
    accepted: Vec<f64>,
    round_trips: u64,
}

impl Tempering {
    /// Puts each set's chains on the rungs in order. A ladder of one rung is no tempering at all.
    pub fn new(ladder: Vec<f64>, sets: Range<u32>, seed: u64) -> Self {
        let rungs = ladder.len();
        let chains = rungs * sets.len();
        Self {
            ladder,
            seed,
            first_set: sets.start,
            chains: (0..chains).collect(),
            journeys: vec![Journey::NotBegun; chains],
            exchanges: 0,
            accepted: vec![0.0; rungs - 1],
            round_trips: 0,
        }
    }

    fn rungs(&self) -> usize {
        self.ladder.len()
    }

    fn sets(&self) -> usize {
        self.chains.len() / self.rungs()
    }

    /// Each set's chain on the coldest rung.
    pub fn coldest(&self) -> impl ExactSizeIterator<Item = usize> {
        self.chains.iter().copied().step_by(self.rungs())
    }

    /// Writes the rung of each chain into `rungs`.
    pub fn place(&self, rungs: &mut [u32]) {
        for set in self.chains.chunks(self.rungs()) {
            for (rung, &chain) in set.iter().enumerate() {
                rungs[chain] = rung as u32;
            }
        }
    }

    /// Offers every other pair of rungs a swap, and returns the pairs that took it, as they were
    /// before. `energy_gap` gives the energy on a pair's colder rung less that on its hotter.
    pub fn exchange(&mut self, energy_gap: impl Fn(Pair) -> f64) -> Vec<Pair> {
        let mut swapped = Vec::new();
        for set in 0..self.sets() {
            self.offer_swaps(set, &energy_gap, &mut swapped);
            self.count_round_trips(set);
        }
        self.exchanges += 1;
        swapped
    }

    /// Decides one set's swaps by the Metropolis rule, and adds the accepted ones to `swapped`.
    fn offer_swaps(
        &mut self,
        set: usize,
        energy_gap: impl Fn(Pair) -> f64,
        swapped: &mut Vec<Pair>,
    ) {
        let key = random::key(self.seed, self.exchanges);
        let place = [self.first_set + set as u32, 0, 0];
        let mut rng = random::host_rng(key, place, Purpose::Tempering);

        let rungs = self.rungs();
        let chains = &mut self.chains[set * rungs..][..rungs];
        let first_cold = self.exchanges as usize % 2;
        for cold in (first_cold..rungs - 1).step_by(2) {
            let hot = cold + 1;
            let pair = Pair {
                set,
                cold,
                cold_chain: chains[cold],
                hot_chain: chains[hot],
            };
            let beta_gap = 1.0 / self.ladder[cold] - 1.0 / self.ladder[hot];
            let log_ratio = beta_gap * energy_gap(pair);
            let acceptance = libm::exp(log_ratio.min(0.0));
            self.accepted[cold] += acceptance;
            if rng.random::<f64>() < acceptance {
                chains.swap(cold, hot);
                swapped.push(pair);
            }
        }
    }

    /// Advances the journeys of the two chains at the ends of one set's ladder.
    fn count_round_trips(&mut self, set: usize) {
        let rungs = self.rungs();
        let coldest = self.chains[set * rungs];
        let hottest = self.chains[set * rungs + rungs - 1];
        if self.journeys[hottest] == Journey::Rising {
            self.round_trips += 1;
        }
        self.journeys[hottest] = Journey::Falling;
        if self.journeys[coldest] == Journey::Falling {
            self.journeys[coldest] = Journey::Rising;
        }
    }

    /// Whether this state, read from a checkpoint, can take the place of `other`.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        self.rungs() == other.rungs()
            && self.accepted.len() == other.accepted.len()
            && self.chains.len() == other.chains.len()
            && self.journeys.len() == other.journeys.len()
            && self.chains.iter().all(|&chain| chain < self.chains.len())
    }

    /// The round trips that the average chain has made.
    pub fn trips_per_chain(&self) -> f64 {
        self.round_trips as f64 / self.chains.len() as f64
    }

    pub fn rates(&self) -> TemperingRates {
        let set_exchanges = self.sets() as f64 * self.exchanges.max(1) as f64;
        TemperingRates {
            swap_rates: self.swap_rates().collect(),
            round_trip_rate: self.round_trips as f64 / set_exchanges,
        }
    }

    /// The mean acceptance probability of each pair of rungs, coldest first.
    fn swap_rates(&self) -> impl Iterator<Item = f64> {
        let sets = self.sets() as f64;
        self.accepted.iter().enumerate().map(move |(cold, sum)| {
            // Even pairs go first, so after an odd number of exchanges they are one offer ahead.
            let offers = (self.exchanges + 1 - cold as u64 % 2) / 2;
            sum / (sets * offers.max(1) as f64)
        })
    }

    /// The communication barrier, which is the sum of the pairs' rejection rates. A good ladder
    /// has about twice as many rungs.
    pub fn barrier(&self) -> f64 {
        self.swap_rates().map(|rate| 1.0 - rate).sum()
    }

    /// A ladder with the same ends, whose pairs would reject equally often by what this one has
    /// seen.
    pub fn respaced(&self, rungs: usize) -> Vec<f64> {
        let rejections: Vec<f64> = self
            .swap_rates()
            .map(|rate| SWAP_RATE_CEILING - rate)
            .collect();
        let total: f64 = rejections.iter().sum();

        let mut ladder = vec![self.ladder[0]];
        for rung in 1..rungs - 1 {
            let barrier = total * rung as f64 / (rungs - 1) as f64;
            ladder.push(self.temperature_at(barrier, &rejections));
        }
        ladder.push(self.ladder[self.rungs() - 1]);
        ladder
    }

    /// The temperature at which the `rejections`, summed from the coldest pair, reach `barrier`.
    /// Between two rungs it is interpolated geometrically.
    fn temperature_at(&self, barrier: f64, rejections: &[f64]) -> f64 {
        let mut cold = 0;
        let mut remaining = barrier;
        while cold + 1 < rejections.len() && remaining > rejections[cold] {
            remaining -= rejections[cold];
            cold += 1;
        }
        let ratio = self.ladder[cold + 1] / self.ladder[cold];
        self.ladder[cold] * libm::pow(ratio, remaining / rejections[cold])
    }
}
