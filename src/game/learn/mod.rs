//! Many independent runs of the learning rule, at each of some epsilons or along a schedule.

mod arrivals;
mod job;
mod learner;
mod shares;
mod write;

pub use job::{Best, Job, Outcome, Profile, Report, Settings};

use super::model::Game;
use crate::error::require;
use crate::files::output::Outputs;
use crate::run::{Plan, drive, share_of};
use crate::{Control, Engine, Result, Schedule, Stop};
use learner::{DEFAULT_STRETCHES, Learner};

/// Where none is given.
pub const USUAL_EPSILON: f64 = 0.01;
const MAX_STRETCH: u32 = 1 << 20;

pub(crate) fn check_epsilon(epsilon: f64) -> Result<()> {
    require!(
        epsilon > 0.0 && epsilon < 1.0,
        "epsilon must lie between 0 and 1, and {epsilon} does not"
    );
    Ok(())
}

impl Job {
    /// One for each set of runs.
    fn schedules(&self) -> Result<Vec<Schedule>> {
        self.run.validate()?;
        require!(self.run.target.is_none(), "learn takes no target");
        require!(
            self.run.schedule.is_none() || self.epsilons.is_empty(),
            "give --epsilon or --schedule, not both"
        );
        require!(
            self.measure_every
                .is_none_or(|steps| (1..=MAX_STRETCH).contains(&steps)),
            "--measure-every must be between 1 and {MAX_STRETCH}"
        );
        require!(
            self.burn_in
                .zip(self.run.sweeps)
                .is_none_or(|(burn_in, steps)| burn_in < steps),
            "--burn-in must be less than --steps"
        );
        if let Some(schedule) = &self.run.schedule {
            return check_epsilon(schedule.first_temperature()).map(|()| vec![schedule.clone()]);
        }
        let epsilons = if self.epsilons.is_empty() {
            &[USUAL_EPSILON]
        } else {
            &self.epsilons[..]
        };
        epsilons
            .iter()
            .map(|&epsilon| check_epsilon(epsilon).and_then(|()| Schedule::constant(epsilon)))
            .collect()
    }
}

/// Runs a job and writes its files. An interrupted job delivers its results so far.
pub fn run(game: &Game, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    engine.install(|| run_here(game, job, engine, control))
}

fn run_here(game: &Game, job: &Job, engine: &Engine, control: &Control) -> Result<Report> {
    let (schedules, c) = (job.schedules()?, game.exponent(job.c)?);
    let files = Outputs::check([&job.output, &job.trace, &job.plot], &["csv"])?;
    control.keep_apart(
        &[
            game.path.as_deref(),
            job.run.schedule.as_ref().and_then(Schedule::path),
        ],
        &files.all(),
    )?;
    let interdependence = game.interdependence();
    let (mut learner, mut from) =
        Learner::new(game, job, c, files.trace.as_ref(), engine, control)?;

    let (deadline, stretch) = (
        job.run
            .deadline(control, 0.02 + 0.05 * f64::from(files.plot.is_some())),
        u64::from(learner.stretch),
    );
    let (mut stop, mut fitted, mut swept) = (Stop::Done, None, (0.0, 0.0));
    while let Some(schedule) = schedules
        .get(learner.finished().len())
        .filter(|_| stop == Stop::Done)
    {
        let needs_length = schedule.as_constant().is_none()
            && deadline.is_none()
            && schedule.own_sweeps().is_none();
        let sweeps = job
            .run
            .sweeps
            .map(|steps| steps.div_ceil(stretch))
            .or(needs_length.then_some(DEFAULT_STRETCHES));
        let deadline = share_of(
            deadline,
            1.0 / (schedules.len() - learner.finished().len()) as f64,
        );
        let plan = Plan {
            phase: "learning",
            schedule: schedule.clone(),
            sweeps,
            deadline,
            from: std::mem::take(&mut from),
        };
        let outcome = drive(&mut learner, &plan, engine, control)?;
        let steps = learner.finish(outcome.done);
        swept = (
            swept.0 + steps as f64 * (learner.chains() * game.agents().len()) as f64,
            swept.1 + outcome.seconds,
        );
        (stop, fitted) = (
            if outcome.stop == Stop::Interrupted {
                Stop::Interrupted
            } else {
                Stop::Done
            },
            Some(outcome.schedule),
        );
    }

    let mut earlier = learner.finished().to_vec();
    let common = |of: fn(&Outcome) -> u64| {
        Some(of(&earlier[0])).filter(|&first| earlier.iter().all(|outcome| of(outcome) == first))
    };
    let settings = Settings {
        seed: learner.origin.seed,
        chains: learner.chains() as u32,
        first_chain: job.run.first_chain,
        epsilon: job
            .run
            .schedule
            .is_none()
            .then(|| earlier.iter().map(|outcome| outcome.epsilon).collect()),
        schedule: fitted.filter(|_| job.run.schedule.is_some()),
        c,
        steps: common(|outcome| outcome.steps),
        burn_in: common(|outcome| outcome.burn_in),
        measure_every: learner.stretch,
    };
    let doubts = earlier.iter().filter_map(|outcome| {
        Some(format!(
            "no errors at epsilon {:?}: {}",
            outcome.epsilon,
            outcome.doubt.as_ref()?
        ))
    });
    let warnings = game
        .warnings(&interdependence)
        .into_iter()
        .chain(doubts)
        .chain(job.run.overrun(control))
        .collect();
    let device = learner.runs.device.clone();
    write::all(&files, &earlier, learner.trace)?;
    let outcome = earlier.remove(earlier.len() - 1);
    Ok(Report {
        device,
        warnings,
        settings,
        stop,
        payoff_map: game.payoff_map(),
        interdependence,
        agent_steps_per_second: swept.0 / swept.1,
        outcome,
        earlier,
    })
}
