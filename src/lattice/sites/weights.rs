//! Rounds couplings and fields to whole numbers, so that every backend decides in integers.

use super::stencil::{Stencil, contains};
use crate::error::require;
use crate::lattice::model::Model;
use crate::lattice::model::values::Values;
use crate::{Result, memory};
use rayon::prelude::*;
use std::ops::Range;

/// The greatest local field, in quanta. A flip costs twice it, which still fits in 32 bits.
const MAX_FIELD: f64 = (1 << 28) as f64;
/// The part of a typical coupling that rounding may lose, unless that coupling is kept exactly.
const MAX_ROUNDING: f64 = 1e-4;

/// A model's couplings and fields, in quanta.
pub(super) struct Weights {
    /// The energy that one unit of weight stands for, a power of two.
    pub quantum: f64,
    /// The coupling of a lattice with no disorder.
    pub coupling: i32,
    /// The field of a lattice with no disorder.
    pub field: i32,
    /// The weights of each sample of the disorder, by word, slot and bit. With no disorder there
    /// are no samples.
    pub samples: Vec<Vec<i32>>,
    /// The number of the sample that comes first in `samples`.
    pub first_sample: u32,
}

impl Weights {
    pub fn new(model: &Model, stencil: &Stencil, chains: &Range<u32>) -> Result<Self> {
        let quantum = choose_quantum(model, stencil)?;
        let sample_numbers = if model.disorder.is_present() {
            model.disorder.samples_of(chains)
        } else {
            0..0
        };
        let bytes = 4 * sample_length(stencil) as u128 * sample_numbers.len() as u128;
        memory::ensure_fits(bytes, "the couplings")?;

        let first_sample = sample_numbers.start;
        let samples = sample_numbers
            .into_par_iter()
            .map(|sample| quantize_sample(model, stencil, sample, quantum))
            .collect::<Result<_>>()?;
        Ok(Self {
            quantum,
            coupling: quantize(model.coupling, quantum),
            field: quantize(model.field, quantum),
            samples,
            first_sample,
        })
    }

    /// Whether each bond and site has a weight of its own.
    pub fn is_disordered(&self) -> bool {
        !self.samples.is_empty()
    }
}

/// The index, within a sample, at which the 32 weights of one slot of one word start.
#[inline(always)]
pub(super) fn slot_start(stencil: &Stencil, word: usize, slot: usize) -> usize {
    32 * ((stencil.bond_slots + 1) * word + slot)
}

fn sample_length(stencil: &Stencil) -> usize {
    slot_start(stencil, stencil.words, 0)
}

/// Picks the finest quantum under which no local field can exceed [`MAX_FIELD`].
///
/// It follows from the bounds of the distributions and not from the values drawn, so no chain
/// depends on which others run.
fn choose_quantum(model: &Model, stencil: &Stencil) -> Result<f64> {
    let bonds = model.disorder.bonds.as_ref();
    let fields = model.disorder.fields.as_ref();
    let from_bonds =
        stencil.bond_slots as f64 * model.coupling.abs() * bonds.map_or(1.0, greatest_size);
    let from_random_field = model.disorder.field_scale.abs() * fields.map_or(0.0, greatest_size);
    let greatest_field = from_bonds + model.field.abs() + from_random_field;

    let (_, exponent) = libm::frexp(greatest_field / MAX_FIELD);
    let quantum = libm::ldexp(1.0, exponent).max(f64::MIN_POSITIVE);

    let typical = model.coupling.abs() * bonds.map_or(1.0, Values::typical);
    require!(
        quantum <= MAX_ROUNDING * typical || typical % quantum == 0.0,
        "the largest field or coupling is over 10,000 times the typical coupling, which would \
         lose its digits; to pin a spin, 100 times is plenty"
    );
    Ok(quantum)
}

fn greatest_size(values: &Values) -> f64 {
    let bounds = values.bounds();
    bounds.least.abs().max(bounds.greatest.abs())
}

/// Draws one sample of the disorder, and lays it out with each bond at both of its ends.
fn quantize_sample(
    model: &Model,
    stencil: &Stencil,
    sample: u32,
    quantum: f64,
) -> Result<Vec<i32>> {
    let sites = model.size.spins() as usize;
    let real = model.weights(sample)?;
    let (couplings, fields) = real.split_at(model.directions().len() * sites);
    let index = |site: usize, slot: usize| slot_start(stencil, site / 32, slot) + site % 32;

    let mut weights = vec![0; sample_length(stencil)];
    for link in &stencil.links {
        let direction = link.slot / 2;
        // The model lists a bond under the site from which it points along its direction.
        let to_owner = if link.slot % 2 == 0 { 0 } else { link.offset };
        for site in 0..sites {
            if contains(&link.mask, site) {
                let owner = site.wrapping_add_signed(to_owner);
                let coupling = couplings[direction * sites + owner];
                weights[index(site, link.slot)] = quantize(coupling, quantum);
            }
        }
    }
    for (site, &field) in fields.iter().enumerate() {
        weights[index(site, stencil.field_slot())] = quantize(field, quantum);
    }
    Ok(weights)
}

fn quantize(weight: f64, quantum: f64) -> i32 {
    libm::round(weight / quantum) as i32
}
