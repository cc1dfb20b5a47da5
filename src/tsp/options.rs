//! The options of a tour job, and the cities that they name.

use super::id::{CityIndex, Id};
use super::instance::{Ends, Instance};
use super::step::Step;
use crate::run::validate_target;
use crate::{Error, Input, Result, RunOptions, Schedule};
use serde::{Deserialize, Serialize};

/// Why options of the search cannot go with a tour to measure.
pub(crate) const NO_SEARCH: &str = "a tour that is only measured is not searched for";

/// What to look for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// The seed and the time limit. Chains and sweeps follow from the instance if left out.
    #[serde(flatten)]
    pub run: RunOptions,
    /// The temperatures, in units of length. By default they fall, on the instance's own scale.
    pub schedule: Option<Schedule>,
    /// Stop on reaching this length.
    pub target: Option<f64>,
    /// Anneal, and merge nothing.
    pub no_merge: bool,
    /// Find a path that does not return to its start.
    pub open: bool,
    /// The first city.
    pub from: Option<Id>,
    /// The last city, which makes the path open unless it is also the first.
    pub to: Option<Id>,
    /// A tour to start from. The result is never longer.
    pub start: Option<Input<Vec<Id>>>,
    /// A tour to measure, in place of a search.
    pub evaluate: Option<Input<Vec<Id>>>,
    /// The steps to take. They have chains, sweeps and schedules of their own, which take the place
    /// of the job's.
    ///
    /// Reported settings have the steps as they were really run. They also have chains, sweeps and a
    /// schedule if nothing was merged, and then repeat the search without the plan too.
    pub plan: Option<Vec<Step>>,
}

impl Job {
    pub(super) fn validate(&self) -> Result<()> {
        validate_target(self.target)?;
        if let Some(schedule) = &self.schedule {
            schedule.validate()?;
        }
        if self.plan.is_some() && self.run.time_limit.is_some() {
            let reason = "a plan repeats a search exactly, however long that takes";
            return Err(Error::conflict("plan", "time_limit", reason));
        }
        if self.evaluate.is_some() {
            let search_options = [
                ("start", self.start.is_some()),
                ("chains", self.run.chains.is_some()),
                ("sweeps", self.run.sweeps.is_some()),
            ];
            for (option, is_given) in search_options {
                if is_given {
                    return Err(Error::conflict("evaluate", option, NO_SEARCH));
                }
            }
        }
        Ok(())
    }

    pub(super) fn ends(&self, instance: &Instance) -> Result<Ends> {
        let from = find_city(instance, "from", self.from.as_ref())?;
        let to = find_city(instance, "to", self.to.as_ref())?;
        let returns = from.is_some() && from == to;
        if returns && self.open && instance.cities() > 1 {
            let reason = "an open path cannot end where it starts";
            return Err(Error::conflict("open", "to", reason));
        }
        Ok(Ends {
            open: self.open || (to.is_some() && !returns),
            from,
            to,
        })
    }

    /// The cities' indices along the tour to start from, if there is one.
    pub(super) fn start_order(&self, instance: &Instance) -> Result<Option<Vec<usize>>> {
        find_order(instance, "start", self.start.as_ref())
    }

    /// The cities' indices along the tour to measure, if there is one.
    pub(super) fn evaluated_order(&self, instance: &Instance) -> Result<Option<Vec<usize>>> {
        find_order(instance, "evaluate", self.evaluate.as_ref())
    }

    /// The plan's steps, or none if there is no plan.
    pub(crate) fn steps(&self) -> &[Step] {
        self.plan.as_deref().unwrap_or_default()
    }

    /// The settings that repeat a run of this job which took these steps.
    pub(super) fn resolved(&self, seed: u64, ends: Ends, steps: Vec<Step>) -> Self {
        let lone_step = match steps.as_slice() {
            [step] if self.no_merge => Some(step),
            _ => None,
        };
        let annealing = lone_step.and_then(Step::annealing);
        let run = RunOptions {
            chains: lone_step.and_then(Step::independent_chains),
            sweeps: annealing.map(|annealing| annealing.sweeps),
            ..self.run.resolved(seed)
        };
        Self {
            run,
            schedule: annealing.map(|annealing| annealing.schedule.clone()),
            open: ends.open,
            plan: Some(steps),
            ..self.clone()
        }
    }
}

/// The city that an option names, if it is given.
fn find_city(instance: &Instance, option: &str, id: Option<&Id>) -> Result<Option<usize>> {
    let Some(id) = id else {
        return Ok(None);
    };
    let find = |id: &Id| instance.ids().iter().position(|other| other == id);
    match find(id).or_else(|| find(&id.spelt_number()?)) {
        Some(city) => Ok(Some(city)),
        None => {
            let reason = format!("there is no city {}", id.quoted());
            Err(Error::unusable(option, reason))
        }
    }
}

/// The cities along the tour that an option holds, if it is given.
fn find_order(
    instance: &Instance,
    option: &str,
    tour: Option<&Input<Vec<Id>>>,
) -> Result<Option<Vec<usize>>> {
    let Some(tour) = tour else {
        return Ok(None);
    };
    match CityIndex::new(instance.ids()).order(tour.require(option)?) {
        Ok(order) => Ok(Some(order)),
        Err(fault) => Err(Error::unusable(option, fault.cause)),
    }
}
