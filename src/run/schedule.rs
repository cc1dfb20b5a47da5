//! Temperature schedules and their text form.

use super::pace::Pace;
use crate::error::require;
use crate::files::input::Table;
use crate::{Error, Result};
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

/// The temperature of every sweep of a run. It parses from, and prints as, the text of `--schedule`.
///
/// ```
/// let schedule: heatbath::Schedule = "linear:from=3,to=1".parse()?;
/// assert_eq!(schedule.temperatures(3).collect::<Vec<_>>(), [3.0, 2.0, 1.0]);
/// # Ok::<(), heatbath::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    curve: Curve,
    /// Set where a time limit has stretched or squeezed the curve.
    pub(super) pace: Option<Pace>,
}

#[derive(Clone, Debug, PartialEq)]
enum Curve {
    Constant(f64),
    Geometric {
        from: f64,
        to: f64,
    },
    Decay {
        from: f64,
        alpha: f64,
    },
    Inverse {
        from: f64,
        alpha: f64,
    },
    Log {
        from: f64,
        alpha: f64,
    },
    Staged {
        delta: f64,
        a: f64,
    },
    Linear {
        from: f64,
        to: f64,
    },
    Listed {
        path: Option<PathBuf>,
        temperatures: Arc<[f64]>,
    },
}

impl Schedule {
    /// One temperature throughout. At zero, only ties are random.
    pub fn constant(temperature: f64) -> Result<Self> {
        Self::new(Curve::Constant(temperature))
    }

    /// From one positive temperature to another, by a constant factor a sweep.
    pub fn geometric(from: f64, to: f64) -> Result<Self> {
        Self::new(Curve::Geometric { from, to })
    }

    /// From one temperature to another, by a constant step a sweep.
    pub fn linear(from: f64, to: f64) -> Result<Self> {
        Self::new(Curve::Linear { from, to })
    }

    /// One temperature for each sweep.
    pub fn list(temperatures: &[f64]) -> Result<Self> {
        Self::new(Curve::Listed {
            path: None,
            temperatures: temperatures.into(),
        })
    }

    fn new(curve: Curve) -> Result<Self> {
        let usable = |value: f64| value.is_finite() && value >= 0.0;
        let positive = |value: f64| value.is_finite() && value > 0.0;
        match curve {
            Curve::Constant(temperature) => {
                require!(
                    usable(temperature),
                    "a temperature must be finite and at least 0"
                )
            }
            Curve::Geometric { from, to } => {
                require!(
                    positive(from) && positive(to),
                    "geometric needs from and to above 0; linear can reach 0"
                );
            }
            Curve::Decay { from, alpha } => {
                require!(usable(from), "from must be finite and at least 0");
                require!(
                    usable(alpha - 1.0),
                    "geometric divides by alpha at each sweep, so alpha must be at least 1"
                );
            }
            Curve::Inverse { from, alpha } | Curve::Log { from, alpha } => {
                require!(
                    usable(from) && positive(alpha) && usable(2.0 * from * alpha),
                    "needs from >= 0 and alpha > 0"
                );
            }
            Curve::Staged { delta, a } => require!(
                usable(2.0 * delta) && usable(a),
                "delta and a must be at least 0"
            ),
            Curve::Linear { from, to } => {
                require!(usable(from) && usable(to), "from and to must be at least 0")
            }
            Curve::Listed {
                ref temperatures, ..
            } => {
                require!(
                    !temperatures.is_empty() && temperatures.iter().copied().all(usable),
                    "a list needs temperatures, each finite and at least 0"
                )
            }
        }
        Ok(Self { curve, pace: None })
    }

    /// The temperature, if it never changes.
    pub fn as_constant(&self) -> Option<f64> {
        match &self.curve {
            Curve::Constant(from) => Some(*from),
            Curve::Geometric { from, to } | Curve::Linear { from, to } => {
                (from == to).then_some(*from)
            }
            Curve::Decay { from, alpha } => (*alpha == 1.0).then_some(*from),
            Curve::Listed { temperatures, .. } => temperatures
                .iter()
                .all(|t| *t == temperatures[0])
                .then(|| temperatures[0]),
            _ => None,
        }
    }

