//! The task that sweeps chains along a schedule, in batches, and fits the schedule to a time limit.

use super::checkpoint::expect_fit;
use super::clock::Deadline;
use super::control::Control;
use super::encoding::Saved;
use super::legs::{Budget, Fit, Leg, Timing, next_leg};
use super::options::MAX_SWEEPS;
use super::pace::Pace;
use super::schedule::{Reader, Schedule};
use super::session::Session;
use super::task::{Status, Stop, Task, Work};
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};

/// Long enough to hide the cost of a submission, short enough for Ctrl-C and a GPU's watchdog.
const BATCH_SECONDS: f64 = 0.025;
/// The length given to a curve that is to be spread over a time limit.
const FILLING_CURVE_SWEEPS: u64 = 1_000_000;

/// Consecutive sweeps.
pub(crate) struct Batch<'a> {
    /// The number of sweeps before these.
    pub first: u64,
    pub temperatures: &'a [f64],
    /// The part of the run that lies before these sweeps, in time if the run is timed.
    pub fraction: f64,
}

/// What the chains say at a pause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Continue,
    TargetReached,
}

/// What a model family offers to [`Session::sweep`].
pub(crate) trait Chains {
    /// The unit of work, in the plural.
    fn unit(&self) -> &'static str;

    /// The units of work in one sweep of all chains.
    fn work_per_sweep(&self) -> f64;

    /// The most sweeps that one batch may hold.
    fn batch_limit(&self) -> u64;

    /// The first sweep count after `done` at which the chains want to [`pause`](Self::pause).
    fn next_pause(&self, _done: u64) -> u64 {
        u64::MAX
    }

    /// Starts a batch. It may return while a device is still at work.
    fn advance(&mut self, batch: &Batch) -> Result<()>;

    /// Waits until all batches are done.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    /// Measures the settled chains after `done` sweeps.
    fn pause(&mut self, _done: u64) -> Result<Flow> {
        Ok(Flow::Continue)
    }

    /// The state of the whole job with settled chains, which must include the cursor. Chains that are run again on
    /// resuming have none.
    fn save(&mut self, _cursor: Cursor) -> Result<Option<Saved>> {
        Ok(None)
    }
}

/// How far a run of sweeps has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// The sweeps that have been made.
    pub done: u64,
    pace: Pace,
    /// The time that they took.
    pub seconds: f64,
}

/// A run: a number of sweeps, a deadline, or whichever comes first.
pub(crate) struct Plan {
    /// What the progress report calls it.
    pub phase: &'static str,
    pub schedule: Schedule,
    pub sweeps: Option<u64>,
    pub deadline: Option<Deadline>,
    /// Where a resumed run goes on.
    pub from: Cursor,
}

/// What a run of sweeps came to.
pub(crate) struct Outcome {
    pub stop: Stop,
    /// The sweeps that were made.
    pub done: u64,
    /// The schedule which, run for `sweeps` with no time limit, gives the same temperatures.
    pub schedule: Schedule,
    pub sweeps: u64,
    /// The time that the sweeps took.
    pub seconds: f64,
}

impl Session<'_> {
    /// Sweeps the chains as planned, and leaves them settled. It makes at least one sweep, whatever the deadline.
    pub(crate) fn sweep(&self, chains: &mut dyn Chains, plan: &Plan) -> Result<Outcome> {
        let mut sweeper = Sweeper::new(chains, plan, self)?;
        // The sweeper plans its legs to end with the deadline, so the loop needs none.
        let ending = self.run(&mut sweeper, None)?;
        sweeper.finish(ending.stop())
    }
}

struct Sweeper<'a> {
    chains: &'a mut dyn Chains,
    plan: &'a Plan,
    control: &'a Control,
    fit: Fit,
    /// The sweeps that were asked for, if any were.
    limit: Option<u64>,
    /// The sweeps of the whole curve.
    curve_sweeps: u64,
    reader: Reader<'a>,
    done: u64,
    pace: Pace,
    /// The moment on the job's clock from which the run's own time counts.
    started: f64,
    /// Where the leg in progress began.
    leg_start: Option<LegStart>,
    last_leg: Option<Timing>,
    batch_sweeps: u64,
    /// False if the caller has fixed the size of a batch.
    adapts_batch: bool,
    /// The temperatures of a batch. The buffer is kept to save allocations.
    temperatures: Vec<f64>,
}

#[derive(Clone, Copy)]
struct LegStart {
    done: u64,
    seconds: f64,
}

