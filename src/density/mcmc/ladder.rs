//! Parallel tempering between the density and a wide normal reference that covers every mode found.
//!
//! The rung at temperature T samples density^(1/T) reference^(1 - 1/T). Exchanges and the spacing of the
//! rungs follow [`Tempering`], but here chains trade their positions and keep their rungs.

use crate::Result;
use crate::density::order::{median, sorted};
use crate::density::population::{Population, Reference, Rung};
use crate::density::runner::{Runner, Stream};
use crate::formula::Grid;
use crate::random::{HostRng, normal};
use crate::run::{Pair, Tempering};
use serde::{Deserialize, Serialize};

/// The sweeps between exchanges.
pub(super) const EXCHANGE_INTERVAL: u64 = 4;

/// The rungs are spaced anew after each of this many stages of the burn-in.
const RESPACINGS: u32 = 3;
const MIN_RUNGS: usize = 4;
const MAX_RUNGS: usize = 48;
/// The first ladder is geometric, with this many rungs for each factor of e that it spans, besides the
/// least number.
const RUNGS_PER_E_FOLD: f64 = 1.5;
const MAX_FIRST_RUNGS: f64 = 32.0;
/// A respaced ladder has twice as many rungs as its barrier, and this many more.
const SPARE_RUNGS: usize = 3;
/// The temperature of the hottest rung lies between these.
const MIN_HOTTEST: f64 = 10.0;
const MAX_HOTTEST: f64 = 1e12;
/// Chains that all lie at one position count as spanning this much.
const LEAST_SPAN: f64 = 1e-30;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ladder {
    pub tempering: Tempering,
    seed: u64,
    /// The number of times that the rungs have been spaced anew.
    #[serde(rename = "trials")]
    respacings: u32,
}

impl Ladder {
    /// Spreads an untempered population over a first ladder, after `done` sweeps. The runner must have
    /// tempered moves already.
    pub fn build(
        runner: &Runner,
        population: &mut Population,
        chains_per_rung: usize,
        done: u64,
    ) -> Result<Self> {
        let mut rng = runner.rng(done, Stream::BetweenSweeps);
        population.reference = (0..runner.moves.variable_count())
            .map(|slot| covering_reference(population, slot))
            .collect();
        population.resize(chains_per_rung);

        let hottest = hottest_temperature(runner, population, &mut rng)?;
        let wanted_rungs = MIN_RUNGS as f64 + RUNGS_PER_E_FOLD * libm::log(hottest);
        let rungs = wanted_rungs.min(MAX_FIRST_RUNGS) as usize;
        let temperatures = (0..rungs)
            .map(|rung| libm::pow(hottest, rung as f64 / (rungs - 1) as f64))
            .collect();

        let seed = rand::Rng::next_u64(&mut rng);
        Ok(Self {
            tempering: install_rungs(population, temperatures, seed),
            seed,
            respacings: 0,
        })
    }

    /// Whether the rungs are where they will stay.
    pub fn is_final(&self) -> bool {
        self.respacings == RESPACINGS
    }

    /// Spaces the rungs so that all pairs would refuse exchanges equally often. The first time keeps
    /// their number, since a geometric ladder says little about the barrier.
    pub fn respace(&mut self, population: &mut Population) {
        self.respacings += 1;
        let rungs = if self.respacings == 1 {
            population.rungs.len()
        } else {
            let wanted = (2.0 * self.tempering.barrier()) as usize + SPARE_RUNGS;
            wanted.clamp(MIN_RUNGS, MAX_RUNGS)
        };
        let temperatures = self.tempering.respaced(rungs);
        let seed = self.seed.wrapping_add(self.respacings.into());
        self.tempering = install_rungs(population, temperatures, seed);
    }

    /// Begins the exchanges and their statistics afresh, for a population that has been resized.
    pub fn restart(&mut self, population: &Population) {
        let temperatures = self.tempering.ladder.clone();
        let sets = 0..population.chains_per_rung() as u32;
        self.tempering = Tempering::new(temperatures, sets, !self.seed);
    }

    /// Whether a ladder from a checkpoint has as many rungs and chains as the population.
    pub fn fits(&self, population: &Population) -> bool {
        let temperatures = vec![1.0; population.rungs.len()];
        let sets = 0..population.chains_per_rung() as u32;
        let expected = Tempering::new(temperatures, sets, 0);
        self.respacings <= RESPACINGS && self.tempering.has_shape_of(&expected)
    }

