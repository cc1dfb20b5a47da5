//! Random variates of each law, by rejection sampling.
//!
//! An expression has no loops, so it describes a single try. The move that holds it is repeated
//! until a try passes.

use super::law::Law;
use crate::formula::bounds::Bounds;
use crate::formula::expr::{Expr, Graph};
use std::f64::consts::{E, PI, TAU};

/// A normal law with one bound is cut off at least this many standard deviations from its mean.
const OPEN_END: f64 = 40.0;

/// An interval that holds the mean, and is wider than this many standard deviations, is hit often
/// enough by untruncated normal variates.
const CENTRAL_WIDTH: f64 = 2.0;

/// The rate of a truncated normal's exponential envelope exceeds the distance from the mean to the
/// interval by this much, in standard deviations.
const ENVELOPE_RATE_MARGIN: f64 = 0.6;

/// An exponential density whose logarithm changes by less than this over an interval counts
/// as flat.
const FLAT_DECAY: f64 = 1e-20;

/// Gamma variates are raised to this, since most of those of a tiny shape would underflow to 0.
const MIN_GAMMA_VARIATE: f64 = 1e-300;

/// One try at a draw.
pub(crate) struct Candidate<'g> {
    pub value: Expr<'g>,
    /// This is 1 if the value is accepted.
    pub passes: Expr<'g>,
}

impl Graph {
    /// Independent standard normal variates, by the Box-Muller transform.
    pub fn normals(&self, count: usize) -> Vec<Expr<'_>> {
        let mut normals = Vec::new();
        while normals.len() < count {
            let radius = (self.uniform().ln() * -2.0).sqrt();
            let angle = self.uniform() * TAU - PI;
            normals.push(radius * angle.cos());
            normals.push(radius * angle.sin());
        }
        normals.truncate(count);
        normals
    }
}

impl Law {
    /// Makes one try at a draw.
    ///
    /// Candidates that pass and lie within the bounds follow the law truncated to those bounds.
    pub fn candidate<'g>(self, parameters: &[Expr<'g>], bounds: Bounds) -> Candidate<'g> {
        let graph = parameters[0].graph;
        let uniform = graph.uniform();
        let one = graph.constant(1.0);
        match (self, parameters) {
            (Self::Normal, &[mean, sd]) => truncated_normal(mean, sd, bounds),
            (Self::LogNormal, &[mean, sd]) => truncated_log_normal(mean, sd, bounds),
            (Self::Exponential, &[rate]) if bounds.high.is_finite() => {
                let low = bounds.low.max(0.0);
                let width = graph.constant(bounds.high - low);
                Candidate {
                    value: truncated_exponential(rate, width) + low,
                    passes: one,
                }
            }
            (Self::Exponential, &[rate]) => Candidate {
                value: bounds.low.max(0.0) - uniform.ln() / rate,
                passes: rate.exceeds(0.0),
            },
            (Self::Gamma, &[shape, rate]) => {
                let log = log_of_gamma(shape);
                let value = log.value.exp() / rate;
                Candidate {
                    value: value.max(MIN_GAMMA_VARIATE),
                    passes: log.passes * rate.exceeds(0.0),
                }
            }
            (Self::InverseGamma, &[shape, scale]) => {
                let log = log_of_gamma(shape);
                let value = (-log.value).exp() * scale;
                Candidate {
                    value: value.max(MIN_GAMMA_VARIATE),
                    passes: log.passes * scale.exceeds(0.0),
                }
            }
            (Self::Beta, &[a, b]) => beta(a, b),
            (Self::Uniform, &[low, high]) => {
                let low = low.max(bounds.low);
                let high = high.min(bounds.high);
                Candidate {
                    value: low + (high - low) * uniform,
                    passes: low.less(high),
                }
            }
            (Self::Cauchy, &[location, scale]) => {
                Self::StudentT.candidate(&[one, location, scale], bounds)
            }
            (Self::StudentT, &[degrees, location, scale]) => student_t(degrees, location, scale),
            (Self::Laplace, &[location, scale]) => Candidate {
                // The difference of two exponential variates follows Laplace's law.
                value: location + scale * (uniform.ln() - graph.uniform().ln()),
                passes: one,
            },
            (Self::Bernoulli, &[p]) => Candidate {
                value: uniform.less(p),
                passes: 1.0 - p.less(0.0) - p.exceeds(1.0),
            },
            (Self::BernoulliLogit, &[log_odds]) => Candidate {
                value: uniform.less(log_odds.sigmoid()),
                passes: one,
            },
            (Self::Binomial, &[n, p]) => {
                let mean = n * p;
                let mode = ((n + 1.0) * p).floor().min(n);
                let variance = mean * (1.0 - p);
                self.ratio_of_uniforms(parameters, mean, variance, mode)
            }
            (Self::Poisson, &[mean]) => {
                self.ratio_of_uniforms(parameters, mean, mean, mean.floor())
            }
            (Self::Categorical, weights) => categorical(weights, uniform),
            _ => unreachable!("a law's parameters are counted when its formula is read"),
        }
    }

    /// The ratio-of-uniforms method with Stadlober's (1990) hat, for the binomial and Poisson laws.
    fn ratio_of_uniforms<'g>(
        self,
        parameters: &[Expr<'g>],
        mean: Expr<'g>,
        variance: Expr<'g>,
        mode: Expr<'g>,
    ) -> Candidate<'g> {
        let u = mean.graph.uniform();
        let v = mean.graph.uniform();
        let hat_width = (variance + 0.5).sqrt() * (8.0 / E).sqrt() + (3.0 - (12.0 / E).sqrt());
        let count = (mean + 0.5 + hat_width * (v - 0.5) / u).floor();
        let threshold = u.ln() * 2.0;
        let log_ratio = self.log_density(count, parameters) - self.log_density(mode, parameters);
        Candidate {
            value: count,
            passes: threshold.less(log_ratio),
        }
    }
}

