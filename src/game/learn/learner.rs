//! Presents the runs to the common loop, for which a stretch of steps is a sweep and epsilon is the
//! temperature. It decides when the burn-in ends, and when a run of no given length has done enough.

use super::arrivals::Arrivals;
use super::job::{Job, Outcome};
use super::shares::{Noise, Shares};
use crate::error::require;
use crate::files::output::{Destination, SavedTrace, Trace};
use crate::game::kernel::{BestKind, Runs};
use crate::game::model::Game;
use crate::run::{Batch, Chains, Cursor, Flow, Origin, expect_fit};
use crate::{Control, Engine, Result, Schedule, random};
use serde::{Deserialize, Serialize};

const TRACE_HEADER: [&str; 4] = ["step", "epsilon", "welfare", "content"];

/// A GPU repays its opening with this many runs, or with a time limit of this many seconds.
const GPU_MIN_RUNS: u32 = 8192;
const GPU_MIN_SECONDS: f64 = 5.0;

/// The stretches of a run along a schedule that nothing else bounds.
pub(super) const DEFAULT_STRETCHES: u64 = 1024;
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

    fn of(origin: &Origin) -> Self {
        origin.pick(Self::CPU, Self::HARDWARE_GPU, Self::SOFTWARE_GPU)
    }

    fn steps_per_stretch(&self, steps: Option<u64>) -> u32 {
        let stretch = match steps {
            Some(steps) => (steps / MIN_STRETCHES).clamp(1, self.stretch),
            None => self.stretch,
        };
        stretch as u32
    }
}

/// What has been measured at the current epsilon, or along the schedule.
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
struct Saved {
    cursor: Cursor,
    finished: Vec<Outcome>,
    #[serde(rename = "books")]
    measurements: Measurements,
    #[serde(with = "crate::bytes")]
    words: Vec<u32>,
    trace: SavedTrace,
}

pub(super) struct Learner<'a> {
    game: &'a Game,
    job: &'a Job,
    pub origin: Origin,
    /// The steps of a stretch.
    pub stretch: u32,
    pub runs: Runs<'a>,
    pub trace: Trace<4>,
    /// The outcomes at the epsilons that are done.
    finished: Vec<Outcome>,
    measurements: Measurements,
}

impl<'a> Learner<'a> {
    /// Starts fresh runs, or resumes saved ones. The cursor says where the loop goes on.
    pub fn new(
        game: &'a Game,
        job: &'a Job,
        c: f64,
        trace: Option<&Destination>,
        engine: &'a Engine,
        control: &Control,
    ) -> Result<(Self, Cursor)> {
        let has_many_runs = job.run.chains.is_some_and(|runs| runs >= GPU_MIN_RUNS);
        let has_long_limit = job
            .run
            .time_limit
            .is_some_and(|limit| limit >= GPU_MIN_SECONDS);
        let gpu = engine.gpu_for(has_many_runs || has_long_limit);
        let identity = (
            "learn",
            game.agents(),
            &job.epsilons,
            c,
            job.burn_in,
            job.measure_every,
        );
        let origin = control.begin(&job.run, gpu.as_deref(), &identity)?;

        let defaults = DeviceDefaults::of(&origin);
        let chains = job
            .run
            .chain_range(job.run.chains.unwrap_or(defaults.runs))?;
        let run_count = chains.len();
        let default_stretch = defaults.steps_per_stretch(job.run.sweeps);
        let mut learner = Self {
            game,
            job,
            origin,
            stretch: job.measure_every.unwrap_or(default_stretch),
            runs: Runs::new(game, chains, c, engine, gpu)?,
            trace: Trace::new(trace, TRACE_HEADER)?,
            finished: Vec::new(),
            measurements: Measurements::new(game, run_count),
        };
        let cursor = match control.restore()? {
            Some(saved) => learner.restore(saved)?,
            None => Cursor::default(),
        };
        Ok((learner, cursor))
    }

    fn restore(&mut self, saved: Saved) -> Result<Cursor> {
        expect_fit(saved.measurements.fits(self.game, self.chains()))?;
        self.runs.restore(saved.words)?;
        self.trace.restore(saved.trace)?;
        self.finished = saved.finished;
        self.measurements = saved.measurements;
        Ok(saved.cursor)
    }

    /// The number of runs.
    pub fn chains(&self) -> usize {
        self.measurements.arrivals.run_count()
    }

    pub fn finished(&self) -> &[Outcome] {
        &self.finished
    }

