//! Adapts the proposals in stages, until the chains are seen to mix.
//!
//! First the chains *search* from far apart, by random walks alone, so that each settles in the mode
//! that it finds. Then they *tune*: each stage takes snapshots of the chains and fits the proposals to
//! them. The interval between snapshots doubles until the chains agree, or until they need tempering.

use super::ladder::{EXCHANGE_INTERVAL, Ladder};
use crate::density::moves::Moves;
use crate::density::order::median;
use crate::density::population::Population;
use crate::formula::Grid;
use crate::stats::Agreement;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const SWEEPS_PER_SEARCH_STAGE: u64 = 24;
const MAX_SEARCH_STAGES: u32 = 300;
/// The search ends after this many stages in a row without progress.
const CALM_STAGES: u32 = 2;
/// A stage makes no progress if the median energy falls by less than this, times 1 + sqrt(variables).
const CALM_DESCENT: f64 = 0.2;

/// The rates at which step sizes adapt.
const SEARCH_ADAPTATION_RATE: f64 = 0.7;
const TUNING_ADAPTATION_RATE: f64 = 0.1;
/// Shapes are fitted to these shares of the chains, those of least energy, so that stragglers do not
/// widen them.
const SEARCH_FITTED_SHARE: f64 = 0.6;
const TUNING_FITTED_SHARE: f64 = 0.95;
/// A stage of tuning fits the shapes to at least this many points, and this many for each variable of
/// the largest block, if its snapshots hold them.
const MIN_FITTED_POINTS: usize = 2048;
const FITTED_POINTS_PER_VARIABLE: usize = 100;

const SNAPSHOTS_PER_STAGE: usize = 32;
/// Below this R-hat over one stage, about 2.5 snapshots are worth an independent one.
const MIXED_R_HAT: f64 = 1.045;
/// Below this R-hat, snapshots could be twice as frequent.
const INDEPENDENT_R_HAT: f64 = 1.008;
/// R-hat is computed from this many chains, and the two others that lie furthest out.
const JUDGED_CHAINS: usize = 96;

/// Below this many sweeps between snapshots, a stage that fails is tried once more, since the fault may
/// be that of a poor shape.
const RETRY_BELOW_INTERVAL: u64 = 4;
/// Chains that do not mix with this many sweeps between snapshots are given up on.
pub(super) const MAX_INTERVAL: u64 = 1024;
/// Chains are tempered once the interval exceeds this many sweeps, and this many for each variable.
const TEMPERING_INTERVAL: u64 = 32;
const TEMPERING_INTERVAL_PER_VARIABLE: u64 = 4;

/// A chain is a *stray* if its energy exceeds the best by this much, and this much more for each
/// variable. No width of its mode could make up for that.
const STRAY_ENERGY: f64 = 30.0;
const STRAY_ENERGY_PER_VARIABLE: f64 = 5.0;
/// A stray has stalled if its descent in a stage is less than this share of its height above the best.
const STALLED_DESCENT: f64 = 0.1;

/// The progress of the search. Checkpoints hold it as a pair.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(Vec<f64>, u32)", into = "(Vec<f64>, u32)")]
struct Search {
    /// Each chain's energy after the last stage.
    energies: Vec<f64>,
    /// The number of stages in a row that have made no progress.
    calm_stages: u32,
}

impl From<(Vec<f64>, u32)> for Search {
    fn from((energies, calm_stages): (Vec<f64>, u32)) -> Self {
        Self {
            energies,
            calm_stages,
        }
    }
}

