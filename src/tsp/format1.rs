//! Checkpoints of format 1: the identity by which they know a job, and the shape of their state.

use super::geometry::point::Point;
use super::geometry::rule::Rule;
use super::instance::{Distances, Ends, Instance};
use super::options::Job;
use super::search::state::{Deadlines, Done, SavedSearch, Stage, Throughput, Underway};
use super::step::Step;
use super::tours::Tours;
use crate::run::{Deadline, Format1Run, expect_fit, format_1_digest};
use crate::{Error, Result, Saved};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Format 1 encoded each number by itself.
#[derive(Serialize)]
enum OldDistances<'a> {
    Points { points: &'a [Point], rule: Rule },
    Matrix(&'a [f64]),
}

/// The digest by which a checkpoint of format 1 knows this job.
pub(super) fn digest(
    job: &Job,
    instance: &Instance,
    ends: Ends,
    start: Option<&[usize]>,
) -> Result<u64> {
    let distances = match &instance.distances {
        Distances::Points { points, rule } => OldDistances::Points {
            points,
            rule: *rule,
        },
        Distances::Matrix(matrix) => OldDistances::Matrix(matrix),
    };
    // As JSON, the plan's schedules are text alone, without the temperatures of their files.
    let plan = serde_json::to_value(&job.plan)
        .map_err(|cause| Error::Checkpoint(format!("cannot hold this job: {cause}")))?;
    let settings = (job.no_merge, ends.open, ends.from, ends.to, plan);
    let identity = ("tsp", distances, &instance.fixed, start, settings);
    let options = Format1Run {
        run: &job.run,
        schedule: job.schedule.as_ref(),
        target: job.target,
    };
    format_1_digest(&identity, options)
}

#[derive(Deserialize)]
struct OldSearch {
    done: Vec<Done>,
    underway: Option<OldUnderway>,
    stage: Stage,
    /// The proposals, and then their seconds.
    annealed: [f64; 2],
    best: Tours,
    length: f64,
}

#[derive(Deserialize)]
struct OldUnderway {
    step: Step,
    deadlines: TimeLeft,
    started: f64,
    cost_before: i64,
}

/// Format 1 stored the time that was left until each deadline.
#[derive(Deserialize)]
struct TimeLeft {
    annealing: Option<Duration>,
    fills: bool,
    step: Option<Duration>,
}

/// Reads a state of format 1. `now` is the time on the job's clock, in seconds.
pub(super) fn decode(saved: &Saved, job: &Job, now: f64) -> Result<SavedSearch> {
    let mut old: OldSearch = saved.decode()?;
    let finished = old.done.iter_mut().map(|done| &mut done.step);
    let current = old.underway.as_mut().map(|underway| &mut underway.step);
    for (index, step) in finished.chain(current).enumerate() {
        load_schedule(step, index, job)?;
    }
    let [proposals, seconds] = old.annealed;
    Ok(SavedSearch {
        done: old.done,
        underway: old.underway.map(|underway| underway.upgrade(now)),
        stage: old.stage,
        annealed: Throughput { proposals, seconds },
        best: old.best,
        length: old.length,
    })
}

impl OldUnderway {
    fn upgrade(self, now: f64) -> Underway {
        let after = |left: Duration| Deadline {
            seconds: now + left.as_secs_f64(),
        };
        Underway {
            step: self.step,
            deadlines: Deadlines {
                annealing: self.deadlines.annealing.map(after),
                fills: self.deadlines.fills,
                step: self.deadlines.step.map(after),
            },
            started: self.started,
            cost_before: self.cost_before,
        }
    }
}

/// A saved step only names the file of its temperatures. The job has read that file, for the same
/// step of its plan or for its own schedule.
fn load_schedule(step: &mut Step, index: usize, job: &Job) -> Result<()> {
    let Some(annealing) = step.annealing_mut() else {
        return Ok(());
    };
    let source = match job.steps().get(index).and_then(Step::annealing) {
        Some(planned) => Some(&planned.schedule),
        None => job.schedule.as_ref(),
    };
    let temperatures = source.and_then(|schedule| schedule.listed());
    annealing.schedule.load(|_| {
        expect_fit(temperatures.is_some())?;
        Ok(temperatures.unwrap_or_default().to_vec())
    })
}
