//! Why a run gives no estimates, or no errors.

use crate::Result;
use crate::density::coordinate::{Coordinate, Form};
use crate::density::moves::AUDIT;
use crate::density::swarm::{Mover, Swarm, sorted};
use crate::stats::quantile;

/// The worst first. All but the last withhold every estimate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Undefined,
    RunsOff,
    Disagrees,
    Short,
    Unsettled,
}

impl Fault {
    /// One that shows in the chains as they are, with the variable at fault.
    pub fn of(mover: &Mover, swarm: &mut Swarm) -> Result<Option<(Self, usize)>> {
        if !mover.moves.draws.is_empty()
            && mover
                .apply(swarm, AUDIT)?
                .column(2)
                .any(|are_defined| are_defined != 1.0)
        {
            return Ok(Some((Self::Undefined, 0)));
        }
        let runs_off = |(slot, coordinate): (usize, &Coordinate)| {
            let held = sorted(swarm.column(0, slot));
            quantile(&held, 0.75) - quantile(&held, 0.25)
                > if coordinate.form == Form::Free {
                    1e6
                } else {
                    1e80
                }
        };
        Ok(mover
            .moves
            .coordinates
            .iter()
            .enumerate()
            .position(runs_off)
            .map(|variable| (Self::RunsOff, variable)))
    }

    pub fn warning(self, name: &str) -> String {
        match self {
            Self::Undefined => {
                "no estimates: a conditional is given parameters that its distribution cannot have"
                    .into()
            }
            Self::RunsOff => {
                format!(
                    "no estimates: {name} runs off without bound, so the density seems to be improper"
                )
            }
            Self::Disagrees => format!(
                "no estimates: the chains disagree about {name}. The density may be improper; if not, allow more sweeps or time, or write it in variables that depend less on each other"
            ),
            Self::Short => {
                format!(
                    "no estimates: the chains are too short to agree about {name}; allow more sweeps or time"
                )
            }
            Self::Unsettled => format!(
                "{name} has no error bar: the run was too short, or its mean still drifts; allow more sweeps or time"
            ),
        }
    }
}
