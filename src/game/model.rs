//! A finite game, in which each agent's payoff is a table over the actions of the agents that it
//! depends on. A profile is one action of each agent.

use super::names::Names;
use crate::Result;
use crate::error::require;
use serde::{Deserialize, Serialize, Serializer};

pub(super) const MAX_AGENTS: usize = 256;
/// An action is stored in a byte.
const MAX_ACTIONS: usize = 256;
/// The most payoffs in all the agents' tables together.
pub(super) const MAX_PAYOFFS: usize = 1 << 24;
/// The bound on a payoff's magnitude, which keeps sums and squares of payoffs finite.
const MAX_MAGNITUDE: f64 = 1e100;
/// Payoffs that span less than this count as equal, since the inverse of their span could overflow.
const MIN_SPAN: f64 = 1e-300;
/// Where the greatest payoff goes when payoffs are mapped. At 1, contentment would be certain.
const GREATEST_MAPPED_PAYOFF: f64 = 0.99;

/// One player.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Agent {
    /// The agent's name.
    pub name: String,
    /// The names of its actions.
    pub actions: Vec<String>,
    /// The agents whose actions its payoff depends on, by their indices.
    pub scope: Vec<usize>,
    /// Its payoff for each combination of those actions. The first agent's action changes fastest.
    pub payoffs: Vec<f64>,
}

impl Agent {
    /// An agent with these fields, which [`Game::new`] checks.
    pub fn new(name: String, actions: Vec<String>, scope: Vec<usize>, payoffs: Vec<f64>) -> Self {
        Self {
            name,
            actions,
            scope,
            payoffs,
        }
    }

    /// Checks that the table of payoffs fits the scope, in a game of these agents.
    fn check_table(&self, agents: &[Agent]) -> Result<()> {
        let name = &self.name;
        for (place, other) in self.scope.iter().enumerate() {
            require!(
                *other < agents.len() && !self.scope[..place].contains(other),
                "the payoff of {name} names an agent twice, or one that the game lacks"
            );
        }
        let needed = self.combinations(agents);
        require!(
            self.payoffs.len() as f64 == needed,
            "{name} needs {needed} payoffs, and has {}",
            self.payoffs.len()
        );
        require!(
            self.payoffs
                .iter()
                .all(|payoff| payoff.abs() <= MAX_MAGNITUDE),
            "a payoff of {name} is not a finite number within +-{MAX_MAGNITUDE:e}"
        );
        Ok(())
    }

    /// The number of combinations of actions in the scope, as a float because it may be vast.
    pub(super) fn combinations(&self, agents: &[Agent]) -> f64 {
        self.scope
            .iter()
            .map(|&other| agents[other].actions.len() as f64)
            .product()
    }
}

/// The agents see `scale * payoff + shift`, which lies in [0, 1).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the formula names them")]
pub struct PayoffMap {
    pub scale: f64,
    pub shift: f64,
}

impl PayoffMap {
    pub(super) const IDENTITY: Self = Self {
        scale: 1.0,
        shift: 0.0,
    };

    /// The map that takes all these agents' payoffs into [0, 1).
    fn fitting(agents: &[Agent]) -> Self {
        let payoffs = agents.iter().flat_map(|agent| &agent.payoffs).copied();
        let least = payoffs.clone().fold(f64::INFINITY, f64::min);
        let greatest = payoffs.fold(f64::NEG_INFINITY, f64::max);
        if least >= 0.0 && greatest < 1.0 {
            return Self::IDENTITY;
        }
        let span = greatest - least;
        let scale = if span > MIN_SPAN {
            GREATEST_MAPPED_PAYOFF / span
        } else {
            0.0
        };
        // A negation in place of the subtraction would report a shift of -0.
        let shift = 0.0 - scale * least;
        Self { scale, shift }
    }
}

/// One axis of an agent's table of payoffs.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    /// The agent whose action runs along the axis.
    pub agent: usize,
    /// That agent's number of actions.
    pub actions: usize,
    /// The distance in the table from one of its actions to the next.
    pub stride: usize,
}

impl Axis {
    /// What the profile's action on this axis adds to an index into the table.
    pub fn offset(self, profile: &[u8]) -> usize {
        self.stride * usize::from(profile[self.agent])
    }
}

/// Agents with their payoffs. With the feature `files` it parses from Gambit's .nfg text, or from a graphical
/// game's TOML.
#[derive(Clone, Debug)]
pub struct Game {
    agents: Vec<Agent>,
    map: PayoffMap,
}

/// All of an agent that bears on a result, which leaves out its names.
#[derive(Serialize)]
struct AgentTable<'a> {
    action_count: usize,
    scope: &'a [usize],
    #[serde(with = "crate::bytes")]
    payoffs: &'a [f64],
}

