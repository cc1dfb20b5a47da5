//! The whole job as a task, whose each step takes the runs through one course.

use super::learner::Learner;
use super::options::{Job, Length};
use super::results::{Outcome, Results};
use super::summary::summary;
use crate::game::model::Game;
use crate::run::{Chains, Cursor, Deadline, Findings, Session, SharedObserver, Status, Task};
use crate::{NoEvent, Report, Result, RunOptions, Saved, Schedule, Stop};

/// The seconds that it takes to turn the sums into a report.
const CLOSING_SECONDS: f64 = 0.02;

impl crate::Job for Job {
    const NAME: &'static str = "learn";

    type Model = Game;
    type ModelSettings = ();
    type Results = Results;
    type Event<'a> = NoEvent;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Self>) -> String {
        summary(report)
    }

    fn perform(
        &self,
        game: &Game,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        let mut learner = Learner::new(self, game, session)?;
        let cursor = match session.saved_state() {
            Some(saved) => learner.restore(saved.decode()?)?,
            None => Cursor::default(),
        };
        // This goes before the runs, so that a time limit counts it.
        let interdependence = game.interdependence();
        let mut study = Study {
            session,
            learner,
            cursor,
            deadline: session.deadline(&self.run, CLOSING_SECONDS),
            fitted_schedule: None,
            steps: 0.0,
            seconds: 0.0,
        };
        // Every epsilon has at least one stretch, however late it is, so the loop is given no deadline.
        let stop = session.run(&mut study, None)?.stop();

        let settings = study.settings(self);
        let agent_steps = study.steps * study.learner.agents_in_all_runs();
        let device = study.learner.device();
        let mut earlier = study.learner.into_outcomes();
        let outcome = earlier.pop().expect("every step gives an outcome");
        let results = Results {
            payoff_map: game.payoff_map(),
            interdependence,
            agent_steps_per_second: agent_steps / study.seconds,
            outcome,
            earlier,
            names: game.names(),
        };
        Ok(Findings {
            device,
            stop,
            warnings: results.warnings(),
            settings,
            model_settings: (),
            results,
        })
    }
}

struct Study<'a> {
    session: &'a Session<'a>,
    learner: Learner<'a>,
    /// Where the next course begins, which is its start unless the job is being resumed.
    cursor: Cursor,
    deadline: Option<Deadline>,
    /// The schedule of the latest course, as a time limit has fitted it.
    fitted_schedule: Option<Schedule>,
    /// The steps that each run has taken in the courses that this process finished, and the time that they took.
    steps: f64,
    seconds: f64,
}

impl Task for Study<'_> {
    fn step(&mut self) -> Result<Status> {
        let share_of_time = 1.0 / self.learner.courses_left() as f64;
        let deadline = self.session.control.share_of(self.deadline, share_of_time);
        let plan = self
            .learner
            .plan(deadline, std::mem::take(&mut self.cursor))?;
        let swept = self.session.sweep(&mut self.learner, &plan)?;

        self.steps += self.learner.finish_course(swept.done) as f64;
        self.seconds += swept.seconds;
        self.fitted_schedule = Some(swept.schedule);
        Ok(if swept.stop == Stop::Interrupted {
            Status::Interrupted
        } else if self.learner.courses_left() == 0 {
            Status::Done
        } else {
            Status::Working
        })
    }

    fn save(&mut self) -> Result<Option<Saved>> {
        self.learner.save(Cursor::default())
    }
}

impl Study<'_> {
    /// The options that repeat the courses which have been run.
    fn settings(&self, job: &Job) -> Job {
        let outcomes = self.learner.outcomes();
        let steps = common_value(outcomes, |outcome| outcome.steps);
        let burn_in = common_value(outcomes, |outcome| outcome.burn_in);
        let mut settings = Job {
            run: RunOptions {
                chains: Some(self.learner.run_count() as u32),
                sweeps: None,
                ..job.run.resolved(self.learner.launch.seed)
            },
            c: Some(self.learner.c),
            steps,
            burn_in,
            measure_every: Some(self.learner.stretch),
            ..Job::default()
        };
        if job.schedule.is_some() {
            settings.schedule = self.fitted_schedule.clone();
        } else {
            settings.epsilon = Some(outcomes.iter().map(|outcome| outcome.epsilon).collect());
        }
        if steps.is_none() || burn_in.is_none() {
            let length = |outcome: &Outcome| Length::new(outcome.steps, outcome.burn_in);
            settings.plan = Some(outcomes.iter().map(length).collect());
        }
        settings
    }
}

/// The value that all outcomes have, if they have the same.
fn common_value(outcomes: &[Outcome], value_of: fn(&Outcome) -> u64) -> Option<u64> {
    let first = value_of(outcomes.first()?);
    let is_common = outcomes.iter().all(|outcome| value_of(outcome) == first);
    is_common.then_some(first)
}
