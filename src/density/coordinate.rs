//! The change of variable between the number that a chain holds, its *position*, and a variable's value.
//!
//! A bounded real variable is sampled on a log or logit scale, so that no proposal falls outside its
//! bounds. An integer k is held as any number from k up to k + 1, so that it moves as real variables do.

use super::model::Variable;
use crate::formula::{Bounds, Expr};
use crate::random::{HostRng, normal};
use rand::RngExt;

/// A bound that lies this many times further from 0 than the nearest allowed value, and than 1, is not
/// measured from. A bound such as 1e20 stands for none: counted from there, ordinary numbers would have
/// no digits left.
const REMOTE_BOUND_RATIO: f64 = 1e6;
/// Chains scatter about a given start with this standard deviation, relative to the start's magnitude.
const START_JITTER: f64 = 1e-3;
/// A start on a bound is moved this far inside, so that its logarithm is finite.
const LEAST_START_DISTANCE: f64 = 1e-30;

/// What a chain's position stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// The position is the value, and only draws from the variable's conditional change it.
    Drawn,
    /// The position is the value, before an integer is rounded down. Moves beyond the bounds are refused.
    Plain,
    /// The position is the logarithm of the distance from one bound, or the log odds of the place
    /// between two.
    Unconstrained,
}

/// The side of a number on which a value lies.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Above,
    Below,
}

/// How chains hold one variable.
#[derive(Clone, Copy)]
pub(super) struct Coordinate {
    pub form: Form,
    /// The limits beyond which a move is refused.
    walls: Bounds,
    /// The limits that an unconstrained position is measured from, and that starts lie within. They are
    /// the walls, except that a remote one may count as infinite.
    anchors: Bounds,
    is_integer: bool,
}

impl Coordinate {
    /// Holds a variable in the wanted `form`. An integer, or a variable with no bound to measure from,
    /// cannot be unconstrained, and is plain instead.
    pub fn new(variable: &Variable, mut form: Form) -> Self {
        let is_integer = variable.is_integer;
        // An integer's greatest value k is held as any number below k + 1.
        let headroom = if is_integer && form != Form::Drawn {
            1.0
        } else {
            0.0
        };
        let walls = Bounds {
            low: variable.bounds.low,
            high: variable.bounds.high + headroom,
        };
        let anchors = match form {
            Form::Plain => walls,
            Form::Drawn | Form::Unconstrained => without_remote_ends(walls),
        };

        let has_anchor = anchors.low.is_finite() || anchors.high.is_finite();
        if form == Form::Unconstrained && (is_integer || !has_anchor) {
            form = Form::Plain;
        }
        Self {
            form,
            walls,
            anchors,
            is_integer,
        }
    }

    /// How far the value lies on one side of `bound`, if an unconstrained position is measured from
    /// that bound. The distance keeps its digits even where the value itself rounds to the bound.
    pub fn distance(self, position: Expr, bound: f64, side: Side) -> Option<Expr> {
        // These nodes are made even where they go unused. Their place in the graph can set the order in
        // which the energy's terms are added.
        let toward_bound = match side {
            Side::Above => -position,
            Side::Below => position,
        };
        let width = self.anchors.width();
        let log_distance = if width.is_finite() {
            libm::log(width) - toward_bound.softplus()
        } else {
            position
        };

        let anchor = match side {
            Side::Above => self.anchors.low,
            Side::Below => self.anchors.high,
        };
        if self.form == Form::Unconstrained && bound.is_finite() && bound == anchor {
            Some(log_distance.exp())
        } else {
            None
        }
    }

    /// The variable's value at a position.
    pub fn value(self, position: Expr) -> Expr {
        let Bounds { low, high } = self.anchors;
        let above_low = self.distance(position, low, Side::Above);
        let below_high = self.distance(position, high, Side::Below);
        if let Some(distance) = above_low {
            low + distance
        } else if let Some(distance) = below_high {
            high - distance
        } else if self.is_integer && self.form == Form::Plain {
            position.floor()
        } else {
            position
        }
    }

