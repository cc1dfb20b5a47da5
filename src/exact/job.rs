//! The options of `exact`, what it is asked about, and which answers each kind of subject gets.

use super::chain::Chain;
use super::enumeration::{Enumeration, sum_states};
use super::landscape::{Landscape, measure_wells};
use super::learning::{Learning, analyse_learning};
use super::mixing::{Mixing, analyse_mixing};
use crate::game::{DEFAULT_EPSILON, Game};
use crate::quadratic::{Model, ModelSettings};
use crate::run::Session;
use crate::{Result, Rule, Scan, Warning};
use serde::{Deserialize, Serialize};

const DEFAULT_TEMPERATURE: f64 = 1.0;
/// How close a chain must come to have mixed, unless the job says otherwise.
const DEFAULT_DISTANCE: f64 = 0.01;

/// What exact answers are wanted for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub enum Subject {
    /// A quadratic model of up to 30 variables that are not clamped.
    Model(Model),
    /// A Markov chain.
    Chain(Chain),
    /// A game of up to 4,096 states: its profiles times 2 to the number of agents.
    Game(Game),
}

impl Subject {
    pub(super) fn model_settings(&self) -> Option<ModelSettings> {
        match self {
            Self::Model(model) => Some(model.settings()),
            Self::Chain(_) | Self::Game(_) => None,
        }
    }
}

/// Which answers to find. Options that do not concern the subject are passed over, and are not reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Job {
    /// A model's temperature; 1 by default.
    pub temperature: Option<f64>,
    /// Whether to find also how fast a model's chain mixes, and how slowly it must be cooled.
    pub mixing: bool,
    /// How that chain updates a variable; Gibbs by default.
    pub rule: Option<Rule>,
    /// Whether a step of that chain updates one variable at random, which is the default, or each in turn.
    pub scan: Scan,
    /// Whether a chain is made to stay where it is half the time.
    pub lazy: bool,
    /// A game's noise, or how close a chain must come to have mixed; 0.01 by default.
    pub epsilon: Option<f64>,
    /// The exponent of epsilon in an agent's chance to experiment. By default it is the number of agents plus 1.
    pub c: Option<f64>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            temperature: None,
            mixing: false,
            rule: None,
            scan: Scan::Random,
            lazy: false,
            epsilon: None,
            c: None,
        }
    }
}

/// The answers that the subject has.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// A model's format, objective and sense, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// A model's distribution.
    #[serde(flatten)]
    pub enumeration: Option<Enumeration>,
    /// How fast a chain mixes, or a model's chain if that was asked.
    #[serde(flatten)]
    pub mixing: Option<Mixing>,
    /// The wells of a model whose mixing was asked for.
    #[serde(flatten)]
    pub landscape: Option<Landscape>,
    /// Where learning settles in a game.
    #[serde(flatten)]
    pub learning: Option<Learning>,
}

impl Results {
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let Some(learning) = &self.learning else {
            return Vec::new();
        };
        let warning = learning.interdependence.warning(&learning.names);
        warning.into_iter().collect()
    }
}

/// Results, with the options that bore on them.
pub(super) struct Answer {
    pub settings: Job,
    pub results: Results,
}

impl Job {
    pub(super) fn answer(&self, subject: &Subject, session: &Session) -> Result<Answer> {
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
            c: None,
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
