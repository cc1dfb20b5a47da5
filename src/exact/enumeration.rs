//! Sums over every state of a quadratic model.
//!
//! The states that share their high bits form a *slab*, whose energies are computed together. A
//! first pass over the slabs finds the least energy. A second sums the Boltzmann weights relative
//! to it, so that none overflows.

use super::space::{MAX_VARIABLES, Space, check_temperature, is_on};
use super::stage::{complete, progress, unwatched};
use crate::formula::exp;
use crate::quadratic::Model;
use crate::run::{Session, Status, Task, Work};
use crate::{Engine, Result, SimdLevel};
use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;
use serde::Serialize;
use std::ops::Range;

const MAX_GROUND_STATES: usize = 1 << 16;
/// The most values in the list of ground states, which clamped variables can make wide.
const MAX_GROUND_VALUES: usize = 1 << 28;
/// The low bits of a slab, whose energies then stay in the nearest cache.
const SLAB_BITS: usize = 10;
/// The slabs are summed in this many parts whatever the threads, so that rounding is the same.
const MAX_PARTS: usize = 64;
/// The slabs that a thread takes in one step: 2^24 states.
const SLABS_PER_THREAD: usize = 1 << 14;
/// A state within this many resolutions of the least energy may be a ground state.
const CANDIDATE_RESOLUTIONS: f64 = 64.0;
/// Lower temperatures are taken as this one, whose inverse is finite.
const MIN_TEMPERATURE: f64 = 1e-300;
const LANES: usize = 8;

/// The Boltzmann distribution at one temperature.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Enumeration {
    /// The logarithm of the sum of exp(-E / T).
    pub log_z: f64,
    /// The mean of E, which is the objective, or its negative where that is maximised.
    pub energy: f64,
    /// The least E.
    pub ground_energy: f64,
    /// The objective at a ground state.
    pub value: f64,
    /// The variables' ids.
    pub variables: Vec<i64>,
    /// Each variable's mean.
    pub marginals: Vec<f64>,
    /// How many states have the least energy.
    pub degeneracy: u64,
    /// The first 65,536 states of least energy.
    pub ground_states: Vec<Vec<i8>>,
}

/// Sums over all states of a model with up to 30 variables that are not clamped.
pub fn enumerate(model: &Model, temperature: f64, engine: &Engine) -> Result<Enumeration> {
    unwatched(engine, |session| sum_states(model, temperature, session))
}

pub(super) fn sum_states(
    model: &Model,
    temperature: f64,
    session: &Session,
) -> Result<Enumeration> {
    let mut enumerator = Enumerator::new(model, temperature, session)?;
    complete(&mut enumerator, session)?;
    enumerator.result(session)
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    LeastEnergy,
    Weights,
}

/// An enumeration in progress. A step takes every part through some of its slabs.
struct Enumerator<'a> {
    slabs: Slabs<'a>,
    temperature: f64,
    simd: SimdLevel,
    pass: Pass,
    /// The sums of each part. The parts are consecutive ranges of slabs, all of one length.
    parts: Vec<Sums>,
    slabs_per_part: usize,
    /// The slabs of each part that this pass has done.
    slabs_done: usize,
    least_energy: f64,
}

impl Task for Enumerator<'_> {
    fn step(&mut self) -> Result<Status> {
        if self.slabs_done == self.slabs_per_part {
            if self.pass == Pass::Weights {
                return Ok(Status::Done);
            }
            self.pass = Pass::Weights;
            self.slabs_done = 0;
        }
        let slabs_per_step = SLABS_PER_THREAD * rayon::current_num_threads() / self.parts.len();
        let end = (self.slabs_done + slabs_per_step).min(self.slabs_per_part);
        match self.pass {
            Pass::LeastEnergy => self.find_least_energy(self.slabs_done..end),
            Pass::Weights => self.add_weights(self.slabs_done..end),
        }
        self.slabs_done = end;
        Ok(Status::Working)
    }

    /// Each state counts once in each pass.
    fn work(&self) -> Option<Work> {
        let state_count = self.slabs.space.state_count();
        let in_this_pass = state_count / self.slabs_per_part * self.slabs_done;
        let done = match self.pass {
            Pass::LeastEnergy => in_this_pass,
            Pass::Weights => state_count + in_this_pass,
        };
        Some(progress("enumerating", "states", done, 2 * state_count))
    }
}

impl<'a> Enumerator<'a> {
    fn new(model: &'a Model, temperature: f64, session: &Session) -> Result<Self> {
        check_temperature(temperature)?;
        let slabs = Slabs::new(Space::new(model, MAX_VARIABLES, "exact", session)?, session)?;
        let slab_count = 1 << slabs.high_bits;
        let part_count = MAX_PARTS.min(slab_count);
        Ok(Self {
            parts: vec![Sums::new(slabs.padded_length()); part_count],
            slabs,
            temperature,
            simd: session.engine.simd,
            pass: Pass::LeastEnergy,
            slabs_per_part: slab_count / part_count,
            slabs_done: 0,
            least_energy: f64::INFINITY,
        })
    }

