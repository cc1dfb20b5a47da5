//! One job as parts that run apart, and one report from theirs.

use super::document::Settings;
use super::job::{Findings, Job, Report};
use super::task::Stop;
use crate::error::{Error, Result, require};
use crate::warning::Warning;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::ops::Range;

/// The settings in which the parts of any job may differ.
const SPLIT_SETTINGS: [&str; 4] = ["seed", "chains", "first_chain", "start"];

/// A job whose parts can run on other machines.
pub trait Split: Job<Results: DeserializeOwned> {
    /// Cuts the job into at most `parts` jobs with one seed. Each depends on its options and the model alone.
    fn split(&self, model: &Self::Model, parts: usize) -> Result<Vec<Self>>;

    /// One report from those of the parts. Parts that overlap, or differ in their model or in a setting that is not
    /// split, are refused.
    fn merge(mut parts: Vec<Report<Self>>) -> Result<Report<Self>> {
        parts.sort_by_key(|part| {
            (
                part.seed(),
                Self::chains_of(part).map(|chains| chains.start),
            )
        });
        for pair in parts.windows(2) {
            check_alike(&pair[0], &pair[1])?;
            check_apart(&pair[0], &pair[1])?;
        }
        let first = parts
            .first()
            .ok_or_else(|| Error::Invalid("there are no parts".into()))?;
        let input_hash = first.input_hash.clone();
        let count = parts.iter().map(|part| part.parts.unwrap_or(1)).sum();
        let seconds = parts.iter().map(|part| part.seconds).fold(0.0, f64::max);
        let is_interrupted = parts.iter().any(|part| part.stop == Stop::Interrupted);

        let mut whole = Report::new(Self::join(parts)?, input_hash);
        whole.parts = Some(count);
        whole.seconds = seconds;
        if is_interrupted {
            whole.stop = Stop::Interrupted;
        }
        Ok(whole)
    }

    /// The settings in which this job's parts may differ, besides their seed, chains and start.
    #[doc(hidden)]
    const MAY_DIFFER: &'static [&'static str];

    /// The numbers of the chains that a part ran, unless parts are told apart otherwise.
    #[doc(hidden)]
    fn chains_of(part: &Report<Self>) -> Option<Range<u64>> {
        let run = part.settings.run_options()?;
        let first = u64::from(run.first_chain);
        Some(first..first + u64::from(run.chains.unwrap_or(1)))
    }

    /// The family's own merge. There is at least one part, they are alike, and they are in the order of their chains.
    #[doc(hidden)]
    fn join(parts: Vec<Report<Self>>) -> Result<Findings<Self>>;
}

fn check_alike<J: Split>(one: &Report<J>, other: &Report<J>) -> Result<()> {
    require!(
        one.version == other.version && one.format == other.format,
        "the parts are of different versions of heatbath"
    );
    // Settings come first, because naming the one that differs says more than a digest can.
    let other_settings = settings_by_name(other)?;
    for (name, value) in settings_by_name(one)? {
        let may_differ =
            SPLIT_SETTINGS.contains(&name.as_str()) || J::MAY_DIFFER.contains(&name.as_str());
        if !may_differ && other_settings.get(&name) != Some(&value) {
            return Err(Error::unusable(
                &name,
                "the parts differ in it; give all the same",
            ));
        }
    }
    require!(
        one.input_hash == other.input_hash,
        "the parts are of different inputs"
    );
    Ok(())
}

fn settings_by_name<J: Job>(report: &Report<J>) -> Result<Map<String, Value>> {
    let settings = Settings {
        model: &report.model_settings,
        job: &report.settings,
    };
    serde_json::to_value(settings)
        .and_then(serde_json::from_value)
        .map_err(|cause| Error::Invalid(format!("the parts' settings cannot be compared: {cause}")))
}

/// `earlier` does not start after `later`.
fn check_apart<J: Split>(earlier: &Report<J>, later: &Report<J>) -> Result<()> {
    if earlier.seed() == later.seed()
        && let Some(earlier_chains) = J::chains_of(earlier)
        && let Some(later_chains) = J::chains_of(later)
        && later_chains.start < earlier_chains.end
    {
        return Err(Error::unusable(
            "first_chain",
            "two parts have the same chains; give each its own",
        ));
    }
    Ok(())
}

/// The warnings of all parts, each once. The parts' files are no concern of the whole.
pub(crate) fn warnings_of<J: Job>(parts: &[Report<J>]) -> Vec<Warning> {
    let mut warnings: Vec<Warning> = Vec::new();
    for warning in parts.iter().flat_map(|part| &part.warnings) {
        if !warning.kind.is_failure() && !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }
    warnings
}

/// Cuts `0..count` into at most `parts` ranges of about one length. All but the last are multiples of `unit`.
pub(crate) fn even_ranges(count: u32, parts: usize, unit: u32) -> Vec<Range<u32>> {
    let units = u64::from(count.div_ceil(unit));
    let parts = (parts as u64).clamp(1, units.max(1));
    let boundary = |part: u64| (units * part / parts * u64::from(unit)).min(count.into()) as u32;
    (0..parts)
        .map(|part| boundary(part)..boundary(part + 1))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::even_ranges;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn ranges_cover_the_count_once(count in 1..5000u32, parts in 0..40usize, unit in 1..70u32) {
            let ranges = even_ranges(count, parts, unit);
            prop_assert!(ranges.len() <= parts.max(1));
            prop_assert!(ranges.iter().all(|range| !range.is_empty() && range.start % unit == 0));
            prop_assert!(ranges.into_iter().flatten().eq(0..count));
        }
    }
}
