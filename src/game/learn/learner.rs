//! Presents the runs to the common loop, for which a stretch of steps is a sweep and epsilon is the
//! temperature. It decides when the burn-in ends, and when a run of no given length has done enough.

use super::arrivals::Arrivals;
use super::format1;
use super::options::{Course, Job, schedule_out_of_range};
use super::results::Outcome;
use super::shares::{Noise, Shares};
use crate::game::kernel::{BestKind, Runs};
use crate::game::model::Game;
use crate::game::rule::exponent;
use crate::run::{
    Batch, Chains, Cursor, Deadline, DeviceClass, Flow, Launch, Plan, Session, Tracer, expect_fit,
};
use crate::{Device, Error, Result, Saved, random};
use serde::{Deserialize, Serialize};

const TRACE_COLUMNS: [&str; 4] = ["step", "epsilon", "welfare", "content"];

/// A GPU repays its opening with this many runs, or with a time limit of this many seconds.
const GPU_MIN_RUNS: u32 = 8192;
const GPU_MIN_SECONDS: f64 = 5.0;

/// The stretches of a run along a schedule that nothing else bounds.
const DEFAULT_STRETCHES: u64 = 1024;
/// By default, a run of a given length is cut into at least this many stretches.
const MIN_STRETCHES: u64 = 128;
const MAX_BATCH_STRETCHES: u64 = 1024;

/// The default burn-in as a fraction of the run, at a constant epsilon.
const CONSTANT_BURN_IN: f64 = 0.5;
/// The default burn-in where epsilon changes, and only the end of the run is of interest.
const CHANGING_BURN_IN: f64 = 0.9;

/// An open-ended run doubles from this many stretches, and its second half is kept.
const FIRST_STRETCHES: u64 = 64;
/// An open-ended run stops when so many of the greatest shares have less than this error.
const WATCHED_PROFILES: usize = 8;
const TARGET_ERROR: f64 = 5e-4;
/// It also stops before it exceeds this many agent-steps, which take a CPU a few seconds.
const CPU_AGENT_STEPS: f64 = 4e9;

/// In the index of a random key, the number of the epsilon lies above this many bits of the stretch.
const STRETCH_BITS: u32 = 50;

/// The defaults that depend on the kind of device.
struct DeviceDefaults {
    runs: u32,
    /// The most steps in a stretch.
    stretch: u64,
    /// The most agent-steps of an open-ended run, as a multiple of [`CPU_AGENT_STEPS`].
    speed: f64,
}

impl DeviceDefaults {
    const CPU: Self = Self {
        runs: 1024,
        stretch: 256,
        speed: 1.0,
    };
    const HARDWARE_GPU: Self = Self {
        runs: 32_768,
        stretch: 4096,
        speed: 100.0,
    };
    const SOFTWARE_GPU: Self = Self {
        runs: 1024,
        stretch: 256,
        speed: 0.1,
    };

    fn of(launch: &Launch) -> Self {
        match launch.device_class() {
            DeviceClass::Cpu => Self::CPU,
            DeviceClass::Hardware => Self::HARDWARE_GPU,
            DeviceClass::Software => Self::SOFTWARE_GPU,
        }
    }

    fn steps_per_stretch(&self, steps: Option<u64>) -> u32 {
        let stretch = match steps {
            Some(steps) => (steps / MIN_STRETCHES).clamp(1, self.stretch),
            None => self.stretch,
        };
        stretch as u32
    }
}

/// What has been measured in the current course.
#[derive(Clone, Serialize, Deserialize)]
struct Measurements {
    shares: Shares,
    #[serde(rename = "clocks")]
    arrivals: Arrivals,
    /// The stretch at which `shares` began.
    #[serde(rename = "first")]
    first_stretch: u64,
    /// Whether `shares` began after a burn-in. Until then they serve a run that is interrupted.
    is_burnt_in: bool,
    /// The epsilon of the latest stretch, or NaN before the first.
    epsilon: f64,
}

impl Measurements {
    fn new(game: &Game, run_count: usize) -> Self {
        Self {
            shares: Shares::new(game, run_count),
            arrivals: Arrivals::new(run_count),
            first_stretch: 0,
            is_burnt_in: false,
            epsilon: f64::NAN,
        }
    }

    fn fits(&self, game: &Game, run_count: usize) -> bool {
        self.shares.fits(game, run_count) && self.arrivals.run_count() == run_count
    }
}

/// The contents of a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct State {
    cursor: Cursor,
    finished: Vec<Outcome>,
    #[serde(rename = "books")]
    measurements: Measurements,
    #[serde(with = "crate::bytes")]
    words: Vec<u32>,
}

pub(super) struct Learner<'a> {
    game: &'a Game,
    courses: Vec<Course>,
    is_timed: bool,
    pub launch: Launch,
    /// The exponent of epsilon in the chance to experiment.
    pub c: f64,
    /// The steps of a stretch.
    pub stretch: u32,
    runs: Runs<'a>,
    tracer: Tracer<'a>,
    /// The outcomes of the courses that are done.
    finished: Vec<Outcome>,
    measurements: Measurements,
}

