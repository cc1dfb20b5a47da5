//! Which of a run's results can be trusted, and the warnings about the rest.

use super::collector::Spacing;
use super::trial::Mixing;
use crate::stats::ErrorBars;
use crate::{Estimate, Remedy, Warning, WarningKind};

/// A burn-in or a thinning may be this many times shorter than the trial advises.
pub(super) const SPACING_MARGIN: u64 = 2;
/// The standard errors by which log Z may fall short of the best state's own weight.
const MAX_SHORTFALL: f64 = 5.0;
/// The part of that weight's logarithm which rounding may take.
const ROUNDING: f64 = 1e-9;

pub(super) const LOG_Z_WARNING: &str = "log Z has not converged, and is likely too low";

/// What bears on the trust in a run.
pub(super) struct Diagnosis<'a> {
    pub mixing: &'a Mixing,
    pub spacing: Spacing,
    /// The warning that even 64 bits lose weights that matter, if they do.
    pub rounding: Option<Warning>,
    /// The option that bounded the trial, or would give it longer.
    pub trial_bound: &'static str,
}

impl Diagnosis<'_> {
    /// Whether chains that run long enough follow the model's distribution.
    fn can_equilibrate(&self) -> bool {
        self.mixing.is_reached && self.rounding.is_none()
    }

    fn is_burnt_in(&self) -> bool {
        SPACING_MARGIN * self.spacing.sweeps_for(1) >= self.mixing.burn_in
    }

    /// Whether the averages have errors.
    pub fn is_at_equilibrium(&self) -> bool {
        self.can_equilibrate() && self.is_burnt_in()
    }

    /// Drops the error of a log Z that cannot be trusted. `floor` is the logarithm of the best
    /// state's own weight. Chains that do not mix can miss as much on their way down.
    pub fn judge_log_z(&self, log_z: Estimate, floor: f64) -> Estimate {
        let reaches_floor = log_z.error.is_some_and(|error| {
            log_z.mean + MAX_SHORTFALL * error >= floor - ROUNDING * floor.abs()
        });
        log_z.with_error_bars(ErrorBars::only_if(self.can_equilibrate() && reaches_floor))
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if !self.mixing.is_reached {
            let text =
                "the chains were not seen to mix, so the samples may not follow the distribution";
            let warning = Warning::new(WarningKind::NotEquilibrated, text);
            warnings.push(warning.with_remedy(Remedy::Raise(self.trial_bound)));
        }
        warnings.extend(self.rounding.clone());
        if self.can_equilibrate() && !self.is_burnt_in() {
            let text = "the burn-in is shorter than the chains need, so the samples may not follow the distribution";
            warnings.push(Warning::new(WarningKind::NotEquilibrated, text));
        }
        if self.mixing.is_reached && SPACING_MARGIN * self.spacing.thin < self.mixing.thin {
            let text = "a chain's consecutive samples are correlated";
            warnings.push(Warning::new(WarningKind::Correlated, text));
        }
        warnings
    }
}

/// The warning about a log Z that has no error.
pub(super) fn log_z_warning(log_z: Option<Estimate>) -> Option<Warning> {
    let is_unconverged = log_z?.error.is_none();
    is_unconverged.then(|| Warning::new(WarningKind::Imprecise, LOG_Z_WARNING))
}
