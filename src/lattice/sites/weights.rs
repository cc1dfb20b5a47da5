//! Couplings and fields as whole numbers.

use super::stencil::{Stencil, has};
use crate::error::require;
use crate::lattice::{Model, Values};
use crate::{Result, memory};
use rayon::prelude::*;
use std::ops::Range;

/// The greatest local field. A flip costs twice it, which still fits in 32 bits.
const MAX_FIELD: f64 = (1 << 28) as f64;
/// The part of a typical coupling that rounding may lose, unless that coupling is kept exactly.
const COARSEST: f64 = 1e-4;

pub(super) struct Weights {
    /// The energy that one unit stands for.
    pub quantum: f64,
    /// Those of a lattice with no disorder.
    pub coupling: i32,
    pub field: i32,
    /// Otherwise, for each sample from `first_sample` on: by word, the 32 sites' couplings for each way, and then their fields.
    pub samples: Vec<Vec<i32>>,
    pub first_sample: u32,
}

impl Weights {
    pub fn new(model: &Model, stencil: &Stencil, chains: &Range<u32>) -> Result<Self> {
        // Bounds, and not the values drawn, set the unit, so no chain depends on which others run.
        let greatest = |values: &Values| values.range().0.abs().max(values.range().1.abs());
        let (bonds, fields) = (
            model.disorder.bonds.as_ref(),
            model.disorder.fields.as_ref(),
        );
        let reach = stencil.ways as f64 * model.coupling.abs() * bonds.map_or(1.0, greatest)
            + model.field.abs()
            + model.disorder.field_scale.abs() * fields.map_or(0.0, greatest);
        let quantum = libm::ldexp(1.0, libm::frexp(reach / MAX_FIELD).1).max(f64::MIN_POSITIVE);
        let typical = model.coupling.abs() * bonds.map_or(1.0, Values::typical);
        require!(
            quantum <= COARSEST * typical || typical % quantum == 0.0,
            "the largest field or coupling is over 10,000 times the typical coupling, which would lose its digits; \
             to pin a spin, 100 times is plenty"
        );
        let whole = |weight: f64| libm::round(weight / quantum) as i32;
        let samples = if model.disorder.is_present() {
            model.disorder.samples_of(chains)
        } else {
            0..0
        };
        let length = 32 * (stencil.ways + 1) * stencil.words;
        memory::reserve(4 * length as u128 * samples.len() as u128, "the couplings")?;
        let sample = |sample: u32| {
            let (real, sites, mut own) = (
                model.weights(sample)?,
                model.size.spins() as usize,
                vec![0; length],
            );
            let at =
                |way: usize, site: usize| 32 * ((stencil.ways + 1) * (site / 32) + way) + site % 32;
            for link in &stencil.links {
                for site in (0..sites).filter(|&site| has(&link.mask, site)) {
                    let owner = if link.way % 2 == 0 {
                        site
                    } else {
                        site.wrapping_add_signed(link.offset)
                    };
                    own[at(link.way, site)] = whole(real[link.way / 2 * sites + owner]);
                }
            }
            (0..sites).for_each(|site| {
                own[at(stencil.ways, site)] = whole(real[stencil.ways / 2 * sites + site])
            });
            Ok(own)
        };
        let (first_sample, samples) = (
            samples.start,
            samples.into_par_iter().map(sample).collect::<Result<_>>()?,
        );
        Ok(Self {
            quantum,
            coupling: whole(model.coupling),
            field: whole(model.field),
            samples,
            first_sample,
        })
    }
}