    /// Searches the slabs at these places within each part.
    fn find_least_energy(&mut self, places: Range<usize>) {
        let least = (0..self.parts.len())
            .into_par_iter()
            .map(|part| {
                let highs = shifted(&places, part * self.slabs_per_part);
                dispatch!(self.simd.level, simd => self.slabs.least_energy(simd, highs))
            })
            .reduce(|| f64::INFINITY, f64::min);
        self.least_energy = self.least_energy.min(least);
    }

    /// Sums the slabs at these places within each part.
    fn add_weights(&mut self, places: Range<usize>) {
        let slabs = &self.slabs;
        let level = self.simd.level;
        let weighting = Weighting {
            least_energy: self.least_energy,
            minus_beta: -1.0 / self.temperature.max(MIN_TEMPERATURE),
            candidate_energy: self.least_energy + CANDIDATE_RESOLUTIONS * slabs.space.resolution(),
        };
        self.parts
            .par_iter_mut()
            .enumerate()
            .for_each(|(part, sums)| {
                let highs = shifted(&places, part * self.slabs_per_part);
                dispatch!(level, simd => slabs.add_weights(simd, highs, weighting, sums));
            });
    }

    fn result(&self, session: &Session) -> Result<Enumeration> {
        let model = self.slabs.space.model;
        let total_weight = self.weight_where(|_| true);
        let excess_energy: f64 = self.parts.iter().map(|sums| sums.excess_energy).sum();
        let ground = self.ground_states(session)?;
        Ok(Enumeration {
            log_z: libm::log(total_weight) - self.least_energy / self.temperature,
            energy: self.least_energy + excess_energy / total_weight,
            ground_energy: ground.energy,
            value: model.signed(ground.energy),
            variables: model.ids().into(),
            marginals: self.marginals(total_weight),
            degeneracy: ground.count,
            ground_states: ground.states,
        })
    }

    /// The weight of the states whose low bits pass this test.
    fn weight_where(&self, is_counted: impl Fn(usize) -> bool) -> f64 {
        (0..self.slabs.low_energies.len())
            .filter(|&low| is_counted(low))
            .flat_map(|low| self.parts.iter().map(move |sums| sums.by_low_bits[low]))
            .sum()
    }

    fn marginals(&self, total_weight: f64) -> Vec<f64> {
        let space = &self.slabs.space;
        let off_value = f64::from(space.model.domain().value(false));
        let mut marginals: Vec<f64> = space.base.iter().copied().map(f64::from).collect();
        for (bit, &variable) in space.free.iter().enumerate() {
            let on_weight = match bit.checked_sub(self.slabs.low_bits) {
                None => self.weight_where(|low| is_on(low, bit)),
                Some(high_bit) => self
                    .parts
                    .iter()
                    .map(|sums| sums.by_high_bit[high_bit])
                    .sum(),
            };
            marginals[variable] = off_value + (1.0 - off_value) * on_weight / total_weight;
        }
        marginals
    }

    /// Lets the model's own energies decide among the candidates. Any beyond the length of the
    /// list are counted without that test.
    fn ground_states(&self, session: &Session) -> Result<GroundStates> {
        let space = &self.slabs.space;
        let limit = MAX_GROUND_STATES.min(1 + MAX_GROUND_VALUES / space.base.len().max(1));
        let candidates: Vec<usize> = self
            .parts
            .iter()
            .flat_map(|sums| &sums.candidates)
            .copied()
            .take(limit)
            .collect();
        let energies = space.energies(&candidates, session)?;
        let least = energies.iter().copied().fold(f64::INFINITY, f64::min);

        let ceiling = least + space.resolution();
        let mut states = Vec::new();
        for (&index, &energy) in candidates.iter().zip(&energies) {
            if energy <= ceiling {
                states.push(space.state(index));
            }
        }
        let candidate_count: u64 = self.parts.iter().map(|sums| sums.candidate_count).sum();
        let rejected = (candidates.len() - states.len()) as u64;
        Ok(GroundStates {
            energy: least,
            count: candidate_count - rejected,
            states,
        })
    }
}

fn shifted(range: &Range<usize>, offset: usize) -> Range<usize> {
    range.start + offset..range.end + offset
}

struct GroundStates {
    energy: f64,
    /// The number of ground states, which may be more than are listed.
    count: u64,
    states: Vec<Vec<i8>>,
}

