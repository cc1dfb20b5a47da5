//! Starts chains far apart, each at a point where its energy is finite.

use super::model::Model;
use super::moves::Moves;
use super::population::Population;
use super::runner::{Runner, Stream};
use crate::error::require;
use crate::formula::Grid;
use crate::random::HostRng;
use crate::{Result, memory};
use rand::RngExt;
use std::ops::Range;

/// The most starts that are drawn for one chain.
const MAX_TRIES: usize = 24;
/// A chain starts within about 10^x of 0 or of a bound, where x is uniform in this range.
const REACH_DECADES: Range<f64> = -0.5..3.0;
/// The memory that is asked for each slot of each chain, which is enough for four copies.
const BYTES_PER_SLOT: u128 = 32;
/// The first shapes are fitted to this share of the chains, those of least energy.
const FITTED_SHARE: f64 = 0.5;

/// Makes an untempered population. `sweep` addresses the random numbers, so that each round of a job
/// has starts of its own.
pub(super) fn scatter_chains(
    model: &Model,
    runner: &Runner,
    chains: usize,
    sweep: u64,
) -> Result<Population> {
    let moves = &runner.moves;
    let bytes = BYTES_PER_SLOT * (chains * moves.slot_count()) as u128;
    memory::ensure_fits(bytes, "the chains")?;
    let mut population = Population::new(moves, chains);
    let mut rng = runner.rng(sweep, Stream::Starts);

    // Chains draw again until half have a finite energy. The others become copies of those.
    let mut placed: Vec<usize> = Vec::new();
    let mut unplaced: Vec<usize> = (0..population.chains_per_rung()).collect();
    for _ in 0..MAX_TRIES {
        for &chain in &unplaced {
            draw_start(model, moves, &mut population.state, chain, &mut rng);
        }
        runner.refresh_energies(&mut population)?;
        let is_finite =
            |chain: &mut usize| population.state[(*chain, moves.energy_slot())].is_finite();
        placed.extend(unplaced.extract_if(.., is_finite));
        if unplaced.len() <= placed.len() {
            break;
        }
    }
    require!(
        !placed.is_empty(),
        "the formula is not finite at any of {} points that were tried; check it and its data, or declare bounds or starts for the variables",
        MAX_TRIES * unplaced.len()
    );
    population.replace_chains(&unplaced, &placed);
    population.fit_shapes(moves, FITTED_SHARE);
    Ok(population)
}

fn draw_start(model: &Model, moves: &Moves, state: &mut Grid, chain: usize, rng: &mut HostRng) {
    let reach = libm::exp10(rng.random_range(REACH_DECADES));
    for (slot, variable) in model.variables.iter().enumerate() {
        state[(chain, slot)] = moves.coordinates[slot].random_start(variable.start, reach, rng);
    }
}
