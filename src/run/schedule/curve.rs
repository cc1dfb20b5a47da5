//! The shapes that a schedule can have, and their text form.

use crate::error::{Error, Result, require};
use crate::input::Input;
use std::fmt;
use std::str::FromStr;

const FORMS: &str = "geometric:from=3,to=0.5, geometric:from=3,alpha=1.01, inverse:from=3,alpha=1, \
    log:from=3,alpha=1, staged:delta=2,a=1.5, linear:from=3,to=1, constant:at=2, list:3,2,1 or file:PATH";

/// The temperature as a function of the sweep k, which counts from 0.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Curve {
    Constant(f64),
    /// Goes from one temperature to the other over the run, by a constant factor.
    Geometric {
        from: f64,
        to: f64,
    },
    /// from / alpha^k.
    Decay {
        from: f64,
        alpha: f64,
    },
    /// alpha * from / (k + 1).
    Inverse {
        from: f64,
        alpha: f64,
    },
    /// alpha * from / ln(k + 2).
    Log {
        from: f64,
        alpha: f64,
    },
    /// Stage m lasts m^a sweeps at delta / ln m, for m from 2.
    Staged {
        delta: f64,
        a: f64,
    },
    /// Goes from one temperature to the other over the run, by a constant step.
    Linear {
        from: f64,
        to: f64,
    },
    /// A temperature for each sweep. If they came from a file, its path is their name.
    Listed(Input<Vec<f64>>),
}

fn is_temperature(value: f64) -> bool {
    value.is_finite() && value >= 0.0
}

fn is_positive(value: f64) -> bool {
    value.is_finite() && value > 0.0
}

impl Curve {
    /// Checks the numbers that it has. A file that has not been read passes.
    pub fn validate(&self) -> Result<()> {
        match *self {
            Self::Constant(temperature) => {
                require!(
                    is_temperature(temperature),
                    "a temperature must be finite and at least 0"
                );
            }
            Self::Geometric { from, to } => {
                require!(
                    is_positive(from) && is_positive(to),
                    "geometric needs from and to above 0; linear can reach 0"
                );
            }
            Self::Decay { from, alpha } => {
                require!(is_temperature(from), "from must be finite and at least 0");
                require!(
                    alpha.is_finite() && alpha >= 1.0,
                    "geometric divides by alpha at each sweep, so alpha must be at least 1"
                );
            }
            Self::Inverse { from, alpha } | Self::Log { from, alpha } => {
                // The first temperature is at most this, since ln 2 exceeds a half.
                let hottest = 2.0 * from * alpha;
                require!(
                    is_temperature(from) && is_positive(alpha) && is_temperature(hottest),
                    "needs from >= 0 and alpha > 0"
                );
            }
            Self::Staged { delta, a } => {
                let hottest = 2.0 * delta;
                require!(
                    is_temperature(hottest) && a.is_finite() && a >= 0.0,
                    "delta and a must be at least 0"
                );
            }
            Self::Linear { from, to } => {
                require!(
                    is_temperature(from) && is_temperature(to),
                    "from and to must be at least 0"
                );
            }
            Self::Listed(ref list) => {
                let is_sound =
                    |list: &Vec<f64>| !list.is_empty() && list.iter().copied().all(is_temperature);
                require!(
                    list.value().is_none_or(is_sound),
                    "a list needs temperatures, each finite and at least 0"
                );
            }
        }
        Ok(())
    }
}

impl FromStr for Curve {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((kind, path)) = text.split_once(':')
            && kind.trim().eq_ignore_ascii_case("file")
        {
            return Ok(Self::Listed(Input::named(path)));
        }
        parse_lower_case(&text.to_ascii_lowercase()).ok_or_else(|| {
            Error::Invalid(format!("'{text}' is not a schedule; write one of {FORMS}"))
        })
    }
}

fn parse_lower_case(text: &str) -> Option<Curve> {
    if let Some(list) = text.strip_prefix("list:") {
        let temperatures: Option<Vec<f64>> = list
            .split(',')
            .map(|item| item.trim().parse().ok())
            .collect();
        return Some(Curve::Listed(Input::new(temperatures?)));
    }
    let (kind, numbers) = named_numbers(text)?;
    Some(match (kind, numbers.as_slice()) {
        ("constant", &[("at", temperature)]) => Curve::Constant(temperature),
        ("geometric", &[("from", from), ("to", to)]) => Curve::Geometric { from, to },
        ("geometric", &[("alpha", alpha), ("from", from)]) => Curve::Decay { from, alpha },
        ("inverse", &[("alpha", alpha), ("from", from)]) => Curve::Inverse { from, alpha },
        ("log", &[("alpha", alpha), ("from", from)]) => Curve::Log { from, alpha },
        ("staged", &[("a", a), ("delta", delta)]) => Curve::Staged { delta, a },
        ("linear", &[("from", from), ("to", to)]) => Curve::Linear { from, to },
        _ => return None,
    })
}

/// The kind and the numbers of `kind:a=1,b=2`. The numbers are sorted by name, so that a pattern can match them.
pub(crate) fn named_numbers(text: &str) -> Option<(&str, Vec<(&str, f64)>)> {
    let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
    let mut numbers = Vec::new();
    for pair in rest.split_terminator(',') {
        let (name, number) = pair.split_once('=')?;
        numbers.push((name.trim(), number.trim().parse().ok()?));
    }
    numbers.sort_by_key(|&(name, _)| name);
    Some((kind.trim(), numbers))
}

impl fmt::Display for Curve {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Constant(temperature) => write!(out, "constant:at={temperature}"),
            Self::Geometric { from, to } => write!(out, "geometric:from={from},to={to}"),
            Self::Decay { from, alpha } => write!(out, "geometric:from={from},alpha={alpha}"),
            Self::Inverse { from, alpha } => write!(out, "inverse:from={from},alpha={alpha}"),
            Self::Log { from, alpha } => write!(out, "log:from={from},alpha={alpha}"),
            Self::Staged { delta, a } => write!(out, "staged:delta={delta},a={a}"),
            Self::Linear { from, to } => write!(out, "linear:from={from},to={to}"),
            Self::Listed(list) => match list.name() {
                Some(path) => write!(out, "file:{path}"),
                None => {
                    let items: Vec<String> = list
                        .value()
                        .into_iter()
                        .flatten()
                        .map(f64::to_string)
                        .collect();
                    write!(out, "list:{}", items.join(","))
                }
            },
        }
    }
}
