//! The statistics of the chains of several runs together.
//!
//! Where every part has its draws, they are judged as one run judges its own. Otherwise the [`mixture`]
//! of the parts' summaries stands in for them. Parts that disagree get no estimates either way.

mod mixture;

use super::draws::DrawsView;
use super::fault::{Fault, FaultKind, withhold};
use super::moments::{DIAGNOSIS_LENGTH, Moments, judge_agreement};
use super::options::Job;
use super::part::{Evidence, Part};
use super::results::Results;
use super::statistics::{DensityPoint, Summary};
use crate::error::require;
use crate::run::warnings_of;
use crate::stats::Agreement;
use crate::{Array, Report, Result, Warning};
use mixture::{Component, Mixture};
use rayon::prelude::*;

pub(super) struct Merged {
    pub results: Results,
    pub warnings: Vec<Warning>,
}

/// What is known of one part.
struct Run<'a> {
    report: &'a Report<Job>,
    evidence: Option<&'a Evidence>,
    /// The draws that its R-hat was computed from.
    draws: Option<DrawsView<'a>>,
    chains: u64,
    /// The times that each chain was measured, whether or not the draw was kept.
    measurements: u64,
}

/// The draws of all parts.
struct AllDraws<'a> {
    parts: Vec<DrawsView<'a>>,
    /// The draws that each chain gives, which are as many as the shortest has.
    length: usize,
    /// Whether those are all the draws that the parts made.
    is_complete: bool,
}

pub(super) fn merge(parts: &[Report<Job>]) -> Result<Merged> {
    let names: Vec<&String> = parts[0].variables.keys().collect();
    let mut runs = Vec::new();
    for part in parts {
        runs.push(Run::new(part, &names)?);
    }
    let draws = AllDraws::of(&runs);
    let (mut summaries, kinds): (Vec<Summary>, Vec<Option<FaultKind>>) = (0..names.len())
        .into_par_iter()
        .map(|variable| merge_variable(&runs, draws.as_ref(), variable))
        .unzip();
    let inherited = runs.iter().filter_map(Run::lasting_fault).min();
    let fault = withhold(&mut summaries, &kinds, inherited);

    let mut warnings = warnings_of(parts);
    if runs.iter().any(Run::has_no_estimates) {
        // Such a part's own warning is all that tells why.
        warnings.retain(|warning| !Fault::is_about_error_bar(warning));
        for summary in &mut summaries {
            summary.withhold_estimates();
        }
    } else {
        warnings.retain(|warning| !Fault::is_subject_of(warning));
        if let Some(fault) = fault {
            warnings.insert(0, fault.warning(names[fault.variable]));
        }
    }

    let results = Results {
        variables: names.into_iter().cloned().zip(summaries).collect(),
        tempering: parts.iter().find_map(|part| part.tempering.clone()),
        part: None,
        states: stack_states(parts),
        draw_sweeps: Vec::new(),
    };
    Ok(Merged { results, warnings })
}

impl<'a> Run<'a> {
    /// Refuses a report that does not have these variables, as one that was edited may not.
    fn new(report: &'a Report<Job>, names: &[&String]) -> Result<Self> {
        require!(
            report.variables.keys().eq(names.iter().copied()),
            "the parts have different variables"
        );
        let job = &report.settings;
        let sweeps = job.run.sweeps.unwrap_or(0);
        let sampled_sweeps = sweeps.saturating_sub(job.burn_in.unwrap_or(0));
        let measurements = (sampled_sweeps / job.thin.unwrap_or(1).max(1)).max(1);

        let evidence = report.part.as_ref().map(|Part(evidence)| evidence);
        let carried = evidence.and_then(|evidence| evidence.draws.as_ref());
        // A job that keeps few samples has diagnosed more draws than its states hold.
        let diagnosed_length = measurements.min(DIAGNOSIS_LENGTH as u64) as usize;
        let draws = carried
            .or(report.states.as_ref())
            .and_then(DrawsView::of_array)
            .filter(|draws| draws.length >= diagnosed_length);

        let count = names.len();
        let evidence_fits = |evidence: &Evidence| {
            evidence.summaries.len() == count
                && evidence.are_integers.len() == count
                && evidence.fault.is_none_or(|fault| fault.variable < count)
        };
        require!(
            evidence.is_none_or(evidence_fits)
                && draws.is_none_or(|draws| draws.variables == count),
            "a part is damaged: its draws are of other variables"
        );
        Ok(Self {
            report,
            evidence,
            draws,
            chains: job.run.chains.unwrap_or(1).max(1).into(),
            measurements,
        })
    }

    fn draw_count(&self) -> f64 {
        self.chains as f64 * self.measurements as f64
    }

    fn reported(&self, variable: usize) -> &'a Summary {
        &self.report.results.variables[variable]
    }

    /// A variable's summary with as little withheld as possible.
    fn fullest(&self, variable: usize) -> &'a Summary {
        match self.evidence {
            Some(evidence) => &evidence.summaries[variable],
            None => self.reported(variable),
        }
    }

    /// Whether the part withheld its estimates, and left too little to judge its chains anew.
    fn has_no_estimates(&self) -> bool {
        let can_be_judged = self.evidence.is_some() && self.draws.is_some();
        !can_be_judged && self.report.variables.values().any(Summary::is_withheld)
    }

    /// A fault that no other chains can make up for.
    fn lasting_fault(&self) -> Option<Fault> {
        let fault = self.evidence?.fault?;
        matches!(fault.kind, FaultKind::Undefined | FaultKind::RunsOff).then_some(fault)
    }
}

