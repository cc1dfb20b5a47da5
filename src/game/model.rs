//! A finite game, in which each payoff is a table over the agents that it depends on.

use super::{graphical, nfg};
use crate::error::require;
use crate::files::input::read_text;
use crate::{Error, Result};
use serde::Serialize;
use std::path::{Path, PathBuf};

pub(super) const MAX_AGENTS: usize = 256;
pub(super) const MAX_ACTIONS: usize = 256;
/// In all tables.
pub(super) const MAX_PAYOFFS: usize = 1 << 24;
/// Where the greatest payoff goes when payoffs are mapped. At 1, contentment would be certain.
const TOP: f64 = 0.99;

/// One player.
#[derive(Clone, Debug, Serialize)]
pub struct Agent {
    /// What it is called.
    pub name: String,
    /// What its actions are called.
    pub actions: Vec<String>,
    /// The agents whose actions its payoff depends on, by their indices.
    pub scope: Vec<usize>,
    /// One for each combination of those actions. The first agent's changes fastest.
    pub payoffs: Vec<f64>,
}

/// The agents see `scale * payoff + shift`, which lies in [0, 1).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the formula names them")]
pub struct PayoffMap {
    pub scale: f64,
    pub shift: f64,
}

/// Agents with their payoffs. It parses from Gambit's .nfg text, or from a graphical game's TOML.
#[derive(Clone, Debug)]
pub struct Game {
    agents: Vec<Agent>,
    map: PayoffMap,
    pub(crate) path: Option<PathBuf>,
}

impl Game {
    /// Checks the tables, and maps payoffs into [0, 1) if any lies outside.
    pub fn new(agents: Vec<Agent>) -> Result<Self> {
        require!(
            (1..=MAX_AGENTS).contains(&agents.len()),
            "a game has from 1 to {MAX_AGENTS} agents"
        );
        require!(
            agents
                .iter()
                .all(|agent| (1..=MAX_ACTIONS).contains(&agent.actions.len())),
            "an agent has from 1 to {MAX_ACTIONS} actions"
        );
        let payoffs = || agents.iter().flat_map(|agent| &agent.payoffs).copied();
        require!(
            payoffs().count() <= MAX_PAYOFFS,
            "a game has at most {MAX_PAYOFFS} payoffs"
        );
        for Agent {
            name,
            scope,
            payoffs,
            ..
        } in &agents
        {
            let is_sound = |(place, other): (usize, &usize)| {
                *other < agents.len() && !scope[..place].contains(other)
            };
            require!(
                scope.iter().enumerate().all(is_sound),
                "the payoff of {name} names an agent twice, or one that the game lacks"
            );
            let needed: f64 = scope
                .iter()
                .map(|&other| agents[other].actions.len() as f64)
                .product();
            require!(
                payoffs.len() as f64 == needed,
                "{name} needs {needed} payoffs, and has {}",
                payoffs.len()
            );
            require!(
                payoffs.iter().all(|payoff| payoff.abs() <= 1e100),
                "a payoff of {name} is not a finite number within +-1e100"
            );
        }
        let (least, most) = (
            payoffs().fold(f64::INFINITY, f64::min),
            payoffs().fold(f64::NEG_INFINITY, f64::max),
        );
        let scale = if most - least > 1e-300 {
            TOP / (most - least)
        } else {
            0.0
        };
        let map = if least >= 0.0 && most < 1.0 {
            PayoffMap {
                scale: 1.0,
                shift: 0.0,
            }
        } else {
            PayoffMap {
                scale,
                shift: 0.0 - scale * least,
            }
        };
        Ok(Self {
            agents,
            map,
            path: None,
        })
    }

    /// Reads a .nfg or TOML file, whatever its name.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            path: Some(path.into()),
            ..Self::parse(path, &read_text(path)?)?
        })
    }

    fn parse(path: &Path, text: &str) -> Result<Self> {
        let is_toml = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let is_nfg = nfg::is_meant(text) || (!is_toml && !text.contains('='));
        let agents = if is_nfg {
            nfg::read(path, text)
        } else {
            graphical::read(path, text)
        };
        agents.and_then(Self::new).map_err(|error| {
            if let Error::Invalid(cause) = error {
                Error::in_file(path, cause)
            } else {
                error
            }
        })
    }

    /// In the order of a profile's actions.
    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// The identity, if all payoffs lie in [0, 1).
    pub fn payoff_map(&self) -> PayoffMap {
        self.map
    }

    /// Each agent in one's scope, with what its action counts for in the table.
    pub(crate) fn strides(&self, agent: usize) -> impl Iterator<Item = (usize, usize)> {
        self.agents[agent].scope.iter().scan(1, |stride, &other| {
            Some((
                other,
                std::mem::replace(stride, *stride * self.agents[other].actions.len()),
            ))
        })
    }

    /// In the file's units.
    pub fn payoff(&self, agent: usize, profile: &[u8]) -> f64 {
        self.agents[agent].payoffs[self
            .strides(agent)
            .map(|(other, stride)| stride * usize::from(profile[other]))
            .sum::<usize>()]
    }

    /// The sum of all payoffs.
    pub fn welfare(&self, profile: &[u8]) -> f64 {
        (0..self.agents.len())
            .map(|agent| self.payoff(agent, profile))
            .sum()
    }

    /// How far a payoff falls short of 1, as the agents see it. An agent is content with it with the chance epsilon to this power.
    pub(crate) fn shortfall(&self, payoff: f64) -> f64 {
        1.0 - (self.map.scale * payoff + self.map.shift)
            .max(0.0)
            .min(if self.map.scale == 1.0 { 1.0 } else { TOP })
    }

    pub(crate) fn profile_count(&self) -> f64 {
        self.agents
            .iter()
            .map(|agent| agent.actions.len() as f64)
            .product()
    }

    /// The first agent's action changes fastest.
    pub(crate) fn profile(&self, index: usize) -> Vec<u8> {
        let digit = |rest: &mut usize, agent: &Agent| {
            Some((std::mem::replace(rest, *rest / agent.actions.len()) % agent.actions.len()) as u8)
        };
        self.agents.iter().scan(index, digit).collect()
    }

    /// The names of a profile's actions.
    pub fn describe(&self, profile: &[u8]) -> String {
        Vec::from_iter(
            self.agents
                .iter()
                .zip(profile)
                .map(|(agent, &action)| agent.actions[usize::from(action)].as_str()),
        )
        .join(", ")
    }

    /// The exponent of the chance to experiment: the one given, or by default the number of agents plus 1.
    pub(crate) fn exponent(&self, given: Option<f64>) -> Result<f64> {
        let (agents, c) = (
            self.agents.len() as f64,
            given.unwrap_or(self.agents.len() as f64 + 1.0),
        );
        require!(
            (agents..=1e6).contains(&c),
            "--c must be at least the number of agents, {agents}, and at most 1e6"
        );
        Ok(c)
    }
}

impl std::str::FromStr for Game {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(Path::new("game"), text)
    }
}

/// Actions that go by their numbers.
pub(super) fn numbered(count: usize) -> Result<Vec<String>> {
    require!(
        (1..=MAX_ACTIONS).contains(&count),
        "an agent has from 1 to {MAX_ACTIONS} actions"
    );
    Ok((0..count).map(|action| action.to_string()).collect())
}