impl From<Search> for (Vec<f64>, u32) {
    fn from(search: Search) -> Self {
        (search.energies, search.calm_stages)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct BurnIn {
    /// This is present until tuning begins.
    search: Option<Search>,
    #[serde(rename = "stages")]
    search_stages: u32,
    /// The sweeps between snapshots. Its last value is the default thinning of the draws.
    #[serde(rename = "gap")]
    pub interval: u64,
    /// Whether a stage has failed at this interval already.
    has_failed: bool,
    /// The chains' states at each measurement of this stage.
    #[serde(rename = "looks")]
    snapshots: Vec<Grid>,
    /// The sweep count at which [`measure`](Self::measure) is due.
    #[serde(rename = "next_look")]
    pub next_measurement: u64,
}

/// What a measurement of the chains concludes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    /// The stage goes on, so there is nothing to conclude.
    MidStage,
    /// A stage has ended, and another is needed.
    NotYet,
    /// Another stage is needed, and the chains mix so slowly that tempering is worth its cost.
    MixesSlowly,
    /// The chains mix, or never will.
    Done,
}

impl BurnIn {
    pub fn new(population: &mut Population) -> Self {
        population.adaptation_rate = SEARCH_ADAPTATION_RATE;
        let search = Search {
            energies: vec![f64::MAX; population.chains_per_rung()],
            calm_stages: 0,
        };
        Self {
            search: Some(search),
            search_stages: 0,
            interval: 1,
            has_failed: false,
            snapshots: Vec::new(),
            next_measurement: SWEEPS_PER_SEARCH_STAGE,
        }
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    /// Whether a burn-in from a checkpoint can be that of this population after `done` sweeps.
    pub fn fits(&self, population: &Population, moves: &Moves, done: u64) -> bool {
        let snapshot_fits = |snapshot: &Grid| {
            snapshot.has_width(moves.slot_count()) && snapshot.chains() == population.state.chains()
        };
        let search_fits = |search: &Search| {
            search.energies.len() == population.chains_per_rung()
                && search.calm_stages < CALM_STAGES
                && self.search_stages < MAX_SEARCH_STAGES
        };
        (1..=MAX_INTERVAL).contains(&self.interval)
            && (done + 1..=done + MAX_INTERVAL).contains(&self.next_measurement)
            && self.snapshots.iter().all(snapshot_fits)
            && self.search.as_ref().is_none_or(search_fits)
    }

    /// Starts again from a short interval, for chains that are given a ladder after `done` sweeps.
    pub fn begin_tempering(&mut self, done: u64) {
        self.interval = EXCHANGE_INTERVAL;
        self.has_failed = false;
        self.next_measurement = done + EXCHANGE_INTERVAL;
    }

    /// Measures the chains, and adapts them if that ends a stage. Their energies must be up to date.
    pub fn measure(
        &mut self,
        moves: &Moves,
        population: &mut Population,
        ladder: Option<&mut Ladder>,
    ) -> Verdict {
        let verdict = if self.is_searching() {
            self.end_search_stage(moves, population);
            Verdict::NotYet
        } else {
            self.snapshots.push(population.state.clone());
            if self.snapshots.len() < SNAPSHOTS_PER_STAGE {
                Verdict::MidStage
            } else {
                self.end_tuning_stage(moves, population, ladder)
            }
        };
        self.next_measurement += if self.is_searching() {
            SWEEPS_PER_SEARCH_STAGE
        } else {
            self.interval
        };
        verdict
    }

    fn end_search_stage(&mut self, moves: &Moves, population: &mut Population) {
        let Some(search) = &mut self.search else {
            return;
        };
        population.fit_shapes(moves, SEARCH_FITTED_SHARE);
        let strays = replace_stalled_strays(moves, population, &search.energies);

        let energies: Vec<f64> = population.coldest(moves.energy_slot()).collect();
        let descent = median(search.energies.iter().copied()) - median(energies.iter().copied());
        let tolerance = CALM_DESCENT + CALM_DESCENT * (moves.variable_count() as f64).sqrt();
        if strays == 0 && descent < tolerance {
            search.calm_stages += 1;
        } else {
            search.calm_stages = 0;
        }
        search.energies = energies;
        self.search_stages += 1;

        if search.calm_stages == CALM_STAGES || self.search_stages == MAX_SEARCH_STAGES {
            population.fit_shapes(moves, TUNING_FITTED_SHARE);
            population.adaptation_rate = TUNING_ADAPTATION_RATE;
            self.search = None;
        }
    }

    fn end_tuning_stage(
        &mut self,
        moves: &Moves,
        population: &mut Population,
        ladder: Option<&mut Ladder>,
    ) -> Verdict {
        let snapshots = std::mem::take(&mut self.snapshots);
        let mixing = Mixing::worst(&snapshots, moves, population.chains_per_rung());
        fit_all_rungs(&snapshots, moves, population);

        let is_tempered = ladder.is_some();
        if let Some(ladder) = ladder
            && !ladder.is_final()
        {
            ladder.respace(population);
            return Verdict::NotYet;
        }

        if mixing.r_hat < MIXED_R_HAT && !mixing.has_stuck_chain {
            if mixing.r_hat < INDEPENDENT_R_HAT && self.interval > 1 {
                self.interval /= 2;
            }
            return Verdict::Done;
        }

        let mut strays = 0;
        if !is_tempered {
            let first_energies: Vec<f64> = snapshots[0].column(moves.energy_slot()).collect();
            strays = replace_stalled_strays(moves, population, &first_energies);
        }
        let deserves_retry = strays > 0 || self.interval < RETRY_BELOW_INTERVAL;
        if deserves_retry && !self.has_failed {
            self.has_failed = true;
            return Verdict::NotYet;
        }
        self.double_interval(moves)
    }

    fn double_interval(&mut self, moves: &Moves) -> Verdict {
        if self.interval >= MAX_INTERVAL {
            return Verdict::Done;
        }
        self.interval *= 2;
        self.has_failed = false;

        let slow_interval = (TEMPERING_INTERVAL_PER_VARIABLE * moves.variable_count() as u64)
            .clamp(TEMPERING_INTERVAL, MAX_INTERVAL / 2);
        if self.interval > slow_interval {
            Verdict::MixesSlowly
        } else {
            Verdict::NotYet
        }
    }
}

/// Fits each rung's shapes to snapshots that are spread evenly backward from the end of a stage.
fn fit_all_rungs(snapshots: &[Grid], moves: &Moves, population: &mut Population) {
    let half_stage = SNAPSHOTS_PER_STAGE / 2;
    let points = MIN_FITTED_POINTS.max(FITTED_POINTS_PER_VARIABLE * moves.largest_block_size());
    let count = points
        .div_ceil(population.chains_per_rung())
        .min(half_stage);
    let latest: Vec<&Grid> = snapshots
        .iter()
        .rev()
        .step_by(half_stage / count)
        .take(count)
        .collect();
    for rung in 0..population.rungs.len() {
        // On hot rungs, the lowest energies are not the typical ones.
        let share = if rung == 0 { TUNING_FITTED_SHARE } else { 1.0 };
        population.fit_shapes_to(&latest, moves, rung, share);
    }
}

/// Replaces the strays that have stalled since they had `earlier_energies` by copies of other chains.
/// Returns the number of strays, stalled or not.
fn replace_stalled_strays(
    moves: &Moves,
    population: &mut Population,
    earlier_energies: &[f64],
) -> usize {
    let energies: Vec<f64> = population.coldest(moves.energy_slot()).collect();
    let best = energies.iter().copied().fold(f64::INFINITY, f64::min);
    let limit = best + STRAY_ENERGY + STRAY_ENERGY_PER_VARIABLE * moves.variable_count() as f64;

    let mut good = Vec::new();
    let mut stalled = Vec::new();
    for (chain, &energy) in energies.iter().enumerate() {
        let descent = earlier_energies[chain] - energy;
        if energy <= limit {
            good.push(chain);
        } else if descent < STALLED_DESCENT * (energy - best) || energy.is_infinite() {
            stalled.push(chain);
        }
    }
    population.replace_chains(&stalled, &good);
    energies.len() - good.len()
}

/// How well the chains of the coldest rung agreed during a stage.
struct Mixing {
    r_hat: f64,
    has_stuck_chain: bool,
}

impl Mixing {
    const PERFECT: Self = Self {
        r_hat: 1.0,
        has_stuck_chain: false,
    };