impl<'a> Sweeper<'a> {
    fn new(chains: &'a mut dyn Chains, plan: &'a Plan, session: &Session<'a>) -> Result<Self> {
        let schedule = &plan.schedule;
        schedule.validate()?;
        let limit = plan.sweeps.or(schedule.own_sweeps());
        if schedule.pace.is_some() {
            let reason = "a schedule with @pace sets the length of the run";
            if plan.deadline.is_some() {
                return Err(Error::conflict("schedule", "time_limit", reason));
            }
            if limit != schedule.own_sweeps() {
                return Err(Error::conflict("schedule", "sweeps", reason));
            }
        }
        let fit = match limit {
            _ if schedule.as_constant().is_some() => Fit::Cut,
            Some(_) => Fit::Squeeze,
            None if schedule.has_end() => Fit::Fill,
            None => Fit::Cut,
        };
        let curve_sweeps = limit.unwrap_or(if fit == Fit::Fill {
            FILLING_CURVE_SWEEPS
        } else {
            MAX_SWEEPS
        });
        let Cursor {
            done,
            pace,
            seconds,
        } = plan.from.clone();
        expect_fit(pace.is_sound() && done <= pace.sweeps() && seconds.is_finite())?;
        expect_fit(
            pace.curve_sweeps() <= curve_sweeps && pace.sweeps() <= limit.unwrap_or(MAX_SWEEPS),
        )?;
        Ok(Self {
            chains,
            plan,
            control: session.control,
            fit,
            limit,
            curve_sweeps,
            reader: schedule.reader(curve_sweeps),
            done,
            pace,
            started: session.control.seconds() - seconds,
            leg_start: None,
            last_leg: None,
            batch_sweeps: session.engine.batch_sweeps().unwrap_or(1),
            adapts_batch: session.engine.batch_sweeps().is_none(),
            temperatures: Vec::new(),
        })
    }

    fn seconds(&self) -> f64 {
        self.control.seconds() - self.started
    }

    fn budget(&self) -> Option<Budget> {
        let deadline = self.plan.deadline?;
        Some(Budget {
            total: (deadline.seconds - self.started).max(0.0),
            used: self.seconds(),
        })
    }

    /// The part of the run that is done, by the clock or by the count, whichever is further on.
    fn fraction(&self) -> f64 {
        let by_time = self.budget().map_or(0.0, |budget| budget.fraction_used());
        let by_sweeps = self
            .limit
            .map_or(0.0, |limit| self.done as f64 / limit as f64);
        by_time.max(by_sweeps)
    }

    /// Makes sure that a leg has sweeps left. Returns false if the run is over.
    fn enter_leg(&mut self) -> bool {
        if self.done < self.pace.sweeps() {
            return true;
        }
        let curve_left = self.curve_sweeps.saturating_sub(self.pace.curve_sweeps());
        if curve_left == 0 {
            return false;
        }
        let leg = match self.budget() {
            Some(budget) => next_leg(self.fit, curve_left, budget, self.last_leg),
            None => Some(Leg::even(curve_left)),
        };
        if let Some(leg) = leg {
            self.pace.push(leg);
        }
        leg.is_some()
    }

    /// Starts the sweeps up to `pause` that one batch holds, and sizes the next batch by the time that took.
    fn advance(&mut self, pause: u64) -> Result<()> {
        let size = self.batch_sweeps.min(self.chains.batch_limit());
        let end = self
            .done
            .saturating_add(size)
            .min(pause)
            .min(self.pace.sweeps());
        self.temperatures.clear();
        for sweep in self.done..end {
            self.temperatures
                .push(self.reader.at(self.pace.position(sweep)));
        }
        let batch = Batch {
            first: self.done,
            temperatures: &self.temperatures,
            fraction: self.fraction(),
        };
        let batch_started = self.control.seconds();
        self.chains.advance(&batch)?;
        if self.adapts_batch && end - self.done == size {
            let speedup = BATCH_SECONDS / (self.control.seconds() - batch_started);
            self.batch_sweeps = (size as f64 * speedup.clamp(0.5, 2.0)).round().max(1.0) as u64;
        }
        self.done = end;
        Ok(())
    }

    fn finish(mut self, stop: Stop) -> Result<Outcome> {
        self.chains.settle()?;
        let seconds = self.seconds();
        let mut schedule = self.plan.schedule.clone();
        let was_cut = self.fit == Fit::Cut && self.plan.deadline.is_some();
        let mut sweeps = if was_cut {
            self.done
        } else {
            self.curve_sweeps
        };
        if !self.pace.is_even() {
            // A run that stopped early gets one more leg, so that its pace still tells the length of the curve.
            let curve_left = self.curve_sweeps.saturating_sub(self.pace.curve_sweeps());
            if curve_left > 0 {
                self.pace.push(Leg {
                    sweeps: 1,
                    curve_sweeps: curve_left,
                });
            }
            sweeps = self.pace.sweeps();
            schedule.pace = Some(self.pace);
        }
        Ok(Outcome {
            stop,
            done: self.done,
            schedule,
            sweeps,
            seconds,
        })
    }
}

