//! The reasons for which a run gives no estimates, or no error bars.

use super::statistics::Summary;
use crate::density::coordinate::Form;
use crate::density::moves::{AuditColumn, FixedMove};
use crate::density::order::{interquartile_range, sorted};
use crate::density::population::Population;
use crate::density::runner::Runner;
use crate::formula::Shader;
use crate::text::printable;
use crate::{Remedy, Result, Warning, WarningKind};
use serde::{Deserialize, Serialize};

/// Chains have run off if the interquartile range of their positions exceeds this, on a log or logit
/// scale and on the variable's own.
const RUNAWAY_LOG_SPREAD: f64 = 1e6;
const RUNAWAY_SPREAD: f64 = 1e80;

/// The warning of every fault has one of these phrases, which tell it even where it was read from JSON.
const NO_ESTIMATES: &str = "no estimates";
const NO_ERROR_BAR: &str = "has no error bar";

/// The kinds are ordered with the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum FaultKind {
    /// A conditional is given parameters that its distribution cannot have.
    Undefined,
    /// A variable grows without bound.
    RunsOff,
    /// The chains disagree.
    Disagrees,
    /// The chains disagree, but they are too short for that to mean much.
    TooShort,
    /// The means of merged parts differ by more than their errors allow, though their chains overlap.
    PartsDiffer,
    /// The run ended before its first draw, and the chains were measured where they stood.
    EndedInBurnIn,
    /// The chains agree, but no error bar can be trusted.
    Unsettled,
}

/// Faults are ordered with the worst kind first, and then by variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Fault {
    pub kind: FaultKind,
    /// The index of the variable that shows the fault. An undefined conditional names none, and has 0.
    pub variable: usize,
}

impl Fault {
    /// Looks for a fault that shows in the chains as they stand, without their history.
    pub fn in_population(
        runner: &Runner,
        shader: Option<&Shader>,
        population: &mut Population,
    ) -> Result<Option<Self>> {
        if !runner.moves.conditional_moves.is_empty() {
            let audit = runner.apply(shader, population, FixedMove::Audit)?;
            let mut are_defined = audit.column(AuditColumn::ConditionalsAreDefined as usize);
            if are_defined.any(|is_defined| is_defined != 1.0) {
                return Ok(Some(Self {
                    kind: FaultKind::Undefined,
                    variable: 0,
                }));
            }
        }

        for (variable, coordinate) in runner.moves.coordinates.iter().enumerate() {
            let limit = match coordinate.form {
                Form::Unconstrained => RUNAWAY_LOG_SPREAD,
                Form::Drawn | Form::Plain => RUNAWAY_SPREAD,
            };
            if interquartile_range(&sorted(population.coldest(variable))) > limit {
                return Ok(Some(Self {
                    kind: FaultKind::RunsOff,
                    variable,
                }));
            }
        }
        Ok(None)
    }

    /// Whether the fault spoils the estimates of every variable, and not only one error bar.
    fn withholds_estimates(self) -> bool {
        self.kind <= FaultKind::TooShort
    }

    /// `name` is that of the fault's variable.
    pub fn warning(self, name: &str) -> Warning {
        let name = printable(name);
        let text = match self.kind {
            FaultKind::Undefined => format!(
                "{NO_ESTIMATES}: a conditional is given parameters that its distribution cannot have"
            ),
            FaultKind::RunsOff => format!(
                "{NO_ESTIMATES}: {name} runs off without bound, so the density seems to be improper"
            ),
            FaultKind::Disagrees => format!(
                "{NO_ESTIMATES}: the chains disagree about {name}. The density may be improper, or may \
                 need variables that depend less on each other"
            ),
            FaultKind::TooShort => {
                format!("{NO_ESTIMATES}: the chains are too short to agree about {name}")
            }
            FaultKind::PartsDiffer => format!(
                "{name} {NO_ERROR_BAR}: the parts disagree about its mean by more than their errors allow"
            ),
            FaultKind::EndedInBurnIn => {
                format!("{name} {NO_ERROR_BAR}: the run ended within its burn-in")
            }
            FaultKind::Unsettled => {
                format!("{name} {NO_ERROR_BAR}: the run was too short, or its mean still drifts")
            }
        };
        if matches!(self.kind, FaultKind::Undefined | FaultKind::RunsOff) {
            return Warning::new(WarningKind::Input, text);
        }
        Warning::new(WarningKind::NotEquilibrated, text)
            .with_remedy(Remedy::Raise("sweeps"))
            .with_remedy(Remedy::Raise("time_limit"))
    }

    /// Whether a warning tells of a fault.
    pub fn is_subject_of(warning: &Warning) -> bool {
        warning.text.starts_with(NO_ESTIMATES) || Self::is_about_error_bar(warning)
    }

    /// Whether a warning tells of a fault that costs only an error bar.
    pub fn is_about_error_bar(warning: &Warning) -> bool {
        warning.text.contains(NO_ERROR_BAR)
    }
}

/// Blanks what the faults spoil, and returns the worst of them. `kinds` has each variable's own, and
/// `known` is any that was found otherwise.
pub(super) fn withhold(
    summaries: &mut [Summary],
    kinds: &[Option<FaultKind>],
    known: Option<Fault>,
) -> Option<Fault> {
    let mut faults: Vec<Fault> = known.into_iter().collect();
    for (variable, &kind) in kinds.iter().enumerate() {
        if let Some(kind) = kind {
            summaries[variable].withhold_error();
            faults.push(Fault { kind, variable });
        }
    }
    let worst = faults.into_iter().min()?;
    if worst.withholds_estimates() {
        for summary in summaries {
            summary.withhold_estimates();
        }
    }
    Some(worst)
}
