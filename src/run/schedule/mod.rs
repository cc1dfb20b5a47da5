//! Temperature schedules.

mod curve;

pub(crate) use curve::named_numbers;

use super::options::MAX_SWEEPS;
use super::pace::Pace;
use crate::error::{Error, Result};
use crate::input::Input;
use curve::Curve;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::str::FromStr;

/// The temperature of every sweep of a run. It parses from, and prints as, text such as `linear:from=3,to=1`.
///
/// `file:PATH` only names a list of temperatures, which [`load`](Self::load) must then supply.
///
/// ```
/// let schedule: heatbath::Schedule = "linear:from=3,to=1".parse()?;
/// assert_eq!(schedule.temperatures(3).collect::<Vec<_>>(), [3.0, 2.0, 1.0]);
/// # Ok::<(), heatbath::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    curve: Curve,
    /// It is set where a time limit has stretched or squeezed the curve.
    pub(super) pace: Option<Pace>,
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
        Self::new(Curve::Listed(Input::new(temperatures.into())))
    }

    /// The schedule that the options `temperature` and `schedule` ask for, of which only one may be given.
    pub fn from_options(temperature: Option<f64>, schedule: Option<Self>) -> Result<Option<Self>> {
        match temperature {
            None => Ok(schedule),
            Some(_) if schedule.is_some() => Err(Error::conflict(
                "temperature",
                "schedule",
                "each sets the temperature",
            )),
            Some(temperature) => Self::constant(temperature).map(Some),
        }
    }

    fn new(curve: Curve) -> Result<Self> {
        curve.validate()?;
        Ok(Self { curve, pace: None })
    }

    /// Gets the temperatures of `file:PATH` from `read`, which is given the path. Other schedules need nothing.
    pub fn load(&mut self, read: impl FnOnce(&str) -> Result<Vec<f64>>) -> Result<()> {
        if let Curve::Listed(list) = &mut self.curve {
            list.load(read)?;
        }
        self.curve.validate()
    }

    /// Refuses a file that has not been read.
    pub(crate) fn validate(&self) -> Result<()> {
        if let Curve::Listed(list) = &self.curve {
            list.require("schedule")?;
        }
        Ok(())
    }

    /// The temperature, if it never changes.
    pub fn as_constant(&self) -> Option<f64> {
        match self.curve {
            Curve::Constant(temperature) => Some(temperature),
            Curve::Geometric { from, to } | Curve::Linear { from, to } => {
                (from == to).then_some(from)
            }
            Curve::Decay { from, alpha } => (alpha == 1.0).then_some(from),
            Curve::Listed(_) => {
                let (&first, rest) = self.listed()?.split_first()?;
                rest.iter()
                    .all(|&temperature| temperature == first)
                    .then_some(first)
            }
            Curve::Inverse { .. } | Curve::Log { .. } | Curve::Staged { .. } => None,
        }
    }

    /// Whether a time limit has stretched or squeezed the curve, which then sets the length of the run.
    pub(crate) fn is_paced(&self) -> bool {
        self.pace.is_some()
    }

    /// The number of sweeps that a schedule brings with it: a list's length, or that of a run fitted to a time limit.
    pub fn own_sweeps(&self) -> Option<u64> {
        match &self.pace {
            Some(pace) => Some(pace.sweeps()),
            None => self.listed().map(|list| list.len() as u64),
        }
    }

    /// The temperatures of a run of `sweeps` sweeps. They are NaN for a file that has not been read.
    pub fn temperatures(&self, sweeps: u64) -> impl Iterator<Item = f64> {
        let mut reader = self.reader(sweeps);
        (0..sweeps).map(move |sweep| reader.at(sweep))
    }

    pub(crate) fn first_temperature(&self) -> f64 {
        self.reader(2).at(0)
    }

    /// The temperatures of a list, or of a file that has been read.
    pub(crate) fn listed(&self) -> Option<&[f64]> {
        match &self.curve {
            Curve::Listed(list) => list.value().map(Vec::as_slice),
            _ => None,
        }
    }

    /// Whether the curve runs to a given end, so that its shape depends on the run's length.
    pub(super) fn has_end(&self) -> bool {
        matches!(
            self.curve,
            Curve::Geometric { .. } | Curve::Linear { .. } | Curve::Listed(_)
        )
    }

    pub(super) fn reader(&self, sweeps: u64) -> Reader<'_> {
        Reader {
            schedule: self,
            curve_sweeps: self.pace.as_ref().map_or(sweeps, Pace::curve_sweeps),
            stage: 1.0,
            stage_end: 0.0,
        }
    }
}

