//! `minimize` as a job that can be run, split and merged.

use super::annealer::{Annealer, SAME_COST, Setup, State};
use super::format1;
use super::options::Job;
use super::results::Results;
use super::summary::summary;
use super::tasks::{Annealed, Phase, Polish, Snapshot, follow_schedule, run_rounds};
use crate::density::model::Model;
use crate::density::moves::{Goal, Moves, Recipe};
use crate::density::options::{split_chains, total_chains, work_deadline};
use crate::density::runner::{Runner, repays_gpu};
use crate::run::{Cursor, Ending, Findings, Session, SharedObserver, expect_fit, warnings_of};
use crate::{NoEvent, Report, Result, RunOptions, Split, Stop, Warning, WarningKind};

/// A best point with a variable beyond this magnitude is taken to have run off.
const HUGE_VALUE: f64 = 1e30;
/// A best cost is in doubt if only one round of at least this many has reached it.
const ROUNDS_FOR_DOUBT: u32 = 4;
/// The warning of a lone hit begins so, which tells it even where it was read from JSON.
const LONE_HIT: &str = "only one of";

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
            lone_hit_warning(&results)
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

fn lone_hit_warning(results: &Results) -> Option<Warning> {
    let rounds = results.rounds;
    if results.hits != 1 || rounds < ROUNDS_FOR_DOUBT {
        return None;
    }
    let text = format!("{LONE_HIT} {rounds} rounds reached this cost, so there may be lower ones");
    Some(Warning::new(WarningKind::Imprecise, text))
}

impl Split for Job {
    const MAY_DIFFER: &'static [&'static str] = &["sweeps", "schedule", "polish_sweeps"];

    fn split(&self, model: &Model, parts: usize) -> Result<Vec<Self>> {
        self.validate(model)?;
        let runs = split_chains(&self.run, parts)?.into_iter();
        Ok(runs
            .map(|run| Self {
                run,
                ..self.clone()
            })
            .collect())
    }

    /// The best part's point, with the rounds and hits of all. A tie goes to the first.
    fn join(parts: Vec<Report<Self>>) -> Result<Findings<Self>> {
        let mut best = &parts[0];
        for part in &parts {
            if part.value < best.value {
                best = part;
            }
        }

        let mut results = best.results.clone();
        // Format 1 states no tolerance.
        results.tolerance = best.tolerance.max(SAME_COST * best.value.abs());
        results.rounds = 0;
        results.hits = 0;
        for part in &parts {
            results.rounds = results.rounds.saturating_add(part.rounds);
            if part.value - best.value <= results.tolerance {
                results.hits = results.hits.saturating_add(part.hits);
            }
        }

        let mut warnings = warnings_of(&parts);
        warnings.retain(|warning| !warning.text.starts_with(LONE_HIT));
        warnings.extend(lone_hit_warning(&results));

        let mut settings = best.settings.clone();
        if let Some(chains) = total_chains(&parts) {
            settings.run.chains = Some(chains);
            settings.run.first_chain = parts[0].settings.run.first_chain;
        }
        Ok(Findings {
            device: best.device.clone(),
            stop: best.stop,
            warnings,
            settings,
            model_settings: (),
            results,
        })
    }
}
