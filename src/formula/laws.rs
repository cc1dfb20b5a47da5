//! Distributions: their log densities, and tries at drawing from them.

use super::graph::Expr;
use std::f64::consts::{LN_2, PI, TAU};

const NEVER: f64 = f64::NEG_INFINITY;
/// Standard deviations that stand for an absent bound.
const FAR: f64 = 40.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Law {
    Normal,
    LogNormal,
    Exponential,
    Gamma,
    InverseGamma,
    Beta,
    Uniform,
    Cauchy,
    StudentT,
    Laplace,
    Bernoulli,
    BernoulliLogit,
    Binomial,
    Poisson,
    /// Its parameters are the weights of 0, 1, 2 and so on.
    Categorical,
}

/// Each with its parameters.
pub(super) const LAWS: &[(&str, &[&str], Law)] = &[
    ("normal", &["mean", "sd"], Law::Normal),
    ("lognormal", &["mean_of_log", "sd_of_log"], Law::LogNormal),
    ("exponential", &["rate"], Law::Exponential),
    ("gamma", &["shape", "rate"], Law::Gamma),
    ("inverse_gamma", &["shape", "scale"], Law::InverseGamma),
    ("beta", &["a", "b"], Law::Beta),
    ("uniform", &["low", "high"], Law::Uniform),
    ("cauchy", &["location", "scale"], Law::Cauchy),
    (
        "student_t",
        &["degrees", "location", "scale"],
        Law::StudentT,
    ),
    ("laplace", &["location", "scale"], Law::Laplace),
    ("bernoulli", &["p"], Law::Bernoulli),
    ("bernoulli_logit", &["log_odds"], Law::BernoulliLogit),
    ("binomial", &["n", "p"], Law::Binomial),
    ("poisson", &["mean"], Law::Poisson),
    ("categorical", &[], Law::Categorical),
];

impl Law {
    pub fn is_discrete(self) -> bool {
        matches!(
            self,
            Self::Bernoulli
                | Self::BernoulliLogit
                | Self::Binomial
                | Self::Poisson
                | Self::Categorical
        )
    }

    /// Whether most tries pass, however far into a tail the bounds lie.
    pub fn reaches_tails(self) -> bool {
        matches!(
            self,
            Self::Normal | Self::LogNormal | Self::Exponential | Self::Uniform
        )
    }

    /// Where its draws can lie, whatever the parameters.
    pub fn support(self) -> (f64, f64) {
        match self {
            Self::Normal | Self::Uniform | Self::Cauchy | Self::StudentT | Self::Laplace => {
                (NEVER, f64::INFINITY)
            }
            Self::Beta | Self::Bernoulli | Self::BernoulliLogit => (0.0, 1.0),
            _ => (0.0, f64::INFINITY),
        }
    }

