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

use crate::Rule;
use crate::lattice::model::{Boundary, Model};

/// The coin tosses that every spin makes.
pub(super) const TOSSES: usize = 8;
/// The binary digits of a probability: one for each toss, and a word of further ones.
const DIGITS: usize = TOSSES + 32;
/// A site's *class* is the sum of its neighbours plus the coordination number, from 0 to 12.
const CLASSES: usize = 13;

/// How the sites of each class decide. Mirrored by `thresholds` in sweep.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Thresholds {
    pub classes: [Class; CLASSES],
}

/// How the sites of one class decide. All words but the tail are masks, 0 or !0.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Class {
    /// The leading binary digits of the probability of an exception.
    digits: [u32; TOSSES],
    /// The next 32 digits of that probability.
    tail: u32,
    pub prefers_up: u32,
    /// Whether the class follows Gibbs's rule, under which a spin's own sign does not matter.
    pub heat_bath: u32,
    /// A shader reads the class as three vectors of four words.
    padding: u32,
}

/// Names one word of a [`Class`].
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Digit(usize),
    Tail,
    PrefersUp,
    HeatBath,
}

impl Thresholds {
    pub fn new(model: &Model, rule: Rule, temperature: f64) -> Self {
        let coordination = 2 * model.directions().len();
        // Only a site on an open face can have an odd number of neighbours.
        let step = match model.boundary {
            Boundary::Open => 1,
            Boundary::Periodic => 2,
        };
        let mut classes = [Class::default(); CLASSES];
        for class in (0..=2 * coordination).step_by(step) {
            let neighbour_sum = class as f64 - coordination as f64;
            let field = model.coupling * neighbour_sum + model.field;
            classes[class] = Class::in_field(model, rule, field, temperature);
        }
        Self { classes }
    }

    /// The thresholds under which every spin becomes up or down by a fair coin.
    pub fn coin() -> Self {
        let class = Class::new(0.5, 0.0, Rule::Gibbs);
        Self {
            classes: [class; CLASSES],
        }
    }
}

impl Class {
    /// The class of the sites whose local field is `field`.
    fn in_field(model: &Model, rule: Rule, field: f64, temperature: f64) -> Self {
        let odds = if field == 0.0 {
            1.0
        } else {
            libm::exp(-2.0 * field.abs() / temperature.abs())
        };
        // Metropolis would make a cheap flip all but certain, and stripes would flip for ever.
        let is_cheap = 2.0 * field.abs() <= model.coupling.abs();
        if rule == Rule::Gibbs || is_cheap {
            Self::new(odds / (1.0 + odds), field, Rule::Gibbs)
        } else {
            Self::new(odds, field, Rule::Metropolis)
        }
    }

    /// Rounds the probability of an exception to fixed point.
    fn new(probability: f64, field: f64, rule: Rule) -> Self {
        const ONE: u64 = 1 << DIGITS;
        let fixed = ((probability * ONE as f64 + 0.5) as u64).min(ONE - 1);
        Self {
            digits: std::array::from_fn(|digit| all_if((fixed >> (DIGITS - 1 - digit)) & 1 == 1)),
            tail: fixed as u32,
            prefers_up: all_if(field > 0.0),
            heat_bath: all_if(rule == Rule::Gibbs),
            padding: 0,
        }
    }

    #[inline(always)]
    pub fn get(&self, entry: Entry) -> u32 {
        match entry {
            Entry::Digit(digit) => self.digits[digit],
            Entry::Tail => self.tail,
            Entry::PrefersUp => self.prefers_up,
            Entry::HeatBath => self.heat_bath,
        }
    }
}

fn all_if(condition: bool) -> u32 {
    if condition { !0 } else { 0 }
}
