//! The three ways to step an annealer: in rounds that set their own temperatures, along a schedule, and
//! through the polish of whichever round was left unfinished.

use super::annealer::Annealer;
use super::round::{MAX_STAGES, Next, SHORT_STAGE_SWEEPS};
use crate::run::{
    Batch, Chains, Cursor, Deadline, Ending, Flow, MAX_SWEEPS, Plan, Session, Status, Task, Work,
};
use crate::{Control, Result, Saved, Schedule, Stop};
use serde::{Deserialize, Serialize};

const PHASE: &str = "annealing";
const UNIT: &str = "updates";
/// The length of a run along a schedule that nothing else bounds.
const DEFAULT_SCHEDULED_SWEEPS: u64 = 4000;

/// What a checkpoint holds. It borrows the state when it is written, and owns it when it is read.
#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot<S> {
    pub phase: Phase,
    pub state: S,
}

/// Which task is at work, and how far it has come.
#[derive(Serialize, Deserialize)]
pub(super) enum Phase {
    Rounds { done: u64 },
    Scheduled(Cursor),
    Polishing { annealed: Annealed, sweeps: u64 },
}

/// How the run's own sweeps went.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Annealed {
    /// The sweeps that were made.
    pub done: u64,
    /// The length and the schedule that repeat them.
    pub sweeps: u64,
    pub schedule: Option<Schedule>,
    pub is_interrupted: bool,
}

impl Phase {
    /// The sweeps that have been made, those of the polish included.
    pub fn sweeps_done(&self) -> u64 {
        match self {
            Self::Rounds { done } => *done,
            Self::Scheduled(cursor) => cursor.done,
            Self::Polishing { annealed, sweeps } => annealed.done.saturating_add(*sweeps),
        }
    }

    fn save(self, annealer: &Annealer) -> Result<Option<Saved>> {
        let snapshot = Snapshot {
            phase: self,
            state: &annealer.state,
        };
        Saved::new(&snapshot).map(Some)
    }
}

/// Runs rounds from `done` sweeps on, until they agree or the job's sweeps or time are spent.
pub(super) fn run_rounds(
    session: &Session,
    annealer: &mut Annealer,
    done: u64,
    deadline: Option<Deadline>,
) -> Result<Annealed> {
    let mut rounds = Rounds {
        limit: annealer.job().run.sweeps.unwrap_or(MAX_SWEEPS),
        annealer,
        control: session.control,
        deadline,
        batch_sweeps: session.engine.batch_sweeps(),
        done,
        updates: 0.0,
    };
    let ending = session.run(&mut rounds, deadline)?;
    if rounds.done == 0 {
        // Settings cannot ask for no sweeps, so one is made whatever the deadline.
        rounds.advance(1)?;
    }
    Ok(Annealed {
        done: rounds.done,
        sweeps: rounds.done,
        schedule: None,
        is_interrupted: ending == Ending::Interrupted,
    })
}

struct Rounds<'r, 'a> {
    annealer: &'r mut Annealer<'a>,
    control: &'r Control,
    deadline: Option<Deadline>,
    /// The sweeps in a step, if the caller has fixed them.
    batch_sweeps: Option<u64>,
    /// The sweep count at which the run ends.
    limit: u64,
    done: u64,
    /// The updates of one variable of one chain that this task has made.
    updates: f64,
}

impl Rounds<'_, '_> {
    /// Makes at most so many sweeps, and ends the stage if they complete it.
    fn advance(&mut self, sweeps: u64) -> Result<Status> {
        let stage_end = self.annealer.stage_end(self.done);
        let sweeps = sweeps
            .min(self.annealer.batch_limit())
            .min(stage_end.min(self.limit).saturating_sub(self.done));
        self.annealer.sweep_in_stage(self.done, sweeps)?;
        self.done += sweeps;
        self.updates += sweeps as f64 * self.annealer.updates_per_sweep();

        if self.done == stage_end && self.annealer.complete_stage(self.done)? == Flow::TargetReached
        {
            Ok(Status::TargetReached)
        } else if self.done >= self.limit {
            Ok(Status::Done)
        } else {
            Ok(Status::Working)
        }
    }
}

