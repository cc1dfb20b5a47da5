//! The options of `learn`, and the courses that they ask for.

use crate::error::require_option;
use crate::game::rule::{DEFAULT_EPSILON, check_epsilon, is_epsilon};
use crate::run::MAX_SWEEPS;
use crate::{Error, Result, RunOptions, Schedule};
use serde::{Deserialize, Serialize};

/// The most steps in a stretch, which keeps one dispatch short enough for a GPU's watchdog.
const MAX_STRETCH: u32 = 1 << 20;

/// How to learn. Each chain is one run of the rule.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// The seed, the runs and the time limit. Its `sweeps` is another name for `steps`.
    #[serde(flatten)]
    pub run: RunOptions,
    /// The noise. Each value has runs of its own. With none, and no schedule, it is 0.01.
    pub epsilon: Option<Vec<f64>>,
    /// Epsilon over time, with one value for each stretch of `measure_every` steps.
    pub schedule: Option<Schedule>,
    /// A content agent experiments with the chance epsilon^c. By default it is the number of agents plus 1.
    pub c: Option<f64>,
    /// The steps that each run simulates, without those that it jumps over. By default a run at a constant epsilon
    /// goes on until the shares are precise.
    pub steps: Option<u64>,
    /// The steps that are left out of the shares: by default half, or nine tenths under a schedule.
    pub burn_in: Option<u64>,
    /// The steps of a stretch, which gives one sample of each run.
    pub measure_every: Option<u32>,
    /// The steps and burn-in at each epsilon. Reported settings have it where those differed.
    pub plan: Option<Vec<Length>>,
}

/// How long the runs at one epsilon are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Length {
    /// The steps that each run simulates, burn-in included.
    pub steps: u64,
    /// The steps that are left out of the shares.
    pub burn_in: u64,
}

impl Length {
    /// So many steps, of which the first `burn_in` are left out.
    pub fn new(steps: u64, burn_in: u64) -> Self {
        Self { steps, burn_in }
    }

    fn is_sound(&self) -> bool {
        self.burn_in < self.steps && self.steps <= MAX_SWEEPS
    }
}

/// The runs at one epsilon, or along a schedule, as far as the options settle them.
pub(super) struct Course {
    /// The epsilon of each stretch.
    pub schedule: Schedule,
    pub steps: Option<u64>,
    pub burn_in: Option<u64>,
}

impl Job {
    /// The steps, under either of their names.
    pub(super) fn given_steps(&self) -> Option<u64> {
        self.steps.or(self.run.sweeps)
    }

    /// The epsilons that were listed, if any.
    pub(super) fn given_epsilons(&self) -> &[f64] {
        self.epsilon.as_deref().unwrap_or_default()
    }

    /// Checks the options, and gives at least one course.
    pub(super) fn courses(&self) -> Result<Vec<Course>> {
        self.validate_lengths()?;
        let mut courses = Vec::new();
        for schedule in self.schedules()? {
            courses.push(Course {
                schedule,
                steps: self.given_steps(),
                burn_in: self.burn_in,
            });
        }
        if let Some(plan) = &self.plan {
            follow_plan(&mut courses, plan)?;
        }
        Ok(courses)
    }

    fn validate_lengths(&self) -> Result<()> {
        if self.steps.is_some() && self.run.sweeps.is_some() {
            return Err(Error::conflict("steps", "sweeps", "they are one option"));
        }
        if let Some(stretch) = self.measure_every {
            require_option!(
                (1..=MAX_STRETCH).contains(&stretch),
                "measure_every",
                "between 1 and {MAX_STRETCH}"
            );
        }
        if let Some(steps) = self.given_steps() {
            require_option!(
                (1..=MAX_SWEEPS).contains(&steps),
                "steps",
                "between 1 and 2^53"
            );
            require_option!(
                self.burn_in.is_none_or(|burn_in| burn_in < steps),
                "burn_in",
                "less than the {steps} steps of the run"
            );
        }
        Ok(())
    }

    fn schedules(&self) -> Result<Vec<Schedule>> {
        match (&self.schedule, self.given_epsilons()) {
            (None, []) => Ok(vec![constant(DEFAULT_EPSILON)?]),
            (None, epsilons) => epsilons.iter().copied().map(constant).collect(),
            (Some(schedule), []) => {
                schedule.validate()?;
                let first = schedule.first_temperature();
                if !is_epsilon(first) {
                    return Err(schedule_out_of_range(first));
                }
                Ok(vec![schedule.clone()])
            }
            (Some(_), _) => Err(Error::conflict(
                "epsilon",
                "schedule",
                "each sets the noise",
            )),
        }
    }
}

fn constant(epsilon: f64) -> Result<Schedule> {
    check_epsilon(epsilon)?;
    Schedule::constant(epsilon)
}

pub(super) fn schedule_out_of_range(epsilon: f64) -> Error {
    let reason = format!("it takes epsilon to {epsilon}, which must lie between 0 and 1");
    Error::unusable("schedule", reason)
}

/// Gives each course its length. Reported settings also state the steps or burn-in that all epsilons had in common,
/// so those options may be given too, if they agree.
fn follow_plan(courses: &mut [Course], plan: &[Length]) -> Result<()> {
    require_option!(
        plan.len() == courses.len() && plan.iter().all(Length::is_sound),
        "plan",
        "one length for each epsilon, with at most 2^53 steps and a shorter burn-in"
    );
    for (course, length) in courses.iter_mut().zip(plan) {
        if course.steps.is_some_and(|steps| steps != length.steps) {
            return Err(Error::conflict("plan", "steps", "they disagree"));
        }
        if course.burn_in.is_some_and(|steps| steps != length.burn_in) {
            return Err(Error::conflict("plan", "burn_in", "they disagree"));
        }
        course.steps = Some(length.steps);
        course.burn_in = Some(length.burn_in);
    }
    Ok(())
}