    /// Normalised, so that mixtures come out right.
    pub fn log_density<'g>(self, x: Expr<'g>, p: &[Expr<'g>]) -> Expr<'g> {
        let (graph, (low, high)) = (x.graph, self.support());
        let if_valid = |is_invalid: Expr<'g>| is_invalid.select(f64::NAN, 0.0);
        let not_positive = |value: Expr<'g>| 1.0 - value.exceeds(0.0);
        let chance = |p: Expr<'g>, yes: Expr<'g>, no: Expr<'g>| {
            p.ln_times(yes) + (1.0 - p).ln_times(no) + if_valid(p.less(0.0) + p.exceeds(1.0))
        };
        let inside = match self {
            Self::Normal => {
                (x - p[0]).squared() * (-0.5 / p[1].squared()) - (p[1].ln() + 0.5 * libm::log(TAU))
            }
            Self::LogNormal => Self::Normal.log_density(x.ln(), p) - x.ln(),
            Self::Exponential => p[0].ln() - p[0] * x,
            Self::Gamma => x.ln_times(p[0] - 1.0) - p[1] * x + (p[0] * p[1].ln() - p[0].ln_gamma()),
            Self::InverseGamma => {
                (p[0] * p[1].ln() - p[0].ln_gamma()) - (p[0] + 1.0) * x.ln() - p[1] * (1.0 / x)
            }
            Self::Beta => {
                chance(x, p[0] - 1.0, p[1] - 1.0)
                    + ((p[0] + p[1]).ln_gamma() - p[0].ln_gamma() - p[1].ln_gamma())
            }
            Self::Uniform => (x.less(p[0]) + x.exceeds(p[1])).select(NEVER, -(p[1] - p[0]).ln()),
            Self::Cauchy => Self::StudentT.log_density(x, &[graph.constant(1.0), p[0], p[1]]),
            Self::StudentT => {
                let power = (p[0] + 1.0) * 0.5;
                let constant =
                    power.ln_gamma() - (p[0] * 0.5).ln_gamma() - (p[0] * PI).ln() * 0.5 - p[2].ln();
                constant
                    - power * ((x - p[1]).squared() * (1.0 / (p[0] * p[2].squared())) + 1.0).ln()
            }
            Self::Laplace => (x - p[0]).abs() * (-1.0 / p[1]) - (p[1].ln() + LN_2),
            Self::Bernoulli => {
                x.select(p[0], 1.0 - p[0]).ln() + if_valid(p[0].less(0.0) + p[0].exceeds(1.0))
            }
            Self::BernoulliLogit => -((1.0 - x * 2.0) * p[0]).softplus(),
            Self::Binomial => {
                let ways =
                    (p[0] + 1.0).ln_gamma() - (x + 1.0).ln_gamma() - (p[0] - x + 1.0).ln_gamma();
                x.exceeds(p[0])
                    .select(NEVER, chance(p[1], x, p[0] - x) + ways)
            }
            Self::Poisson => {
                p[0].ln_times(x) - p[0] - (x + 1.0).ln_gamma() + if_valid(p[0].less(0.0))
            }
            Self::Categorical => {
                let total = graph.sum(p.iter().copied());
                x.less(p.len() as f64).select(
                    (x.pick(p) / total).ln() + if_valid(not_positive(total)),
                    NEVER,
                )
            }
        };
        let inside = if high.is_finite() {
            x.exceeds(high).select(NEVER, inside)
        } else {
            inside
        };
        if low.is_finite() {
            x.less(low).select(NEVER, inside)
        } else {
            inside
        }
    }

    /// A candidate, and whether it passes. Those that pass and lie within the bounds follow the truncated law.
    pub fn try_draw<'g>(self, p: &[Expr<'g>], (low, high): (f64, f64)) -> (Expr<'g>, Expr<'g>) {
        let graph = p[0].graph;
        let (u, certain) = (graph.uniform(), graph.constant(1.0));
        match self {
            Self::Normal => truncated_normal(p[0], p[1], (low, high)),
            Self::LogNormal => {
                let (log, passes) =
                    truncated_normal(p[0], p[1], (libm::log(low.max(0.0)), libm::log(high)));
                (log.exp(), passes)
            }
            Self::Exponential if high.is_finite() => (
                decaying(p[0], graph.constant(high - low.max(0.0))) + low.max(0.0),
                certain,
            ),
            Self::Exponential => (low.max(0.0) - u.ln() / p[0], p[0].exceeds(0.0)),
            Self::Gamma | Self::InverseGamma => {
                let (log, passes) = log_gamma_variate(p[0]);
                let draw = if self == Self::Gamma {
                    log.exp() / p[1]
                } else {
                    (-log).exp() * p[1]
                };
                // Tiny shapes have most of their draws below the least number.
                (draw.max(1e-300), passes * p[1].exceeds(0.0))
            }
            Self::Beta => {
                let ((a, a_passes), (b, b_passes)) =
                    (log_gamma_variate(p[0]), log_gamma_variate(p[1]));
                ((a - b).sigmoid(), a_passes * b_passes)
            }
            Self::Uniform => {
                let (from, to) = (p[0].max(low), p[1].min(high));
                (from + (to - from) * u, from.less(to))
            }
            Self::Cauchy => Self::StudentT.try_draw(&[certain, p[0], p[1]], (low, high)),
            Self::StudentT => {
                let (log, passes) = log_gamma_variate(p[0] * 0.5);
                (
                    p[1] + p[2] * graph.normals(1)[0] * (p[0] * 0.5).sqrt() * (log * -0.5).exp(),
                    passes,
                )
            }
            Self::Laplace => (p[0] + p[1] * (u.ln() - graph.uniform().ln()), certain),
            Self::Bernoulli => (u.less(p[0]), 1.0 - p[0].less(0.0) - p[0].exceeds(1.0)),
            Self::BernoulliLogit => (u.less(p[0].sigmoid()), certain),
            Self::Binomial => {
                let (mean, mode) = (p[0] * p[1], ((p[0] + 1.0) * p[1]).floor().min(p[0]));
                self.ratio_of_uniforms(p, mean, mean * (1.0 - p[1]), mode)
            }
            Self::Poisson => self.ratio_of_uniforms(p, p[0], p[0], p[0].floor()),
            Self::Categorical => {
                let (total, mut below) = (graph.sum(p.iter().copied()), graph.constant(0.0));
                let passed = p[..p.len() - 1].iter().map(|&weight| {
                    below = below + weight;
                    below.less(u * total)
                });
                (graph.sum(passed), total.exceeds(0.0))
            }
        }
    }

    /// Stadlober's (1990) hat for the binomial and Poisson laws.
    fn ratio_of_uniforms<'g>(
        self,
        p: &[Expr<'g>],
        mean: Expr<'g>,
        variance: Expr<'g>,
        mode: Expr<'g>,
    ) -> (Expr<'g>, Expr<'g>) {
        let (u, v, e) = (
            mean.graph.uniform(),
            mean.graph.uniform(),
            std::f64::consts::E,
        );
        let width = (variance + 0.5).sqrt() * (8.0 / e).sqrt() + (3.0 - (12.0 / e).sqrt());
        let count = (mean + 0.5 + width * (v - 0.5) / u).floor();
        (
            count,
            (u.ln() * 2.0).less(self.log_density(count, p) - self.log_density(mode, p)),
        )
    }
}