impl Task for Rounds<'_, '_> {
    fn step(&mut self) -> Result<Status> {
        self.advance(self.batch_sweeps.unwrap_or(self.annealer.sweeps_per_step()))
    }

    fn work(&self) -> Option<Work> {
        let by_sweeps = self.done as f64 / self.limit as f64;
        let by_budget = match self.deadline {
            Some(deadline) => self.control.seconds() / deadline.seconds,
            None if self.annealer.is_open_ended() => self.annealer.spent_share(),
            None => 0.0,
        };
        Some(Work {
            phase: PHASE,
            unit: UNIT,
            done: self.updates,
            fraction: by_sweeps.max(by_budget).min(1.0),
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        Phase::Rounds { done: self.done }.save(self.annealer)
    }
}

/// Runs one round along a schedule, from where the cursor stands.
pub(super) fn follow_schedule(
    session: &Session,
    annealer: &mut Annealer,
    schedule: &Schedule,
    cursor: Cursor,
    deadline: Option<Deadline>,
) -> Result<Annealed> {
    let mut sweeps = annealer.job().run.sweeps;
    if annealer.is_open_ended() && schedule.own_sweeps().is_none() {
        sweeps = Some(DEFAULT_SCHEDULED_SWEEPS);
    }
    let plan = Plan {
        phase: PHASE,
        schedule: schedule.clone(),
        sweeps,
        deadline,
        from: cursor,
    };
    let outcome = session.sweep(&mut Scheduled { annealer }, &plan)?;
    Ok(Annealed {
        done: outcome.done,
        sweeps: outcome.sweeps,
        schedule: Some(outcome.schedule),
        is_interrupted: outcome.stop == Stop::Interrupted,
    })
}

struct Scheduled<'r, 'a> {
    annealer: &'r mut Annealer<'a>,
}

impl Chains for Scheduled<'_, '_> {
    fn unit(&self) -> &'static str {
        UNIT
    }

    fn work_per_sweep(&self) -> f64 {
        self.annealer.updates_per_sweep()
    }

    fn batch_limit(&self) -> u64 {
        self.annealer.batch_limit()
    }

    fn next_pause(&self, done: u64) -> u64 {
        self.annealer.stage_end(done)
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        self.annealer.sweep_at(batch.first, batch.temperatures)
    }

    fn pause(&mut self, done: u64) -> Result<Flow> {
        self.annealer.complete_stage(done)
    }

    fn save(&mut self, cursor: Cursor) -> Result<Option<Saved>> {
        Phase::Scheduled(cursor).save(self.annealer)
    }
}

/// The polish of the round that the run's own sweeps left unfinished. A step is a stage.
pub(super) struct Polish<'r, 'a> {
    pub annealer: &'r mut Annealer<'a>,
    pub annealed: &'r Annealed,
    /// The sweeps that the polish has made.
    pub sweeps: u64,
}

impl Task for Polish<'_, '_> {
    fn step(&mut self) -> Result<Status> {
        let limit = self.annealer.job().polish_sweeps.unwrap_or(MAX_SWEEPS);
        if self.sweeps + SHORT_STAGE_SWEEPS > limit || self.annealer.runs_off() {
            return Ok(Status::Done);
        }
        let first = self.annealed.done + self.sweeps;
        self.annealer.sweep_in_stage(first, SHORT_STAGE_SWEEPS)?;
        self.sweeps += SHORT_STAGE_SWEEPS;
        Ok(match self.annealer.end_stage(first + SHORT_STAGE_SWEEPS)? {
            Next::End => Status::Done,
            Next::Stage | Next::Polish => Status::Working,
        })
    }

    fn work(&self) -> Option<Work> {
        let most_sweeps = u64::from(MAX_STAGES) * SHORT_STAGE_SWEEPS;
        Some(Work {
            phase: "polishing",
            unit: UNIT,
            done: self.sweeps as f64 * self.annealer.updates_per_sweep(),
            fraction: self.sweeps as f64 / most_sweeps as f64,
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        let phase = Phase::Polishing {
            annealed: self.annealed.clone(),
            sweeps: self.sweeps,
        };
        phase.save(self.annealer)
    }
}