    /// The worst mixing of any variable or of the energy.
    fn worst(snapshots: &[Grid], moves: &Moves, chains: usize) -> Self {
        (0..moves.energy_slot() + 1)
            .into_par_iter()
            .map(|slot| Self::of_slot(snapshots, slot, chains))
            .reduce(|| Self::PERFECT, Self::worse)
    }

    fn worse(self, other: Self) -> Self {
        Self {
            r_hat: self.r_hat.max(other.r_hat),
            has_stuck_chain: self.has_stuck_chain || other.has_stuck_chain,
        }
    }

    fn of_slot(snapshots: &[Grid], slot: usize, chains: usize) -> Self {
        let judged = judged_chains(snapshots, slot, chains);
        let mut draws = Vec::with_capacity(judged.len() * snapshots.len());
        for chain in judged {
            draws.extend(snapshots.iter().map(|snapshot| snapshot[(chain, slot)]));
        }
        let agreement = Agreement::of(&draws, snapshots.len());
        Self {
            r_hat: agreement.r_hat,
            has_stuck_chain: agreement.has_stuck_chain,
        }
    }
}

/// The first chains, and those of the rest that have the least and the greatest mean in a slot. Ranking
/// all would be slow, and a stuck chain is likely to be at an end.
fn judged_chains(snapshots: &[Grid], slot: usize, chains: usize) -> Vec<usize> {
    let mut sums = vec![0.0_f64; chains];
    for snapshot in snapshots {
        for (sum, value) in sums.iter_mut().zip(snapshot.column(slot)) {
            *sum += value;
        }
    }
    let by_sum = |&a: &usize, &b: &usize| sums[a].total_cmp(&sums[b]);
    let lowest = (JUDGED_CHAINS..chains).min_by(by_sum);
    let highest = (JUDGED_CHAINS..chains).max_by(by_sum);
    let first = 0..JUDGED_CHAINS.min(chains);
    first.chain(lowest).chain(highest).collect()
}
