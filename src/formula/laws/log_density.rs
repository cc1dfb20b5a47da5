//! The log density of each law, or its log probability if it is discrete.
//!
//! Terms that depend on the parameters alone are kept together, so that a sum over rows of data
//! can move them out of its loop.

use super::law::Law;
use crate::formula::bounds::Bounds;
use crate::formula::expr::Expr;
use std::f64::consts::{LN_2, PI, TAU};

/// The log density of a value that a law cannot give.
const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

impl Law {
    /// The log density at `x`. It is normalised, so that mixtures come out right.
    pub fn log_density<'g>(self, x: Expr<'g>, parameters: &[Expr<'g>]) -> Expr<'g> {
        let mut log_density = self.log_density_within_support(x, parameters);
        let Bounds { low, high } = self.support();
        if high.is_finite() {
            log_density = x.exceeds(high).select(IMPOSSIBLE, log_density);
        }
        if low.is_finite() {
            log_density = x.less(low).select(IMPOSSIBLE, log_density);
        }
        log_density
    }

    fn log_density_within_support<'g>(self, x: Expr<'g>, parameters: &[Expr<'g>]) -> Expr<'g> {
        match (self, parameters) {
            (Self::Normal, &[mean, sd]) => normal(x, mean, sd),
            (Self::LogNormal, &[mean, sd]) => normal(x.ln(), mean, sd) - x.ln(),
            (Self::Exponential, &[rate]) => rate.ln() - rate * x,
            (Self::Gamma, &[shape, rate]) => gamma(x, shape, rate),
            (Self::InverseGamma, &[shape, scale]) => inverse_gamma(x, shape, scale),
            (Self::Beta, &[a, b]) => beta(x, a, b),
            (Self::Uniform, &[low, high]) => uniform(x, low, high),
            (Self::Cauchy, &[location, scale]) => {
                let degrees = x.graph.constant(1.0);
                student_t(x, degrees, location, scale)
            }
            (Self::StudentT, &[degrees, location, scale]) => student_t(x, degrees, location, scale),
            (Self::Laplace, &[location, scale]) => laplace(x, location, scale),
            (Self::Bernoulli, &[p]) => x.select(p, 1.0 - p).ln() + nan_unless_probability(p),
            (Self::BernoulliLogit, &[log_odds]) => -((1.0 - x * 2.0) * log_odds).softplus(),
            (Self::Binomial, &[n, p]) => binomial(x, n, p),
            (Self::Poisson, &[mean]) => poisson(x, mean),
            (Self::Categorical, weights) => categorical(x, weights),
            _ => unreachable!("a law's parameters are counted when its formula is read"),
        }
    }
}

fn normal<'g>(x: Expr<'g>, mean: Expr<'g>, sd: Expr<'g>) -> Expr<'g> {
    let exponent = (x - mean).squared() * (-0.5 / sd.squared());
    let log_normaliser = sd.ln() + 0.5 * libm::log(TAU);
    exponent - log_normaliser
}

fn gamma<'g>(x: Expr<'g>, shape: Expr<'g>, rate: Expr<'g>) -> Expr<'g> {
    let unnormalised = x.ln_times(shape - 1.0) - rate * x;
    let constant = shape * rate.ln() - shape.ln_gamma();
    unnormalised + constant
}

fn inverse_gamma<'g>(x: Expr<'g>, shape: Expr<'g>, scale: Expr<'g>) -> Expr<'g> {
    let constant = shape * scale.ln() - shape.ln_gamma();
    constant - (shape + 1.0) * x.ln() - scale * (1.0 / x)
}

fn beta<'g>(x: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let unnormalised = bernoulli_trials(x, a - 1.0, b - 1.0);
    let constant = (a + b).ln_gamma() - a.ln_gamma() - b.ln_gamma();
    unnormalised + constant
}

fn uniform<'g>(x: Expr<'g>, low: Expr<'g>, high: Expr<'g>) -> Expr<'g> {
    let is_outside = x.less(low) + x.exceeds(high);
    is_outside.select(IMPOSSIBLE, -(high - low).ln())
}

fn student_t<'g>(x: Expr<'g>, degrees: Expr<'g>, location: Expr<'g>, scale: Expr<'g>) -> Expr<'g> {
    let power = (degrees + 1.0) * 0.5;
    let log_gamma_ratio = power.ln_gamma() - (degrees * 0.5).ln_gamma();
    let constant = log_gamma_ratio - (degrees * PI).ln() * 0.5 - scale.ln();
    let scaled_square = (x - location).squared() * (1.0 / (degrees * scale.squared()));
    constant - power * (scaled_square + 1.0).ln()
}

fn laplace<'g>(x: Expr<'g>, location: Expr<'g>, scale: Expr<'g>) -> Expr<'g> {
    let exponent = (x - location).abs() * (-1.0 / scale);
    let log_normaliser = scale.ln() + LN_2;
    exponent - log_normaliser
}

fn binomial<'g>(x: Expr<'g>, n: Expr<'g>, p: Expr<'g>) -> Expr<'g> {
    let log_ways = ln_factorial(n) - ln_factorial(x) - ln_factorial(n - x);
    let is_too_many = x.exceeds(n);
    is_too_many.select(IMPOSSIBLE, bernoulli_trials(p, x, n - x) + log_ways)
}

fn poisson<'g>(x: Expr<'g>, mean: Expr<'g>) -> Expr<'g> {
    mean.ln_times(x) - mean - ln_factorial(x) + nan_if(mean.less(0.0))
}

fn categorical<'g>(x: Expr<'g>, weights: &[Expr<'g>]) -> Expr<'g> {
    let total = x.graph.sum(weights.iter().copied());
    let is_category = x.less(weights.len() as f64);
    let log_share = (x.pick(weights) / total).ln();
    let has_no_weight = 1.0 - total.exceeds(0.0);
    is_category.select(log_share + nan_if(has_no_weight), IMPOSSIBLE)
}

/// The log probability of one sequence of trials, each of which succeeds with probability `p`.
fn bernoulli_trials<'g>(p: Expr<'g>, successes: Expr<'g>, failures: Expr<'g>) -> Expr<'g> {
    p.ln_times(successes) + (1.0 - p).ln_times(failures) + nan_unless_probability(p)
}

fn ln_factorial(n: Expr<'_>) -> Expr<'_> {
    (n + 1.0).ln_gamma()
}

/// A term that makes a sum NaN if the condition holds, and is otherwise 0.
fn nan_if(condition: Expr<'_>) -> Expr<'_> {
    condition.select(f64::NAN, 0.0)
}

fn nan_unless_probability(p: Expr<'_>) -> Expr<'_> {
    nan_if(p.less(0.0) + p.exceeds(1.0))
}
