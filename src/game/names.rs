//! The names by which summaries and warnings speak of a game's agents and actions.

use serde::{Deserialize, Serialize};

/// The names in a game. Whatever has no name here goes by its number, as in JSON of format 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Names {
    /// The name of each agent.
    pub agents: Vec<String>,
    /// The names of each agent's actions.
    pub actions: Vec<Vec<String>>,
}

impl Names {
    /// The name of an agent.
    pub fn agent(&self, agent: usize) -> String {
        match self.agents.get(agent) {
            Some(name) => name.clone(),
            None => agent.to_string(),
        }
    }

    /// The name of one of an agent's actions.
    pub fn action(&self, agent: usize, action: u8) -> String {
        let actions = self.actions.get(agent);
        match actions.and_then(|names| names.get(usize::from(action))) {
            Some(name) => name.clone(),
            None => action.to_string(),
        }
    }

    /// The names of a profile's actions, with commas between them.
    pub fn profile(&self, actions: &[u8]) -> String {
        let names: Vec<String> = actions
            .iter()
            .enumerate()
            .map(|(agent, &action)| self.action(agent, action))
            .collect();
        names.join(", ")
    }
}
