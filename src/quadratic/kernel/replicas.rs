//! A set of running chains, whichever backend holds them.

use super::backend::{Backend, LANES};
use super::program::{Dynamics, MAX_BATCH_RECORDS, Program};
use crate::run::{MAX_SWEEPS, expect_fit};
use crate::{Device, Result, random};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The most sweeps to hand over at once, which bounds the memory of their temperatures.
pub(in crate::quadratic) const MAX_BATCH_SWEEPS: u64 = 1 << 16;

/// Chains with consecutive numbers. The methods count them from the first.
pub(in crate::quadratic) struct Replicas<'a> {
    pub device: Device,
    /// The seed of this run.
    pub seed: u64,
    /// The sweeps made so far, which address the next sweep's random numbers.
    pub sweeps: u64,
    dynamics: Dynamics<'a>,
    backend: Box<dyn Backend + 'a>,
    /// The lanes of the chains that were asked for, counted through all packs. The spare lanes of
    /// the first and last pack run too.
    lanes: Range<usize>,
    /// The rung of each lane of each pack.
    rungs: Vec<u32>,
}

/// Chains in a checkpoint.
#[derive(Serialize, Deserialize)]
pub(in crate::quadratic) struct SavedReplicas {
    /// The states, by pack and variable.
    #[serde(with = "crate::bytes")]
    words: Vec<u32>,
    sweeps: u64,
}

/// The states of some chains, copied from their backend.
pub(in crate::quadratic) struct States {
    /// The packs that hold those chains, by pack and variable.
    words: Vec<u32>,
    variables: usize,
    /// The lane of chain 0, counted from the first pack in `words`. It is negative if chain 0 is
    /// in an earlier pack.
    first_lane: isize,
}

impl States {
    /// Whether each variable of a chain is on.
    pub fn of(&self, chain: usize) -> impl Iterator<Item = bool> {
        let lane = chain.wrapping_add_signed(self.first_lane);
        let pack = lane / LANES;
        let bit = lane % LANES;
        let words = &self.words[pack * self.variables..][..self.variables];
        words.iter().map(move |word| (word >> bit) & 1 == 1)
    }
}

impl<'a> Replicas<'a> {
    /// `backend` holds every pack that has one of `chains`.
    pub(super) fn new(
        dynamics: Dynamics<'a>,
        backend: Box<dyn Backend + 'a>,
        device: Device,
        seed: u64,
        chains: Range<u32>,
    ) -> Self {
        let first_lane = chains.start as usize % LANES;
        let lanes = first_lane..first_lane + chains.len();
        Self {
            device,
            seed,
            sweeps: 0,
            dynamics,
            backend,
            rungs: vec![0; lanes.end.next_multiple_of(LANES)],
            lanes,
        }
    }

    pub fn chains(&self) -> usize {
        self.lanes.len()
    }

    /// The updates in one sweep of all chains.
    pub fn updates_per_sweep(&self) -> f64 {
        (self.variables() * self.chains()) as f64
    }

    fn packs(&self) -> usize {
        self.rungs.len() / LANES
    }

    fn variables(&self) -> usize {
        self.dynamics.graph.variables()
    }

    fn read_all_words(&self) -> Result<Vec<u32>> {
        self.backend.read_words(0..self.packs())
    }

    /// Each chain's place among the temperatures of a sweep.
    pub fn rungs_mut(&mut self) -> &mut [u32] {
        &mut self.rungs[self.lanes.clone()]
    }

    /// Makes some sweeps. `temperatures` holds `rungs` temperatures for each, one sweep after another.
    pub fn sweep(&mut self, temperatures: &[f64], rungs: usize) -> Result<()> {
        if self.variables() == 0 {
            return Ok(());
        }
        let records_per_sweep = self.dynamics.table.groups.len().max(rungs);
        let sweeps_per_batch = (MAX_BATCH_RECORDS / records_per_sweep).max(1);
        for batch in temperatures.chunks(sweeps_per_batch * rungs) {
            let mut program = Program::default();
            for ladder in batch.chunks(rungs) {
                let key = random::key(self.seed, self.sweeps);
                program.push_sweep(self.dynamics, key, ladder);
                self.sweeps += 1;
            }
            self.backend.run(&program, &self.rungs)?;
        }
        Ok(())
    }

    /// Each chain's energy, in the graph's units.
    pub fn energies(&mut self) -> Result<Vec<i64>> {
        let of_all_lanes = self.backend.energies()?;
        Ok(of_all_lanes[self.lanes.clone()].to_vec())
    }

    /// Truncation selection: in each pack the `survivors` chains of least energy stay, and copies
    /// of them replace the rest.
    pub fn select(&mut self, survivors: usize) -> Result<()> {
        let energies = self.backend.energies()?;
        let mut words = self.read_all_words()?;
        words
            .par_chunks_mut(self.variables().max(1))
            .zip(energies.par_chunks(LANES))
            .for_each(|(words, energies)| select_in_pack(words, energies, survivors));
        self.backend.write_words(&words)
    }

    /// Sets the state of each chain for which `state_of` gives one.
    pub fn set_states<I: Iterator<Item = bool>>(
        &mut self,
        state_of: impl Fn(usize) -> Option<I>,
    ) -> Result<()> {
        let mut words = self.read_all_words()?;
        for (chain, lane) in self.lanes.clone().enumerate() {
            let Some(state) = state_of(chain) else {
                continue;
            };
            let first_word = lane / LANES * self.variables();
            let bit = lane % LANES;
            for (word, is_on) in words[first_word..].iter_mut().zip(state) {
                *word = (*word & !(1 << bit)) | (u32::from(is_on) << bit);
            }
        }
        self.backend.write_words(&words)
    }

    /// Reads the states of these chains.
    pub fn states(&self, chains: Range<usize>) -> Result<States> {
        let first_pack = (self.lanes.start + chains.start) / LANES;
        let end_pack = (self.lanes.start + chains.end).div_ceil(LANES);
        Ok(States {
            words: self.backend.read_words(first_pack..end_pack)?,
            variables: self.variables(),
            first_lane: self.lanes.start as isize - (first_pack * LANES) as isize,
        })
    }

    pub fn save(&self) -> Result<SavedReplicas> {
        Ok(SavedReplicas {
            words: self.read_all_words()?,
            sweeps: self.sweeps,
        })
    }

    pub fn restore(&mut self, saved: &SavedReplicas) -> Result<()> {
        expect_fit(saved.words.len() == self.packs() * self.variables())?;
        let mut packs = saved.words.chunks(self.variables().max(1));
        expect_fit(packs.all(|words| self.dynamics.graph.is_feasible(words)))?;
        expect_fit(saved.sweeps <= MAX_SWEEPS)?;
        self.sweeps = saved.sweeps;
        self.backend.write_words(&saved.words)
    }
}

/// Copies a pack's best lanes over its worst. The losers are dealt to the survivors in rank order.
fn select_in_pack(words: &mut [u32], energies: &[i64], survivors: usize) {
    let mut ranking: [usize; LANES] = std::array::from_fn(|lane| lane);
    ranking.sort_by_key(|&lane| energies[lane]);
    let (parents, losers) = ranking.split_at(survivors);
    for (rank, &parent) in parents.iter().enumerate().take(losers.len()) {
        let mut replaced: u32 = 0;
        for lane in losers[rank..].iter().step_by(survivors) {
            replaced |= 1 << lane;
        }
        for word in words.iter_mut() {
            let parent_in_every_lane = ((*word >> parent) & 1).wrapping_neg();
            *word ^= replaced & (*word ^ parent_in_every_lane);
        }
    }
}