/// This makes the game's digest.
impl Serialize for Game {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.agents.iter().map(|agent| AgentTable {
            action_count: agent.actions.len(),
            scope: &agent.scope,
            payoffs: &agent.payoffs,
        }))
    }
}

impl Game {
    /// Checks the tables, and maps payoffs into [0, 1) if any lies outside.
    pub fn new(agents: Vec<Agent>) -> Result<Self> {
        check_agent_count(agents.len())?;
        for agent in &agents {
            check_action_count(agent.actions.len())?;
        }
        let payoff_count: usize = agents.iter().map(|agent| agent.payoffs.len()).sum();
        check_payoff_count(payoff_count as f64)?;
        for agent in &agents {
            agent.check_table(&agents)?;
        }
        Ok(Self {
            map: PayoffMap::fitting(&agents),
            agents,
        })
    }

    /// The agents, in the order of a profile's actions.
    pub fn agents(&self) -> &[Agent] {
        &self.agents
    }

    /// How the agents see the payoffs. It is the identity if all payoffs lie in [0, 1).
    pub fn payoff_map(&self) -> PayoffMap {
        self.map
    }

    /// The axes of this agent's table of payoffs, in the order of its scope.
    pub(super) fn axes(&self, agent: usize) -> impl Iterator<Item = Axis> + Clone {
        let mut stride = 1;
        self.agents[agent].scope.iter().map(move |&other| {
            let axis = Axis {
                agent: other,
                actions: self.agents[other].actions.len(),
                stride,
            };
            stride *= axis.actions;
            axis
        })
    }

    /// An agent's payoff at a profile, in the units in which it was given.
    pub fn payoff(&self, agent: usize, profile: &[u8]) -> f64 {
        let index: usize = self.axes(agent).map(|axis| axis.offset(profile)).sum();
        self.agents[agent].payoffs[index]
    }

    /// The sum of all agents' payoffs at a profile.
    pub fn welfare(&self, profile: &[u8]) -> f64 {
        (0..self.agents.len())
            .map(|agent| self.payoff(agent, profile))
            .sum()
    }

    /// How far a payoff falls short of 1, as the agents see it. An agent becomes content with it
    /// with the chance of epsilon to this power.
    pub(crate) fn shortfall(&self, payoff: f64) -> f64 {
        let mapped = self.map.scale * payoff + self.map.shift;
        // Rounding can take a mapped payoff just outside its range.
        let ceiling = if self.map.scale == 1.0 {
            1.0
        } else {
            GREATEST_MAPPED_PAYOFF
        };
        1.0 - mapped.max(0.0).min(ceiling)
    }

    /// The number of profiles, as a float because it may be vast.
    pub(crate) fn profile_count(&self) -> f64 {
        self.agents
            .iter()
            .map(|agent| agent.actions.len() as f64)
            .product()
    }

    /// The profile with this number. The first agent's action changes fastest.
    pub(crate) fn profile(&self, index: usize) -> Vec<u8> {
        let mut profile = Vec::with_capacity(self.agents.len());
        let mut rest = index;
        for agent in &self.agents {
            profile.push((rest % agent.actions.len()) as u8);
            rest /= agent.actions.len();
        }
        profile
    }

    /// Whether these are one action of each agent.
    pub(super) fn is_profile(&self, actions: &[u8]) -> bool {
        let is_action = |(&action, agent): (&u8, &Agent)| usize::from(action) < agent.actions.len();
        actions.len() == self.agents.len() && actions.iter().zip(&self.agents).all(is_action)
    }

    /// The names of the agents and their actions.
    pub fn names(&self) -> Names {
        let mut names = Names::default();
        for agent in &self.agents {
            names.agents.push(agent.name.clone());
            names.actions.push(agent.actions.clone());
        }
        names
    }

    /// The names of a profile's actions.
    pub fn describe(&self, profile: &[u8]) -> String {
        self.names().profile(profile)
    }
}

pub(crate) fn check_agent_count(count: usize) -> Result<()> {
    require!(
        (1..=MAX_AGENTS).contains(&count),
        "a game has from 1 to {MAX_AGENTS} agents"
    );
    Ok(())
}

pub(super) fn check_action_count(count: usize) -> Result<()> {
    require!(
        (1..=MAX_ACTIONS).contains(&count),
        "an agent has from 1 to {MAX_ACTIONS} actions"
    );
    Ok(())
}

pub(super) fn check_payoff_count(count: f64) -> Result<()> {
    require!(
        count <= MAX_PAYOFFS as f64,
        "a game has at most {MAX_PAYOFFS} payoffs"
    );
    Ok(())
}

/// Names for actions that go by their numbers, from 0.
pub(crate) fn numbered_actions(count: usize) -> Result<Vec<String>> {
    check_action_count(count)?;
    Ok((0..count).map(|action| action.to_string()).collect())
}