impl<'a> AllDraws<'a> {
    fn of(runs: &[Run<'a>]) -> Option<Self> {
        let parts: Vec<DrawsView> = runs.iter().map(|run| run.draws).collect::<Option<_>>()?;
        let length = parts.iter().map(|part| part.length).min()?;
        let is_complete = runs.iter().zip(&parts).all(|(run, part)| {
            run.chains == part.chains as u64 && run.measurements == length as u64
        });
        Some(Self {
            parts,
            length,
            is_complete,
        })
    }

    /// One variable's draws, chain after chain.
    fn values(&self, variable: usize) -> Vec<f64> {
        let rows = self.parts.iter().flat_map(|part| part.thinned(self.length));
        rows.map(|row| row[variable]).collect()
    }
}

/// Summarises one variable in all parts, and finds what is wrong with it. Nothing is withheld yet.
fn merge_variable(
    runs: &[Run],
    draws: Option<&AllDraws>,
    variable: usize,
) -> (Summary, Option<FaultKind>) {
    let components = runs.iter().map(|run| Component {
        summary: run.fullest(variable),
        weight: run.draw_count(),
    });
    let mixture = Mixture::new(components.collect());
    let (mut summary, mut kind) = match draws {
        Some(draws) => from_draws(runs, draws, &mixture, variable),
        None => from_summaries(runs, &mixture, variable),
    };

    // Long runs can show a difference between their means that is too small to move R-hat.
    let all_have_errors = runs
        .iter()
        .all(|run| run.reported(variable).error.is_some());
    if kind.is_none() && all_have_errors && mixture.estimate().error.is_none() {
        kind = Some(FaultKind::PartsDiffer);
    } else if kind.is_none() && summary.error.is_none() {
        kind = Some(FaultKind::Unsettled);
    }
    summary.density = merge_densities(runs, variable);
    (summary, kind)
}

fn from_draws(
    runs: &[Run],
    draws: &AllDraws,
    mixture: &Mixture,
    variable: usize,
) -> (Summary, Option<FaultKind>) {
    let values = draws.values(variable);
    let agreement = Agreement::of(&values, draws.length);
    let moments = Moments::of_chains(&values, draws.length);
    // A real variable that never moved has had its part's estimates withheld, so it may pass for an integer.
    let is_integer = runs
        .iter()
        .filter_map(|run| run.evidence)
        .all(|evidence| evidence.are_integers[variable]);
    let kind = moments.diagnose(is_integer, &agreement, draws.length);

    let mut summary = moments.summary(values.len() / draws.length, &agreement);
    if !draws.is_complete {
        // The parts' own means and variances count the draws that were not kept too.
        let variance = mixture.variance();
        summary = Summary::new(
            mixture.estimate(),
            variance,
            summary.quantiles,
            summary.r_hat,
        );
    }
    (summary, kind)
}

fn from_summaries(
    runs: &[Run],
    mixture: &Mixture,
    variable: usize,
) -> (Summary, Option<FaultKind>) {
    let mixing = mixture.mixing();
    let summary = Summary::new(
        mixture.estimate(),
        mixture.variance(),
        mixture.quantiles(),
        mixing.r_hat,
    );
    let length = runs.iter().map(|run| run.measurements).min().unwrap_or(0);
    let all_have_errors = runs
        .iter()
        .all(|run| run.reported(variable).error.is_some());
    // A short part may lie apart by chance.
    let has_stuck_part = all_have_errors && mixing.has_outlying_part;
    let mut kind = judge_agreement(mixing.r_hat, has_stuck_part, length as usize);
    if kind.is_none() && !all_have_errors {
        kind = Some(FaultKind::Unsettled);
    }
    (summary, kind)
}

/// The weighted mean of the parts' densities at the first one's points. Each counts where it reaches.
fn merge_densities(runs: &[Run], variable: usize) -> Vec<DensityPoint> {
    let mut curves = runs.iter().map(|run| &run.reported(variable).density);
    let first = curves.find(|curve| !curve.is_empty());
    let mut merged = first.cloned().unwrap_or_default();
    for point in &mut merged {
        let mut sum = 0.0;
        let mut total_weight = 0.0;
        for run in runs {
            if let Some(density) = interpolate(&run.reported(variable).density, point.value) {
                sum += run.draw_count() * density;
                total_weight += run.draw_count();
            }
        }
        point.density = sum / total_weight;
    }
    merged
}

/// The height of a curve at a value that lies within it.
fn interpolate(curve: &[DensityPoint], value: f64) -> Option<f64> {
    let index = curve.partition_point(|point| point.value < value);
    let above = curve.get(index)?;
    if above.value == value {
        return Some(above.density);
    }
    let below = curve.get(index.checked_sub(1)?)?;
    let share = (value - below.value) / (above.value - below.value);
    Some(below.density + share * (above.density - below.density))
}

/// The kept draws of all parts, if each has them. Longer chains are thinned to the shortest.
fn stack_states(parts: &[Report<Job>]) -> Option<Array<f64>> {
    let mut views = Vec::new();
    for part in parts {
        views.push(DrawsView::of_array(part.states.as_ref()?)?);
    }
    let chains = views.iter().map(|view| view.chains).sum();
    let length = views.iter().map(|view| view.length).min()?;
    let rows = views.iter().flat_map(|view| view.thinned(length));
    let shape = vec![chains, length, views[0].variables];
    Array::new(shape, rows.flatten().copied().collect()).ok()
}
