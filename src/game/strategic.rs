//! Builds a game in strategic form, where every payoff depends on every agent's action, from a
//! table of numbers with a row for each profile.

use super::model::{Agent, Game, check_payoff_count};
use crate::Result;
use crate::error::require;

/// A table of payoffs that is filled row by row. The first agent's action changes fastest.
pub(super) struct PayoffTable {
    agents: Vec<Agent>,
    profile_count: usize,
}

impl PayoffTable {
    /// An empty table, given the names of the agents and of each one's actions.
    pub fn new(names: Vec<String>, actions: Vec<Vec<String>>) -> Result<Self> {
        let agent_count = names.len();
        require!(
            actions.len() == agent_count,
            "{agent_count} players are named, and {} have actions",
            actions.len()
        );
        let profile_count: f64 = actions.iter().map(|actions| actions.len() as f64).product();
        check_payoff_count(profile_count * agent_count as f64)?;

        let agents = names
            .into_iter()
            .zip(actions)
            .map(|(name, actions)| Agent {
                name,
                actions,
                scope: (0..agent_count).collect(),
                payoffs: Vec::new(),
            })
            .collect();
        Ok(Self {
            agents,
            profile_count: profile_count as usize,
        })
    }

    /// The number of rows that the table needs.
    pub fn profile_count(&self) -> usize {
        self.profile_count
    }

    /// Adds each agent's payoff at the next profile.
    pub fn push_row(&mut self, payoffs: &[f64]) {
        for (agent, &payoff) in self.agents.iter_mut().zip(payoffs) {
            agent.payoffs.push(payoff);
        }
    }

    pub fn into_game(self) -> Result<Game> {
        Game::new(self.agents)
    }
}