    /// The number of sweeps that a schedule brings with it: a file's rows, or a paced run's length.
    pub fn own_sweeps(&self) -> Option<u64> {
        match (&self.pace, &self.curve) {
            (Some(pace), _) => Some(pace.sweeps()),
            (None, Curve::Listed { temperatures, .. }) => Some(temperatures.len() as u64),
            _ => None,
        }
    }

    /// The temperatures of a run of `sweeps` sweeps.
    pub fn temperatures(&self, sweeps: u64) -> impl Iterator<Item = f64> {
        let mut reader = self.reader(sweeps);
        (0..sweeps).map(move |sweep| reader.at(sweep))
    }

    pub(crate) fn first_temperature(&self) -> f64 {
        self.reader(2).at(0)
    }

    /// The file that the schedule was read from.
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Curve::Listed { path, .. } = &self.curve {
            path.as_deref()
        } else {
            None
        }
    }

    /// The temperatures of that file, or of a list.
    pub(super) fn listed(&self) -> Option<&[f64]> {
        if let Curve::Listed { temperatures, .. } = &self.curve {
            Some(temperatures)
        } else {
            None
        }
    }

    /// Whether the curve runs to a given end, so that its shape depends on the run's length.
    pub(super) fn has_end(&self) -> bool {
        matches!(
            self.curve,
            Curve::Geometric { .. } | Curve::Linear { .. } | Curve::Listed { .. }
        )
    }

    pub(super) fn reader(&self, sweeps: u64) -> Reader<'_> {
        let length = self.pace.as_ref().map_or(sweeps, Pace::curve_sweeps);
        Reader {
            schedule: self,
            length,
            stage: 1.0,
            stage_end: 0.0,
        }
    }
}

/// Reads a schedule at sweeps that never go back.
pub(super) struct Reader<'a> {
    schedule: &'a Schedule,
    length: u64,
    stage: f64,
    stage_end: f64,
}

impl Reader<'_> {
    /// Sweeps count from 0. `libm` makes the temperatures the same on every platform.
    pub fn at(&mut self, sweep: u64) -> f64 {
        let sweep = self
            .schedule
            .pace
            .as_ref()
            .map_or(sweep, |pace| pace.position(sweep));
        let k = sweep as f64;
        let progress = if self.length > 1 {
            k / (self.length - 1) as f64
        } else {
            1.0
        };
        match self.schedule.curve {
            Curve::Constant(temperature) => temperature,
            Curve::Geometric { from, to } if from == to => from,
            Curve::Geometric { from, to } => {
                libm::pow(from, 1.0 - progress) * libm::pow(to, progress)
            }
            Curve::Decay { from, alpha } => from / libm::pow(alpha, k),
            Curve::Inverse { from, alpha } => alpha * from / (k + 1.0),
            Curve::Log { from, alpha } => alpha * from / libm::log(k + 2.0),
            Curve::Staged { delta, a } => {
                while k >= self.stage_end {
                    self.stage += 1.0;
                    self.stage_end += libm::round(libm::pow(self.stage, a));
                }
                delta / libm::log(self.stage)
            }
            Curve::Linear { from, to } if from == to => from,
            Curve::Linear { from, to } => from * (1.0 - progress) + to * progress,
            Curve::Listed {
                ref temperatures, ..
            } => temperatures[(libm::round(progress * (temperatures.len() - 1) as f64)) as usize],
        }
    }
}

