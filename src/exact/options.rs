//! The options of `exact`, and what it is asked about.

use super::chain::Chain;
use crate::game::Game;
use crate::quadratic::{Model, ModelSettings};
use crate::{Error, Result, Rule, Scan};
use serde::{Deserialize, Serialize};

/// How close a chain must come to have mixed, unless the job says otherwise.
pub(super) const DEFAULT_DISTANCE: f64 = 0.01;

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

/// Which answers to find. Options that would have no effect on the subject are refused.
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

impl Job {
    /// Refuses an option that would have no effect. The values that reported settings have pass.
    pub(super) fn validate(&self, subject: &Subject) -> Result<()> {
        match subject {
            Subject::Model(_) => {
                self.refuse_game_options("a model")?;
                self.require_mixing_for_its_options()
            }
            Subject::Chain(_) => {
                self.refuse_game_options("a chain")?;
                self.refuse_model_options("a chain")
            }
            Subject::Game(_) => {
                self.refuse_model_options("a game")?;
                let options = [("mixing", self.mixing), ("lazy", self.lazy)];
                refuse_given(&options, "a model or a chain", "a game")
            }
        }
    }

    fn refuse_game_options(&self, subject: &str) -> Result<()> {
        refuse_given(&[("c", self.c.is_some())], "a game", subject)
    }

    fn refuse_model_options(&self, subject: &str) -> Result<()> {
        let options = [
            ("temperature", self.temperature.is_some()),
            ("rule", self.rule.is_some()),
            ("scan", self.scan != Scan::Random),
        ];
        refuse_given(&options, "a model", subject)
    }

    fn require_mixing_for_its_options(&self) -> Result<()> {
        let rule = self.rule.unwrap_or_default().require_local()?;
        let distance = self.epsilon.unwrap_or(DEFAULT_DISTANCE);
        for (option, is_changed) in [
            ("rule", rule != Rule::default()),
            ("scan", self.scan != Scan::Random),
            ("lazy", self.lazy),
            ("epsilon", distance != DEFAULT_DISTANCE),
        ] {
            if is_changed && !self.mixing {
                return Err(Error::needs(option, "mixing"));
            }
        }
        Ok(())
    }
}

/// Refuses the first option that is given, of some that are for another kind of subject.
pub(crate) fn refuse_given(options: &[(&str, bool)], meant_for: &str, subject: &str) -> Result<()> {
    for &(option, is_given) in options {
        if is_given {
            let reason = format!("it is for {meant_for}, and this is {subject}");
            return Err(Error::unusable(option, reason));
        }
    }
    Ok(())
}
