//! Sums over every state of a quadratic model.

use crate::error::require;
use crate::files::output::{Destination, keep_apart, write_npy};
use crate::formula::exp;
use crate::quadratic::Model;
use crate::{Engine, Result};
use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;
use serde::Serialize;
use std::path::Path;

const MAX_VARIABLES: usize = 30;
/// For a list of all states.
const MAX_LISTED_VARIABLES: usize = 24;
const MAX_GROUND_STATES: usize = 1 << 16;
/// A slab of states has these many low bits, and stays in the nearest cache.
const SLAB_BITS: usize = 10;
/// The slabs are summed in this many parts, whatever the threads.
const PARTS: usize = 64;

/// The Boltzmann distribution at one temperature.
#[derive(Clone, Debug, Serialize)]
pub struct Enumeration {
    /// The logarithm of the sum of exp(-E / T).
    pub log_z: f64,
    /// The mean of E, which is the objective, or its negative where that is maximised.
    pub energy: f64,
    /// The least E.
    pub ground_energy: f64,
    /// The objective there.
    pub value: f64,
    /// The variables' ids.
    pub variables: Vec<i64>,
    /// Each variable's mean.
    pub marginals: Vec<f64>,
    /// How many states have the least energy.
    pub degeneracy: u64,
    /// The first 65,536 of them.
    pub ground_states: Vec<Vec<i8>>,
}

/// A model's energy as a polynomial in the bits of the variables that are not clamped. It is found from the
/// model's own values, so it shares nothing with the samplers that it checks.
pub(super) struct Space<'a> {
    model: &'a Model,
    pub free: Vec<usize>,
    /// With no free variable on.
    base: Vec<i8>,
    offset: f64,
    /// Row i has the couplings to the bits below i, and then the bit's own weight.
    weights: Vec<Vec<f64>>,
    /// Sets of bits, each with how many of them must be on.
    demands: Vec<(u32, u32)>,
}

impl<'a> Space<'a> {
    pub fn new(model: &'a Model, limit: usize, purpose: &str) -> Result<Self> {
        model.check_restrictions()?;
        let (restrictions, off) = (&model.restrictions, model.domain().value(false));
        let (mut base, mut is_free) = (vec![off; model.ids().len()], vec![true; model.ids().len()]);
        restrictions.clamps.iter().for_each(|&(variable, is_on)| {
            (base[variable], is_free[variable]) = (model.domain().value(is_on), false)
        });
        let free = Vec::from_iter((0..base.len()).filter(|&variable| is_free[variable]));
        require!(
            free.len() <= limit,
            "{purpose} takes at most {limit} variables that are not clamped, and this model has {}",
            free.len()
        );
        let groups = restrictions.groups();
        let demand = |group: &Vec<usize>| {
            let bits = group
                .iter()
                .filter_map(|variable| free.binary_search(variable).ok())
                .map(|bit| 1 << bit)
                .sum();
            (
                bits,
                u32::from(group.iter().all(|&variable| base[variable] != 1)),
            )
        };
        let mut space = Self {
            model,
            demands: groups.iter().map(demand).collect(),
            free,
            base,
            offset: 0.0,
            weights: Vec::new(),
        };
        space.offset = space.energy(0);
        let singles = Vec::from_iter((0..space.free.len()).map(|bit| space.energy(1 << bit)));
        let weight = |i: usize, j: usize| {
            if i == j {
                singles[i] - space.offset
            } else {
                (space.energy(1 << i | 1 << j) - singles[i]) - (singles[j] - space.offset)
            }
        };
        space.weights = (0..singles.len())
            .map(|i| (0..=i).map(|j| weight(i, j)).collect())
            .collect();
        Ok(space)
    }

    fn state(&self, index: usize) -> Vec<i8> {
        let mut state = self.base.clone();
        self.free
            .iter()
            .enumerate()
            .filter(|(bit, _)| index >> bit & 1 == 1)
            .for_each(|(_, &variable)| state[variable] = 1);
        state
    }

    fn energy(&self, index: usize) -> f64 {
        self.model.signed(self.model.value(&self.state(index)))
    }

    /// Infinite if a group is not obeyed.
    pub fn feasible_energy(&self, index: usize) -> f64 {
        if self.is_feasible(index) {
            self.energy(index)
        } else {
            f64::INFINITY
        }
    }

    fn is_feasible(&self, index: usize) -> bool {
        self.demands
            .iter()
            .all(|&(bits, count)| (index as u32 & bits).count_ones() == count)
    }

