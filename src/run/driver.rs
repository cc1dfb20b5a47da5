//! The loop that owns temperatures, batches, time limits, progress, interruption and checkpoints.

use super::pace::Pace;
use super::{Control, Engine, MAX_SWEEPS, Progress, Schedule, expect_fit};
use crate::Result;
use crate::error::require;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// Long enough to hide the cost of a submission, short enough for Ctrl-C and a GPU's watchdog.
const BATCH_SECONDS: f64 = 0.025;
/// The length given to a curve that is to be spread over a time limit.
const FITTED_CURVE_SWEEPS: u64 = 1_000_000;
/// A timed run is planned again after each leg, which takes at most this part of its time.
const LONGEST_LEG: f64 = 1.0 / 25.0;
/// The last leg takes at most this part, which bounds the overshoot.
const LAST_LEG: f64 = 1.0 / 100.0;

/// Consecutive sweeps.
pub(crate) struct Batch<'a> {
    /// The number of sweeps before these.
    pub first: u64,
    pub temperatures: &'a [f64],
    /// The part of the run that lies before these sweeps, in time if the run is timed.
    pub fraction: f64,
}

#[derive(PartialEq)]
pub(crate) enum Flow {
    Continue,
    TargetReached,
}

/// What a model family offers the loop.
pub(crate) trait Chains {
    /// The unit of work, in the plural, and how many one sweep of all chains holds.
    fn work(&self) -> (&'static str, f64);

    /// The most sweeps that one batch may hold.
    fn batch_limit(&self) -> u64;

    /// The first sweep count after `done` at which the chains want to [`pause`](Self::pause).
    fn next_pause(&self, done: u64) -> u64;

    /// Starts a batch. It may return while a device is still at work.
    fn advance(&mut self, batch: &Batch) -> Result<()>;

    /// Waits until all batches are done.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    /// Looks at the settled chains after `done` sweeps.
    fn pause(&mut self, done: u64) -> Result<Flow>;

    /// Hands the settled job, with the cursor, to [`Control::save`].
    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()>;
}

/// How far the loop has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Cursor {
    pub done: u64,
    pace: Pace,
    pub seconds: f64,
}

/// Pauses that thin out, ninety for each tenfold of the sweeps done, whatever the run's length turns out to be.
/// They are at least `least` apart.
pub(crate) fn thinning_pause(done: u64, least: u64) -> u64 {
    let decade = 10u64.pow(done.max(1).ilog10());
    let every = (decade / 10).max(least);
    // Where the spacing changes there is a pause, or the next would depend on where a batch ended.
    ((done / every + 1) * every).min(if decade > least {
        10 * decade
    } else {
        u64::MAX
    })
}

/// A run: a number of sweeps, a deadline, or whichever comes first.
pub(crate) struct Plan {
    pub phase: &'static str,
    pub schedule: Schedule,
    pub sweeps: Option<u64>,
    pub deadline: Option<Instant>,
    /// Where a resumed run goes on.
    pub from: Cursor,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// It ran its course, which a time limit may have set.
    Done,
    /// It reached its target.
    Target,
    /// It was interrupted. The results are those so far.
    Interrupted,
}

pub(crate) struct Outcome {
    pub stop: Stop,
    /// The sweeps that were run.
    pub done: u64,
    /// The schedule and length which, run with no clock, give the same temperatures.
    pub schedule: Schedule,
    pub sweeps: u64,
    pub seconds: f64,
}

