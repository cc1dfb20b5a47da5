//! What a chain holds for a variable, and the value that this stands for.

use super::model::Variable;
use crate::formula::Expr;
use crate::random::{HostRng, normal};
use rand::RngExt;

const FAR: f64 = 1e6;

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
    /// Those that the form counts from, or that starts lie within. `walls` refuse a move.
    low: f64,
    high: f64,
    walls: (f64, f64),
    is_integer: bool,
}

impl Coordinate {
    pub fn new(variable: &Variable, form: Form) -> Self {
        let ((low, high), is_integer) = (variable.bounds, variable.is_integer);
        let walls = (low, high + f64::from(is_integer && form != Form::Drawn));
        let (mut low, mut high) = walls;
        // A bound such as 1e20 stands for none. Counted from there, ordinary numbers would have no digits left.
        let nearest = low.max(high.min(0.0)).abs();
        if form != Form::Plain {
            low = if -low > FAR * nearest.max(1.0) {
                f64::NEG_INFINITY
            } else {
                low
            };
            high = if high > FAR * nearest.max(1.0) {
                f64::INFINITY
            } else {
                high
            };
        }
        let is_plain = form == Form::Free && (is_integer || !(low.is_finite() || high.is_finite()));
        Self {
            form: if is_plain { Form::Plain } else { form },
            low,
            high,
            walls,
            is_integer,
        }
    }

    /// How far a free value lies above or below this number, if that is its bound. The value itself may round to the bound.
    pub fn distance(self, held: Expr, from: f64, is_above: bool) -> Option<Expr> {
        let (width, inward) = (self.high - self.low, if is_above { -held } else { held });
        let log = if width.is_finite() {
            libm::log(width) - inward.softplus()
        } else {
            held
        };
        (self.form == Form::Free
            && from.is_finite()
            && from == if is_above { self.low } else { self.high })
        .then(|| log.exp())
    }

    pub fn value(self, held: Expr) -> Expr {
        match (
            self.distance(held, self.low, true),
            self.distance(held, self.high, false),
        ) {
            (Some(above), _) => self.low + above,
            (_, Some(below)) => self.high - below,
            _ if self.is_integer && self.form == Form::Plain => held.floor(),
            _ => held,
        }
    }

    /// What the change of variable and the bounds add to the energy.
    pub fn energy(self, held: Expr) -> Expr {
        let (zero, (low, high), is_free) = (
            held.graph.constant(0.0),
            self.walls,
            self.form == Form::Free,
        );
        let value = if is_free { self.value(held) } else { held };
        let mut energy = match self.form {
            Form::Drawn => return zero,
            Form::Free if (self.high - self.low).is_finite() => {
                held.softplus() + (-held).softplus()
            }
            Form::Free => -held,
            Form::Plain => zero,
        };
        if low.is_finite() && !(is_free && low == self.low) {
            energy = energy + value.less(low).select(f64::INFINITY, 0.0);
        }
        if high.is_finite() && !(is_free && high == self.high) {
            let is_beyond = if self.is_integer {
                1.0 - value.less(high)
            } else {
                value.exceeds(high)
            };
            energy = energy + is_beyond.select(f64::INFINITY, 0.0);
        }
        energy
    }

    /// A start near the one that is given, or else anywhere within about `reach` of a bound or of 0.
    pub fn scatter(self, given: Option<f64>, reach: f64, rng: &mut HostRng) -> f64 {
        let (Self { low, high, .. }, noise) = (self, normal(rng));
        let value = match (given, low.is_finite(), high.is_finite()) {
            (Some(start), ..) if self.is_integer => start.floor() + rng.random::<f64>(),
            (Some(start), ..) => {
                let near = start
                    + 1e-3 * noise * (if start == 0.0 { 1.0 } else { start.abs() }).min(high - low);
                if low < near && near < high {
                    near
                } else {
                    2.0 * start - near
                }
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
        Some(if held - self.low < self.high - held {
            self.low
        } else {
            self.high
        })
        .filter(|bound| bound.is_finite() && !self.is_integer)
    }
}
