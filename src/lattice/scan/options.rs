//! The options of a scan, their checks, and the sizes and temperatures that they stand for.

use crate::error::{Error, Result, require_option};
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::model::values::Values;
use crate::lattice::state::start::Start;
use crate::{Ladder, Remedy, Rule, RunOptions};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The precision of a scan that is given neither a precision nor a time limit.
pub(super) const DEFAULT_PRECISION: f64 = 0.01;
const MAX_SAMPLES: u64 = 1 << 32;

// The default sides. Disorder needs many samples and equilibrates slowly, so its sides are smaller.
const SIDES_2D: [usize; 3] = [16, 32, 64];
const SIDES_2D_DISORDERED: [usize; 3] = [8, 12, 16];
const SIDES_3D: [usize; 3] = [8, 12, 20];
const SIDES_3D_DISORDERED: [usize; 3] = [4, 6, 8];

/// The default temperatures, in twentieths of the one at which order is expected.
const WINDOW_TWENTIETHS: RangeInclusive<u32> = 12..=28;
/// Frustrated bonds are expected to freeze near this many times their typical strength.
const FREEZING_TEMPERATURE: f64 = 1.3;

/// What to scan, and for how long. The model's own size gives the number of dimensions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// By default sides of 16, 32 and 64, or smaller ones in three dimensions or with disorder. With
    /// given arrays or a data set, the default is the model's own size.
    pub sizes: Vec<Size>,
    /// By default a window around where order is expected.
    pub temperatures: Vec<f64>,
    /// By default each point takes Gibbs or cluster updates, whichever are expected to be faster.
    pub rule: Option<Rule>,
    /// The first state.
    pub start: Start,
    /// The seed, the time limit, and the chains at each point. `sweeps` gives every point that length.
    #[serde(flatten)]
    pub run: RunOptions,
    /// The sweeps to leave out of `run.sweeps`; a fifth of them by default.
    pub burn_in: Option<u64>,
    /// The sweeps between measurements, which by default are chosen for each point.
    pub measure_every: Option<u64>,
    /// Whether the temperatures of a size trade states. By default they do where bonds or fields
    /// compete. They are the ladder themselves, so [`Ladder::Given`] is refused.
    #[serde(flatten, with = "crate::run::ladder::with_tempering")]
    pub ladder: Ladder,
    /// Whether to add temperatures near the critical one, which is the default.
    pub refine: bool,
    /// The standard error wanted of each average: absolute, or relative where the average exceeds 1.
    /// It is 0.01 by default. With a time limit and no precision, the scan uses all its time.
    pub precision: Option<f64>,
    /// Stop after so many slices of work. Reported settings have the number that was done.
    pub turns: Option<u64>,
    /// The kind of device that the chains and the slices of work are sized for. By default it is the
    /// one that the scan begins on. Given this, a scan has the same bits on every backend.
    pub tuned_for: Option<DeviceKind>,
    /// Draw a data set, with so many independent configurations at each temperature.
    pub samples: Option<u64>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            sizes: Vec::new(),
            temperatures: Vec::new(),
            rule: None,
            start: Start::default(),
            run: RunOptions::default(),
            burn_in: None,
            measure_every: None,
            ladder: Ladder::default(),
            refine: true,
            precision: None,
            turns: None,
            tuned_for: None,
            samples: None,
        }
    }
}

/// The kinds of device for which a scan plans its work differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DeviceKind {
    /// The CPU backend.
    Cpu,
    /// A hardware GPU, which needs many chains to fill it.
    Gpu,
    /// A software adapter, which is given little to do.
    Software,
}

impl Job {
    pub(super) fn validate(&self) -> Result<()> {
        if let Some(precision) = self.precision {
            // No run ever reaches a precision of 0, so something else must end the scan.
            let has_other_end = self.is_bounded() || self.run.sweeps.is_some();
            require_option!(
                precision > 0.0 || (precision == 0.0 && has_other_end),
                "precision",
                "above 0"
            );
        }
        require_option!(self.turns != Some(0), "turns", "at least 1");
        require_option!(self.measure_every != Some(0), "measure_every", "at least 1");
        if let Some(samples) = self.samples {
            require_option!(
                (1..=MAX_SAMPLES).contains(&samples),
                "samples",
                "between 1 and 2^32"
            );
        }
        if self
            .ladder
            .temperatures()
            .is_some_and(|own| !own.is_empty())
        {
            let error = Error::unusable("ladder", "a scan's own temperatures are its ladder");
            return Err(error.with_remedy(Remedy::set("ladder", "always")));
        }
        self.validate_burn_in()
    }

