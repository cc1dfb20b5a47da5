//! A whole run of `minimize`: annealing, the last polish, and the findings.

use super::annealer::{Annealer, Setup, State};
use super::format1;
use super::options::Job;
use super::results::Results;
use super::summary::summary;
use super::tasks::{Annealed, Phase, Polish, Snapshot, follow_schedule, run_rounds};
use crate::density::model::Model;
use crate::density::moves::{Goal, Moves, Recipe};
use crate::density::options::work_deadline;
use crate::density::runner::{Runner, repays_gpu};
use crate::run::{Cursor, Ending, Findings, Session, SharedObserver, expect_fit};
use crate::{NoEvent, Report, Result, RunOptions, Stop, Warning, WarningKind};

/// A best point with a variable beyond this magnitude is taken to have run off.
const HUGE_VALUE: f64 = 1e30;

/// How a search ended.
struct Search {
    annealed: Annealed,
    /// The sweeps of the last polish, if the time limit cut it short.
    cut_polish: Option<u64>,
    is_interrupted: bool,
}

impl crate::Job for Job {
    const NAME: &'static str = "minimize";

    type Model = Model;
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
        model: &Model,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        self.validate(model)?;
        let recipe = Recipe {
            rule: self.rule_for(model),
            scan: self.scan,
            goal: Goal::Minimize,
        };
        let moves = Moves::new(model, recipe)?;
        let gpu = session.engine.gpu_for(repays_gpu(&self.run));
        let launch = session.begin(&self.run, gpu.as_deref(), || format1::digest(self, model))?;
        let runner = Runner::new(moves, session.engine, launch.seed, self.run.first_chain);
        let setup = Setup {
            model,
            job: self,
            device_class: launch.device_class(),
        };
        let mut annealer = Annealer::new(setup, runner, gpu, session)?;

        let search = self.search(session, &mut annealer)?;
        let results = annealer.results()?;
        let has_huge_value = results.point.values().any(|value| value.abs() > HUGE_VALUE);
        let warning = if annealer.runs_off() || has_huge_value {
            let text = "the cost seems to fall without bound; give the variables bounds";
            Some(Warning::new(WarningKind::Input, text))
        } else {
            results.lone_hit_warning()
        };
        let stop = if search.is_interrupted {
            Stop::Interrupted
        } else if self.target.is_some_and(|target| results.value <= target) {
            Stop::Target
        } else {
            Stop::Done
        };

        let mut settings = self.clone();
        settings.run = self.run.resolved(launch.seed);
        settings.run.sweeps = Some(search.annealed.sweeps);
        settings.rule = Some(recipe.rule);
        settings.schedule = search.annealed.schedule;
        settings.polish_sweeps = search.cut_polish.or(self.polish_sweeps);
        Ok(Findings {
            device: annealer.device(),
            stop,
            warnings: warning.into_iter().collect(),
            settings,
            model_settings: (),
            results,
        })
    }
}

impl Job {
    /// Anneals and polishes, from the beginning or from where a checkpoint stands.
    fn search(&self, session: &Session, annealer: &mut Annealer) -> Result<Search> {
        let phase = self.restore(session, annealer)?;
        let deadline = work_deadline(session, &self.run, annealer.polish_seconds());
        let annealed = match (phase, &self.schedule) {
            (Phase::Polishing { annealed, sweeps }, _) => {
                return self.polish(session, annealer, annealed, sweeps);
            }
            (Phase::Scheduled(cursor), Some(schedule)) => {
                follow_schedule(session, annealer, schedule, cursor, deadline)?
            }
            (phase, _) => run_rounds(session, annealer, phase.sweeps_done(), deadline)?,
        };

        if annealer.has_unfinished_round() {
            annealer.begin_last_polish(annealed.done)?;
            if !annealed.is_interrupted {
                return self.polish(session, annealer, annealed, 0);
            }
            annealer.finish_round();
        }
        Ok(Search {
            is_interrupted: annealed.is_interrupted,
            cut_polish: None,
            annealed,
        })
    }

    /// Gives the annealer the state of the checkpoint that is being resumed, if there is one.
    fn restore(&self, session: &Session, annealer: &mut Annealer) -> Result<Phase> {
        let snapshot: Snapshot<State> = match session.saved_state() {
            Some(saved) if saved.format() == 1 => format1::snapshot(saved, self)?,
            Some(saved) => saved.decode()?,
            None if self.schedule.is_some() => return Ok(Phase::Scheduled(Cursor::default())),
            None => return Ok(Phase::Rounds { done: 0 }),
        };
        annealer.restore(snapshot.state, snapshot.phase.sweeps_done())?;
        expect_fit(match snapshot.phase {
            Phase::Rounds { .. } => self.schedule.is_none(),
            Phase::Scheduled(_) => self.schedule.is_some(),
            Phase::Polishing { .. } => annealer.state.is_polishing(),
        })?;
        Ok(snapshot.phase)
    }

    /// Goes on with the last polish, which has made so many sweeps.
    fn polish(
        &self,
        session: &Session,
        annealer: &mut Annealer,
        annealed: Annealed,
        sweeps: u64,
    ) -> Result<Search> {
        let mut polish = Polish {
            annealer,
            annealed: &annealed,
            sweeps,
        };
        let ending = session.run(&mut polish, session.deadline(&self.run, 0.0))?;
        let cut_polish = (ending == Ending::OutOfTime).then_some(polish.sweeps);
        annealer.finish_round();
        Ok(Search {
            annealed,
            cut_polish,
            is_interrupted: ending == Ending::Interrupted,
        })
    }
}
