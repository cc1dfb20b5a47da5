//! The sums behind a run's averages, as text, so that runs of other chains can be joined to it.

use crate::error::require;
use crate::lattice::averages::observables::Observables;
use crate::lattice::averages::{Averages, Summary, Temperature};
use crate::lattice::model::Model;
use crate::run::{seal, unseal};
use crate::{Error, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::Path;

#[derive(Serialize, Deserialize)]
pub(crate) struct Part {
    pub averages: Averages,
    pub chains: Range<u32>,
    pub temperature: f64,
    pub is_constant: bool,
}

impl Part {
    pub fn text(&self) -> String {
        BASE64_STANDARD.encode(seal(self))
    }
}

/// The averages of one run of all the chains of these [`Report::part`](crate::lattice::Report::part)s, with any warning.
pub fn join_parts(model: &Model, parts: &[&str]) -> Result<(Observables, Option<String>)> {
    let read = |text: &&str| {
        unseal(
            Path::new("a part"),
            &BASE64_STANDARD.decode(text).unwrap_or_default(),
        )
    };
    let parts: Vec<Part> = parts.iter().map(read).collect::<Result<_>>()?;
    let mut samples = std::collections::BTreeSet::new();
    parts
        .iter()
        .for_each(|part| samples.extend(model.disorder.samples_of(&part.chains).take(2)));
    let is_of_many = |part: &Part| matches!(part.averages, Averages::ManySamples(_));
    require!(
        samples.len() == 1 || parts.iter().all(is_of_many),
        "to average over disorder, each part needs at least two samples of it"
    );
    let (first, rest) = parts
        .split_first()
        .ok_or_else(|| Error::Invalid("there are no parts".into()))?;
    let joined = rest
        .iter()
        .try_fold(first.averages.clone(), |joined, part| {
            joined.joined(&part.averages)
        });
    let joined = joined
        .ok_or_else(|| Error::Invalid("the parts have not all been measured as often".into()))?;
    let temperature = Temperature {
        last: first.temperature,
        is_constant: first.is_constant,
    };
    let Summary {
        observables,
        caveat,
    } = joined.summarise(model, temperature);
    Ok((observables, caveat.map(|caveat| caveat.warning())))
}
