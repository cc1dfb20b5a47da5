//! The distributions that formulas know: their names, parameters and supports.

use crate::formula::bounds::Bounds;

/// A family of probability distributions.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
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

impl Law {
    pub(in crate::formula) const ALL: [Self; 15] = [
        Self::Normal,
        Self::LogNormal,
        Self::Exponential,
        Self::Gamma,
        Self::InverseGamma,
        Self::Beta,
        Self::Uniform,
        Self::Cauchy,
        Self::StudentT,
        Self::Laplace,
        Self::Bernoulli,
        Self::BernoulliLogit,
        Self::Binomial,
        Self::Poisson,
        Self::Categorical,
    ];

    pub(in crate::formula) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|law| law.name() == name)
    }

    /// The name that a formula calls the law by.
    pub(in crate::formula) fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::LogNormal => "lognormal",
            Self::Exponential => "exponential",
            Self::Gamma => "gamma",
            Self::InverseGamma => "inverse_gamma",
            Self::Beta => "beta",
            Self::Uniform => "uniform",
            Self::Cauchy => "cauchy",
            Self::StudentT => "student_t",
            Self::Laplace => "laplace",
            Self::Bernoulli => "bernoulli",
            Self::BernoulliLogit => "bernoulli_logit",
            Self::Binomial => "binomial",
            Self::Poisson => "poisson",
            Self::Categorical => "categorical",
        }
    }

    /// The parameters in their order. The categorical law's `weights` stand for one or more.
    pub(in crate::formula) fn parameter_names(self) -> &'static [&'static str] {
        match self {
            Self::Normal => &["mean", "sd"],
            Self::LogNormal => &["mean_of_log", "sd_of_log"],
            Self::Exponential => &["rate"],
            Self::Gamma => &["shape", "rate"],
            Self::InverseGamma => &["shape", "scale"],
            Self::Beta => &["a", "b"],
            Self::Uniform => &["low", "high"],
            Self::Cauchy => &["location", "scale"],
            Self::StudentT => &["degrees", "location", "scale"],
            Self::Laplace => &["location", "scale"],
            Self::Bernoulli => &["p"],
            Self::BernoulliLogit => &["log_odds"],
            Self::Binomial => &["n", "p"],
            Self::Poisson => &["mean"],
            Self::Categorical => &["weights"],
        }
    }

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

    /// Whether most tries at a draw pass, however far into a tail the bounds lie.
    pub fn reaches_tails(self) -> bool {
        matches!(
            self,
            Self::Normal | Self::LogNormal | Self::Exponential | Self::Uniform
        )
    }

    /// The least and the greatest value that the law can give, whatever its parameters.
    pub fn support(self) -> Bounds {
        let low = match self {
            Self::Normal | Self::Uniform | Self::Cauchy | Self::StudentT | Self::Laplace => {
                f64::NEG_INFINITY
            }
            _ => 0.0,
        };
        let high = match self {
            Self::Beta | Self::Bernoulli | Self::BernoulliLogit => 1.0,
            _ => f64::INFINITY,
        };
        Bounds { low, high }
    }
}