const FORMS: &str = "geometric:from=3,to=0.5, geometric:from=3,alpha=1.01, inverse:from=3,alpha=1, \
    log:from=3,alpha=1, staged:delta=2,a=1.5, linear:from=3,to=1, constant:at=2, list:3,2,1 or file:PATH";

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (text, pace) = match text.rsplit_once("@pace=") {
            Some((curve, pace)) => (curve, Some(pace.parse()?)),
            None => (text, None),
        };
        if let Some((_, path)) = text
            .split_once(':')
            .filter(|(kind, _)| kind.trim().eq_ignore_ascii_case("file"))
        {
            return Ok(Self {
                curve: read_file(Path::new(path))?,
                pace,
            });
        }
        let unknown =
            || Error::Invalid(format!("'{text}' is not a schedule; write one of {FORMS}"));
        let lower = text.to_ascii_lowercase();
        if let Some(list) = lower.strip_prefix("list:") {
            let temperatures: Vec<f64> = list
                .split(',')
                .map(|item| item.trim().parse().map_err(|_| unknown()))
                .collect::<Result<_>>()?;
            return Ok(Self {
                pace,
                ..Self::list(&temperatures)?
            });
        }
        let (kind, values) = named_numbers(&lower).ok_or_else(unknown)?;
        let curve = match (kind, values.as_slice()) {
            ("constant", &[("at", temperature)]) => Curve::Constant(temperature),
            ("geometric", &[("from", from), ("to", to)]) => Curve::Geometric { from, to },
            ("geometric", &[("alpha", alpha), ("from", from)]) => Curve::Decay { from, alpha },
            ("inverse", &[("alpha", alpha), ("from", from)]) => Curve::Inverse { from, alpha },
            ("log", &[("alpha", alpha), ("from", from)]) => Curve::Log { from, alpha },
            ("staged", &[("a", a), ("delta", delta)]) => Curve::Staged { delta, a },
            ("linear", &[("from", from), ("to", to)]) => Curve::Linear { from, to },
            _ => return Err(unknown()),
        };
        Ok(Self {
            pace,
            ..Self::new(curve)?
        })
    }
}

/// The parts of `kind:a=1,b=2`, with the numbers in the order of their names.
pub(crate) fn named_numbers(text: &str) -> Option<(&str, Vec<(&str, f64)>)> {
    let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
    let pairs = rest.split_terminator(',').map(|pair| {
        pair.split_once('=')
            .and_then(|(name, number)| Some((name.trim(), number.trim().parse().ok()?)))
    });
    let mut numbers: Vec<(&str, f64)> = pairs.collect::<Option<_>>()?;
    numbers.sort_by_key(|number| number.0);
    Some((kind.trim(), numbers))
}

/// One temperature a row: the only column if it has no header, or the one headed `temperature`.
fn read_file(path: &Path) -> Result<Curve> {
    let table = Table::read(path, 1)?;
    let column = table
        .column(&["temperature", "temp", "t"])
        .or((table.width() == 1 && table.header().is_none()).then_some(0));
    let column = column.ok_or_else(|| {
        Error::in_file(
            path,
            "needs a column headed 'temperature', or one column with no header",
        )
    })?;
    let temperatures = table.rows().map(|row| match row.number(column)? {
        temperature if temperature >= 0.0 => Ok(temperature),
        temperature => Err(row.error(format!("the temperature {temperature} is below 0"))),
    });
    let temperatures: Arc<[f64]> = temperatures.collect::<Result<_>>()?;
    Ok(Curve::Listed {
        path: Some(path.into()),
        temperatures,
    })
}

impl fmt::Display for Schedule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.curve {
            Curve::Constant(temperature) => write!(out, "constant:at={temperature}"),
            Curve::Geometric { from, to } => write!(out, "geometric:from={from},to={to}"),
            Curve::Decay { from, alpha } => write!(out, "geometric:from={from},alpha={alpha}"),
            Curve::Inverse { from, alpha } => write!(out, "inverse:from={from},alpha={alpha}"),
            Curve::Log { from, alpha } => write!(out, "log:from={from},alpha={alpha}"),
            Curve::Staged { delta, a } => write!(out, "staged:delta={delta},a={a}"),
            Curve::Linear { from, to } => write!(out, "linear:from={from},to={to}"),
            Curve::Listed {
                path: Some(path), ..
            } => write!(out, "file:{}", path.display()),
            Curve::Listed { temperatures, .. } => {
                write!(
                    out,
                    "list:{}",
                    Vec::from_iter(temperatures.iter().map(f64::to_string)).join(",")
                )
            }
        }?;
        self.pace
            .iter()
            .try_for_each(|pace| write!(out, "@pace={pace}"))
    }
}

impl serde::Serialize for Schedule {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Schedule {
    fn deserialize<D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}
