//! A whole search for ground states.

use super::options::Job;
use super::results::Results;
use super::search::{Found, Searches};
use super::{format1, summary};
use crate::lattice::job::{Event, UNPACKING_SECONDS};
use crate::lattice::model::Model;
use crate::lattice::state::Lattice;
use crate::run::{Findings, Session, SharedObserver};
use crate::{Engine, Estimate, Remedy, Report, Result, Rule, RunOptions, Warning, WarningKind};

impl crate::Job for Job {
    const NAME: &'static str = "ground";
    const COMMAND: &'static str = "lattice";

    type Model = Model;
    type ModelSettings = Model;
    type Results = Results;
    /// There is only [`Event::Finished`], whose lattice has a chain for each state that was found,
    /// and no disorder.
    type Event<'a> = Event<'a>;

    fn run_options(&self) -> Option<&RunOptions> {
        Some(&self.run)
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        Some(&mut self.run)
    }

    fn summary(report: &Report<Job>) -> String {
        summary::summary(report)
    }

    fn resolved_model(seeded: &Model) -> Option<Model> {
        Some(seeded.without_names())
    }

    fn perform(
        &self,
        model: &Model,
        session: &Session,
        observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        self.validate(model)?;
        let launch = session.begin(&self.run, None, || format1::digest(self, model))?;
        let model = model.seeded(launch.seed);
        let samples = self.samples(&model)?;
        let sites = model.size.spins() as usize;
        let closing_seconds = UNPACKING_SECONDS * sites as f64 * samples.len() as f64;
        let mut searches = Searches {
            job: self,
            model: &model,
            session,
            seed: launch.seed,
            found: Found::restored_or_empty(session, sites, samples.len())?,
            samples,
            deadline: session.deadline(&self.run, closing_seconds),
            interrupted: None,
            device: session.engine.cpu(),
        };
        // Every sample is searched, however briefly, so the loop has no deadline.
        let ending = session.run(&mut searches, None)?;
        let device = searches.device.clone();
        let found = searches.into_found();

        let lattice = lattice_of(&found, &model, session.engine)?;
        observer.observe(Event::Finished(&lattice))?;
        let states = if session.wants().states {
            Some(lattice.states()?)
        } else {
            None
        };
        Ok(Findings {
            device,
            stop: ending.stop(),
            warnings: self.warnings(),
            settings: self.settings(&model, launch.seed, &found),
            model_settings: model,
            results: Results {
                energy: Estimate::of(found.energies.iter().copied()),
                ground_energies: found.energies,
                states,
            },
        })
    }
}

impl Job {
    fn warnings(&self) -> Vec<Warning> {
        if self.rule.is_none_or(|rule| rule == Rule::Metropolis) {
            return Vec::new();
        }
        let text = "a search for ground states makes Metropolis updates, whatever the rule";
        vec![Warning::new(WarningKind::NoEffect, text).with_remedy(Remedy::Omit("rule"))]
    }

    /// The job that repeats the run. Untimed searches follow from their options, so they are given
    /// no plans, which for many samples would be too long for a command line.
    fn settings(&self, model: &Model, seed: u64, found: &Found) -> Self {
        let mut settings = self.clone();
        settings.run = self.run.resolved(seed);
        settings.run.chains = Some(self.chains());
        if model.disorder.replicas.is_none() {
            // All chains have the one sample.
            settings.run.chains = Some(1);
            settings.run.first_chain = 0;
        }
        settings.rule = Some(Rule::Metropolis);
        if self.run.time_limit.is_some() {
            settings.plans = Some(found.plans.clone());
        }
        settings
    }
}

/// The states as chains of a lattice, from which arrays and pictures are made. It is never swept,
/// so it is spared the disorder.
fn lattice_of(found: &Found, model: &Model, engine: &Engine) -> Result<Lattice> {
    let chains = 0..found.energies.len() as u32;
    let mut lattice = Lattice::with_gpu(
        &Model::new(model.size),
        Rule::Gibbs,
        chains,
        0,
        engine,
        None,
    )?;
    lattice.kernels.load(&found.states)?;
    Ok(lattice)
}
