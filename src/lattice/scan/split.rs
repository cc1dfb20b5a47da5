//! A scan as parts with other temperatures, and one report from theirs.

use crate::error::{Error, Result, require};
use crate::lattice::model::Model;
use crate::lattice::model::size::Size;
use crate::lattice::scan::options::{DEFAULT_PRECISION, Job, validate_at};
use crate::lattice::scan::results::{Point, Results, sort_points};
use crate::lattice::scan::{critical, transition, warnings};
use crate::run::{Findings, even_ranges, warnings_of};
use crate::{Ladder, Report, Split, Stop};
use std::cmp::Reverse;
use std::ops::Range;

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &[
        "temperatures",
        "turns",
        "tuned_for",
        // A part with one temperature cannot temper.
        "ladder",
        "tempering",
        // It may be left at its default, so `check_compatible` compares it.
        "precision",
    ];

    /// Gives each part a run of neighbouring temperatures, and lets none add any.
    fn split(&self, model: &Model, parts: usize) -> Result<Vec<Self>> {
        self.validate()?;
        if self.samples.is_some() {
            let reason = "a scan that is split makes no data set";
            return Err(Error::unusable("samples", reason));
        }
        self.resolved_sizes(model)?;
        let temperatures = self.resolved_temperatures(model)?;
        let seed = self.run.seed_or_drawn();

        let mut jobs = Vec::new();
        for range in even_ranges(temperatures.len() as u32, parts, 1) {
            let mut job = self.clone();
            job.temperatures = temperatures[range.start as usize..range.end as usize].to_vec();
            job.refine = false;
            job.run.seed = Some(seed);
            jobs.push(job);
        }
        Ok(jobs)
    }

    /// Parts have the same chains, and are told apart by their temperatures.
    fn chains_of(_part: &Report<Self>) -> Option<Range<u64>> {
        None
    }

    fn join(mut parts: Vec<Report<Self>>) -> Result<Findings<Self>> {
        parts.sort_by(|a, b| coldest(a).total_cmp(&coldest(b)));
        check_compatible(&parts)?;
        let first = &parts[0];
        let settings = joined_settings(&parts);
        let mut results = Results {
            points: joined_points(&parts, &settings.sizes),
            ..Results::default()
        };

        let mut warnings = Vec::new();
        if let Some(warning) = warnings::points_without_errors(&settings, &results.points) {
            warnings.push(warning);
        }
        for warning in warnings_of(&parts) {
            if !warnings::is_about_all_points(&warning) {
                warnings.push(warning);
            }
        }
        let asked: usize = parts
            .iter()
            .map(|part| part.settings.temperatures.len())
            .sum();
        if asked > settings.temperatures.len() {
            warnings.push(warnings::shared_temperatures());
        }

        if let Some(model) = model_of_several_sizes(first)? {
            let sizes = &settings.sizes;
            let mut found = None;
            if critical::can_cross(&model, sizes) {
                found = transition::locate(&model, sizes, &results.points);
            }
            if let Some(warning) = transition::conclude(&model, sizes, found, &mut results) {
                warnings.push(warning);
            }
        }
        Ok(Findings {
            device: first.device.clone(),
            stop: Stop::Done,
            warnings,
            settings,
            model_settings: first.model_settings.clone(),
            results,
        })
    }
}

fn coldest(part: &Report<Job>) -> f64 {
    part.settings.temperatures.first().copied().unwrap_or(0.0)
}

/// Refuses a scan that is given twice, parts of different precision, and JSON at odds with itself.
fn check_compatible(parts: &[Report<Job>]) -> Result<()> {
    let precision = |part: &Report<Job>| part.settings.precision.unwrap_or(DEFAULT_PRECISION);
    for (index, part) in parts.iter().enumerate() {
        let has_known_size = |point: &Point| part.settings.sizes.contains(&point.shape);
        require!(
            !part.points.is_empty() && part.points.iter().all(has_known_size),
            "a part is damaged: its points are not of its sizes"
        );
        if precision(part) != precision(&parts[0]) {
            let reason = "the parts differ in it; give all the same";
            return Err(Error::unusable("precision", reason));
        }
        let is_same_scan = |earlier: &Report<Job>| {
            earlier.settings.temperatures == part.settings.temperatures
                && earlier.settings.run == part.settings.run
        };
        if parts[..index].iter().any(is_same_scan) {
            let reason = "two parts are the same scan; give each its own";
            return Err(Error::unusable("temperatures", reason));
        }
    }
    Ok(())
}

/// One scan of all temperatures, with as many turns as the parts had together.
fn joined_settings(parts: &[Report<Job>]) -> Job {
    let mut whole = parts[0].settings.clone();
    for part in &parts[1..] {
        let settings = &part.settings;
        whole.temperatures.extend(&settings.temperatures);
        whole.precision = whole.precision.or(settings.precision);
        whole.turns = match (whole.turns, settings.turns) {
            (Some(earlier), Some(own)) => Some(earlier.saturating_add(own)),
            _ => None,
        };
        if settings.ladder == Ladder::Always {
            whole.ladder = Ladder::Always;
        }
    }
    whole.temperatures.sort_by(f64::total_cmp);
    whole.temperatures.dedup();
    whole
}

/// The points of all parts. Of those with one size and temperature, the longest run is kept.
fn joined_points(parts: &[Report<Job>], sizes: &[Size]) -> Vec<Point> {
    let mut points: Vec<Point> = parts.iter().flat_map(|part| part.points.clone()).collect();
    points.sort_by_key(|point| Reverse(point.sweeps));
    sort_points(&mut points, sizes);
    points.dedup_by(|a, b| a.shape == b.shape && a.temperature == b.temperature);
    points
}

/// The model of a part, if it has more than one size.
fn model_of_several_sizes(part: &Report<Job>) -> Result<Option<Model>> {
    let sizes = &part.settings.sizes;
    // Given arrays fit one size, so merging never has to read them.
    let [smallest, _, ..] = **sizes else {
        return Ok(None);
    };
    let model = part.model_settings.model(smallest);
    for &size in sizes {
        validate_at(&model, size)?;
    }
    Ok(Some(model))
}
