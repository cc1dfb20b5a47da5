//! The probabilities of one sweep, as the integers that the kernels decide with.
//!
//! A spin takes the sign that its local field prefers, unless an *exception* holds it back or turns
//! it away. Under Gibbs an exception has probability 1 / (1 + exp(2|f| / T)) and gives the other
//! sign. Under Metropolis it has probability exp(-2|f| / T) and turns only a spin that had the
//! preferred sign.
//!
//! To decide, a spin tosses fair coins until one shows 1, and if that is the k-th, takes the k-th
//! binary digit of the probability as its answer. One random word is a toss for 32 spins. The one
//! spin in 256 that is still open after eight tosses compares a whole word with the next 32 digits.

use crate::lattice::{Boundary, Model, Update};

pub(super) const TOSSES: usize = 8;
/// A class is the sum of a site's neighbours, plus the number of an inner site's neighbours.
const CLASSES: usize = 13;

/// The entries of a class, after its `TOSSES` leading digits. All but the tail are masks, 0 or !0.
pub(super) const TAIL: usize = TOSSES;
pub(super) const PREFERS_UP: usize = TOSSES + 1;
pub(super) const HEAT_BATH: usize = TOSSES + 2;

/// Mirrored by `thresholds` in sweep.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Thresholds(pub [[u32; 12]; CLASSES]);

impl Thresholds {
    pub fn new(model: &Model, temperature: f64) -> Self {
        let coordination = 2 * model.directions().len();
        let mut classes = [[0; 12]; CLASSES];
        let step = if model.boundary == Boundary::Open {
            1
        } else {
            2
        };
        for class in (0..=2 * coordination).step_by(step) {
            let field = model.coupling * (class as f64 - coordination as f64) + model.field;
            let heat_bath =
                model.rule == Update::Gibbs || 2.0 * field.abs() <= model.coupling.abs();
            let odds = if field == 0.0 {
                1.0
            } else {
                libm::exp(-2.0 * field.abs() / temperature.abs())
            };
            classes[class] = entries(
                if heat_bath { odds / (1.0 + odds) } else { odds },
                field > 0.0,
                heat_bath,
            );
        }
        Self(classes)
    }

    /// Every spin becomes up or down by a fair coin.
    pub fn coin() -> Self {
        Self([entries(0.5, false, true); CLASSES])
    }
}

fn entries(exception: f64, prefers_up: bool, heat_bath: bool) -> [u32; 12] {
    const DIGITS: usize = TOSSES + 32;
    let digits = ((exception * (1u64 << DIGITS) as f64 + 0.5) as u64).min((1 << DIGITS) - 1);
    let mask = |set: bool| u32::from(set).wrapping_neg();
    std::array::from_fn(|entry| match entry {
        0..TOSSES => mask((digits >> (DIGITS - 1 - entry)) & 1 == 1),
        TAIL => digits as u32,
        PREFERS_UP => mask(prefers_up),
        HEAT_BATH => mask(heat_bath),
        _ => 0,
    })
}