impl Task for Sweeper<'_> {
    fn step(&mut self) -> Result<Status> {
        if !self.enter_leg() {
            return Ok(Status::Done);
        }
        let leg_start = *self.leg_start.get_or_insert_with(|| LegStart {
            done: self.done,
            seconds: self.control.seconds(),
        });
        let pause = self.chains.next_pause(self.done);
        // Only a checkpoint at odds with itself is past its next pause.
        expect_fit(pause >= self.done)?;
        self.advance(pause)?;
        if self.done == pause {
            self.chains.settle()?;
            if self.chains.pause(self.done)? == Flow::TargetReached {
                return Ok(Status::TargetReached);
            }
        }
        if self.done < self.pace.sweeps() {
            return Ok(Status::Working);
        }
        self.chains.settle()?;
        self.leg_start = None;
        self.last_leg = Some(Timing {
            sweeps: self.done - leg_start.done,
            seconds: self.control.seconds() - leg_start.seconds,
        });
        let is_curve_done = self.pace.curve_sweeps() >= self.curve_sweeps;
        Ok(if is_curve_done {
            Status::Done
        } else {
            Status::Working
        })
    }

    fn work(&self) -> Option<Work> {
        Some(Work {
            phase: self.plan.phase,
            unit: self.chains.unit(),
            done: self.chains.work_per_sweep() * self.done as f64,
            fraction: self.fraction(),
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        self.chains.settle()?;
        let cursor = Cursor {
            done: self.done,
            pace: self.pace.clone(),
            seconds: self.seconds(),
        };
        self.chains.save(cursor)
    }
}

/// The next of pauses that thin out, ninety for each tenfold of the sweeps done, whatever the run's length turns out
/// to be. They are at least `least` apart.
pub(crate) fn thinning_pause(done: u64, least: u64) -> u64 {
    let decade = 10u64.pow(done.max(1).ilog10());
    let every = (decade / 10).max(least);
    let next = (done / every + 1) * every;
    // Where the spacing changes there is a pause, or the next would depend on where a batch ended.
    if decade > least {
        next.min(10 * decade)
    } else {
        next
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Engine, EngineOptions};
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU64, Ordering};

    /// Chains on a clock that only their sweeps move, by a millisecond each.
    struct Metronome {
        milliseconds: Arc<AtomicU64>,
        temperatures: Vec<f64>,
    }

    impl Chains for Metronome {
        fn unit(&self) -> &'static str {
            "sweeps"
        }

        fn work_per_sweep(&self) -> f64 {
            1.0
        }

        fn batch_limit(&self) -> u64 {
            u64::MAX
        }

        fn advance(&mut self, batch: &Batch) -> Result<()> {
            self.milliseconds
                .fetch_add(batch.temperatures.len() as u64, Ordering::Relaxed);
            self.temperatures.extend(batch.temperatures);
            Ok(())
        }
    }

    /// The temperatures of a run with two seconds to spend, which its outcome must repeat.
    fn timed_run(schedule: &str, sweeps: Option<u64>) -> Vec<f64> {
        let milliseconds = Arc::new(AtomicU64::new(0));
        let mut chains = Metronome {
            milliseconds: milliseconds.clone(),
            temperatures: Vec::new(),
        };
        let control =
            Control::with_clock(move || milliseconds.load(Ordering::Relaxed) as f64 / 1e3);
        let engine = Engine::new(EngineOptions::default()).unwrap();
        let plan = Plan {
            phase: "testing",
            schedule: schedule.parse().unwrap(),
            sweeps,
            deadline: Some(Deadline { seconds: 2.0 }),
            from: Cursor::default(),
        };
        let outcome = Session::plain(&engine, &control)
            .sweep(&mut chains, &plan)
            .unwrap();
        let reported: Schedule = outcome.schedule.to_string().parse().unwrap();
        let repeated: Vec<f64> = reported.temperatures(outcome.sweeps).collect();
        assert_eq!(repeated, chains.temperatures);
        chains.temperatures
    }

    #[test]
    fn a_constant_temperature_makes_as_many_sweeps_as_fit() {
        assert!((1999..=2000).contains(&timed_run("constant:at=2", None).len()));
    }

    #[test]
    fn a_curve_with_an_end_is_stretched_or_squeezed_and_ends_cold() {
        for sweeps in [None, Some(1_000_000)] {
            let temperatures = timed_run("linear:from=3,to=1", sweeps);
            assert!(
                (1999..=2001).contains(&temperatures.len()),
                "{}",
                temperatures.len()
            );
            assert!(
                (temperatures[1000] - 2.0).abs() < 0.03,
                "{}",
                temperatures[1000]
            );
            assert_eq!(temperatures.last(), Some(&1.0));
        }
    }

    #[test]
    fn a_curve_with_time_to_spare_runs_as_written() {
        let schedule: Schedule = "linear:from=3,to=1".parse().unwrap();
        let written: Vec<f64> = schedule.temperatures(500).collect();
        assert_eq!(timed_run("linear:from=3,to=1", Some(500)), written);
    }

    #[test]
    fn pauses_do_not_depend_on_where_batches_end() {
        for least in [1, 8, 16, 300] {
            for done in 0..20_000 {
                let pause = thinning_pause(done, least);
                assert!(
                    pause == done + 1 || pause == thinning_pause(done + 1, least),
                    "{least} {done}"
                );
            }
        }
    }
}