/// Reads a schedule at sweeps that never go back.
pub(super) struct Reader<'a> {
    schedule: &'a Schedule,
    curve_sweeps: u64,
    /// The stage that a staged curve has reached, and the sweep at which that ends.
    stage: f64,
    stage_end: f64,
}

impl Reader<'_> {
    /// Sweeps count from 0. `libm` makes the temperatures the same on every platform.
    pub fn at(&mut self, sweep: u64) -> f64 {
        let k = self
            .schedule
            .pace
            .as_ref()
            .map_or(sweep, |pace| pace.position(sweep)) as f64;
        let progress = if self.curve_sweeps > 1 {
            k / (self.curve_sweeps - 1) as f64
        } else {
            1.0
        };
        match self.schedule.curve {
            Curve::Constant(temperature) => temperature,
            Curve::Geometric { from, to } | Curve::Linear { from, to } if from == to => from,
            Curve::Geometric { from, to } => {
                libm::pow(from, 1.0 - progress) * libm::pow(to, progress)
            }
            Curve::Linear { from, to } => from * (1.0 - progress) + to * progress,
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
            Curve::Listed(_) => match self.schedule.listed() {
                Some(list) => {
                    list[libm::round(progress.min(1.0) * (list.len() - 1) as f64) as usize]
                }
                None => f64::NAN,
            },
        }
    }
}

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((curve, pace)) = text.rsplit_once("@pace=") else {
            return Self::new(text.parse()?);
        };
        let mut schedule = Self::new(curve.parse()?)?;
        schedule.pace = Some(pace.parse()?);
        Ok(schedule)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.curve)?;
        match &self.pace {
            Some(pace) => write!(out, "@pace={pace}"),
            None => Ok(()),
        }
    }
}

/// A schedule is stored as its text. Checkpoints and digests add the temperatures of a file that has been read.
#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a schedule is text such as linear:from=3,to=1, or a list of temperatures"
)]
enum Stored {
    Text(String),
    List(Vec<f64>),
    File {
        text: String,
        temperatures: Vec<f64>,
    },
}

impl Serialize for Schedule {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let text = self.to_string();
        let is_file = matches!(&self.curve, Curve::Listed(list) if list.name().is_some());
        let stored = match self.listed() {
            Some(list) if is_file && !serializer.is_human_readable() => Stored::File {
                text,
                temperatures: list.into(),
            },
            _ => Stored::Text(text),
        };
        stored.serialize(serializer)
    }
}

impl TryFrom<Stored> for Schedule {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        match stored {
            Stored::Text(text) => text.parse(),
            Stored::List(temperatures) => Self::list(&temperatures),
            Stored::File { text, temperatures } => {
                let mut schedule: Self = text.parse()?;
                schedule.load(|_| Ok(temperatures))?;
                Ok(schedule)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Schedule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Stored::deserialize(deserializer)?
            .try_into()
            .map_err(D::Error::custom)
    }
}

/// A run along a schedule, as a plan records it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Annealing {
    /// Its length.
    pub sweeps: u64,
    /// Its temperatures.
    pub schedule: Schedule,
}

impl Annealing {
    /// So many sweeps along a schedule.
    pub fn new(sweeps: u64, schedule: Schedule) -> Self {
        Self { sweeps, schedule }
    }

    pub(crate) fn is_sound(&self) -> bool {
        (1..=MAX_SWEEPS).contains(&self.sweeps)
    }
}