    /// Offers neighbouring rungs an exchange. The chains' energies must be up to date.
    pub fn exchange(&mut self, population: &mut Population) {
        let chains = population.chains_per_rung();
        let energy_slot = population.reference.len();
        let colder = |pair: Pair| pair.cold * chains + pair.set;
        let hotter = |pair: Pair| colder(pair) + chains;

        let energies = energies_above_reference(population, energy_slot);
        let accepted = self
            .tempering
            .exchange(|pair| energies[colder(pair)] - energies[hotter(pair)]);
        for pair in accepted {
            // The slots after the energy hold step sizes, which belong to the rung.
            for slot in 0..=energy_slot {
                swap_slot(&mut population.state, slot, colder(pair), hotter(pair));
            }
        }
    }
}

/// A normal density that has the outermost chains one standard deviation from its mean.
fn covering_reference(population: &Population, slot: usize) -> Reference {
    let positions = sorted(population.coldest(slot));
    let low = positions[0];
    let high = positions[positions.len() - 1];
    Reference {
        mean: low.midpoint(high),
        inverse_width: 2.0 / (high - low).max(LEAST_SPAN),
    }
}

/// A temperature at which the density hardly matters beside the reference. It is the amount by which
/// the median energy of draws from the reference exceeds that of the best chain.
fn hottest_temperature(runner: &Runner, population: &Population, rng: &mut HostRng) -> Result<f64> {
    let mut draws = population.clone();
    for chain in 0..draws.chains_per_rung() {
        for (slot, reference) in population.reference.iter().enumerate() {
            draws.state[(chain, slot)] = reference.mean + normal(rng) / reference.inverse_width;
        }
    }
    runner.refresh_energies(&mut draws)?;

    let energy_slot = runner.moves.energy_slot();
    let best = population
        .coldest(energy_slot)
        .fold(f64::INFINITY, f64::min);
    let finite = draws
        .coldest(energy_slot)
        .filter(|energy| energy.is_finite());
    // With the best chain among them, there is a median even if no draw is finite.
    let typical = median(finite.chain([best]));
    Ok((typical - best).clamp(MIN_HOTTEST, MAX_HOTTEST))
}

/// Each chain's energy less that of the reference density. Only this part is tempered.
fn energies_above_reference(population: &Population, energy_slot: usize) -> Vec<f64> {
    let mut energies: Vec<f64> = population.state.column(energy_slot).collect();
    for (slot, reference) in population.reference.iter().enumerate() {
        for (energy, position) in energies.iter_mut().zip(population.state.column(slot)) {
            let distance = (position - reference.mean) * reference.inverse_width;
            *energy -= 0.5 * distance.powi(2);
        }
    }
    energies
}

fn swap_slot(state: &mut Grid, slot: usize, first_chain: usize, second_chain: usize) {
    let first = state[(first_chain, slot)];
    state[(first_chain, slot)] = state[(second_chain, slot)];
    state[(second_chain, slot)] = first;
}

/// Gives the population new rungs. Each takes its chains and proposals from the nearest old one.
fn install_rungs(population: &mut Population, temperatures: Vec<f64>, seed: u64) -> Tempering {
    let chains = population.chains_per_rung();
    let mut parents = Vec::new();
    let mut rungs = Vec::new();
    for &temperature in &temperatures {
        let parent = nearest_rung(&population.rungs, temperature);
        parents.push(parent);
        rungs.push(Rung {
            temperature,
            proposals: population.rungs[parent].proposals.clone(),
        });
    }

    let parent_chain = |chain: usize| parents[chain / chains] * chains + chain % chains;
    let total = chains * rungs.len();
    population.state = population.state.offspring(total, parent_chain);
    population.rungs = rungs;
    Tempering::new(temperatures, 0..chains as u32, seed)
}

/// The index of the rung whose temperature is nearest on a log scale.
fn nearest_rung(rungs: &[Rung], temperature: f64) -> usize {
    let distance = |rung: usize| libm::log(rungs[rung].temperature / temperature).abs();
    (0..rungs.len())
        .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
        .unwrap_or(0)
}