/// From the density exp(-rate x) between 0 and `width`. The rate may have either sign.
fn decaying<'g>(rate: Expr<'g>, width: Expr<'g>) -> Expr<'g> {
    let u = rate.graph.uniform();
    let from_peak = -(u * (-rate.abs() * width).exp_m1()).ln_1p() / rate.abs();
    (rate.abs() * width).less(1e-20).select(
        u * width,
        rate.less(0.0).select(width - from_peak, from_peak),
    )
}

/// A tail or a narrow interval takes its candidates from an exponential law (Robert, 1995).
fn truncated_normal<'g>(
    mean: Expr<'g>,
    sd: Expr<'g>,
    (low, high): (f64, f64),
) -> (Expr<'g>, Expr<'g>) {
    let (graph, plain, is_valid) = (
        mean.graph,
        mean + sd * mean.graph.normals(1)[0],
        1.0 - sd.less(0.0),
    );
    // Distances count from a bound that there is, inward.
    let (bound, inward) = match (low.is_finite(), high.is_finite()) {
        (false, false) => return (plain, is_valid),
        (true, _) => (low, sd),
        (false, true) => (high, -sd),
    };
    let near = (bound - mean) / inward;
    let width = if (high - low).is_finite() {
        (high - low) / sd
    } else {
        near.abs() + FAR
    };
    let peak = near.max((near + width).min(0.0));
    let rate = peak + (peak.exceeds(0.0) - peak.less(0.0)) * 0.6;
    let distance = decaying(rate, width);
    let passes = (graph.uniform().ln() * -2.0).exceeds((near + distance - rate).squared());
    let is_central = peak.equals(0.0) * width.exceeds(2.0);
    (
        is_central.select(plain, bound + inward * distance),
        is_central.select(1.0, passes) * is_valid,
    )
}

/// Marsaglia and Tsang's (2000) method. The logarithm keeps the tiny draws of small shapes.
fn log_gamma_variate(shape: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let (graph, is_small, z) = (shape.graph, shape.less(1.0), shape.graph.normals(1)[0]);
    let d = shape + is_small - 1.0 / 3.0;
    let step = z * (1.0 / (d * 9.0).sqrt());
    let log_cube = step.ln_1p() * 3.0;
    let passes = graph
        .uniform()
        .ln()
        .less(z.squared() * 0.5 + d * (log_cube - log_cube.exp_m1()));
    (
        d.ln() + log_cube + is_small.select(graph.uniform().ln() / shape, 0.0),
        passes * shape.exceeds(0.0),
    )
}