/// A state has the weight `exp(minus_beta * (energy - least_energy))`.
#[derive(Clone, Copy)]
struct Weighting {
    least_energy: f64,
    minus_beta: f64,
    /// States of at most this energy are candidates for ground states.
    candidate_energy: f64,
}

/// The sums over the slabs of one part. The alignment keeps threads off each other's cache lines.
#[derive(Clone)]
#[repr(align(128))]
struct Sums {
    /// The weight of the states with each pattern of low bits.
    by_low_bits: Vec<f64>,
    /// The weight of the states with each high bit on.
    by_high_bit: [f64; MAX_VARIABLES],
    /// The weighted sum of the energy above the least.
    excess_energy: f64,
    candidate_count: u64,
    /// The indices of the first candidates for ground states.
    candidates: Vec<usize>,
}

impl Sums {
    fn new(slab_length: usize) -> Self {
        Self {
            by_low_bits: vec![0.0; slab_length],
            by_high_bit: [0.0; MAX_VARIABLES],
            excess_energy: 0.0,
            candidate_count: 0,
            candidates: Vec::new(),
        }
    }

    /// Notes the states of at most this energy, in a slab that begins at `first_index`.
    #[inline(always)]
    fn add_candidates(&mut self, first_index: usize, energies: &[f64], ceiling: f64) {
        for (low, &energy) in energies.iter().enumerate() {
            if energy <= ceiling {
                self.candidate_count += 1;
                if self.candidates.len() < MAX_GROUND_STATES {
                    self.candidates.push(first_index | low);
                }
            }
        }
    }
}

/// A space cut into slabs.
struct Slabs<'a> {
    space: Space<'a>,
    low_bits: usize,
    high_bits: usize,
    /// The energies of the states with no high bit on.
    low_energies: Vec<f64>,
}

impl<'a> Slabs<'a> {
    fn new(space: Space<'a>, session: &Session) -> Result<Self> {
        let low_bits = space.free.len().min(SLAB_BITS);
        Ok(Self {
            low_bits,
            high_bits: space.free.len() - low_bits,
            low_energies: space.first_energies(1 << low_bits, session)?,
            space,
        })
    }

    /// A slab shorter than a vector is padded with infinite energies, which weigh nothing.
    #[inline(always)]
    fn padded_length(&self) -> usize {
        self.low_energies.len().max(LANES)
    }

    #[inline(always)]
    fn fill(&self, high: usize, padded_energies: &mut [f64]) {
        let energies = &mut padded_energies[..self.low_energies.len()];
        self.space.fill_slab(high, &self.low_energies, energies);
    }

    #[inline(always)]
    fn least_energy<S: Simd>(&self, simd: S, highs: Range<usize>) -> f64 {
        let mut energies = vec![f64::INFINITY; self.padded_length()];
        let mut least = f64x8::splat(simd, f64::INFINITY);
        for high in highs {
            self.fill(high, &mut energies);
            let (chunks, _) = energies.as_chunks();
            for &chunk in chunks {
                least = least.min(f64x8::load_array(simd, chunk));
            }
        }
        least.reduce_min()
    }

    #[inline(always)]
    fn add_weights<S: Simd>(
        &self,
        simd: S,
        highs: Range<usize>,
        weighting: Weighting,
        sums: &mut Sums,
    ) {
        let mut energies = vec![f64::INFINITY; self.padded_length()];
        for high in highs {
            self.fill(high, &mut energies);

            let mut total = f64x8::splat(simd, 0.0);
            let mut total_excess = f64x8::splat(simd, 0.0);
            let mut least = f64x8::splat(simd, f64::INFINITY);
            let (energy_chunks, _) = energies.as_chunks();
            let (sum_chunks, _) = sums.by_low_bits.as_chunks_mut();
            for (&chunk, sum) in energy_chunks.iter().zip(sum_chunks) {
                let energy = f64x8::load_array(simd, chunk);
                let excess = energy - weighting.least_energy;
                let weight = exp(excess * weighting.minus_beta);
                *sum = (f64x8::load_array(simd, *sum) + weight).to_array();
                total += weight;
                // An infinite energy times its weight of 0 would be NaN.
                total_excess += weight * excess.min(f64::MAX);
                least = least.min(energy);
            }

            let slab_weight: f64 = total.to_array().iter().sum();
            for bit in 0..self.high_bits {
                if is_on(high, bit) {
                    sums.by_high_bit[bit] += slab_weight;
                }
            }
            sums.excess_energy += total_excess.to_array().iter().sum::<f64>();
            if least.reduce_min() <= weighting.candidate_energy {
                let energies = &energies[..self.low_energies.len()];
                sums.add_candidates(high << self.low_bits, energies, weighting.candidate_energy);
            }
        }
    }
}