pub(crate) fn drive(
    chains: &mut dyn Chains,
    plan: &Plan,
    engine: &Engine,
    control: &Control,
) -> Result<Outcome> {
    let limit = plan.sweeps.or(plan.schedule.own_sweeps());
    require!(
        plan.schedule.pace.is_none()
            || (plan.deadline.is_none() && limit == plan.schedule.own_sweeps()),
        "a schedule with @pace sets the length of the run: leave out --time-limit and --sweeps"
    );
    let changes = plan.schedule.as_constant().is_none();
    let fitted = changes && (limit.is_some() || plan.schedule.has_end());
    let length = limit.unwrap_or(if fitted {
        FITTED_CURVE_SWEEPS
    } else {
        MAX_SWEEPS
    });
    let mut reader = plan.schedule.reader(length);
    let Cursor {
        mut done,
        mut pace,
        seconds,
    } = plan.from.clone();
    let mut clock = Clock {
        started: Instant::now(),
        earlier: seconds,
        deadline: plan.deadline,
        last_leg: None,
    };
    let mut batch_sweeps = engine.batch_sweeps().unwrap_or(1);
    let (mut temperatures, mut stop) = (Vec::new(), Stop::Done);

    while stop == Stop::Done && (done < pace.sweeps() || pace.curve_sweeps() < length) {
        if done >= pace.sweeps() {
            let left = length - pace.curve_sweeps();
            let Some((sweeps, advance)) = clock.next_leg(left, fitted, limit.is_some()) else {
                break;
            };
            pace.push(sweeps, advance);
        }
        let (sweeps, leg_started) = (pace.sweeps() - done, Instant::now());
        while stop == Stop::Done && done < pace.sweeps() {
            let pause = chains.next_pause(done);
            // Only a checkpoint at odds with itself is past its next pause.
            expect_fit(pause >= done)?;
            let size = batch_sweeps.min(chains.batch_limit());
            let end = (done + size).min(pause).min(pace.sweeps());
            temperatures.clear();
            temperatures.extend((done..end).map(|sweep| reader.at(pace.position(sweep))));
            let fraction = |done| {
                clock
                    .fraction()
                    .max(limit.map_or(0.0, |limit| done as f64 / limit as f64))
            };
            let batch_started = Instant::now();
            chains.advance(&Batch {
                first: done,
                temperatures: &temperatures,
                fraction: fraction(done),
            })?;
            if engine.batch_sweeps().is_none() && end - done == size {
                let speedup = BATCH_SECONDS / batch_started.elapsed().as_secs_f64();
                batch_sweeps = (size as f64 * speedup.clamp(0.5, 2.0)).round().max(1.0) as u64;
            }
            done = end;
            if done == pause {
                chains.settle()?;
                if chains.pause(done)? == Flow::TargetReached {
                    stop = Stop::Target;
                }
            }
            let goes_on = stop == Stop::Done;
            if control.is_interrupted() {
                stop = Stop::Interrupted;
            }
            if goes_on && control.is_save_due() {
                chains.settle()?;
                chains.save(
                    Cursor {
                        done,
                        pace: pace.clone(),
                        seconds: clock.seconds(),
                    },
                    control,
                )?;
            }
            let (unit, work) = chains.work();
            let rate = work * done as f64 / clock.seconds();
            control.report(Progress {
                phase: plan.phase,
                fraction: fraction(done),
                rate,
                unit,
            });
        }
        chains.settle()?;
        clock.last_leg = Some((sweeps, leg_started.elapsed().as_secs_f64()));
    }

    let mut schedule = plan.schedule.clone();
    let mut sweeps = if fitted || plan.deadline.is_none() {
        length
    } else {
        done
    };
    if !pace.is_even() {
        if pace.curve_sweeps() < length {
            pace.push(1, length - pace.curve_sweeps());
        }
        sweeps = pace.sweeps();
        schedule.pace = Some(pace);
    }
    Ok(Outcome {
        stop,
        done,
        schedule,
        sweeps,
        seconds: clock.seconds(),
    })
}

/// Cuts a run into legs that end with its time.
struct Clock {
    started: Instant,
    /// Seconds before a resumption.
    earlier: f64,
    deadline: Option<Instant>,
    /// The sweeps and seconds of the previous leg.
    last_leg: Option<(u64, f64)>,
}

impl Clock {
    fn seconds(&self) -> f64 {
        self.earlier + self.started.elapsed().as_secs_f64()
    }

    fn budget(&self) -> Option<f64> {
        self.deadline.map(|deadline| {
            self.earlier
                + deadline
                    .saturating_duration_since(self.started)
                    .as_secs_f64()
        })
    }

    fn fraction(&self) -> f64 {
        self.budget()
            .map_or(0.0, |budget| (self.seconds() / budget).min(1.0))
    }

    /// The next leg's sweeps, and how many of the curve's `left` sweeps they cover. A `fitted` curve
    /// must end with the time; a `capped` one may be squeezed but not stretched.
    fn next_leg(&self, left: u64, fitted: bool, capped: bool) -> Option<(u64, u64)> {
        let Some(budget) = self.budget() else {
            return Some((left, left));
        };
        let Some((last_sweeps, last_seconds)) = self.last_leg else {
            return Some((1, 1));
        };
        let remaining = budget - self.seconds();
        let rate = last_sweeps as f64 / last_seconds;
        if !fitted && remaining * rate < 1.0 {
            return None;
        }
        let is_last = remaining <= (budget * LAST_LEG).max(2.0 / rate);
        let seconds = if is_last {
            remaining
        } else {
            (budget * LONGEST_LEG).min(remaining / 2.0)
        };
        let sweeps = ((seconds * rate) as u64).clamp(1, last_sweeps.saturating_mul(4));
        let sweeps = if capped || !fitted {
            sweeps.min(left)
        } else {
            sweeps
        };
        // The first legs are too short to time, and would squeeze a curve that has time to spare.
        if !fitted || (capped && self.fraction() < LAST_LEG) {
            return Some((sweeps, sweeps));
        }
        let share = if is_last {
            1.0
        } else {
            sweeps as f64 / (remaining * rate)
        };
        let least = if capped { sweeps } else { 1 };
        Some((sweeps, ((left as f64 * share) as u64).clamp(least, left)))
    }
}

#[cfg(test)]
mod tests {
    use super::thinning_pause;

    #[test]
    fn pauses_do_not_depend_on_where_batches_end() {
        for (least, done) in [1, 8, 16, 300]
            .into_iter()
            .flat_map(|least| (0..20_000).map(move |done| (least, done)))
        {
            let pause = thinning_pause(done, least);
            assert!(
                pause == done + 1 || pause == thinning_pause(done + 1, least),
                "{least} {done}"
            );
        }
    }
}