    /// Energies that differ by less may differ by rounding alone.
    pub fn resolution(&self) -> f64 {
        2.0 * f64::EPSILON
            * self
                .weights
                .iter()
                .flatten()
                .fold(self.offset.abs(), |sum, weight| sum + weight.abs())
    }

    /// Fills in the energies of the states with these high bits, given those of the states with none.
    #[inline(always)]
    fn slab(&self, high: usize, lows: &[f64], energies: &mut [f64]) {
        let (bits, mut fields) = (lows.len().ilog2() as usize, [0.0; MAX_VARIABLES]);
        energies[0] = 0.0;
        for (i, row) in self
            .weights
            .iter()
            .enumerate()
            .skip(bits)
            .filter(|(i, _)| high >> (i - bits) & 1 == 1)
        {
            fields
                .iter_mut()
                .zip(row)
                .for_each(|(field, weight)| *field += weight);
            energies[0] += (bits..=i)
                .filter(|j| high >> (j - bits) & 1 == 1)
                .map(|j| row[j])
                .sum::<f64>();
        }
        for (bit, field) in fields.iter().enumerate().take(bits) {
            let (off, on) = energies.split_at_mut(1 << bit);
            on.iter_mut()
                .zip(&*off)
                .for_each(|(on, off)| *on = off + field);
        }
        energies
            .iter_mut()
            .zip(lows)
            .for_each(|(energy, low)| *energy += low);
        if !self.demands.is_empty() {
            (0..lows.len())
                .filter(|low| !self.is_feasible(high << bits | low))
                .for_each(|low| energies[low] = f64::INFINITY);
        }
    }
}

/// Each state's energy, infinite where it breaks a clamp or a group. Bit k of a state's index is variable k.
pub fn energies(model: &Model) -> Result<Vec<f64>> {
    require!(
        model.ids().len() <= MAX_LISTED_VARIABLES,
        "a list of all states takes at most {MAX_LISTED_VARIABLES} variables"
    );
    let (space, mut energies) = (
        Space::new(model, MAX_VARIABLES, "exact")?,
        vec![f64::INFINITY; 1 << model.ids().len()],
    );
    for index in 0..1 << space.free.len() {
        let state = space
            .state(index)
            .iter()
            .rev()
            .fold(0, |state, &value| 2 * state + usize::from(value == 1));
        energies[state] = space.feasible_energy(index);
    }
    Ok(energies)
}

