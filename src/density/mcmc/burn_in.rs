//! Adapts the proposals in stages, until the chains are seen to mix.
//!
//! First the chains *search* from far apart, by walks alone, so that each settles in the mode that it
//! finds. Then they *tune*: looks at them are spaced more widely until they agree, or else tempered.

use super::ladder::Ladder;
use crate::density::moves::Moves;
use crate::density::swarm::{Swarm, sorted};
use crate::formula::Grid;
use crate::stats::{Agreement, quantile};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const SEARCH_SWEEPS: u64 = 24;
const MAX_SEARCH_STAGES: u32 = 300;
/// In a stage of tuning.
const LOOKS: usize = 32;
/// With that many looks, about 2.5 of them are then worth one independent look.
const MIXED: f64 = 1.045;
/// Below this, looks could be twice as frequent.
const INDEPENDENT: f64 = 1.008;
/// Chains that are ranked, besides the two that lie furthest out.
const JUDGED: usize = 96;
const WIDEST_GAP: u64 = 1024;
const SEARCH_ADAPTATION: f64 = 0.7;
const TUNING_ADAPTATION: f64 = 0.1;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct BurnIn {
    /// While searching: each chain's energy after the last stage, and the stages without progress.
    search: Option<(Vec<f64>, u32)>,
    stages: u32,
    /// Sweeps between looks, and whether a stage has failed at this gap already.
    pub gap: u64,
    has_failed: bool,
    /// The states at this stage's looks.
    looks: Vec<Grid>,
    pub next_look: u64,
}

#[derive(PartialEq)]
pub(super) enum Verdict {
    MidStage,
    NotYet,
    NeedsTempering,
    /// The chains mix, or never will.
    Done,
}