    /// Records the outcome after so many stretches, and makes ready for the next epsilon. Returns
    /// the steps that each run took.
    pub fn finish(&mut self, stretches: u64) -> u64 {
        let fresh = Measurements::new(self.game, self.chains());
        let measured = std::mem::replace(&mut self.measurements, fresh);
        let steps = self.steps_in(stretches);
        self.finished.push(Outcome {
            steps,
            burn_in: self.steps_in(measured.first_stretch),
            best: measured
                .arrivals
                .best(BestKind::Played, self.game, &self.runs),
            best_settled: measured
                .arrivals
                .best(BestKind::Settled, self.game, &self.runs),
            ..measured.shares.outcome(measured.epsilon, self.noise())
        });
        self.runs.reset();
        steps
    }

    /// The steps in the first so many stretches. The last stretch of a run may be short.
    fn steps_in(&self, stretches: u64) -> u64 {
        let steps = stretches * u64::from(self.stretch);
        self.job.run.sweeps.map_or(steps, |limit| steps.min(limit))
    }

    fn agent_steps_per_stretch(&self) -> f64 {
        (self.chains() * self.game.agents().len()) as f64 * f64::from(self.stretch)
    }

    fn noise(&self) -> Noise {
        match &self.job.run.schedule {
            Some(schedule) if schedule.as_constant().is_none() => Noise::Changing,
            _ => Noise::Constant,
        }
    }

    /// Whether nothing sets the length of the run, so that it goes on until it is precise.
    fn is_open_ended(&self) -> bool {
        let run = &self.job.run;
        run.sweeps.is_none() && run.time_limit.is_none() && self.noise() == Noise::Constant
    }

    /// The length of a run that is neither open-ended nor timed.
    fn planned_steps(&self) -> u64 {
        let run = &self.job.run;
        if let Some(steps) = run.sweeps {
            return steps;
        }
        let scheduled = run.schedule.as_ref().and_then(Schedule::own_sweeps);
        self.steps_in(scheduled.unwrap_or(DEFAULT_STRETCHES))
    }

    /// Whether all before this stretch is burn-in, so that the shares begin anew with it.
    fn ends_burn_in(&self, stretch: u64, fraction_done: f64) -> bool {
        if self.job.burn_in.is_none() && self.is_open_ended() {
            // Each doubling of the run discards its first half.
            return stretch >= FIRST_STRETCHES / 2 && stretch.is_power_of_two();
        }
        if self.measurements.is_burnt_in {
            return false;
        }
        let steps_done = self.steps_in(stretch);
        if let Some(burn_in) = self.job.burn_in {
            return steps_done >= burn_in;
        }
        let burn_in_fraction = match self.noise() {
            Noise::Constant => CONSTANT_BURN_IN,
            Noise::Changing => CHANGING_BURN_IN,
        };
        if self.job.run.time_limit.is_some() {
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
        let key = random::key(self.origin.seed, key_index);
        let leaving = self.runs.advance(key, epsilon, steps)?;

        let measurements = &mut self.measurements;
        measurements.epsilon = epsilon;
        measurements.arrivals.add(&self.runs, steps, leaving);
        let means = measurements
            .shares
            .add(self.game, &self.runs, steps, leaving);
        self.trace
            .push([end_step as f64, epsilon, means.welfare, means.content])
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
        outcome.doubt.is_none() && errors.all(|error| error < TARGET_ERROR)
    }
}

impl Chains for Learner<'_> {
    fn work(&self) -> (&'static str, f64) {
        ("agent-steps", self.agent_steps_per_stretch())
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
            require!(
                epsilon < 1.0,
                "the schedule takes epsilon to {epsilon}; it must stay below 1"
            );
            if self.ends_burn_in(stretch, batch.fraction) {
                self.measurements.shares = Shares::new(self.game, self.chains());
                self.measurements.first_stretch = stretch;
                self.measurements.is_burnt_in = true;
            }
            self.run_stretch(stretch, epsilon)?;
        }
        Ok(())
    }

    /// Decides whether an open-ended run doubles once more.
    fn pause(&mut self, done: u64) -> Result<Flow> {
        let doubled_work = 2.0 * self.agent_steps_per_stretch() * done as f64;
        let allowed_work = CPU_AGENT_STEPS * DeviceDefaults::of(&self.origin).speed;
        if self.measurements.is_burnt_in && (doubled_work > allowed_work || self.is_precise()) {
            Ok(Flow::TargetReached)
        } else {
            Ok(Flow::Continue)
        }
    }

    fn save(&mut self, cursor: Cursor, control: &Control) -> Result<()> {
        control.save(&Saved {
            cursor,
            finished: self.finished.clone(),
            measurements: self.measurements.clone(),
            words: self.runs.save(),
            trace: self.trace.save()?,
        })
    }
}
