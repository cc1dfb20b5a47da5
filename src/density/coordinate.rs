//! What a chain holds for a variable, and the value that this stands for.

use super::model::Variable;
use crate::formula::Expr;
use crate::random::{HostRng, normal};
use rand::RngExt;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// The value, which only a conditional sets.
    Drawn,
    /// The value. A move beyond the bounds is refused.
    Plain,
    /// The logarithm of the distance from a bound, or the log odds of the place between two.
    Free,
}

/// An integer k that is not drawn is any number from k up to k + 1, so it moves as real variables do.
#[derive(Clone, Copy)]
pub(super) struct Coordinate {
    pub form: Form,
    low: f64,
    high: f64,
    is_integer: bool,
}

impl Coordinate {
    pub fn new(variable: &Variable, form: Form) -> Self {
        let ((low, high), is_integer) = (variable.bounds, variable.is_integer);
        let is_plain = form == Form::Free && (is_integer || !(low.is_finite() || high.is_finite()));
        let high = high + f64::from(is_integer && form != Form::Drawn);
        Self { form: if is_plain { Form::Plain } else { form }, low, high, is_integer }
    }

    pub fn value(self, held: Expr) -> Expr {
        match (self.form, self.low.is_finite(), self.high.is_finite()) {
            (Form::Free, true, true) => self.low + held.sigmoid() * (self.high - self.low),
            (Form::Free, true, false) => self.low + held.exp(),
            (Form::Free, ..) => self.high - held.exp(),
            (Form::Plain, ..) if self.is_integer => held.floor(),
            _ => held,
        }
    }

    /// What the change of variable and the bounds add to the energy.
    pub fn energy(self, held: Expr) -> Expr {
        let (zero, wall) = (held.graph.constant(0.0), f64::INFINITY);
        match (self.form, self.low.is_finite(), self.high.is_finite()) {
            (Form::Drawn, ..) => zero,
            (Form::Free, true, true) => held.softplus() * 2.0 - held,
            (Form::Free, ..) => -held,
            (Form::Plain, has_low, has_high) => {
                let beyond = if self.is_integer { 1.0 - held.less(self.high) } else { held.exceeds(self.high) };
                let above = if has_high { beyond.select(wall, zero) } else { zero };
                if has_low { held.less(self.low).select(wall, above) } else { above }
            }
        }
    }

    /// A start near the one that is given, or else anywhere within about `reach` of a bound or of 0.
    pub fn scatter(self, given: Option<f64>, reach: f64, rng: &mut HostRng) -> f64 {
        let (Self { low, high, .. }, noise) = (self, normal(rng));
        let value = match (given, low.is_finite(), high.is_finite()) {
            (Some(start), ..) if self.is_integer => start.floor() + rng.random::<f64>(),
            (Some(start), ..) => {
                let near = start + 1e-3 * noise * (if start == 0.0 { 1.0 } else { start.abs() }).min(high - low);
                if low < near && near < high { near } else { 2.0 * start - near }
            }
            (None, true, true) => low + rng.random::<f64>() * (high - low),
            (None, true, false) => low + reach * noise.abs(),
            (None, false, true) => high - reach * noise.abs(),
            (None, false, false) => reach * noise,
        };
        match self.form {
            Form::Free => [(value - low, 1.0), (high - value, -1.0)]
                .into_iter()
                .filter(|(distance, _)| distance.is_finite())
                .map(|(distance, sign)| sign * libm::log(distance.max(1e-30)))
                .sum(),
            Form::Drawn if self.is_integer => value.round().clamp(low, high),
            _ => value,
        }
    }

    /// The nearer bound of a real variable, if it has one.
    pub fn nearer_bound(self, held: f64) -> Option<f64> {
        Some(if held - self.low < self.high - held { self.low } else { self.high })
            .filter(|bound| bound.is_finite() && !self.is_integer)
    }
}
