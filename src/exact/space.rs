//! The states of a quadratic model, numbered by the bits of the variables that are not clamped.
//!
//! Energies come from the model's own values, so they share nothing with the samplers that they
//! are used to check.

use super::stage::{complete, progress};
use crate::Result;
use crate::error::{require, require_option};
use crate::quadratic::{Clamp, Model};
use crate::run::{Session, Status, Task, Work};
use rayon::prelude::*;

/// The most free variables in any space.
pub(super) const MAX_VARIABLES: usize = 30;
/// The most variables of a model whose states are all listed.
const MAX_LISTED_VARIABLES: usize = 24;
/// The terms of the model that a thread evaluates in one step.
const TERMS_PER_THREAD: usize = 1 << 23;
/// Making a state costs as much as evaluating this many terms.
const TERMS_PER_STATE: usize = 32;
/// Fewer terms than this are not worth handing to another thread.
const MIN_TASK_TERMS: usize = 1 << 16;

/// What a one-hot group asks of its free variables.
struct GroupConstraint {
    /// The bits of the group's free variables.
    mask: u32,
    /// How many of them must be on: none if a clamp has already turned on a member, or else one.
    ones: u32,
}

/// A model's energy as a polynomial in bits. Bit k of a state's index is the k-th free variable.
pub(super) struct Space<'a> {
    pub model: &'a Model,
    /// The variables that are not clamped, in rising order.
    pub free: Vec<usize>,
    /// The values of all variables in state 0, where no free variable is on.
    pub base: Vec<i8>,
    /// The energy of state 0.
    offset: f64,
    /// Row i has the couplings of bit i to the bits below it, and then the bit's own weight.
    weights: Vec<Vec<f64>>,
    constraints: Vec<GroupConstraint>,
}

impl<'a> Space<'a> {
    /// Refuses a model with more than `limit` free variables, in a message that names `purpose`.
    pub fn new(model: &'a Model, limit: usize, purpose: &str, session: &Session) -> Result<Self> {
        let mut space = Self::unfitted(model, limit, purpose)?;
        space.fit_polynomial(session)?;
        Ok(space)
    }

    /// A space that can number its states and evaluate them, but has no polynomial.
    fn unfitted(model: &'a Model, limit: usize, purpose: &str) -> Result<Self> {
        model.check_restrictions()?;
        let variable_count = model.ids().len();
        let mut base = vec![model.domain().value(false); variable_count];
        let mut is_free = vec![true; variable_count];
        for &Clamp { variable, is_on } in &model.restrictions.clamps {
            base[variable] = model.domain().value(is_on);
            is_free[variable] = false;
        }
        let free: Vec<usize> = (0..variable_count)
            .filter(|&variable| is_free[variable])
            .collect();
        require!(
            free.len() <= limit,
            "{purpose} takes at most {limit} variables that are not clamped, and this model has {}",
            free.len()
        );

        let constraints = model
            .restrictions
            .groups()
            .iter()
            .map(|group| GroupConstraint::new(group, &free, &base))
            .collect();
        Ok(Self {
            model,
            free,
            base,
            offset: 0.0,
            weights: Vec::new(),
            constraints,
        })
    }

    /// Finds the coefficients from the energies of the states with at most two bits on.
    fn fit_polynomial(&mut self, session: &Session) -> Result<()> {
        let bits = 0..self.free.len();
        let singles: Vec<usize> = bits.clone().map(|bit| 1 << bit).collect();
        let single_energies = self.energies(&singles, session)?;
        self.offset = self.energy(0);
        for i in bits {
            let pairs: Vec<usize> = singles[..i]
                .iter()
                .map(|other| other | singles[i])
                .collect();
            let pair_energies = self.energies(&pairs, &session.quiet())?;
            let single = single_energies[i];
            let mut row = Vec::with_capacity(i + 1);
            for (pair, other_single) in pair_energies.iter().zip(&single_energies) {
                row.push((pair - single) - (other_single - self.offset));
            }
            row.push(single - self.offset);
            self.weights.push(row);
        }
        Ok(())
    }

    pub fn state_count(&self) -> usize {
        1 << self.free.len()
    }

    /// The values of all variables in the state with this index.
    pub fn state(&self, index: usize) -> Vec<i8> {
        let mut state = self.base.clone();
        for (bit, &variable) in self.free.iter().enumerate() {
            if is_on(index, bit) {
                state[variable] = 1;
            }
        }
        state
    }

    /// A state's energy as the model itself computes it.
    fn energy(&self, index: usize) -> f64 {
        self.model.signed(self.model.value(&self.state(index)))
    }

    /// The energies of these states as the model itself computes them, whether they are feasible or not.
    pub fn energies(&self, indices: &[usize], session: &Session) -> Result<Vec<f64>> {
        let mut evaluation = Evaluation {
            space: self,
            indices,
            energies: Vec::with_capacity(indices.len()),
        };
        complete(&mut evaluation, session)?;
        Ok(evaluation.energies)
    }

    /// The same for the states with the lowest indices.
    pub fn first_energies(&self, count: usize, session: &Session) -> Result<Vec<f64>> {
        let indices: Vec<usize> = (0..count).collect();
        self.energies(&indices, session)
    }

