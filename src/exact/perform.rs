//! A whole run of `exact`: which answers each kind of subject gets.

use super::chain::Chain;
use super::enumeration::sum_states;
use super::landscape::measure_wells;
use super::learning::analyse_learning;
use super::mixing::{Mixing, analyse_mixing};
use super::options::{DEFAULT_DISTANCE, Job, Subject};
use super::results::Results;
use super::summary::summary;
use crate::game::{DEFAULT_EPSILON, Game};
use crate::quadratic::{Model, ModelSettings};
use crate::run::{Findings, Session, SharedObserver};
use crate::{NoEvent, Report, Result, RunOptions, Stop};

const DEFAULT_TEMPERATURE: f64 = 1.0;

impl crate::Job for Job {
    const NAME: &'static str = "exact";

    type Model = Subject;
    /// Only a quadratic model has any.
    type ModelSettings = Option<ModelSettings>;
    type Results = Results;
    type Event<'a> = NoEvent;

    fn run_options(&self) -> Option<&RunOptions> {
        None
    }

    fn run_options_mut(&mut self) -> Option<&mut RunOptions> {
        None
    }

    fn summary(report: &Report<Self>) -> String {
        summary(report)
    }

    fn perform(
        &self,
        subject: &Subject,
        session: &Session,
        _observer: &SharedObserver<Self>,
    ) -> Result<Findings<Self>> {
        self.validate(subject)?;
        let answer = self.answer(subject, session)?;
        Ok(Findings {
            device: session.engine.cpu(),
            stop: Stop::Done,
            warnings: answer.results.warnings(),
            settings: answer.settings,
            model_settings: subject.model_settings(),
            results: answer.results,
        })
    }
}

/// Results, with the options that bore on them.
struct Answer {
    settings: Job,
    results: Results,
}

impl Job {
    fn answer(&self, subject: &Subject, session: &Session) -> Result<Answer> {
        match subject {
            Subject::Model(model) => self.answer_model(model, session),
            Subject::Chain(chain) => self.answer_chain(chain, session),
            Subject::Game(game) => self.answer_game(game, session),
        }
    }

    fn answer_model(&self, model: &Model, session: &Session) -> Result<Answer> {
        let temperature = self.temperature.unwrap_or(DEFAULT_TEMPERATURE);
        let rule = self.rule.unwrap_or_default().require_local()?;
        let mut results = Results::default();
        // Mixing has the lower limit on variables, so it goes first and refuses a model at once.
        if self.mixing {
            let chain = Chain::of_model(model, temperature, rule, self.scan, session)?;
            results.mixing = Some(self.mix(&chain, session)?);
            results.landscape = Some(measure_wells(model, session)?);
        }
        results.input = Some(model.description());
        results.enumeration = Some(sum_states(model, temperature, session)?);
        let settings = Self {
            temperature: Some(temperature),
            rule: Some(rule),
            epsilon: Some(self.distance()),
            ..*self
        };
        Ok(Answer { settings, results })
    }

    fn answer_chain(&self, chain: &Chain, session: &Session) -> Result<Answer> {
        let results = Results {
            mixing: Some(self.mix(chain, session)?),
            ..Results::default()
        };
        let settings = Self {
            lazy: self.lazy,
            epsilon: Some(self.distance()),
            ..Self::default()
        };
        Ok(Answer { settings, results })
    }

    fn answer_game(&self, game: &Game, session: &Session) -> Result<Answer> {
        let epsilon = self.epsilon.unwrap_or(DEFAULT_EPSILON);
        let learning = analyse_learning(game, epsilon, self.c, session)?;
        let settings = Self {
            epsilon: Some(epsilon),
            c: Some(learning.c),
            ..Self::default()
        };
        let results = Results {
            learning: Some(learning),
            ..Results::default()
        };
        Ok(Answer { settings, results })
    }

    /// How close a chain must come to have mixed.
    fn distance(&self) -> f64 {
        self.epsilon.unwrap_or(DEFAULT_DISTANCE)
    }

    fn mix(&self, chain: &Chain, session: &Session) -> Result<Mixing> {
        if self.lazy {
            analyse_mixing(&chain.lazy(), self.distance(), session)
        } else {
            analyse_mixing(chain, self.distance(), session)
        }
    }
}
