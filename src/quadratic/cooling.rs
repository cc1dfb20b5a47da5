//! Default schedules, on the scale of a model's own weights.

use super::qubo::{BIT_TO_SPIN_COUPLING, Qubo};
use super::restrictions::Resolved;
use crate::{Result, Schedule};

/// A search's schedule starts and ends at these temperatures, in units of the variables' strengths.
const HOT: f64 = 0.8;
const COLD: f64 = 0.1;
/// Strengths that differ by more than this factor call for equal time in each decade.
const ONE_SCALE: f64 = 8.0;
/// Even one variable that is on must be able to give way to another.
const LEAST_CROWDING: f64 = 0.25;
/// A variable has frozen once its strength is this many temperatures.
const FROZEN_STRENGTH: f64 = 2.5;
/// To freeze weak variables, a schedule goes on to no less than this part of its last temperature.
const FURTHEST_COOLING: f64 = 1e-4;

/// Temperatures from where the stronger variables freeze to where the weaker ones have. Quantiles
/// set both, so no one hub or tiny weight can.
pub(super) fn search_schedule(qubo: &Qubo, restrictions: &Resolved) -> Result<Schedule> {
    let mut strengths = felt_strengths(qubo, restrictions);
    if strengths.is_empty() {
        return Schedule::constant(0.0);
    }
    let weakest = quantile(&mut strengths, 0.05);
    let strongest = quantile(&mut strengths, 0.95);
    if strongest > ONE_SCALE * weakest || restrictions.has_groups() {
        return Schedule::geometric(HOT * strongest, COLD * weakest);
    }
    let weak = quantile(&mut strengths, 0.25);
    let strong = quantile(&mut strengths, 0.75);
    Schedule::linear(HOT * strong, COLD * weak)
}

/// A search's schedule, taken on until even the weakest variable has frozen.
pub(super) fn freezing_schedule(qubo: &Qubo, restrictions: &Resolved) -> Result<Schedule> {
    let schedule = search_schedule(qubo, restrictions)?;
    let hot = schedule.first_temperature();
    let cold = schedule.temperatures(2).last().unwrap_or(hot);
    let strengths = qubo
        .free_variables()
        .map(|variable| qubo.strength(variable));
    if least_positive(strengths) >= FROZEN_STRENGTH * cold {
        return Ok(schedule);
    }
    let spin_couplings = qubo
        .couplings()
        .map(|weight| weight.abs() / BIT_TO_SPIN_COUPLING);
    let frozen = least_positive(spin_couplings) / FROZEN_STRENGTH;
    Schedule::geometric(hot, frozen.max(FURTHEST_COOLING * cold))
}

/// The strength of each free variable that has any, allowing for crowding and for groups.
fn felt_strengths(qubo: &Qubo, restrictions: &Resolved) -> Vec<f64> {
    let crowding = if restrictions.has_groups() {
        1.0
    } else {
        crowding(qubo)
    };
    let mut strengths = Vec::new();
    for variable in qubo.free_variables() {
        let mut strength = crowding * qubo.strength(variable);
        // A group's variable also competes with its row through its linear term.
        if restrictions.is_grouped(variable) {
            strength += qubo.linear[variable].abs();
        }
        if strength > 0.0 {
            strengths.push(strength);
        }
    }
    strengths
}

/// How much of the couplings' strength is felt. Where they mostly repel, as in packing problems, few
/// variables are on, and those that stay off disturb nobody.
fn crowding(qubo: &Qubo) -> f64 {
    let mut sum = 0.0;
    let mut sum_of_sizes = 0.0;
    for weight in qubo.couplings() {
        sum += weight;
        sum_of_sizes += weight.abs();
    }
    let mostly_repel = 2.0 * sum > sum_of_sizes;
    if !mostly_repel {
        return 1.0;
    }
    // With this share of the variables on, the mean field vanishes.
    let share = (-qubo.linear_terms().sum::<f64>() / sum).clamp(0.0, 1.0);
    (2.0 * (share * (1.0 - share)).sqrt()).max(LEAST_CROWDING)
}

/// The number below which this share of the numbers lie. It reorders them.
fn quantile(numbers: &mut [f64], share: f64) -> f64 {
    let rank = (share * (numbers.len() - 1) as f64) as usize;
    let (_, &mut at_rank, _) = numbers.select_nth_unstable_by(rank, f64::total_cmp);
    at_rank
}

/// Returns infinity if no number is positive.
fn least_positive(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers
        .filter(|&number| number > 0.0)
        .fold(f64::INFINITY, f64::min)
}