/// The Boltzmann probabilities of states with these energies.
pub fn probabilities(energies: &[f64], temperature: f64) -> Vec<f64> {
    let least = energies.iter().copied().fold(f64::INFINITY, f64::min);
    let weights = Vec::from_iter(
        energies
            .iter()
            .map(|energy| libm::exp((least - energy) / temperature)),
    );
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

#[derive(Clone)]
struct Sums {
    /// Weights by the low bits, of states with each high bit on, and times the energy above the least.
    by_low: Vec<f64>,
    by_high: [f64; MAX_VARIABLES],
    excess: f64,
    near_ground: (u64, Vec<usize>),
}

/// For up to 30 variables that are not clamped.
pub fn enumerate(model: &Model, temperature: f64, engine: &Engine) -> Result<Enumeration> {
    require!(
        temperature > 0.0 && temperature.is_finite(),
        "--temperature must be above 0"
    );
    let space = Space::new(model, MAX_VARIABLES, "exact")?;
    let (count, bits) = (space.free.len(), space.free.len().min(SLAB_BITS));
    let (lows, slabs) = (
        Vec::from_iter((0..1 << bits).map(|low| space.energy(low))),
        1usize << (count - bits),
    );
    let parts = || {
        (0..PARTS.min(slabs))
            .into_par_iter()
            .map(|part| part * slabs / PARTS.min(slabs)..(part + 1) * slabs / PARTS.min(slabs))
    };
    let (buffer, level) = (|| vec![f64::INFINITY; lows.len().max(8)], engine.simd.level);

    let least_of = |highs: std::ops::Range<usize>| {
        dispatch!(level, simd => {
            let (mut energies, mut least) = (buffer(), f64x8::splat(simd, f64::INFINITY));
            for high in highs {
                space.slab(high, &lows, &mut energies[..lows.len()]);
                energies.as_chunks().0.iter().for_each(|&chunk| least = least.min(f64x8::load_array(simd, chunk)));
            }
            least.reduce_min()
        })
    };
    let least = engine.install(|| parts().map(least_of).reduce(|| f64::INFINITY, f64::min));
    let (ceiling, coldness) = (
        least + 64.0 * space.resolution(),
        -1.0 / temperature.max(1e-300),
    );
    let sums_of = |highs: std::ops::Range<usize>| {
        dispatch!(level, simd => {
            let mut sums = Sums { by_low: vec![0.0; buffer().len()], by_high: [0.0; MAX_VARIABLES], excess: 0.0, near_ground: (0, Vec::new()) };
            let mut energies = buffer();
            for high in highs {
                space.slab(high, &lows, &mut energies[..lows.len()]);
                let [mut total, mut excess, mut lowest] = [f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0), f64x8::splat(simd, f64::INFINITY)];
                for (&chunk, by_low) in energies.as_chunks().0.iter().zip(sums.by_low.as_chunks_mut().0) {
                    let energy = f64x8::load_array(simd, chunk);
                    let weight = exp((energy - least) * coldness);
                    *by_low = (f64x8::load_array(simd, *by_low) + weight).to_array();
                    (total, excess, lowest) = (total + weight, excess + weight * (energy - least).min(f64::MAX), lowest.min(energy));
                }
                let total: f64 = total.to_array().iter().sum();
                (0..count - bits).filter(|bit| high >> bit & 1 == 1).for_each(|bit| sums.by_high[bit] += total);
                sums.excess += excess.to_array().iter().sum::<f64>();
                for low in (0..if lowest.reduce_min() <= ceiling { lows.len() } else { 0 }).filter(|&low| energies[low] <= ceiling) {
                    sums.near_ground.0 += 1;
                    sums.near_ground.1.extend((sums.near_ground.1.len() < MAX_GROUND_STATES).then_some(high << bits | low));
                }
            }
            sums
        })
    };
    let sums: Vec<Sums> = engine.install(|| parts().map(sums_of).collect());

    let weight = |is_counted: &dyn Fn(usize) -> bool| {
        (0..lows.len())
            .filter(|&low| is_counted(low))
            .flat_map(|low| sums.iter().map(move |sums| sums.by_low[low]))
            .sum::<f64>()
    };
    let (total, off) = (weight(&|_| true), f64::from(model.domain().value(false)));
    let mut marginals = Vec::from_iter(space.base.iter().map(|&value| f64::from(value)));
    for (bit, &variable) in space.free.iter().enumerate() {
        let on = if bit < bits {
            weight(&|low| low >> bit & 1 == 1)
        } else {
            sums.iter().map(|sums| sums.by_high[bit - bits]).sum()
        };
        marginals[variable] = off + (1.0 - off) * on / total;
    }
    // The model itself has the last word on the states that come close.
    let most = MAX_GROUND_STATES.min(1 + (1 << 28) / model.ids().len().max(1));
    let near = Vec::from_iter(
        sums.iter()
            .flat_map(|sums| &sums.near_ground.1)
            .take(most)
            .map(|&index| (index, space.energy(index))),
    );
    let ground_energy = near
        .iter()
        .map(|state| state.1)
        .fold(f64::INFINITY, f64::min);
    let ground_states = Vec::from_iter(
        near.iter()
            .filter(|state| state.1 <= ground_energy + space.resolution())
            .map(|state| space.state(state.0)),
    );
    Ok(Enumeration {
        log_z: libm::log(total) - least / temperature,
        energy: least + sums.iter().map(|sums| sums.excess).sum::<f64>() / total,
        ground_energy,
        value: model.signed(ground_energy),
        variables: model.ids().into(),
        marginals,
        degeneracy: sums.iter().map(|sums| sums.near_ground.0).sum::<u64>()
            - (near.len() - ground_states.len()) as u64,
        ground_states,
    })
}

impl Enumeration {
    /// Writes the ground states of this model, a row each, as .csv or .npy.
    pub fn write(&self, model: &Model, path: &Path) -> Result<()> {
        let file = Destination::check(&Some(path.into()), "--output", &["csv", "npy"])?;
        keep_apart(&model.inputs(&Default::default()), &[&file])?;
        let line = |cells: Vec<String>| cells.join(",");
        file.iter().try_for_each(|file| {
            file.write(|out| {
                if file.format == "npy" {
                    return write_npy(
                        out,
                        &[self.ground_states.len(), self.variables.len()],
                        &self.ground_states.concat(),
                    );
                }
                writeln!(
                    out,
                    "{}",
                    line(self.variables.iter().map(i64::to_string).collect())
                )?;
                self.ground_states.iter().try_for_each(|state| {
                    writeln!(out, "{}", line(state.iter().map(i8::to_string).collect()))
                })
            })
        })
    }
}