impl<'a> Learner<'a> {
    /// Checks the job, and puts its runs at their start.
    pub fn new(job: &Job, game: &'a Game, session: &Session<'a>) -> Result<Self> {
        let courses = job.courses()?;
        let c = exponent(game, job.c)?;
        let has_many_runs = job.run.chains.is_some_and(|runs| runs >= GPU_MIN_RUNS);
        let has_long_limit = job
            .run
            .time_limit
            .is_some_and(|limit| limit >= GPU_MIN_SECONDS);
        let gpu = session.engine.gpu_for(has_many_runs || has_long_limit);
        let launch = session.begin(&job.run, gpu.as_deref(), || format1::digest(job, game, c))?;

        let defaults = DeviceDefaults::of(&launch);
        let chains = job
            .run
            .chain_range(job.run.chains.unwrap_or(defaults.runs))?;
        let run_count = chains.len();
        let fewest_steps = courses.iter().filter_map(|course| course.steps).min();
        let default_stretch = defaults.steps_per_stretch(fewest_steps);
        Ok(Self {
            game,
            courses,
            is_timed: job.run.time_limit.is_some(),
            launch,
            c,
            stretch: job.measure_every.unwrap_or(default_stretch),
            runs: Runs::new(game, chains, c, session.engine, gpu)?,
            tracer: session.start_trace(&TRACE_COLUMNS)?,
            finished: Vec::new(),
            measurements: Measurements::new(game, run_count),
        })
    }

    /// Takes up saved runs. The cursor says where the current course goes on.
    pub fn restore(&mut self, state: State) -> Result<Cursor> {
        expect_fit(state.finished.len() < self.courses.len())?;
        expect_fit(state.measurements.fits(self.game, self.run_count()))?;
        expect_fit(state.measurements.first_stretch <= state.cursor.done)?;
        self.runs.restore(state.words)?;
        self.finished = state.finished;
        self.measurements = state.measurements;
        Ok(state.cursor)
    }

    pub fn run_count(&self) -> usize {
        self.measurements.arrivals.run_count()
    }

    pub fn agents_in_all_runs(&self) -> f64 {
        (self.run_count() * self.game.agents().len()) as f64
    }

    pub fn device(&self) -> Device {
        self.runs.device.clone()
    }