    #[inline(always)]
    fn is_feasible(&self, index: usize) -> bool {
        self.constraints
            .iter()
            .all(|group| (index as u32 & group.mask).count_ones() == group.ones)
    }

    /// Energies that differ by less than this may differ by rounding alone.
    pub fn resolution(&self) -> f64 {
        let magnitude = self
            .weights
            .iter()
            .flatten()
            .fold(self.offset.abs(), |sum, weight| sum + weight.abs());
        2.0 * f64::EPSILON * magnitude
    }

    /// Fills in the feasible energies of a slab: the states whose high bits are `high`.
    /// `low_energies` are those of the states with no high bit on, whether feasible or not.
    #[inline(always)]
    pub fn fill_slab(&self, high: usize, low_energies: &[f64], energies: &mut [f64]) {
        let low_bits = low_energies.len().ilog2() as usize;

        // The high bits have an energy among themselves, and put a field on each low bit.
        let mut high_energy = 0.0;
        let mut fields = [0.0; MAX_VARIABLES];
        for (i, row) in self.weights.iter().enumerate().skip(low_bits) {
            if !is_on(high, i - low_bits) {
                continue;
            }
            for (field, weight) in fields.iter_mut().zip(row) {
                *field += weight;
            }
            high_energy += (low_bits..=i)
                .filter(|j| is_on(high, j - low_bits))
                .map(|j| row[j])
                .sum::<f64>();
        }

        // Each low bit doubles the states that are known: with the bit on, its field is added.
        energies[0] = high_energy;
        for (bit, field) in fields.iter().enumerate().take(low_bits) {
            let (off, on) = energies.split_at_mut(1 << bit);
            for (on, off) in on.iter_mut().zip(&*off) {
                *on = off + field;
            }
        }
        for (energy, low_energy) in energies.iter_mut().zip(low_energies) {
            *energy += low_energy;
        }

        if !self.constraints.is_empty() {
            for (low, energy) in energies.iter_mut().enumerate() {
                if !self.is_feasible(high << low_bits | low) {
                    *energy = f64::INFINITY;
                }
            }
        }
    }
}

/// The stage that evaluates the model at some states. Clamps can leave a few variables free in a vast model, so even
/// a few states can take long.
struct Evaluation<'a> {
    space: &'a Space<'a>,
    indices: &'a [usize],
    energies: Vec<f64>,
}

impl Task for Evaluation<'_> {
    fn step(&mut self) -> Result<Status> {
        let left = &self.indices[self.energies.len()..];
        if left.is_empty() {
            return Ok(Status::Done);
        }
        let terms = self.space.model.term_count() + TERMS_PER_STATE;
        let energies = left
            .par_iter()
            .take(TERMS_PER_THREAD.div_ceil(terms) * rayon::current_num_threads())
            .with_min_len(MIN_TASK_TERMS.div_ceil(terms))
            .map(|&index| self.space.energy(index));
        self.energies.par_extend(energies);
        Ok(Status::Working)
    }

    fn work(&self) -> Option<Work> {
        let done = self.energies.len();
        Some(progress("evaluating", "states", done, self.indices.len()))
    }
}

impl GroupConstraint {
    fn new(group: &[usize], free: &[usize], base: &[i8]) -> Self {
        let mask = group
            .iter()
            .filter_map(|variable| free.binary_search(variable).ok())
            .map(|bit| 1 << bit)
            .sum();
        let has_member_on = group.iter().any(|&variable| base[variable] == 1);
        Self {
            mask,
            ones: if has_member_on { 0 } else { 1 },
        }
    }
}

#[inline(always)]
pub(super) fn is_on(index: usize, bit: usize) -> bool {
    index >> bit & 1 == 1
}

pub(super) fn check_temperature(temperature: f64) -> Result<()> {
    require_option!(
        temperature > 0.0 && temperature.is_finite(),
        "temperature",
        "above 0"
    );
    Ok(())
}

/// Refuses a model with groups, which no change of a single variable can obey.
pub(super) fn check_no_groups(model: &Model) -> Result<()> {
    require!(
        model.restrictions.groups().is_empty(),
        "an analysis of mixing takes no groups"
    );
    Ok(())
}

/// Each state's energy, which is infinite where it breaks a clamp or a group. Bit k of a state's
/// index is variable k.
pub fn energies(model: &Model) -> Result<Vec<f64>> {
    require!(
        model.ids().len() <= MAX_LISTED_VARIABLES,
        "a list of all states takes at most {MAX_LISTED_VARIABLES} variables"
    );
    let space = Space::unfitted(model, MAX_VARIABLES, "exact")?;
    let mut energies = vec![f64::INFINITY; 1 << model.ids().len()];
    for index in 0..space.state_count() {
        if !space.is_feasible(index) {
            continue;
        }
        let mut full_index = 0;
        for (variable, &value) in space.state(index).iter().enumerate() {
            full_index |= usize::from(value == 1) << variable;
        }
        energies[full_index] = space.energy(index);
    }
    Ok(energies)
}

/// The Boltzmann probabilities of states with these energies.
pub fn probabilities(energies: &[f64], temperature: f64) -> Vec<f64> {
    let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
    let weights: Vec<f64> = energies
        .iter()
        .map(|energy| libm::exp((least - energy) / temperature))
        .collect();
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}