    fn validate_burn_in(&self) -> Result<()> {
        let Some(burn_in) = self.burn_in else {
            return Ok(());
        };
        let Some(sweeps) = self.run.sweeps else {
            // Without a fixed length, each point finds its own burn-in.
            return Err(Error::needs("burn_in", "sweeps"));
        };
        require_option!(
            burn_in < sweeps,
            "burn_in",
            "less than the run's {sweeps} sweeps"
        );
        Ok(())
    }

    /// Whether the time or the slices of work are limited.
    pub(super) fn is_bounded(&self) -> bool {
        self.run.time_limit.is_some() || self.turns.is_some()
    }

    /// The sizes to scan, each once, by rising number of spins. There is at least one.
    pub(super) fn resolved_sizes(&self, model: &Model) -> Result<Vec<Size>> {
        let has_arrays = model.disorder.values().any(|values| !values.are_drawn());
        let mut sizes = if !self.sizes.is_empty() {
            self.sizes.clone()
        } else if has_arrays || self.samples.is_some() {
            vec![model.size]
        } else {
            default_sizes(model)
        };
        for &size in &sizes {
            validate_at(model, size)?;
            if size.depth.is_some() != model.size.depth.is_some() {
                let reason = "the scan mixes two and three dimensions";
                return Err(Error::unusable("sizes", reason));
            }
        }
        sizes.sort_by_key(|size| (size.spins(), size.width, size.height));
        sizes.dedup();
        if self.samples.is_some() && sizes.len() > 1 {
            return Err(Error::unusable("sizes", "a data set takes one size"));
        }
        Ok(sizes)
    }

    /// The temperatures to scan, each once, in rising order. There is at least one.
    pub(super) fn resolved_temperatures(&self, model: &Model) -> Result<Vec<f64>> {
        let mut temperatures = if self.temperatures.is_empty() {
            default_temperatures(model)?
        } else {
            self.temperatures.clone()
        };
        require_option!(
            temperatures.iter().copied().all(is_temperature),
            "temperatures",
            "above 0"
        );
        temperatures.sort_by(f64::total_cmp);
        temperatures.dedup();
        Ok(temperatures)
    }
}

/// Whether a scan can run at this temperature.
pub(super) fn is_temperature(number: f64) -> bool {
    number > 0.0 && number.is_finite()
}

/// The same model with other sides.
pub(super) fn resized(model: &Model, size: Size) -> Model {
    Model {
        size,
        ..model.clone()
    }
}

/// Checks the model at one of a scan's sizes.
pub(super) fn validate_at(model: &Model, size: Size) -> Result<()> {
    let mut outcome = resized(model, size).validate();
    if let Err(Error::Option(error)) = &mut outcome
        && error.option == "size"
    {
        error.option = "sizes".into();
    }
    outcome
}

fn default_sizes(model: &Model) -> Vec<Size> {
    let sides = match (model.size.depth, model.disorder.is_present()) {
        (None, false) => SIDES_2D,
        (None, true) => SIDES_2D_DISORDERED,
        (Some(_), false) => SIDES_3D,
        (Some(_), true) => SIDES_3D_DISORDERED,
    };
    let of_side = |side| match model.size.depth {
        Some(_) => Size::three_dimensional(side, side, side),
        None => Size::two_dimensional(side, side),
    };
    sides.map(of_side).into()
}

/// Evenly spaced temperatures around the expected transition, rounded to about three digits.
fn default_temperatures(model: &Model) -> Result<Vec<f64>> {
    let mut middle = model.ordering_temperature();
    if middle == 0.0 {
        let typical_bond = model.disorder.bonds.as_ref().map_or(1.0, Values::typical);
        let strength = model.coupling.abs() * typical_bond;
        middle = FREEZING_TEMPERATURE * strength;
    }
    if middle == 0.0 {
        let reason = "with a coupling of 0 no temperature stands out";
        return Err(Error::missing("temperatures", reason));
    }

    let last_digit = libm::exp10(libm::log10(middle).floor() - 2.0);
    let mut temperatures = Vec::new();
    for twentieths in WINDOW_TWENTIETHS {
        let exact = f64::from(twentieths) * middle / 20.0;
        // Dividing by a power of ten gives the nearest f64 to the decimal, and multiplying may not.
        temperatures.push((exact / last_digit).round() / last_digit.recip());
    }
    Ok(temperatures)
}