fn standard_normal(graph: &Graph) -> Expr<'_> {
    graph.normals(1)[0]
}

/// Draws from the density exp(-rate x) between 0 and `width`, by inversion.
/// The rate may have either sign.
fn truncated_exponential<'g>(rate: Expr<'g>, width: Expr<'g>) -> Expr<'g> {
    let uniform = rate.graph.uniform();
    let steepness = rate.abs();
    let from_peak = -(uniform * (-steepness * width).exp_m1()).ln_1p() / steepness;
    let is_flat = (steepness * width).less(FLAT_DECAY);
    let if_flat = uniform * width;
    let if_sloped = rate.less(0.0).select(width - from_peak, from_peak);
    is_flat.select(if_flat, if_sloped)
}

/// A tail or a narrow interval takes its candidates from an exponential envelope (Robert, 1995).
fn truncated_normal<'g>(mean: Expr<'g>, sd: Expr<'g>, bounds: Bounds) -> Candidate<'g> {
    let graph = mean.graph;
    let Bounds { low, high } = bounds;
    let untruncated = mean + sd * standard_normal(graph);
    let is_valid = 1.0 - sd.less(0.0);
    if !low.is_finite() && !high.is_finite() {
        return Candidate {
            value: untruncated,
            passes: is_valid,
        };
    }

    // In standard units, the interval runs from `start` to `start + width`. The axis points inward
    // from a finite bound.
    let bound = if low.is_finite() { low } else { high };
    let unit = if low.is_finite() { sd } else { -sd };
    let start = (bound - mean) / unit;
    let width = if (high - low).is_finite() {
        (high - low) / sd
    } else {
        start.abs() + OPEN_END
    };

    // The density peaks at the point of the interval that is nearest to 0.
    let peak = start.max((start + width).min(0.0));
    let rate = peak + peak.sign() * ENVELOPE_RATE_MARGIN;
    let distance = truncated_exponential(rate, width);
    let threshold = graph.uniform().ln() * -2.0;
    let passes = threshold.exceeds((start + distance - rate).squared());

    let is_central = peak.equals(0.0) * width.exceeds(CENTRAL_WIDTH);
    Candidate {
        value: is_central.select(untruncated, bound + unit * distance),
        passes: is_central.select(1.0, passes) * is_valid,
    }
}

fn truncated_log_normal<'g>(mean: Expr<'g>, sd: Expr<'g>, bounds: Bounds) -> Candidate<'g> {
    let log_bounds = Bounds {
        low: libm::log(bounds.low.max(0.0)),
        high: libm::log(bounds.high),
    };
    let log = truncated_normal(mean, sd, log_bounds);
    Candidate {
        value: log.value.exp(),
        passes: log.passes,
    }
}

/// The logarithm of a gamma variate of rate 1, by Marsaglia and Tsang's (2000) method.
///
/// The logarithm keeps the tiny variates of small shapes from underflowing.
fn log_of_gamma(shape: Expr<'_>) -> Candidate<'_> {
    let graph = shape.graph;
    // The method needs a shape of at least 1. A smaller one is raised by 1, and its variate is
    // then multiplied by u^(1 / shape).
    let is_small = shape.less(1.0);
    let z = standard_normal(graph);
    let d = shape + is_small - 1.0 / 3.0;
    let c = 1.0 / (d * 9.0).sqrt();
    // The candidate is d v, where v = (1 + c z)³.
    let log_v = (z * c).ln_1p() * 3.0;
    let threshold = graph.uniform().ln();
    let passes = threshold.less(z.squared() * 0.5 + d * (log_v - log_v.exp_m1()));

    let log_variate = d.ln() + log_v;
    let correction = is_small.select(graph.uniform().ln() / shape, 0.0);
    Candidate {
        value: log_variate + correction,
        passes: passes * shape.exceeds(0.0),
    }
}

/// The share x / (x + y) of two gamma variates.
fn beta<'g>(a: Expr<'g>, b: Expr<'g>) -> Candidate<'g> {
    let log_x = log_of_gamma(a);
    let log_y = log_of_gamma(b);
    Candidate {
        value: (log_x.value - log_y.value).sigmoid(),
        passes: log_x.passes * log_y.passes,
    }
}

/// A normal variate over the root of a gamma variate of mean 1.
fn student_t<'g>(degrees: Expr<'g>, location: Expr<'g>, scale: Expr<'g>) -> Candidate<'g> {
    let shape = degrees * 0.5;
    let log = log_of_gamma(shape);
    let normal = standard_normal(degrees.graph);
    Candidate {
        value: location + scale * normal * shape.sqrt() * (log.value * -0.5).exp(),
        passes: log.passes,
    }
}

/// Draws by inversion: counts the cumulative weights that lie below a uniform share of the total.
fn categorical<'g>(weights: &[Expr<'g>], uniform: Expr<'g>) -> Candidate<'g> {
    let graph = uniform.graph;
    let total = graph.sum(weights.iter().copied());
    let mut cumulative = graph.constant(0.0);
    let mut category = graph.constant(0.0);
    for &weight in &weights[..weights.len() - 1] {
        cumulative = cumulative + weight;
        category = category + cumulative.less(uniform * total);
    }
    Candidate {
        value: category,
        passes: total.exceeds(0.0),
    }
}
