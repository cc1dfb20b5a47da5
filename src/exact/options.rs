//! The options of `exact`, and what it is asked about.

use super::chain::Chain;
use crate::game::Game;
use crate::quadratic::{Model, ModelSettings};
use crate::{Rule, Scan};
use serde::{Deserialize, Serialize};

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