    /// The outcomes of the courses that are done.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.finished
    }

    pub fn into_outcomes(self) -> Vec<Outcome> {
        self.finished
    }

    /// The courses that are not done, the current one included.
    pub fn courses_left(&self) -> usize {
        self.courses.len() - self.finished.len()
    }

    fn course(&self) -> &Course {
        &self.courses[self.finished.len()]
    }

    /// The stretches of the current course, as sweeps.
    pub fn plan(&self, deadline: Option<Deadline>, from: Cursor) -> Result<Plan> {
        let Course {
            schedule, steps, ..
        } = self.course();
        let is_unbounded =
            self.noise() == Noise::Changing && !self.is_timed && schedule.own_sweeps().is_none();
        let stretches = match steps {
            Some(steps) => Some(steps.div_ceil(self.stretch.into())),
            None => is_unbounded.then_some(DEFAULT_STRETCHES),
        };
        if schedule.is_paced() && stretches.is_some() && stretches != schedule.own_sweeps() {
            let reason = "a schedule with @pace sets the length of the run";
            return Err(Error::conflict("schedule", "steps", reason));
        }
        Ok(Plan {
            phase: "learning",
            schedule: schedule.clone(),
            sweeps: stretches,
            deadline,
            from,
        })
    }

    /// Records the outcome after so many stretches, and makes ready for the next course. Returns
    /// the steps that each run took.
    pub fn finish_course(&mut self, stretches: u64) -> u64 {
        let fresh = Measurements::new(self.game, self.run_count());
        let measured = std::mem::replace(&mut self.measurements, fresh);
        let arrivals = &measured.arrivals;
        let steps = self.steps_in(stretches);
        self.finished.push(Outcome {
            steps,
            burn_in: self.steps_in(measured.first_stretch),
            best: arrivals.best(BestKind::Played, self.game, &self.runs),
            best_settled: arrivals.best(BestKind::Settled, self.game, &self.runs),
            elapsed: arrivals.mean_elapsed(),
            ..measured.shares.outcome(measured.epsilon, self.noise())
        });
        self.runs.reset();
        steps
    }

    /// The steps in the first so many stretches. The last stretch of a run may be short.
    fn steps_in(&self, stretches: u64) -> u64 {
        let steps = stretches.saturating_mul(self.stretch.into());
        self.course().steps.map_or(steps, |limit| steps.min(limit))
    }

    fn noise(&self) -> Noise {
        match self.course().schedule.as_constant() {
            Some(_) => Noise::Constant,
            None => Noise::Changing,
        }
    }

    /// Whether nothing sets the length of the run, so that it goes on until it is precise.
    fn is_open_ended(&self) -> bool {
        self.course().steps.is_none() && !self.is_timed && self.noise() == Noise::Constant
    }

    /// The length of a run that is neither open-ended nor timed.
    fn planned_steps(&self) -> u64 {
        let Course {
            schedule, steps, ..
        } = self.course();
        steps.unwrap_or_else(|| self.steps_in(schedule.own_sweeps().unwrap_or(DEFAULT_STRETCHES)))
    }

    /// Whether all before this stretch is burn-in, so that the shares begin anew with it.
    fn ends_burn_in(&self, stretch: u64, fraction_done: f64) -> bool {
        if self.course().burn_in.is_none() && self.is_open_ended() {
            // Each doubling of the run discards its first half.
            return stretch >= FIRST_STRETCHES / 2 && stretch.is_power_of_two();
        }
        if self.measurements.is_burnt_in {
            return false;
        }
        let steps_done = self.steps_in(stretch);
        if let Some(burn_in) = self.course().burn_in {
            return steps_done >= burn_in;
        }
        let burn_in_fraction = match self.noise() {
            Noise::Constant => CONSTANT_BURN_IN,
            Noise::Changing => CHANGING_BURN_IN,
        };
        if self.is_timed {
            fraction_done >= burn_in_fraction
        } else {
            steps_done as f64 >= burn_in_fraction * self.planned_steps() as f64
        }
    }

    /// Takes the runs through one stretch, and measures them.
    fn run_stretch(&mut self, stretch: u64, epsilon: f64) -> Result<()> {
        let end_step = self.steps_in(stretch + 1);
        let steps = (end_step - self.steps_in(stretch)) as u32;
        // The runs at each epsilon have random numbers of their own.
        let key_index = stretch + ((self.finished.len() as u64) << STRETCH_BITS);
        let key = random::key(self.launch.seed, key_index);
        let leaving = self.runs.advance(key, epsilon, steps)?;

        let measurements = &mut self.measurements;
        measurements.epsilon = epsilon;
        measurements.arrivals.add(&self.runs, steps, leaving);
        let means = measurements
            .shares
            .add(self.game, &self.runs, steps, leaving);
        self.tracer
            .push(&[end_step as f64, epsilon, means.welfare, means.content])
    }

    /// Whether the greatest shares have errors, and those are small enough.
    fn is_precise(&self) -> bool {
        let Measurements {
            shares, epsilon, ..
        } = &self.measurements;
        let outcome = shares.outcome(*epsilon, Noise::Constant);
        let mut errors = outcome
            .profiles
            .iter()
            .take(WATCHED_PROFILES)
            .filter_map(|profile| profile.share.error);
        outcome.diagnosis.is_none() && errors.all(|error| error < TARGET_ERROR)
    }
}

impl Chains for Learner<'_> {
    fn unit(&self) -> &'static str {
        "agent-steps"
    }

    fn work_per_sweep(&self) -> f64 {
        self.agents_in_all_runs() * f64::from(self.stretch)
    }

    fn batch_limit(&self) -> u64 {
        MAX_BATCH_STRETCHES
    }

    fn next_pause(&self, done: u64) -> u64 {
        if self.is_open_ended() {
            (done + 1).next_power_of_two().max(FIRST_STRETCHES)
        } else {
            u64::MAX
        }
    }

    fn advance(&mut self, batch: &Batch) -> Result<()> {
        for (stretch, &epsilon) in (batch.first..).zip(batch.temperatures) {
            if epsilon >= 1.0 || epsilon.is_nan() {
                return Err(schedule_out_of_range(epsilon));
            }
            if self.ends_burn_in(stretch, batch.fraction) {
                self.measurements.shares = Shares::new(self.game, self.run_count());
                self.measurements.first_stretch = stretch;
                self.measurements.is_burnt_in = true;
            }
            self.run_stretch(stretch, epsilon)?;
        }
        Ok(())
    }

    /// Decides whether an open-ended run doubles once more.
    fn pause(&mut self, done: u64) -> Result<Flow> {
        let doubled_work = 2.0 * self.work_per_sweep() * done as f64;
        let allowed_work = CPU_AGENT_STEPS * DeviceDefaults::of(&self.launch).speed;
        if self.measurements.is_burnt_in && (doubled_work > allowed_work || self.is_precise()) {
            Ok(Flow::TargetReached)
        } else {
            Ok(Flow::Continue)
        }
    }

    fn save(&mut self, cursor: Cursor) -> Result<Option<Saved>> {
        let state = State {
            cursor,
            finished: self.finished.clone(),
            measurements: self.measurements.clone(),
            words: self.runs.save(),
        };
        Saved::new(&state).map(Some)
    }
}