    /// What this coordinate adds to the energy: minus the log Jacobian of its change of variable, up to
    /// a constant, and infinity beyond a wall that the position can cross.
    pub fn energy(self, position: Expr) -> Expr {
        let zero = position.graph.constant(0.0);
        let is_unconstrained = self.form == Form::Unconstrained;
        let value = if is_unconstrained {
            self.value(position)
        } else {
            position
        };
        let mut energy = match self.form {
            Form::Drawn => return zero,
            Form::Plain => zero,
            Form::Unconstrained if self.anchors.width().is_finite() => {
                position.softplus() + (-position).softplus()
            }
            Form::Unconstrained => -position,
        };

        let can_cross =
            |wall: f64, anchor: f64| wall.is_finite() && !(is_unconstrained && wall == anchor);
        let Bounds { low, high } = self.walls;
        if can_cross(low, self.anchors.low) {
            energy = energy + value.less(low).select(f64::INFINITY, 0.0);
        }
        if can_cross(high, self.anchors.high) {
            // An integer's upper wall is the first number that rounds down to too much.
            let is_beyond = if self.is_integer {
                1.0 - value.less(high)
            } else {
                value.exceeds(high)
            };
            energy = energy + is_beyond.select(f64::INFINITY, 0.0);
        }
        energy
    }

    /// Draws a chain's first position: near the `given` value, or else anywhere between two bounds, or
    /// else within about `reach` of one bound or of 0.
    pub fn random_start(self, given: Option<f64>, reach: f64, rng: &mut HostRng) -> f64 {
        let Bounds { low, high } = self.anchors;
        let noise = normal(rng);
        let value = match given {
            Some(start) if self.is_integer => start.floor() + rng.random::<f64>(),
            Some(start) => self.jitter(start, noise),
            None if low.is_finite() && high.is_finite() => low + rng.random::<f64>() * (high - low),
            None if low.is_finite() => low + reach * noise.abs(),
            None if high.is_finite() => high - reach * noise.abs(),
            None => reach * noise,
        };
        match self.form {
            Form::Unconstrained => self.unconstrain(value),
            Form::Drawn if self.is_integer => value.round().clamp(low, high),
            Form::Drawn | Form::Plain => value,
        }
    }

    /// Moves a start a little, and the other way if that would take it out of bounds.
    fn jitter(self, start: f64, noise: f64) -> f64 {
        let magnitude = if start == 0.0 { 1.0 } else { start.abs() };
        let scale = magnitude.min(self.anchors.width());
        let moved = start + START_JITTER * noise * scale;
        if self.anchors.low < moved && moved < self.anchors.high {
            moved
        } else {
            2.0 * start - moved
        }
    }

    /// The unconstrained position of a value.
    fn unconstrain(self, value: f64) -> f64 {
        let Bounds { low, high } = self.anchors;
        let log = |distance: f64| libm::log(distance.max(LEAST_START_DISTANCE));
        if low.is_finite() && high.is_finite() {
            log(value - low) - log(high - value)
        } else if low.is_finite() {
            log(value - low)
        } else {
            -log(high - value)
        }
    }

    /// The bound that a plain position lies nearer to, if the variable is real and that bound is finite.
    pub fn nearer_bound(self, position: f64) -> Option<f64> {
        let Bounds { low, high } = self.anchors;
        let bound = if position - low < high - position {
            low
        } else {
            high
        };
        (bound.is_finite() && !self.is_integer).then_some(bound)
    }
}

/// Replaces each end that is too remote to measure from by infinity.
fn without_remote_ends(mut bounds: Bounds) -> Bounds {
    let nearest_to_zero = bounds.low.max(bounds.high.min(0.0));
    let remote = REMOTE_BOUND_RATIO * nearest_to_zero.abs().max(1.0);
    if -bounds.low > remote {
        bounds.low = f64::NEG_INFINITY;
    }
    if bounds.high > remote {
        bounds.high = f64::INFINITY;
    }
    bounds
}