impl BurnIn {
    pub fn new(swarm: &mut Swarm) -> Self {
        swarm.adaptation = SEARCH_ADAPTATION;
        let search = Some((vec![f64::MAX; swarm.chains()], 0));
        Self {
            search,
            stages: 0,
            gap: 1,
            has_failed: false,
            looks: Vec::new(),
            next_look: SEARCH_SWEEPS,
        }
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    pub fn fits(&self, swarm: &Swarm, moves: &Moves) -> bool {
        let is_alike =
            |look: &Grid| look.has_width(moves.slots()) && look.chains() == swarm.state.chains();
        self.gap > 0
            && self.looks.iter().all(is_alike)
            && self
                .search
                .as_ref()
                .is_none_or(|search| search.0.len() == swarm.chains())
    }

    /// For chains that have just been given a ladder.
    pub fn begin_tempering(&mut self, done: u64) {
        (self.gap, self.has_failed, self.next_look) =
            (Ladder::EXCHANGE_EVERY, false, done + Ladder::EXCHANGE_EVERY);
    }

    /// Looks at the chains, whose energies are up to date. `may_temper` if they are not tempered yet.
    pub fn look(
        &mut self,
        moves: &Moves,
        swarm: &mut Swarm,
        ladder: Option<&mut Ladder>,
        may_temper: bool,
    ) -> Verdict {
        let verdict = if self.is_searching() {
            self.search(moves, swarm);
            Verdict::NotYet
        } else {
            self.looks.push(swarm.state.clone());
            if self.looks.len() < LOOKS {
                Verdict::MidStage
            } else {
                self.tune(moves, swarm, ladder, may_temper)
            }
        };
        self.next_look += if self.is_searching() {
            SEARCH_SWEEPS
        } else {
            self.gap
        };
        verdict
    }

    fn search(&mut self, moves: &Moves, swarm: &mut Swarm) {
        let Some((before, calm)) = &mut self.search else {
            return;
        };
        let state = swarm.state.clone();
        swarm.fit(moves, 0, &[&state], 0.6);
        let astray = replace_strays(moves, swarm, before);
        let now: Vec<f64> = swarm.column(0, moves.variables()).collect();
        let median = |energies: &[f64]| quantile(&sorted(energies.iter().copied()), 0.5);
        let is_calm = astray == 0
            && median(before) - median(&now) < 0.2 + 0.2 * (moves.variables() as f64).sqrt();
        (*calm, *before, self.stages) = (if is_calm { *calm + 1 } else { 0 }, now, self.stages + 1);
        if *calm == 2 || self.stages == MAX_SEARCH_STAGES {
            let state = swarm.state.clone();
            swarm.fit(moves, 0, &[&state], 0.95);
            (self.search, swarm.adaptation) = (None, TUNING_ADAPTATION);
        }
    }

    fn tune(
        &mut self,
        moves: &Moves,
        swarm: &mut Swarm,
        ladder: Option<&mut Ladder>,
        may_temper: bool,
    ) -> Verdict {
        let looks = std::mem::take(&mut self.looks);
        let (r_hat, is_stuck) = judge(&looks, swarm.chains(), moves.variables() + 1);
        let largest = moves
            .blocks
            .iter()
            .map(|block| block.members.len())
            .max()
            .unwrap_or(0);
        let count = (2048.max(100 * largest))
            .div_ceil(swarm.chains())
            .min(LOOKS / 2);
        let latest: Vec<&Grid> = looks
            .iter()
            .rev()
            .step_by(LOOKS / 2 / count)
            .take(count)
            .collect();
        for rung in 0..swarm.rungs.len() {
            // On hot rungs, the lowest energies are not the typical ones.
            swarm.fit(moves, rung, &latest, if rung == 0 { 0.95 } else { 1.0 });
        }
        let is_tempered = ladder.is_some();
        if ladder.is_some_and(|ladder| ladder.improve(swarm)) {
            return Verdict::NotYet;
        }
        if r_hat < MIXED && !is_stuck {
            self.gap /= if r_hat < INDEPENDENT && self.gap > 1 {
                2
            } else {
                1
            };
            return Verdict::Done;
        }
        if !is_tempered
            && replace_strays(
                moves,
                swarm,
                &Vec::from_iter(looks[0].column(moves.variables())),
            ) > 0
            && !self.has_failed
        {
            self.has_failed = true;
            return Verdict::NotYet;
        }
        // The first failure at a narrow gap may be that of a poor shape.
        if self.gap < 4 && !std::mem::replace(&mut self.has_failed, true) {
            return Verdict::NotYet;
        }
        if self.gap >= WIDEST_GAP {
            return Verdict::Done;
        }
        (self.gap, self.has_failed) = (2 * self.gap, false);
        if may_temper && self.gap > 32.max(4 * moves.variables() as u64).min(WIDEST_GAP / 2) {
            Verdict::NeedsTempering
        } else {
            Verdict::NotYet
        }
    }
}

/// Chains that have stalled too far above the best for any width of their mode to make up for it become
/// copies of others. Returns how many lie that far above, stalled or not.
fn replace_strays(moves: &Moves, swarm: &mut Swarm, before: &[f64]) -> usize {
    let now: Vec<f64> = swarm.column(0, moves.variables()).collect();
    let best = now.iter().copied().fold(f64::INFINITY, f64::min);
    let (near, astray): (Vec<usize>, Vec<usize>) = (0..now.len())
        .partition(|&chain| now[chain] <= best + 30.0 + 5.0 * moves.variables() as f64);
    let is_stalled = |&&chain: &&usize| {
        before[chain] - now[chain] < 0.1 * (now[chain] - best) || now[chain].is_infinite()
    };
    for (&chain, &parent) in astray.iter().filter(is_stalled).zip(near.iter().cycle()) {
        swarm.state.set_row(chain, &swarm.state.row(parent));
    }
    astray.len()
}

/// The worst R-hat of the first slots on the coldest rung, and whether a chain is stuck.
fn judge(looks: &[Grid], chains: usize, slots: usize) -> (f64, bool) {
    let of_slot = |slot: usize| {
        let mut sums = vec![0.0; chains];
        looks.iter().for_each(|look| {
            sums.iter_mut()
                .zip(look.column(slot))
                .for_each(|(sum, value)| *sum += value)
        });
        let rest = || (JUDGED..chains).map(|chain| (chain, sums[chain]));
        let ends = [
            rest().min_by(|a, b| a.1.total_cmp(&b.1)),
            rest().max_by(|a, b| a.1.total_cmp(&b.1)),
        ];
        let judged = (0..JUDGED.min(chains)).chain(ends.into_iter().flatten().map(|end| end.0));
        let draws: Vec<f64> = judged
            .flat_map(|chain| looks.iter().map(move |look| look[(chain, slot)]))
            .collect();
        let agreement = Agreement::of(&draws, looks.len());
        (agreement.r_hat, agreement.has_stuck_chain)
    };
    (0..slots)
        .into_par_iter()
        .map(of_slot)
        .reduce(|| (1.0, false), |a, b| (a.0.max(b.0), a.1 || b.1))
}
