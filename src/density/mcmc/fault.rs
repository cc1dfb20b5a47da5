//! The reasons for which a run gives no estimates, or no error bars.

use crate::Result;
use crate::density::coordinate::Form;
use crate::density::model::Model;
use crate::density::moves::{AuditColumn, FixedMove};
use crate::density::order::{interquartile_range, sorted};
use crate::density::population::Population;
use crate::density::runner::Runner;
use crate::formula::Shader;

/// Chains have run off if the interquartile range of their positions exceeds this, on a log or logit
/// scale and on the variable's own.
const RUNAWAY_LOG_SPREAD: f64 = 1e6;
const RUNAWAY_SPREAD: f64 = 1e80;

/// The kinds are ordered with the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FaultKind {
    /// A conditional is given parameters that its distribution cannot have.
    Undefined,
    /// A variable grows without bound.
    RunsOff,
    /// The chains disagree.
    Disagrees,
    /// The chains disagree, but they are too short for that to mean much.
    TooShort,
    /// The chains agree, but no error bar can be trusted.
    Unsettled,
}

/// Faults are ordered with the worst kind first, and then by variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    pub fn withholds_estimates(self) -> bool {
        self.kind != FaultKind::Unsettled
    }

    pub fn warning(self, model: &Model) -> String {
        let name = &model.variables[self.variable].name;
        match self.kind {
            FaultKind::Undefined => {
                "no estimates: a conditional is given parameters that its distribution cannot have"
                    .into()
            }
            FaultKind::RunsOff => format!(
                "no estimates: {name} runs off without bound, so the density seems to be improper"
            ),
            FaultKind::Disagrees => format!(
                "no estimates: the chains disagree about {name}. The density may be improper; if not, allow more sweeps or time, or write it in variables that depend less on each other"
            ),
            FaultKind::TooShort => format!(
                "no estimates: the chains are too short to agree about {name}; allow more sweeps or time"
            ),
            FaultKind::Unsettled => format!(
                "{name} has no error bar: the run was too short, or its mean still drifts; allow more sweeps or time"
            ),
        }
    }
}
