//! The sums behind a run's averages, as text, so that runs of other chains can be joined to it.

use crate::error::require;
use crate::lattice::averages::{Averages, Temperature};
use crate::lattice::ensemble::Ensemble;
use crate::lattice::model::Model;
use crate::run::{frame, unframe};
use crate::{Error, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    averages: Averages,
    chains: Range<u32>,
    /// The temperature of the last sweep.
    temperature: f64,
    is_constant: bool,
}

impl Part {
    pub fn of(ensemble: &Ensemble, temperature: Temperature) -> Self {
        Self {
            averages: ensemble.averages[0].clone(),
            chains: ensemble.coldest().chains(),
            temperature: temperature.last,
            is_constant: temperature.is_constant,
        }
    }

    pub fn temperature(&self) -> Temperature {
        Temperature {
            last: self.temperature,
            is_constant: self.is_constant,
        }
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(BASE64_STANDARD.encode(frame(self)?))
    }

    /// Reads the sums of these chains of a model, and refuses any others.
    pub fn from_text(text: &str, model: &Model, chains: Range<u32>) -> Result<Self> {
        let damaged = || Error::Invalid("the sums of a part are damaged".into());
        let bytes = BASE64_STANDARD.decode(text).map_err(|_| damaged())?;
        let part: Self = unframe(&bytes).map_err(|_| damaged())?.value;
        let fits = part.chains == chains
            && part.averages.has_shape_of(&Averages::new(model, &chains)?)
            && !part.averages.is_empty();
        if fits { Ok(part) } else { Err(damaged()) }
    }
}

/// The sums of one run of all the parts' chains. There must be at least one part.
pub(super) fn join(parts: &[Part], model: &Model) -> Result<Averages> {
    let first = &parts[0];
    let first_sample = model.disorder.sample_of(first.chains.start);
    let has_first_sample_only =
        |part: &Part| model.disorder.samples_of(&part.chains) == (first_sample..first_sample + 1);
    let has_many_samples = |part: &Part| matches!(part.averages, Averages::ManySamples(_));
    require!(
        parts.iter().all(has_first_sample_only) || parts.iter().all(has_many_samples),
        "to average over disorder, each part needs at least two samples of it"
    );

    let mut averages = first.averages.clone();
    for part in &parts[1..] {
        averages = averages.joined(&part.averages).ok_or_else(|| {
            Error::Invalid("the parts have not all been measured as often".into())
        })?;
    }
    Ok(averages)
}
