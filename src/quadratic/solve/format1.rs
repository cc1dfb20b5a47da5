//! Searches that were saved in format 1.

use super::incumbent::SavedIncumbent;
use super::options::Job;
use super::round::Round;
use super::state::{Effort, FinishedRound, SavedSearch, Underway};
use crate::quadratic::model::Model;
use crate::run::{Format1Run, expect_fit, format_1_digest};
use crate::{Result, Saved};
use serde::{Deserialize, Serialize};

/// A round in a job's identity, where a schedule is only its text.
#[derive(Serialize)]
struct PlannedRound {
    chains: u32,
    annealing: PlannedAnnealing,
    selects: bool,
}

#[derive(Serialize)]
struct PlannedAnnealing {
    sweeps: u64,
    schedule: String,
}

impl PlannedRound {
    fn of(round: &Round) -> Self {
        Self {
            chains: round.chains,
            annealing: PlannedAnnealing {
                sweeps: round.annealing.sweeps,
                schedule: round.annealing.schedule.to_string(),
            },
            selects: round.selects,
        }
    }
}

/// The digest by which a checkpoint knows a job.
pub(super) fn digest(job: &Job, model: &Model) -> Result<u64> {
    let plan: Option<Vec<PlannedRound>> = job
        .plan
        .as_ref()
        .map(|plan| plan.iter().map(PlannedRound::of).collect());
    let identity = (
        "solve",
        model.format_1_identity(),
        job.rule_or_default(),
        job.scan,
        plan,
    );
    let options = Format1Run {
        run: &job.run,
        schedule: job.schedule.as_ref(),
        target: job.target,
    };
    format_1_digest(&identity, options)
}

/// A saved search without its trace, which the observer takes.
#[derive(Deserialize)]
struct Search {
    done: Vec<FinishedRound>,
    underway: Option<Underway>,
    /// The incumbent's state, energy and hits.
    best: (Vec<bool>, i64, u64),
    /// The updates made, and the seconds that they took.
    swept: (f64, f64),
}

pub(super) fn decode_search(saved: &Saved, job: &Job) -> Result<SavedSearch> {
    let mut search: Search = saved.decode()?;
    let finished_rounds = search.done.iter_mut().map(|done| &mut done.round);
    let last_round = search.underway.as_mut().map(|underway| &mut underway.round);
    for (index, round) in finished_rounds.chain(last_round).enumerate() {
        load_schedule(round, index, job)?;
    }
    let (state, energy, hits) = search.best;
    let (updates, seconds) = search.swept;
    Ok(SavedSearch {
        finished: search.done,
        underway: search.underway,
        incumbent: SavedIncumbent {
            state,
            energy,
            hits,
            champion: None,
        },
        effort: Effort { updates, seconds },
    })
}

/// A saved round only names a file of temperatures, so it gets them from the job, which has read it.
fn load_schedule(round: &mut Round, index: usize, job: &Job) -> Result<()> {
    let given = match job.rounds().get(index) {
        Some(planned) => Some(&planned.annealing.schedule),
        None => job.schedule.as_ref(),
    };
    let temperatures = given.and_then(|given| given.listed()).unwrap_or_default();
    round.annealing.schedule.load(|_| {
        expect_fit(!temperatures.is_empty())?;
        Ok(temperatures.to_vec())
    })
}
