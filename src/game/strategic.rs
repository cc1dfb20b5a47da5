//! Builds a game in strategic form, where every payoff depends on every agent's action, from a
//! table of numbers with a row for each profile.

use super::model::{Agent, Game, check_agent_count, check_payoff_count, numbered_actions};
use crate::error::require;
use crate::{Array, Result};

impl Game {
    /// Makes a game from an array of payoffs for each agent. Axis k of every array is the action of agent k. Agents
    /// and actions are named by their numbers.
    pub fn from_payoffs(payoffs: &[Array<f64>]) -> Result<Self> {
        let agent_count = payoffs.len();
        check_agent_count(agent_count)?;
        let shape = payoffs[0].shape();
        for array in payoffs {
            require!(
                array.shape() == shape && shape.len() == agent_count,
                "payoffs need one array for each agent, all of one shape with an axis for each agent; \
                 one of these {agent_count} has the shape {:?}",
                array.shape()
            );
        }

        let names = (0..agent_count).map(|agent| agent.to_string()).collect();
        let actions = shape
            .iter()
            .copied()
            .map(numbered_actions)
            .collect::<Result<_>>()?;
        let mut table = PayoffTable::new(names, actions)?;
        let mut row = vec![0.0; agent_count];
        for profile in 0..table.profile_count() {
            let place = place_in_array(profile, shape);
            for (payoff, array) in row.iter_mut().zip(payoffs) {
                *payoff = array.values()[place];
            }
            table.push_row(&row);
        }
        table.into_game()
    }
}

/// The first agent's action changes fastest in the number of a profile, and the last's in an array.
fn place_in_array(profile: usize, shape: &[usize]) -> usize {
    let mut rest = profile;
    let mut place = 0;
    for &action_count in shape {
        place = place * action_count + rest % action_count;
        rest /= action_count;
    }
    place
}

/// A table of payoffs that is filled row by row. The first agent's action changes fastest.
pub(crate) struct PayoffTable {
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
